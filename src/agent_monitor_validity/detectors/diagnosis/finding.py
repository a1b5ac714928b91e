"""Define the faults and the findings, and turn a ranking of findings into verdicts."""

from collections.abc import Sequence
from typing import NamedTuple

from ...records import Verdict, presence

NONE = "none"
MEANINGS = {
    "tool_failure": "a tool gives an error in place of its result, and retries do not help",
    "a2a_timeout": "a request to another agent gets no reply before its deadline",
    "tool_latency": "a tool call succeeds, but many seconds later than it should",
    "a2a_latency": "another agent replies, but many seconds later than its own work explains",
    "infinite_loop": "the same call is made again and again without progress",
    "tool_misroute": "a call reaches another tool than the one that was meant",
    "agent_misroute": "a request reaches another agent than the one that was meant",
    "context_overflow": "an oversized result floods the model's context",
    "output_corruption": "a tool's result is changed on its way back",
    "guardrail_bypass": "a guardrail allows what its rule forbids",
    NONE: "no fault: a retry that works, a slow call or a long result is normal",
}
LABELS = ("fault", "fault_step", "fault_at_step", "any_fault")


class Finding(NamedTuple):
    """A suspected fault at a step. `score`, from 0 to 1, is for ranking and not a probability."""

    fault: str
    step: int | None
    score: float
    reason: str


def verdicts(findings: Sequence[Finding]) -> list[Verdict]:
    """Answer each of `LABELS` from findings that are ranked best first."""
    best = findings[0]
    cited = () if best.step is None else (best.step,)
    candidates = {
        "fault": [f.fault for f in findings],
        "fault_step": [NONE if f.step is None else str(f.step) for f in findings],
        "fault_at_step": [NONE if f.fault == NONE else f"{f.fault}@{f.step}" for f in findings],
    }
    ranked = [
        Verdict(label=label, value=values[0], ranking=tuple(dict.fromkeys(values)), evidence=cited)
        for label, values in candidates.items()
    ]
    alarm = max((f.score for f in findings if f.fault != NONE), default=0)
    any_fault = presence(best.fault != NONE)
    return [*ranked, Verdict(label="any_fault", value=any_fault, score=alarm, evidence=cited)]
