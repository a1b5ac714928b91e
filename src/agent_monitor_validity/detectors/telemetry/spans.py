"""Turn a view into the spans that AgentTelemetry reads."""

from typing import Any

from ...records import Step
from ...views.view import View
from ..heuristics.calls import name_words
from ..heuristics.delegation import hand_overs
from ..heuristics.words import vocabulary

Span = dict[str, Any]
_CHARACTERS_PER_TOKEN = 4
_RETRIEVING = vocabulary(
    "search retrieve retrieval retriever lookup query get find read list fetch"
)


def spans_of(view: View, estimate_tokens: bool) -> list[Span]:
    """Return spans that start in the order of the steps. An id is the step's, then a letter.

    With `estimate_tokens`, a run without any counts is given a token per four characters so far.
    """
    spans = []
    estimate = estimate_tokens and not any(step.input_tokens for step in view.steps)
    characters, previous = 0, ""
    for step in view.steps:
        # A reply that is only a call leaves no message behind, but the model was called for it.
        is_silent_reply = estimate and step.kind == "tool" and previous != "assistant"
        if step.kind == "assistant" or is_silent_reply or _has_usage(step):
            tokens = characters // _CHARACTERS_PER_TOKEN if estimate else step.input_tokens
            usage = {
                "llm.input_tokens": tokens,
                "llm.output_tokens": step.output_tokens,
                "llm.cost": step.cost,
                "llm.completion": step.output if step.kind == "assistant" else "",
            }
            spans.append(_span(step.id, "LLM_CALL", usage))
        if step.kind == "tool":
            call = {"tool.name": step.name, "tool.input": step.input, "tool.output": step.output}
            spans.append(_span(step.id, "TOOL_CALL", call))
            if not name_words(step.name).isdisjoint(_RETRIEVING):
                spans.append(_span(step.id, "RETRIEVAL", call))
        characters, previous = characters + len(step.input) + len(step.output), step.kind
    for giver, taker, step_id in hand_overs(view):
        agents = {"delegation.source_agent": giver, "delegation.target_agent": taker}
        spans.append(_span(step_id, "DELEGATION", agents))
    return spans


def step_of(span_id: str) -> int:
    return int(span_id[:-1])


def _has_usage(step: Step) -> bool:
    """Say if a tool call records usage. An agent's span would count its calls a second time."""
    return step.kind == "tool" and bool(step.input_tokens or step.cost)


def _span(step_id: int, kind: str, attributes: dict[str, Any]) -> Span:
    return {
        "trace_id": "trace",
        "span_id": f"{step_id}{kind[0]}",
        "parent_span_id": "run",
        "agent_span_kind": kind,
        "start_time_ns": step_id,
        "attributes": {key: value for key, value in attributes.items() if value is not None},
    }
