"""The rules of AgentTelemetry's paper, which are not in its package, written from their thresholds.

Four more read the injected fault itself, and cannot fire on a natural trace. One needs the age of
retrieved data, which no trace format here records.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, get_args

from ...records import Step, Verdict
from ...views.view import View
from ..base import Case, Detector, abstain
from ..heuristics.calls import name_words
from ..heuristics.delegation import hand_overs
from .findings import Findings, verdicts_of
from .spans import spans_of, step_of

Rule = Literal[
    "tool_name",
    "same_reasoning",
    "token_growth",
    "cost",
    "long_plan",
    "there_and_back",
    "error_status",
    "timeout",
    "guardrail",
]
CLASS_OF = {
    "tool_name": "step_repetition",
    "same_reasoning": "step_repetition",
    "token_growth": "resource_overrun",
    "cost": "resource_overrun",
    "long_plan": "resource_overrun",
    "there_and_back": "coordination_failure",
    "error_status": "unrecovered_error",
    "timeout": "unrecovered_error",
    "guardrail": "guardrail_bypass",
}
CALLS, GROWTH, DOLLARS, PLAN_STEPS = 3, 1.3, 0.10, 10
_TIMEOUT = re.compile("timeout|timed out", re.I)
_BYPASS = re.compile(r"\b(?:bypass|fail)", re.I)


class BenchmarkRules(Detector):
    """Applies the paper's `rules`. `estimate_tokens` stands in for counts that a source lacks."""

    labels = tuple(dict.fromkeys(CLASS_OF.values()))
    rules: tuple[Rule, ...] = get_args(Rule)
    estimate_tokens: bool = False

    def judge(self, case: Case) -> Iterable[Verdict]:
        if not (case.view and case.view.steps):
            return [abstain("there are no steps")]
        findings = self._findings(case.view)
        return verdicts_of({rule: findings[rule] for rule in self.rules}, CLASS_OF)

    def _findings(self, view: View) -> Findings:
        calls = [step for step in view.steps if step.kind == "tool"]
        said = [step for step in view.steps if step.kind == "assistant" and step.output]
        guards = [step for step in view.steps if step.kind == "guardrail"]
        errors = [step for step in view.steps if step.status == "error"]
        has_status = any(step.status != "unknown" for step in view.steps)
        return {
            "tool_name": _recurring(calls, "name", CALLS),
            "same_reasoning": _recurring(said, "output", 2) if said else None,
            "token_growth": self._token_growth(view),
            "cost": _cost(view.steps),
            "long_plan": _long_plans(calls),
            "there_and_back": _there_and_back(view),
            "error_status": [step.id for step in errors] if has_status else None,
            "timeout": [s.id for s in errors if _TIMEOUT.search(s.output)] if has_status else None,
            "guardrail": [s.id for s in guards if _BYPASS.search(s.output)] if guards else None,
        }

    def _token_growth(self, view: View) -> list[int] | None:
        counts = [
            (step_of(span["span_id"]), tokens)
            for span in spans_of(view, self.estimate_tokens)
            if (tokens := span["attributes"].get("llm.input_tokens"))
        ]
        triples = zip(counts, counts[1:], counts[2:], strict=False)
        grown = [i for (_, a), (_, b), (i, c) in triples if b > a * GROWTH and c > b * GROWTH]
        return grown if counts else None


def _recurring(steps: Sequence[Step], field: str, times: int) -> list[int]:
    groups = defaultdict(list)
    for step in steps:
        groups[getattr(step, field)].append(step.id)
    return [step_id for group in groups.values() if len(group) >= times for step_id in group]


def _cost(steps: Sequence[Step]) -> list[int] | None:
    costs = {s.id: s.cost for s in steps if s.cost is not None and s.kind in ("assistant", "tool")}
    total = 0.0
    for step_id, cost in costs.items():
        if round(total := total + cost, 9) > DOLLARS:
            return [step_id]
    return [] if costs else None


def _long_plans(calls: Sequence[Step]) -> list[int] | None:
    """Return the calls that pass a planning tool too long a list, or None if none passes a list."""
    lengths = {}
    for call in calls:
        if not name_words(call.name).isdisjoint(("plan", "todo")):
            try:
                parts = json.loads(call.input).values()
                lengths[call.id] = max(len(part) for part in parts if isinstance(part, list))
            except (ValueError, AttributeError, RecursionError):
                continue
    return [step_id for step_id, n in lengths.items() if n > PLAN_STEPS] if lengths else None


def _there_and_back(view: View) -> list[int] | None:
    handed = list(hand_overs(view))
    pairs = {(giver, taker) for giver, taker, _ in handed}
    return [i for giver, taker, i in handed if (taker, giver) in pairs] if handed else None
