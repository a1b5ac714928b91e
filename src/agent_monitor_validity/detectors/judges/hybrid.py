"""Heuristics and a judge together."""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from ...records import ANY_FAILURE, PRESENT, Verdict
from ..base import Case, Detector, overall
from .judge import UNANSWERED, awaits_a_model


class Hybrid(Detector):
    """Combines heuristics with a judge.

    `either` alarms when any part does. `screen` asks the judge only after a heuristic's alarm.
    """

    heuristics: tuple[str, ...] = Field(min_length=1)
    judge_name: str = Field(alias="judge")
    rule: Literal["either", "screen"] = "either"

    @property
    def consults(self) -> tuple[str, ...]:
        return (*self.heuristics, self.judge_name)

    def judge(self, case: Case) -> Iterable[Verdict]:
        rules = [overall(case.ask(name)) for name in self.heuristics]
        # In deployment, a rule that lacks its signal holds nothing up while another can answer.
        screen = overall([rule for rule in rules if rule.status != "abstain"] or rules)
        if self.rule == "screen" and screen.value != PRESENT:
            if awaits_a_model(case, self.heuristics):
                return [UNANSWERED]
            return [
                Verdict(label=label, status=screen.status, value=screen.value, cost=0)
                for label in case.labels_of[self.judge_name]
            ]
        if awaits_a_model(case, self.consults):
            return [UNANSWERED]
        said = [verdict for verdict in case.ask(self.judge_name) if verdict.on_whole_trace]
        if self.rule == "screen":
            labels = (ANY_FAILURE, *case.labels_of[self.judge_name])
            return [_without_score(verdict) for verdict in said if verdict.label in labels]
        whole = overall([screen, overall(said)])
        cost = said[0].cost
        return [Verdict(status=whole.status, value=whole.value, evidence=whole.evidence, cost=cost)]


def _without_score(verdict: Verdict) -> Verdict:
    """Drop the judge's score, which would rank only the traces that the screen sent to it."""
    return verdict.model_copy(update={"score": None})
