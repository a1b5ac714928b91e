"""Read what `gemini --output-format stream-json` prints. Results are as shown, not as sent."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..builder import TraceBuilder
from ..inputs import Input
from ..losses import Ignored
from ..messages import ROLES
from ..problems import ReadProblems
from ..sessions import Session, split_sessions
from ..values import dig, seconds, text_of, usage_of
from .gemini_parts import SHELL, STATUSES

FORMAT = "gemini-stream"


def recognises(record: dict[str, Any]) -> bool:
    if record.get("type") == "init":
        return {"session_id", "model"} <= record.keys()
    return record.get("type") == "tool_use" and {"tool_name", "tool_id"} <= record.keys()


def read(records: Iterable[Any], item: Input, problems: ReadProblems) -> Iterator[TraceBuilder]:
    return split_sessions(records, _Stream, problems)


class _Stream(Session):
    def __init__(self, problems: ReadProblems) -> None:
        self.builder = TraceBuilder()
        self._is_speaking = False

    def ends_before(self, event: dict[str, Any]) -> bool:
        is_start = event.get("type") == "init"
        return is_start and self.builder.key not in ("", text_of(event.get("session_id")))

    def add(self, event: dict[str, Any]) -> None:
        builder, kind = self.builder, event["type"]
        builder.context = {"start": seconds(event.get("timestamp"))}
        is_piece = kind == "message" and event["role"] == "assistant" and bool(event.get("delta"))
        if is_piece and self._is_speaking:
            builder.steps[-1]["output"] += text_of(event["content"])
            builder.ignore(Ignored.REPEAT)
        elif kind == "message":
            builder.say(ROLES.get(event["role"], "other"), event["content"])
        elif kind == "tool_use":
            builder.call(event.get("tool_id"), event["tool_name"], event.get("parameters"))
        elif kind == "tool_result":
            self._add_result(event)
        elif kind == "error" and event.get("severity") == "warning":
            builder.say("system", event.get("message"), name="warning")
        elif kind == "error":
            builder.say("system", event.get("message"), name="error", status="error")
        elif kind == "result":
            self._add_ending(event)
        elif kind == "init":
            builder.key = text_of(event.get("session_id"))
            builder.record(session=builder.key, model=event.get("model"))
        self._is_speaking = is_piece

    def _add_result(self, event: dict[str, Any]) -> None:
        output = dig(event, "error", "message") or event.get("output")
        status = STATUSES.get(event.get("status"), "unknown")
        step = self.builder.steps[self.builder.result(event.get("tool_id"), output, status)]
        if step.get("name") == SHELL and status == "ok":
            # A command that could be started is a success here, whatever its exit code.
            step["status"] = "unknown"

    def _add_ending(self, event: dict[str, Any]) -> None:
        """Add a failure, and put the whole run's tokens on its last step."""
        builder = self.builder
        if event.get("status") == "error":
            builder.say("system", dig(event, "error", "message"), name="error", status="error")
        if builder.steps:
            builder.update(len(builder) - 1, usage_of(event.get("stats")))
