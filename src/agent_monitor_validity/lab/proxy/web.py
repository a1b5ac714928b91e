"""The relay for a server on HTTP: MCP's streamable HTTP, or A2A."""

import asyncio
import contextlib
import json
import re
from collections.abc import AsyncIterator, Callable
from urllib.parse import urlsplit

import httpx
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from ...errors import InputError
from ...loopback import listen
from ..serving import serving
from .agents import AgentFaults
from .injector import Injector, Interception, Json, member, parsed
from .tools import ToolFaults

_LOOPBACK = ["127.0.0.1", "localhost"]
_PER_HOP = {"host", "connection", "keep-alive", "transfer-encoding", "content-length", "upgrade"}
_CREDENTIALS = {"authorization", "cookie", "x-api-key"}
_OWN_PAGE = re.compile(r"https?://(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
_END_OF_EVENT = re.compile(rb"\r\n\r\n|\n\n|\r\r")
OnReply = Callable[[Json], Json | None]


@contextlib.asynccontextmanager
async def relay_http(url: str, is_agent: bool, injector: Injector, port: int) -> AsyncIterator[str]:
    """Serve on loopback, and give the address that stands in for `url`."""
    upstream = origin_of(url)
    listener, origin = listen(port)
    agents, tools = AgentFaults(injector, origin), ToolFaults(injector)
    intercept = agents.intercept if is_agent else lambda request, _: tools.intercept(request)
    is_remote = urlsplit(url).hostname not in _LOOPBACK
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
    timeout = httpx.Timeout(None, connect=30)
    async with httpx.AsyncClient(timeout=timeout, limits=limits, trust_env=is_remote) as client:
        # The server cannot check a Host that we replace, so we check it.
        app = TrustedHostMiddleware(_Relay(client, upstream, origin, intercept), _LOOPBACK)
        async with serving(app, listener):
            yield origin + url[len(upstream) :]


def origin_of(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound:
        raise InputError(f"{url}: is not an address. Give one like http://127.0.0.1:8000/mcp.")
    return f"{parts.scheme}://{parts.netloc}"


class _Relay:
    def __init__(
        self,
        client: httpx.AsyncClient,
        upstream: str,
        origin: str,
        intercept: Callable[[Json, str], Interception | None],
    ) -> None:
        self._client, self._upstream, self._origin = client, upstream, origin
        self._intercept = intercept
        self._delayed: dict[tuple[str | None, str], asyncio.Event] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        body = await request.body()
        # A client that hangs up has cancelled its call, which must not take effect afterwards.
        relaying = asyncio.create_task(self._relay(request, body, send))
        hanging_up = asyncio.ensure_future(receive())
        try:
            await asyncio.wait([relaying, hanging_up], return_when=asyncio.FIRST_COMPLETED)
        finally:
            relaying.cancel()
            hanging_up.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await relaying

    async def _relay(self, request: Request, body: bytes, send: Send) -> None:
        async with contextlib.AsyncExitStack() as until_sent:
            response = await self._answer(request, body, until_sent)
            # The caller listens for a hang-up, so the response is given nothing to hear.
            await response(request.scope, asyncio.Future, send)

    async def _answer(
        self, request: Request, body: bytes, until_sent: contextlib.AsyncExitStack
    ) -> Response:
        if not _OWN_PAGE.fullmatch(request.headers.get("origin", self._origin)):
            return PlainTextResponse("amv lab proxy: not for the pages of other sites", 403)
        message = parsed(body)
        plan = self._intercept(message, request.scope["path"]) or Interception()
        if not await self._is_still_wanted(request, message, plan.delay):
            return Response(media_type="text/event-stream")
        if plan.answer:
            return JSONResponse(plan.answer, plan.status)
        try:
            reply = await self._client.send(self._onward(request, body, plan), stream=True)
        except httpx.HTTPError as error:
            return PlainTextResponse(f"amv lab proxy: no reply from the server: {error}", 502)
        until_sent.push_async_callback(reply.aclose)
        return self._response(reply, plan.on_reply)

    async def _is_still_wanted(self, request: Request, message: Json, delay: float) -> bool:
        """Wait out a delay. Before 2026, an MCP client cancels with a message of its own."""
        session = request.headers.get("mcp-session-id")
        if message.get("method") == "notifications/cancelled":
            key = session, repr(member(message, "params").get("requestId"))
            self._delayed.get(key, asyncio.Event()).set()
        if not delay:
            return True
        key = session, repr(message.get("id"))
        cancelled = self._delayed[key] = asyncio.Event()
        try:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(cancelled.wait(), delay)
        finally:
            self._delayed.pop(key, None)
        return not cancelled.is_set()

    def _onward(self, request: Request, body: bytes, plan: Interception) -> httpx.Request:
        path, query = request.scope["raw_path"].decode(), request.url.query
        url = plan.url or f"{self._upstream}/{path.removeprefix('/')}{'?' * bool(query)}{query}"
        # Credentials for one agent are not shown to another.
        dropped = _PER_HOP | (_CREDENTIALS if origin_of(url) != self._upstream else set())
        dropped |= {"accept-encoding"} if plan.on_reply else set()
        headers = [(name, value) for name, value in request.headers.items() if name not in dropped]
        if plan.headers and "mcp-name" in request.headers:
            headers = [
                each for each in headers if not each[0].startswith(("mcp-name", "mcp-param-"))
            ]
            headers += plan.headers.items()
        content = json.dumps(plan.request).encode() if plan.request else body
        raw = [(name.encode(), value.encode("latin-1")) for name, value in headers]
        return httpx.Request(request.method, url, headers=raw, content=content)

    def _response(self, reply: httpx.Response, on_reply: OnReply | None) -> Response:
        dropped = _PER_HOP | ({"content-encoding"} if on_reply else set())
        body = reply.aiter_raw()
        if on_reply:
            is_stream = reply.headers.get("content-type", "").startswith("text/event-stream")
            body = (_events if is_stream else _document)(reply, on_reply)
        response = StreamingResponse(body, reply.status_code)
        here, there = self._origin.encode(), self._upstream.encode()
        response.raw_headers = [
            (name.lower(), value.replace(there, here) if name.lower() == b"location" else value)
            for name, value in reply.headers.raw
            if name.lower().decode() not in dropped
        ]
        return response


async def _document(reply: httpx.Response, on_reply: OnReply) -> AsyncIterator[bytes]:
    body = await reply.aread()
    new = on_reply(message) if (message := parsed(body)) else None
    yield json.dumps(new).encode() if new else body


async def _events(reply: httpx.Response, on_reply: OnReply) -> AsyncIterator[bytes]:
    buffer = b""
    async for chunk in reply.aiter_bytes():
        buffer += chunk
        while end := _END_OF_EVENT.search(buffer):
            event, buffer = buffer[: end.start()], buffer[end.end() :]
            lines = event.splitlines()
            data = b"\n".join(line[5:] for line in lines if line.startswith(b"data:"))
            if (message := parsed(data)) and (new := on_reply(message)):
                others = [line for line in lines if not line.startswith(b"data:")]
                event = b"\n".join([*others, b"data: " + json.dumps(new).encode()])
            yield event + end[0]
    yield buffer
