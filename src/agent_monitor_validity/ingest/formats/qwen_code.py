"""Read Qwen Code's saved sessions: lines like Claude Code's, with Gemini's parts in them."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..builder import TraceBuilder
from ..inputs import Input
from ..losses import ignoring
from ..problems import ReadProblems
from ..sessions import Session, split_sessions
from ..values import dig, mapping, seconds, text_of, whole
from .gemini_parts import add_content

FORMAT = "qwen-code"
_ROLES = {"user": "user", "assistant": "assistant", "tool_result": "user"}
_NOTICES = ignoring(
    repeat="ui_telemetry",
    harness="attribution_snapshot slash_command at_command custom_title rewind",
)


def recognises(record: dict[str, Any]) -> bool:
    is_line = "uuid" in record and "sessionId" in record
    return is_line and isinstance(dig(record, "message", "parts"), list)


def read(records: Iterable[Any], item: Input, problems: ReadProblems) -> Iterator[TraceBuilder]:
    return split_sessions(records, _Chat, problems)


class _Chat(Session):
    def __init__(self, problems: ReadProblems) -> None:
        self.builder = TraceBuilder()

    def ends_before(self, line: dict[str, Any]) -> bool:
        is_root = "sessionId" in line and not line.get("parentUuid")
        return is_root and self.builder.key not in ("", text_of(line["sessionId"]))

    def add(self, line: dict[str, Any]) -> None:
        builder, kind, first = self.builder, line["type"], len(self.builder)
        builder.context = {"start": seconds(line.get("timestamp"))}
        builder.key = builder.key or text_of(line.get("sessionId"))
        event = mapping(dig(line, "systemPayload", "uiEvent"))
        if kind in _ROLES:
            status = dig(line, "toolCallResult", "status")
            add_content(builder, _ROLES[kind], line["message"]["parts"], status)
            usage = mapping(line.get("usageMetadata"))
            given, made = (whole(usage.get(f"{n}TokenCount")) for n in ("prompt", "candidates"))
            builder.update(first, {"input_tokens": given, "output_tokens": made})
            builder.record(session=builder.key, model=line.get("model"))
        elif line.get("subtype") == "chat_compression":
            builder.add("other", name="compaction")
        elif event.get("event.name") == "qwen-code.api_error":
            cause = event.get("error_message") or event.get("error")
            builder.say("system", cause, name="error", status="error")
        elif kind == "system":
            builder.ignore(_NOTICES.get(text_of(line.get("subtype"))))
