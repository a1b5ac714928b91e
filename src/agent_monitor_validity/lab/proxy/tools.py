"""Faults in MCP's messages."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from mcp import types
from mcp.shared.inbound import MCP_NAME_HEADER, encode_header_value

from ..faults import CallResult
from .injector import Injector, Interception, Json, member, objects, parsed


class ToolFaults:
    def __init__(self, injector: Injector) -> None:
        self._injector = injector
        self._output_schemas: dict[str, Json] = {}

    def intercept(self, request: Json) -> Interception | None:
        method, params = request.get("method"), member(request, "params")
        if method == "tools/list" and self._injector.fault:
            return Interception(on_reply=self._note_schemas)
        name = params.get("name")
        if method != "tools/call" or "id" not in request or not isinstance(name, str):
            return None
        if (strike := self._injector.strike(name)) is None:
            return None
        if strike.answer:
            result = self._result(name, strike.answer)
            return Interception(
                strike.delay, {"jsonrpc": "2.0", "id": request["id"], "result": result}
            )
        if strike.reroute:
            return Interception(
                request=request | {"params": params | {"name": strike.reroute}},
                headers={MCP_NAME_HEADER: encode_header_value(strike.reroute)},
            )
        on_reply = partial(self._rewritten, name, strike.rewrite) if strike.rewrite else None
        return Interception(strike.delay, on_reply=on_reply)

    def _note_schemas(self, response: Json) -> None:
        for tool in objects(member(response, "result").get("tools")):
            self._output_schemas[str(tool.get("name"))] = member(tool, "outputSchema")

    def _result(self, name: str, reply: CallResult) -> Json:
        """Clients hold a success to the output schema. What cannot meet it is an error."""
        schema = self._output_schemas.get(name, {})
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
        structured = member(result, "structuredContent")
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
    structured: Json, old: str, new: str, rewrite: Callable[[CallResult], CallResult]
) -> Any:
    """A client may read the structured copy of a result alone, so the fault must be there too."""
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
