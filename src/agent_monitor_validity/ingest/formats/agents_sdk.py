"""Read the spans that the OpenAI Agents SDK exports, in Python and in JavaScript."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..builder import TraceBuilder
from ..content import names_content
from ..grouping import grouped
from ..inputs import Input
from ..problems import ReadProblems
from ..spans import tree
from ..spans.merging import handoff_tool
from ..spans.span import Span, SpanKind, conversation
from ..values import dig, first_of, json_text, mapping, seconds, text_of, usage_of

FORMAT = "openai-agents"
_KINDS: dict[str, SpanKind] = {
    "agent": "agent",
    "guardrail": "guardrail",
    **dict.fromkeys(("generation", "response"), "model"),
    **dict.fromkeys(("function", "handoff"), "tool"),
}


def recognises(record: dict[str, Any]) -> bool:
    return record.get("object") == "trace.span" and isinstance(record.get("span_data"), dict)


def read(records: Iterable[Any], item: Input, problems: ReadProblems) -> Iterator[TraceBuilder]:
    for key, members in grouped(_keyed(records, problems)):
        spans = []
        for member in members:
            with problems:
                spans.append(_span(member))
        requests = [span for span in spans if span.kind == "model"]
        if requests and not any(span.history or span.reply for span in requests):
            problems.note(
                "its spans hold neither the prompts nor the model's words, which a run's history "
                "or `to_input_list()` has"
            )
        with problems:
            yield tree.build(key, spans)


def _keyed(records: Iterable[Any], problems: ReadProblems) -> Iterator[tuple[str, Any]]:
    for record in records:
        with problems:
            if record["object"] != "trace":
                yield text_of(record["trace_id"]), record


def _span(record: dict[str, Any]) -> Span:
    data, error = record["span_data"], record.get("error")
    span = Span(
        id=text_of(record["id"]),
        parent=text_of(record.get("parent_id")),
        kind=_KINDS.get(data["type"], "plain"),
        name=text_of(data.get("name") or data["type"]),
        start=seconds(record.get("started_at")),
        end=seconds(record.get("ended_at")),
        status="ok" if record.get("ended_at") else "unknown",
        error=text_of(dig(error, "message")),
        tools=data.get("tools"),
    )
    if error or data.get("triggered"):
        span.status = "error"
    if span.kind == "model":
        span.history = conversation(data.get("input"), "user")
        span.reply = conversation(first_of(data, "output", "response"), "assistant")
        span.model = text_of(data.get("model"))
        span.usage = usage_of(data.get("usage"))
    elif data["type"] == "handoff":
        span.name = handoff_tool(text_of(data.get("to_agent")))
        span.output = text_of(data.get("to_agent"))
    else:
        span.input, span.output = json_text(data.get("input")), text_of(data.get("output"))
        own = mapping(data.get("data"))
        span.unread = {key: value for key, value in own.items() if names_content(key)}
    return span
