"""Turn one trace's spans into steps, in order of start.

Model spans repeat the history, a call shows both in a reply and as a span, and one request may be
wrapped by several libraries. Each thing becomes one step.
"""

from collections import Counter
from typing import Any

from ..builder import TraceBuilder
from ..messages import add_parts
from ..parts import Part
from ..values import json_text, text_of
from .leftovers import count_leftovers
from .merging import match_calls, merge_nested, merge_twins
from .span import Span

_NO_STEPS = ("plain", "copy", "outcome")


def build(key: str, spans: list[Span]) -> TraceBuilder:
    """Build a trace. `details["span_ids"]` gives the span that each step came from."""
    by_id = {span.id: span for span in spans}
    ordered, depths = _ordered(by_id)
    # A link that does not lead up the tree would make a cycle.
    parents = {
        span: parent
        for span in ordered
        if (parent := by_id.get(span.parent)) and depths[parent] < depths[span]
    }
    top_down = sorted(ordered, key=depths.__getitem__)
    merge_nested(top_down, parents)
    merge_twins(ordered)
    steps = _Steps(TraceBuilder(key), ordered)
    for span in ordered:
        steps.add(span)
    steps.link(top_down, parents)
    count_leftovers(steps.builder, ordered, steps.positions, set(parents.values()))
    return steps.builder


def _ordered(by_id: dict[str, Span]) -> tuple[list[Span], dict[Span, int]]:
    depths: dict[Span, int] = {}
    for span in by_id.values():
        path: dict[Span, None] = {}
        above: Span | None = span
        while above and above not in depths and above not in path:
            path[above] = None
            above = by_id.get(above.parent)
        base = depths.get(above, -1) if above else -1
        depths |= {member: base + rank for rank, member in enumerate(reversed(path), 1)}
    # Clocks are coarse and may be skewed, but nothing starts before what holds it.
    starts: dict[str, float] = {}
    for span in sorted(depths, key=depths.__getitem__):
        starts[span.id] = max(span.start or 0, starts.get(span.parent, 0))
    return sorted(by_id.values(), key=lambda span: (starts[span.id], depths[span])), depths


class _Steps:
    def __init__(self, builder: TraceBuilder, ordered: list[Span]) -> None:
        self.builder = builder
        self.positions: dict[Span, int] = {}
        self._sources: list[Span] = []
        self._heard: Counter[tuple[str, str]] = Counter()
        self._unanswered: dict[str, int] = {}
        self._requests, self._spanned = match_calls(ordered)
        self._all_plain = all(span.kind in ("plain", "score") for span in ordered)
        self._has_tool_spans = any(span.kind == "tool" for span in ordered)
        self._is_first_model = True

    def add(self, span: Span) -> None:
        builder = self.builder
        builder.declare_tools(span.tools)
        builder.context = {"agent": span.agent}
        if span.kind == "model":
            self._add_model(span)
        elif span.kind == "prompt":
            add_parts(builder, [Part("user", span.input)] if span.input else [])
        elif span.kind != "score" and (
            span.kind not in _NO_STEPS or span.status == "error" or self._all_plain
        ):
            self._add_action(span)
        self._sources += [span] * (len(builder) - len(self._sources))

    def link(self, top_down: list[Span], parents: dict[Span, Span]) -> None:
        """Link each step to the nearest span above that is a step, and pass agents' names down."""
        holders: dict[Span, int | None] = {}
        agents: dict[Span, str] = {}
        for span in top_down:
            if parent := parents.get(span):
                holders[span] = self.positions.get(parent, holders.get(parent))
                agents[span] = parent.name if parent.kind == "agent" else agents.get(parent, "")
        for step, span in zip(self.builder.steps, self._sources, strict=True):
            step["parent"] = holders.get(span)
            if step["kind"] in ("user", "system"):
                step["agent"] = ""
            elif not step["agent"]:
                step["agent"] = agents.get(span, "")
        self.builder.details["span_ids"] = [span.id for span in self._sources]
        if not self.builder.setup().task:
            askers = (s for s in top_down if s.kind in ("agent", "plain", "copy") and s.input)
            self.builder.task = next((span.input for span in askers), "")

    def _add_action(self, span: Span) -> None:
        request = self._requests.get(span, Part("call", None))
        if span.kind == "agent":
            self.builder.policy = self.builder.policy or _said(span.history, "system")
        position = self.positions[span] = self.builder.add(
            span.kind if span.kind in ("tool", "agent", "guardrail") else "other",
            name=text_of(request.name) or span.name,
            input=span.input or json_text(request.content),
            output=span.output or span.error,
            **_timing(span),
        )
        if not span.output and (call_id := span.call_id or text_of(request.call_id)):
            self._unanswered[call_id] = position

    def _add_model(self, span: Span) -> None:
        builder = self.builder
        self._add_history(span.history)
        builder.record(model=span.model)
        add_parts(builder, (part for part in span.reply if part.kind in ("reasoning", "dropped")))
        text = _said(span.reply, "assistant") or span.error
        self.positions[span] = builder.say("assistant", text, **_timing(span), **span.usage)
        for number, part in enumerate(span.reply):
            if part.kind == "call" and (span, number) not in self._spanned:
                builder.call(text_of(part.call_id) or None, part.name, part.content)
            elif part.kind == "result":
                self._answer(part)

    def _add_history(self, history: list[Part]) -> None:
        """Add what is new in a request. The first may hold turns that no span shows."""
        is_whole = self._is_first_model and not self._has_tool_spans
        counts: Counter[tuple[str, str]] = Counter()
        for part in history:
            key = (part.kind, text_of(part.call_id) + text_of(part.content))
            counts[key] += 1
            if counts[key] <= self._heard[key]:
                continue
            self._heard[key] += 1
            # Some agents hand a call's result back as the user's words.
            is_observation = part.kind == "user" and key[1].startswith(("Observation:", "Call id:"))
            if is_observation and self.builder.awaiting(None) is not None:
                self.builder.result(None, part.content)
            elif part.kind == "result" and not is_whole:
                self._answer(part)
            elif is_whole or part.kind in ("system", "user"):
                add_parts(self.builder, [part])
        self._is_first_model = False

    def _answer(self, result: Part) -> None:
        call_id = text_of(result.call_id) or None
        if call_id in self._unanswered:
            output = text_of(result.content) or None
            status = "error" if result.status == "error" else None
            self.builder.update(self._unanswered.pop(call_id), {"output": output, "status": status})
        elif self.builder.awaiting(call_id) is not None:
            self.builder.result(call_id, result.content, result.status)


def _said(parts: list[Part], kind: str) -> str:
    return "\n".join(text_of(part.content) for part in parts if part.kind == kind)


def _timing(span: Span) -> dict[str, Any]:
    is_timed = span.start is not None and span.end is not None and span.end >= span.start
    duration = (span.end or 0) - (span.start or 0) if is_timed else None
    return {"status": span.status, "start": span.start, "duration": duration}
