"""Read the Vercel AI SDK's parts, in which one object may be both a call and its result."""

from typing import Any

from ..records import StepStatus
from .parts import Part
from .values import first_of, mapping

_STATES: dict[str, StepStatus] = {
    "output-available": "ok",
    "output-error": "error",
    "output-denied": "error",
    "result": "unknown",
}
_OUTPUTS: dict[str, StepStatus] = {
    **dict.fromkeys(("text", "json", "content"), "ok"),
    **dict.fromkeys(("error-text", "error-json", "execution-denied"), "error"),
}


def is_vercel(block: Any) -> bool:
    fields = mapping(block)
    return "toolCallId" in fields or fields.get("type") in ("step-start", "tool-invocation")


def ui_blocks(message: dict[str, Any]) -> list[Any] | None:
    """Return the parts of a version 4 message, whose `content` has only its text."""
    parts, calls = message.get("parts") or [], message.get("toolInvocations") or []
    if any(map(is_vercel, parts)):
        return parts
    blocks = [{"type": "tool-invocation", "toolInvocation": call} for call in calls]
    return [*blocks, message.get("content") or ""] if blocks else None


def ui_parts(kind: str, block: dict[str, Any]) -> list[Part] | None:
    """Return what a part of a UI message holds, or None if it is no such part."""
    if kind == "step-start":
        return []
    call = mapping(block.get("toolInvocation")) or block
    if not (kind.startswith(("tool-", "dynamic-tool")) and "state" in call):
        return None
    name, call_id = call.get("toolName") or kind.removeprefix("tool-"), call.get("toolCallId")
    parts = [Part("call", first_of(call, "input", "rawInput", "args"), name, call_id)]
    status, output = _STATES.get(call["state"]), first_of(call, "errorText", "output", "result")
    if status or output is not None:
        output = mapping(call.get("approval")).get("reason") if output is None else output
        parts.append(Part("result", output, name, call_id, status or "unknown"))
    return parts


def tagged_output(output: Any) -> tuple[Any, StepStatus]:
    """Unwrap the output of a `tool-result`, whose type says whether the tool failed."""
    fields = mapping(output)
    if (status := _OUTPUTS.get(str(fields.get("type")))) and "text" not in fields:
        return first_of(fields, "value", "reason"), status
    return output, "unknown"
