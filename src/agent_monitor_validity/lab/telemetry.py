"""Record spans through the OpenTelemetry SDK, in the GenAI conventions, as OTLP JSON.

Only what an observer of the calls could see is recorded: nothing here reads a span's strike.
"""

import base64
import json
from typing import Any

from google.protobuf.json_format import MessageToDict
from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import SpanLimits, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.sdk.trace.sampling import ALWAYS_ON

from ..errors import InputError
from ..files import json_line
from .driven import ModelPlayer
from .episode import Episode, Span, Transport

_EPOCH_SECONDS = 1_767_225_600  # The simulated clock runs on a day of January 2026.
_OPERATIONS = {"agent": "invoke_agent", "tool": "execute_tool", "chat": "chat"}
_OUR_PROVIDER = "amv.lab"


class _ChosenIds(IdGenerator):
    trace_id = span_id = 0

    def generate_trace_id(self) -> int:
        return self.trace_id

    def generate_span_id(self) -> int:
        return self.span_id


class Traced(Transport):
    """Records one run. Its settings are spelled out, so that no OTEL_ variable changes a trace."""

    def __init__(self, service: str) -> None:
        self._ids, self._exporter = _ChosenIds(), InMemorySpanExporter()
        unlimited = SpanLimits.UNSET
        provider = TracerProvider(
            ALWAYS_ON,
            Resource({"service.name": service}),
            shutdown_on_exit=False,
            id_generator=self._ids,
            span_limits=SpanLimits(
                max_span_attributes=64,
                max_attribute_length=unlimited,
                max_span_attribute_length=unlimited,
            ),
        )
        provider.add_span_processor(SimpleSpanProcessor(self._exporter))
        self._tracer = provider.get_tracer(service)
        self._open: dict[str, trace.Span] = {}

    def opened(self, episode: Episode, span: Span) -> None:
        self._ids.trace_id, self._ids.span_id = int(episode.id, 16), int(span.id, 16)
        context = Context()
        if span.parent:
            context = trace.set_span_in_context(self._open[span.parent.id], context)
        is_internal = span.kind == "tool" or not span.parent
        kind = trace.SpanKind.INTERNAL if is_internal else trace.SpanKind.CLIENT
        start = _nanoseconds(episode, span.start)
        self._open[span.id] = self._tracer.start_span(span.name, context, kind, start_time=start)

    def closed(self, episode: Episode, span: Span) -> None:
        recorded = self._open.pop(span.id)
        if operation := _OPERATIONS.get(span.kind):
            recorded.update_name(f"{operation} {span.name}")
            recorded.set_attribute("gen_ai.operation.name", operation)
        recorded.set_attributes(_attributes(span) | ({} if span.parent else _set_up(episode)))
        if span.kind in ("agent", "chat"):
            recorded.set_attribute("gen_ai.provider.name", _provider(episode, span))
        if span.reply.error:
            # The conventions' word for an error of no class. A finer one would name the fault.
            recorded.set_attribute("error.type", "_OTHER")
            recorded.set_status(trace.StatusCode.ERROR, span.reply.text)
        else:
            recorded.set_status(trace.StatusCode.OK)
        recorded.end(_nanoseconds(episode, span.end))

    def otlp_json(self) -> str:
        spans = sorted(self._exporter.get_finished_spans(), key=lambda span: span.start_time or 0)
        if not spans:
            raise InputError("OpenTelemetry recorded nothing. Unset OTEL_SDK_DISABLED.")
        document = MessageToDict(encode_spans(spans), use_integers_for_enums=True)
        # OTLP wants ids in hex, where protobuf's JSON has base64.
        for span in document["resourceSpans"][0]["scopeSpans"][0]["spans"]:
            for key in {"traceId", "spanId", "parentSpanId"} & set(span):
                span[key] = base64.b64decode(span[key]).hex()
        return json_line(document)


def _provider(episode: Episode, span: Span) -> str:
    if span.kind == "chat" and isinstance(episode.player, ModelPlayer):
        return episode.player.model.provider
    return _OUR_PROVIDER


def _nanoseconds(episode: Episode, seconds: float) -> int:
    began = _EPOCH_SECONDS + int(episode.id[:8], 16) % (30 * 86_400)
    return began * 10**9 + round(seconds * 10**9)


def _attributes(span: Span) -> dict[str, Any]:
    result = None if span.reply.error else span.reply.text
    said = None if result is None else _messages("assistant", result)
    attributes: dict[str, Any] = {"gen_ai.agent.name": span.agent}
    match span.kind:
        case "agent":
            attributes["gen_ai.agent.name"] = span.name
            attributes["gen_ai.input.messages"] = _messages("user", span.input)
            attributes["gen_ai.output.messages"] = said
        case "chat":
            attributes["gen_ai.request.model"] = span.name
            attributes["gen_ai.output.messages"] = said
            for side, count in zip(("input", "output"), span.tokens or (), strict=False):
                attributes[f"gen_ai.usage.{side}_tokens"] = count
        case "tool":
            attributes["gen_ai.tool.name"] = span.name
            attributes["gen_ai.tool.call.id"] = f"call_{span.id[:10]}"
            attributes["gen_ai.tool.call.arguments"] = span.input
            attributes["gen_ai.tool.call.result"] = result
        case "guardrail":
            # The GenAI conventions have no guardrail span, and OpenInference has.
            attributes["openinference.span.kind"] = "GUARDRAIL"
            attributes |= {"input.value": span.input, "output.value": result}
    return {key: value for key, value in attributes.items() if value is not None}


def _set_up(episode: Episode) -> dict[str, Any]:
    tools = [
        {"type": "function", "name": tool.name, "description": tool.description}
        for tool in episode.app.tool.values()
    ]
    return {
        "gen_ai.system_instructions": json.dumps([{"type": "text", "content": episode.app.policy}]),
        "gen_ai.tool.definitions": json.dumps(tools),
    }


def _messages(role: str, text: str) -> str:
    return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])
