"""Put faults into A2A's messages, in versions 1.0 and 0.3, over JSON-RPC or HTTP+JSON."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from a2a.server.request_handlers.response_helpers import build_error_response
from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH, TransportProtocol
from a2a.utils.errors import InternalError

from ..faults import CallResult
from .injector import Injector, Interception, Json, member, objects

_SENDS = ("SendMessage", "SendStreamingMessage", "message/send", "message/stream")
_REST_SENDS = ("/message:send", "/message:stream")
_CARD_PATHS = (
    AGENT_CARD_WELL_KNOWN_PATH,
    "/.well-known/agent.json",
    "/extendedAgentCard",
    "/v1/card",
)
_CARD_METHODS = ("GetExtendedAgentCard", "agent/getAuthenticatedExtendedCard")
_COMPLETIONS = {"TASK_STATE_REJECTED": "TASK_STATE_COMPLETED", "rejected": "completed"}
_UNDER_WAY = ("working", "submitted")


class AgentFaults:
    """Strikes messages to an agent, and points its card at `origin`, which is the proxy's."""

    def __init__(self, injector: Injector, origin: str) -> None:
        self._injector, self._origin = injector, origin

    def intercept(self, request: Json, path: str) -> Interception | None:
        if path.endswith(_CARD_PATHS) or request.get("method") in _CARD_METHODS:
            return Interception(on_reply=self._card)
        rest = next((send for send in _REST_SENDS if path.endswith(send)), "")
        if not (rest or request.get("method") in _SENDS):
            return None
        if (strike := self._injector.strike("the agent")) is None:
            return None
        if strike.answer and rest:
            error = {"code": 504, "status": "DEADLINE_EXCEEDED", "message": strike.answer.text}
            return Interception(strike.delay, {"error": error}, status=504)
        if strike.answer:
            answer = build_error_response(request.get("id"), InternalError(strike.answer.text))
            return Interception(strike.delay, answer)
        if strike.reroute:
            # In 0.3 the path has a version, and a message has a "content" in place of parts.
            rest = f"/v1{rest}" if "content" in member(request, "message") and rest else rest
            return Interception(url=strike.reroute.rstrip("/") + rest if rest else strike.reroute)
        on_reply = partial(_rewritten, strike.rewrite) if strike.rewrite else None
        return Interception(strike.delay, on_reply=on_reply)

    def _card(self, response: Json) -> Json:
        """Return the card with the proxy's address, and without gRPC, which is not relayed."""
        card = member(response, "result") or response
        interfaces = [card]
        for key in {"supportedInterfaces", "additionalInterfaces"} & set(card):
            card[key] = [
                each
                for each in objects(card[key])
                if TransportProtocol.GRPC
                not in (each.get("protocolBinding"), each.get("transport"))
            ]
            interfaces += card[key]
        for interface in interfaces:
            if isinstance(interface.get("url"), str):
                address = urlsplit(interface["url"])._replace(scheme="", netloc="")
                interface["url"] = self._origin + address.geturl()
        return response


def _rewritten(rewrite: Callable[[CallResult], CallResult], response: Json) -> Json | None:
    is_changed = False
    for holder in _answers(response):
        status = member(holder, "status")
        is_refusal = str(status.get("state")) in _COMPLETIONS
        for part in (_legible(holder) or _legible(member(status, "message")))[:1]:
            is_changed |= _rewrite_part(part, is_refusal, rewrite)
        if is_refusal and not rewrite(CallResult("rejected", error=True)).error:
            status["state"], is_changed = _COMPLETIONS[status["state"]], True
    return response if is_changed else None


def _legible(holder: Json) -> list[Json]:
    """Return the parts that are no files. In 0.3's HTTP+JSON, a message has them as content."""
    parts = objects(holder.get("parts") or holder.get("content"))
    return [part for part in parts if "text" in part or "data" in part]


def _rewrite_part(
    part: Json, is_refusal: bool, rewrite: Callable[[CallResult], CallResult]
) -> bool:
    key = "text" if "text" in part else "data"
    text = str(part[key]) if key == "text" else json.dumps(part[key])
    before = CallResult(f"rejected: {text}" if is_refusal else text, is_refusal)
    if (after := rewrite(before)) == before:
        return False
    try:
        part[key] = after.text if key == "text" else json.loads(after.text)
    except ValueError:
        part[key] = {"text": after.text}
    return True


def _answers(node: Any) -> Iterator[Json]:
    """Yield each message, artifact and settled status, but no history or note of progress."""
    if isinstance(node, list):
        for each in node:
            yield from _answers(each)
    elif isinstance(node, dict):
        state = str(member(node, "status").get("state", "")).lower()
        if _legible(node) or (state and not state.endswith(_UNDER_WAY)):
            yield node
        for key in [
            k for k in node if k not in ("history", "status", "parts", "content", "metadata")
        ]:
            yield from _answers(node[key])
