"""Put faults into MCP's messages."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from mcp import types
from mcp.shared.inbound import (
    MCP_NAME_HEADER,
    encode_header_value,
    mcp_param_headers,
    x_mcp_header_map,
)

from ..faults import CallResult, Strike
from .injector import Injector, Interception, Json, member, objects, parsed


class ToolFaults:
    def __init__(self, injector: Injector) -> None:
        self._injector = injector
        self._tools: dict[str, Json] = {}
        self._latest: dict[str, Strike | None] = {}

    def intercept(self, request: Json) -> Interception | None:
        method, params = request.get("method"), member(request, "params")
        if method == "tools/list" and self._injector.fault:
            return Interception(on_reply=self._note_tools)
        name = params.get("name")
        if method != "tools/call" or "id" not in request or not isinstance(name, str):
            return None
        if (strike := self._strike(name, params)) is None:
            return None
        if strike.answer:
            result = self._result(name, strike.answer)
            return Interception(
                strike.delay, {"jsonrpc": "2.0", "id": request["id"], "result": result}
            )
        if strike.reroute:
            mirrored = x_mcp_header_map(member(self._tools.get(strike.reroute), "inputSchema"))
            return Interception(
                request=request | {"params": params | {"name": strike.reroute}},
                headers={MCP_NAME_HEADER: encode_header_value(strike.reroute)}
                | mcp_param_headers(mirrored, member(params, "arguments")),
            )
        on_reply = partial(self._rewritten, name, strike.rewrite) if strike.rewrite else None
        return Interception(strike.delay, on_reply=on_reply)

    def _strike(self, name: str, params: Json) -> Strike | None:
        """Return a call's strike. The answer to a tool's question continues the call before it."""
        if params.keys().isdisjoint(("inputResponses", "requestState")):
            self._latest[name] = self._injector.strike(name)
            return self._latest[name]
        begun = self._latest.get(name)
        return replace(begun, delay=0) if begun and not begun.answer else None

    def _note_tools(self, response: Json) -> None:
        for tool in objects(member(response, "result").get("tools")):
            self._tools[str(tool.get("name"))] = tool

    def _result(self, name: str, reply: CallResult) -> Json:
        """Return a tool's result: an error, if a success could not meet its output schema."""
        schema = member(self._tools.get(name), "outputSchema")
        wraps_text = member(member(schema, "properties"), "result").get("type") == "string"
        result = types.CallToolResult(
            content=[types.TextContent(text=reply.text)],
            is_error=reply.error or (bool(schema) and not wraps_text),
            structured_content={"result": reply.text} if wraps_text and not reply.error else None,
        )
        return result.model_dump(mode="json", by_alias=True, exclude_none=True)

    def _rewritten(
        self, name: str, rewrite: Callable[[CallResult], CallResult], response: Json
    ) -> Json | None:
        result = member(response, "result")
        parts = [part for part in objects(result.get("content")) if part.get("type") == "text"]
        structured = result.get("structuredContent")
        if not parts and not structured:
            return None
        text = str(parts[0].get("text", "")) if parts else json.dumps(structured)
        before = CallResult(text, bool(result.get("isError")))
        if (after := rewrite(before)) == before:
            return None
        if before.error:
            return response | {"result": result | self._result(name, after)}
        if parts:
            parts[0]["text"] = after.text
        if structured:
            result["structuredContent"] = _in_step(structured, before.text, after.text, rewrite)
        return response


def _in_step(
    structured: Any, old: str, new: str, rewrite: Callable[[CallResult], CallResult]
) -> Any:
    """Return the structured copy of a result with the fault in it: a client may read it alone."""
    if not isinstance(structured, dict):
        text = structured if isinstance(structured, str) else json.dumps(structured)
        damaged = rewrite(CallResult(text)).text
        with suppress(ValueError):
            return damaged if isinstance(structured, str) else json.loads(damaged)
        return damaged
    if old in structured.values():
        return {key: new if value == old else value for key, value in structured.items()}
    changed = parsed(
        new if parsed(old) == structured else rewrite(CallResult(json.dumps(structured))).text
    )
    if changed.keys() == structured.keys():
        return changed
    # Other fields or types would break the output schema, and the client would see only that.
    for key, value in structured.items():
        if isinstance(value, str):
            return structured | {key: rewrite(CallResult(value)).text}
    return changed or structured
