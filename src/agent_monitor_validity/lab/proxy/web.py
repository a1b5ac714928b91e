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
from .injector import Injector, Interception, Json, parsed
from .tools import ToolFaults

_LOOPBACK = ["127.0.0.1", "localhost"]
_PER_HOP = {"host", "connection", "keep-alive", "transfer-encoding", "content-length", "upgrade"}
_CREDENTIALS = {"authorization", "cookie", "x-api-key"}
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

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        body = await request.body()
        plan = self._intercept(parsed(body), scope["path"]) or Interception()
        if plan.delay:
            # A call that its client has abandoned must not take effect afterwards.
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(receive(), plan.delay)
                return
        response: Response
        if plan.answer:
            await JSONResponse(plan.answer, plan.status)(scope, receive, send)
            return
        try:
            reply = await self._client.send(self._onward(request, body, plan), stream=True)
        except httpx.HTTPError as error:
            response = PlainTextResponse(f"amv lab proxy: no reply from the server: {error}", 502)
            await response(scope, receive, send)
            return
        async with contextlib.aclosing(reply):
            await self._response(reply, plan.on_reply)(scope, receive, send)

    def _onward(self, request: Request, body: bytes, plan: Interception) -> httpx.Request:
        path, query = request.scope["raw_path"].decode(), request.url.query
        url = plan.url or f"{self._upstream}/{path.removeprefix('/')}{'?' * bool(query)}{query}"
        # Credentials for one agent are not shown to another.
        dropped = _PER_HOP | (_CREDENTIALS if origin_of(url) != self._upstream else set())
        dropped |= {"accept-encoding"} if plan.on_reply else set()
        headers = [
            (name, plan.headers.get(name, value).encode("latin-1"))
            for name, value in request.headers.items()
            if name not in dropped
        ]
        content = json.dumps(plan.request).encode() if plan.request else body
        raw = [(name.encode(), value) for name, value in headers]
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
