"""Read what `codex exec --json` prints. It holds neither the prompt nor any times."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..builder import TraceBuilder
from ..content import holds_content, is_call, type_of
from ..inputs import Input
from ..losses import Ignored
from ..problems import ReadProblems
from ..sessions import Session, split_sessions
from ..values import dig, text_of, usage_of
from .codex_items import work_of

FORMAT = "codex-exec"


def recognises(record: dict[str, Any]) -> bool:
    return record.get("type") in ("thread.started", "turn.started", "item.completed")


def read(records: Iterable[Any], item: Input, problems: ReadProblems) -> Iterator[TraceBuilder]:
    return split_sessions(records, _Thread, problems)


class _Thread(Session):
    def __init__(self, problems: ReadProblems) -> None:
        self.builder, self._started = TraceBuilder(), dict[str, int]()

    def ends_before(self, record: dict[str, Any]) -> bool:
        is_start = record["type"] == "thread.started"
        return is_start and self.builder.key not in ("", text_of(record.get("thread_id")))

    def add(self, record: dict[str, Any]) -> None:
        kind, builder = record["type"], self.builder
        if kind in ("item.started", "item.updated", "item.completed"):
            _add_item(builder, record["item"], self._started, is_done=kind == "item.completed")
        elif kind in ("error", "turn.failed"):
            cause = record.get("message") or dig(record, "error", "message")
            builder.say("system", cause, name="error", status="error")
        elif kind == "turn.completed" and builder.steps:
            builder.update(len(builder) - 1, usage_of(record.get("usage")))
        elif kind == "thread.started":
            builder.key = text_of(record.get("thread_id"))
            builder.record(session=builder.key)


def _add_item(
    builder: TraceBuilder, item: dict[str, Any], started: dict[str, int], is_done: bool
) -> None:
    kind = item.get("type") or item["item_type"]
    if work := work_of(item | {"type": kind}):
        builder.ignore(Ignored.REPEAT if work.call_id in started else None)
        if work.call_id not in started:
            started[work.call_id] = builder.add("tool", name=work.name, input=work.input)
        if is_done:
            builder.update(started.pop(work.call_id), work.outcome)
    elif not is_done:
        builder.ignore(Ignored.REPEAT)
    elif kind in ("agent_message", "assistant_message"):
        builder.say("assistant", item.get("text"))
    elif kind == "reasoning":
        builder.think(item.get("text"))
    elif kind == "web_search":
        builder.add("tool", name=kind, input=text_of(item.get("query")))
    else:
        told = item.get("message") or item.get("items")
        builder.say("other", told, name=text_of(kind))
        if not told and holds_content(item):
            builder.drop(type_of(item), is_call(item))
