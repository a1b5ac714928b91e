"""OTLP JSON, and the looser shapes in which spans are saved. Codex's export has its own reader."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from ...records import StepStatus
from ..builder import TraceBuilder
from ..grouping import grouped
from ..inputs import Input
from ..problems import ReadProblems
from ..spans import stores, tree
from ..spans.conventions import Attributes, interpret
from ..spans.span import KINDS, Span
from ..values import first_of, mapping, parsed, seconds, text_of
from . import codex_telemetry

FORMAT = "otlp"
_EXPORTS = ("resourceSpans", "resource_spans", "batches", "resourceLogs", "resource_logs")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "scopeLogs", "scope_logs")
_RECORDS = ("spans", "logRecords", "log_records", "child_spans")
_BASE64_ID = re.compile(r"[A-Za-z0-9+/]{11}=|[A-Za-z0-9+/]{22}==")
_STATUSES: dict[str, StepStatus] = {"1": "ok", "OK": "ok", "2": "error", "ERROR": "error"}
_INDEXED = ("_messages", "tool_calls", "contents", "tools")
_AGENT_MARKS = ("gen_ai.operation.name", "openinference.span.kind")
_CODEX = "codex:"
_LOG_OF = "amv.log_of"


def recognises(record: dict[str, Any]) -> bool:
    record = _unwrapped(record)
    if any(isinstance(record.get(key), list) for key in (*_EXPORTS, *_SCOPES)):
        return True
    spans = record.get("spans")
    return _is_span(spans[0] if isinstance(spans, list) and spans else record)


def read(records: Iterable[Any], item: Input, problems: ReadProblems) -> Iterator[TraceBuilder]:
    for key, members in grouped(_keyed(records, problems)):
        if key.startswith(_CODEX):
            with problems:
                yield codex_telemetry.build(key.removeprefix(_CODEX), members, problems)
            continue
        entries: list[Any] = []
        spans = []
        logged: dict[str, list[Any]] = defaultdict(list)
        for member in members:
            (logged[member[_LOG_OF]] if _LOG_OF in member else entries).append(member)
        for entry in entries:
            with problems:
                spans.append(_span(entry, logged))
        with problems:
            yield tree.build(key, spans)


def _unwrapped(record: dict[str, Any]) -> dict[str, Any]:
    """Tempo's and Jaeger's query APIs put an export under one more key."""
    return stores.flat(mapping(first_of(record, "trace", "result")) or record)


def _is_span(record: Any) -> bool:
    fields = mapping(record)
    has_id = bool(_id(fields, "spanId", "span_id"))
    return has_id and any(key in fields for key in ("name", "span_name"))


def _keyed(records: Iterable[Any], problems: ReadProblems) -> Iterator[tuple[str, Any]]:
    for record in records:
        with problems:
            if not recognises(record):
                raise ValueError("it is neither an export request nor a span")
            for entry, is_codex in _entries(_unwrapped(record), False):
                with problems:
                    yield from _keyed_entry(entry, is_codex)


def _entries(holder: dict[str, Any], is_codex: bool) -> Iterator[tuple[dict[str, Any], bool]]:
    """Spans and log records, each with whether Codex sent it."""
    if "resource" in holder:
        service = _attributes(mapping(holder["resource"])).get("service.name")
        is_codex = is_codex or str(service).startswith("codex")
    for key in (*_EXPORTS, *_SCOPES, *_RECORDS):
        for member in holder.get(key) or ():
            yield from _entries(member, is_codex)
    if _is_span(holder) or "attributes" in holder or "body" in holder:
        yield holder, is_codex


def _keyed_entry(entry: dict[str, Any], is_codex: bool) -> Iterator[tuple[str, Any]]:
    is_span = _is_span(entry)
    # Codex sends hundreds of spans about its own workings, and only their events are of use.
    if is_span and (not is_codex or not _attributes(entry).keys().isdisjoint(_AGENT_MARKS)):
        span = entry | {"child_spans": None} if "child_spans" in entry else entry
        yield _id(entry, "traceId", "trace_id"), span
        return
    if not is_span and not is_codex and (logged := _logged_event(entry)):
        yield _id(entry, "traceId", "trace_id"), logged
    for event in map(_attributes, entry.get("events") or () if is_span else [entry]):
        if event.get("event.name") in codex_telemetry.EVENTS:
            yield _CODEX + text_of(event.get("conversation.id")), event


def _logged_event(record: dict[str, Any]) -> dict[str, Any] | None:
    """OpenTelemetry's own instrumentations send a span's messages as log records."""
    fields = _attributes(record)
    name = text_of(first_of(record, "eventName", "event_name") or fields.get("event.name"))
    if not name.startswith("gen_ai.") or not (span_id := _id(record, "spanId", "span_id")):
        return None
    fields |= mapping(_value(record.get("body")))
    return {_LOG_OF: span_id, "name": name, "attributes": fields}


def _span(entry: dict[str, Any], logged: dict[str, list[Any]]) -> Span:
    status = mapping(entry.get("status")) or entry
    code = str(first_of(status, "code", "status_code", "status")).upper().rpartition("_")[2]
    parent = _id(entry, "parentSpanId", "parent_span_id", "parent_id")
    span = Span(
        id=_id(entry, "spanId", "span_id"),
        parent=parent or _id(mapping(entry.get("parent")), "span_id"),
        kind="plain",
        name=text_of(first_of(entry, "name", "span_name")),
        start=_time(entry, "start") or seconds(entry.get("timestamp")),
        end=_time(entry, "end"),
        status=_STATUSES.get(code.rpartition(".")[2], "unknown"),
    )
    if span.status == "error":
        span.error = text_of(first_of(status, "message", "description", "status_message"))
    events = [
        (text_of(event.get("name")), _attributes(event))
        for event in (*(entry.get("events") or ()), *logged.get(span.id, ()))
    ]
    attributes = _attributes(entry)
    # Phoenix moves the kind out of the attributes.
    if text_of(entry.get("span_kind")).lower() in KINDS:
        attributes.setdefault("openinference.span.kind", entry["span_kind"])
    return interpret(span, attributes, events)


def _time(entry: dict[str, Any], side: str) -> float | None:
    keys = (f"{side}TimeUnixNano", f"{side}_time_unix_nano", f"{side}_time", f"{side}Time")
    if (nanoseconds := first_of(entry, *keys[:2])) is not None:
        return int(float(nanoseconds)) / 1e9
    return seconds(first_of(entry, *keys[2:]))


def _id(entry: dict[str, Any], *keys: str) -> str:
    """Ids are hex, as the specification has them, whether they came so or as base64."""
    text = text_of(first_of(entry, *keys) or first_of(mapping(entry.get("context")), *keys))
    if _BASE64_ID.fullmatch(text):
        return base64.b64decode(text).hex()
    return text.removeprefix("0x")


def _attributes(holder: dict[str, Any]) -> Attributes:
    given = parsed(first_of(holder, "attributes", "span_attributes"))
    if isinstance(given, list):
        return {str(pair["key"]): _value(pair.get("value")) for pair in given}
    return dict(_flattened(mapping(given), ""))


def _flattened(nested: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    """Phoenix saves `llm.model_name` as `{"llm": {"model_name": ...}}`."""
    for key, value in nested.items():
        yield prefix + key, value
        if isinstance(value, list) and key.endswith(_INDEXED):
            value = {str(index): member for index, member in enumerate(value)}
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")


def _value(tagged: Any) -> Any:
    if not isinstance(tagged, dict):
        return tagged
    for tag, value in tagged.items():
        if tag.startswith("array"):
            return [_value(member) for member in value.get("values") or ()]
        if tag.startswith("kvlist"):
            return _attributes({"attributes": value.get("values") or []})
        if value is not None:
            return value
    return None
