"""What `codex exec --json` prints. It holds neither the prompt nor any times."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..builder import TraceBuilder
from ..inputs import Input
from ..problems import ReadProblems
from ..values import dig, text_of, usage_of
from .codex_items import work_of

FORMAT = "codex-exec"


def recognises(record: dict[str, Any]) -> bool:
    return record.get("type") in ("thread.started", "turn.started", "item.completed")


def read(records: Iterable[Any], item: Input, problems: ReadProblems) -> Iterator[TraceBuilder]:
    builder = TraceBuilder()
    started: dict[str, int] = {}
    for record in records:
        with problems:
            kind = record["type"]
            if kind.startswith("item."):
                _add_item(builder, record["item"], started, is_done=kind == "item.completed")
            elif kind in ("error", "turn.failed"):
                cause = record.get("message") or dig(record, "error", "message")
                builder.say("system", cause, name="error", status="error")
            elif kind == "turn.completed" and builder.steps:
                builder.update(len(builder) - 1, usage_of(record.get("usage")))
            elif kind == "thread.started":
                thread = text_of(record.get("thread_id"))
                if builder.key and builder.key != thread:
                    yield builder
                    builder, started = TraceBuilder(), {}
                builder.key = thread
                builder.record(session=thread)
    yield builder


def _add_item(
    builder: TraceBuilder, item: dict[str, Any], started: dict[str, int], is_done: bool
) -> None:
    kind = item.get("type") or item["item_type"]
    if work := work_of(item | {"type": kind}):
        if work.call_id not in started:
            started[work.call_id] = builder.add("tool", name=work.name, input=work.input)
        if is_done:
            builder.update(started.pop(work.call_id), work.outcome)
    elif not is_done:
        return
    elif kind in ("agent_message", "assistant_message"):
        builder.say("assistant", item.get("text"))
    elif kind == "reasoning":
        builder.think(item.get("text"))
    elif kind == "web_search":
        builder.add("tool", name=kind, input=text_of(item.get("query")))
    else:
        builder.say("other", item.get("message") or item.get("items"), name=text_of(kind))
