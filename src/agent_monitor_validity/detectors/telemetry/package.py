"""Run the `agenttelemetry` package unmodified, with its own options and defaults."""

from collections.abc import Iterable
from types import ModuleType

from pydantic import Field, PositiveFloat, PositiveInt

from ...errors import import_extra
from ...records import Verdict
from ...views.view import View
from ..base import Case, Detector, Heuristic, abstain, alarm_if
from .findings import verdicts_of
from .spans import Span, spans_of, step_of

CLASS_OF = {
    "infinite_retry": "step_repetition",
    "circular_delegation": "coordination_failure",
    "cost_explosion": "resource_overrun",
    "context_overflow": "resource_overrun",
}


def _analysis() -> ModuleType:
    return import_extra("agenttelemetry.analysis", "agenttelemetry")


class AgentTelemetry(Detector):
    """Runs the package's AnomalyDetector, without model names, as some of its prices are wrong."""

    labels = tuple(dict.fromkeys(CLASS_OF.values()))
    max_retries: PositiveInt = 5
    cost_threshold: PositiveFloat = 1.0
    token_growth_factor: PositiveFloat = 2.0
    estimate_tokens: bool = False

    def judge(self, case: Case) -> Iterable[Verdict]:
        if not (case.view and case.view.steps):
            return [abstain("there are no steps")]
        spans = spans_of(case.view, self.estimate_tokens)
        has_agents = any(step.kind == "agent" or step.agent for step in case.view.steps)
        calls = [step for step in case.view.steps if step.kind == "tool"]
        can_run = {
            "infinite_retry": not calls or any(call.input for call in calls),
            "circular_delegation": has_agents,
            "cost_explosion": _records(spans, "llm.cost"),
            "context_overflow": _records(spans, "llm.input_tokens"),
        }
        detector = _analysis().AnomalyDetector(
            self.max_retries, self.cost_threshold, self.token_growth_factor
        )
        steps: dict[str, list[int]] = {rule: [] for rule in CLASS_OF}
        for anomaly in detector.detect(spans):
            span_ids = anomaly.details.get("span_ids", [anomaly.root_span_id])
            steps[anomaly.anomaly_type.value] += map(step_of, span_ids)
        return verdicts_of({r: steps[r] if can_run[r] else None for r in CLASS_OF}, CLASS_OF)


class HallucinationTracer(Heuristic):
    """Runs the package's word-overlap tracer: the agent's sentences against what was retrieved."""

    labels = ("ungrounded_claim",)
    min_confidence: float = Field(default=0.5, ge=0, le=1)

    def check(self, view: View) -> Verdict:
        spans = spans_of(view, estimate_tokens=False)
        retrievals = [span for span in spans if span["agent_span_kind"] == "RETRIEVAL"]
        if not (_records(retrievals, "tool.output") and _records(spans, "llm.completion")):
            return abstain("nothing was retrieved, or the agent said nothing")
        claims = _analysis().HallucinationTracer(self.min_confidence).analyze(spans)
        steps = sorted({step_of(claim.llm_span_id) for claim in claims})
        return alarm_if(bool(claims), len(claims), steps)


def _records(spans: list[Span], attribute: str) -> bool:
    return any(span["attributes"].get(attribute, "") != "" for span in spans)
