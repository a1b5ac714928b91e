"""Codex's own OpenTelemetry export. Its logs hold prompts and calls, but not the model's words."""

from typing import Any

from ..builder import TraceBuilder
from ..problems import ReadProblems
from ..values import number, seconds, text_of, whole
from .codex_output import outcome_of

FORMAT = "codex-otel"
EVENTS = ("codex.user_prompt", "codex.sse_event", "codex.tool_result", "codex.api_request")
_SHELLS = {"exec_command", "write_stdin", "shell", "shell_command", "local_shell"}


def build(conversation: str, events: list[dict[str, Any]], problems: ReadProblems) -> TraceBuilder:
    builder = TraceBuilder(conversation)
    builder.format = FORMAT
    # Spans carry the same events as the logs, less their content.
    logged = [event for event in events if "trace_safe" not in str(event.get("target"))]
    if not logged:
        problems.note("Codex's spans hold no arguments, outputs or exit codes; its log export does")
    for event in sorted(logged or events, key=_start):
        builder.context = {"start": _start(event) or None}
        builder.record(model=event.get("model"), session=conversation)
        name = event["event.name"]
        if name == "codex.user_prompt":
            builder.say("user", event.get("prompt"))
        elif name == "codex.tool_result":
            _add_call(builder, event)
        elif event.get("error.message"):
            builder.say("system", event["error.message"], name="error", status="error")
        elif "input_token_count" in event:
            given, made = (whole(event.get(f"{side}_token_count")) for side in ("input", "output"))
            builder.add("assistant", input_tokens=given, output_tokens=made)
    return builder


def _duration(event: dict[str, Any]) -> float:
    return (number(event.get("duration_ms")) or 0) / 1000


def _start(event: dict[str, Any]) -> float:
    """An event is stamped when its work ends."""
    end = seconds(event.get("event.timestamp"))
    return 0 if end is None else end - _duration(event)


def _add_call(builder: TraceBuilder, event: dict[str, Any]) -> None:
    name, outcome = text_of(event.get("tool_name")), outcome_of(event.get("output"))
    succeeded = str(event.get("success")).lower()
    # `success` is true for any command that could be started, whatever its exit code.
    if succeeded == "false" or (succeeded == "true" and name not in _SHELLS):
        outcome["status"] = "error" if succeeded == "false" else outcome["status"] or "ok"
    step = builder.add("tool", name=name, input=text_of(event.get("arguments")))
    builder.update(step, outcome | {"duration": _duration(event)})
