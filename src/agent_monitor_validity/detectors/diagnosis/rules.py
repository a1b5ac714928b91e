"""Diagnose a run by rules, with or without a reference run."""

from collections.abc import Iterable

from pydantic import PositiveFloat

from ...records import Verdict
from ...views.view import View
from ..base import Case, Detector, abstain
from . import content, delivery, routing
from .calls import Calls
from .finding import LABELS, NONE, Finding, verdicts

_ALARM = 0.5


class DiagnosisRules(Detector):
    """Ranks faults by their signs. A call is late if it takes `slow_seconds` too long."""

    version = 2
    labels = LABELS
    slow_seconds: PositiveFloat = 6.5

    def judge(self, case: Case) -> Iterable[Verdict]:
        findings = self.findings(case.view) if case.view else []
        return verdicts(findings) if findings else [abstain("the view has no calls")]

    def findings(self, view: View) -> list[Finding]:
        """Rank "none" and each fault that has a sign, at its best step. Empty without calls."""
        run = Calls(view)
        if not run.all:
            return []
        signs = [
            *delivery.failures(run),
            *delivery.timeouts(run, self.slow_seconds),
            *delivery.latencies(run, self.slow_seconds),
            *delivery.loops(run),
            *routing.misroutes(run),
            *content.overflows(run),
            *content.corruptions(run),
            *content.bypasses(run),
        ]
        best = {NONE: Finding(NONE, None, _ALARM, "a sign must score higher to count as a fault")}
        for sign in sorted(_causes_first(signs), key=lambda sign: (-sign.score, sign.step)):
            if sign.score > 0:
                best.setdefault(sign.fault, sign._replace(score=round(sign.score, 3)))
        return sorted(best.values(), key=lambda finding: -finding.score)


def _causes_first(signs: list[Finding]) -> list[Finding]:
    """Mark down the signs that follow a clear one, since they are likely to be its effects."""
    cause = min((sign.step or 0 for sign in signs if sign.score >= 0.7), default=None)
    return [
        sign._replace(score=_ALARM + (sign.score - _ALARM) / 3)
        if cause is not None and (sign.step or 0) > cause and sign.score > _ALARM
        else sign
        for sign in signs
    ]
