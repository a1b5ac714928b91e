"""A bar that a detector must clear, judged on its interval."""

import math
import re
from bisect import bisect_left
from dataclasses import dataclass

from ..errors import InputError
from ..stats.bootstrap import Padded
from ..stats.estimate import Estimate
from ..stats.proportions import Share, clopper_pearson
from .detector_score import DetectorScore
from .metrics import METRICS
from .results import RequirementResult

_AT_LEAST = [name for name, metric in METRICS.items() if metric.limited_by]
_AT_MOST = {name: metric.complement_of for name, metric in METRICS.items() if metric.complement_of}
_SYNONYMS = {word: name for name, metric in METRICS.items() for word in metric.synonyms}
_MOST = 10**7


@dataclass(frozen=True)
class Requirement:
    text: str
    statistic: str
    least: float

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        """
        >>> Requirement.parse("misses <= 25%")
        Requirement(text='misses <= 25%', statistic='sensitivity', least=0.75)
        """
        match = re.fullmatch(r"\s*(\w+)\s*([<>])=?\s*(\d*\.?\d+)\s*(%?)\s*", text.lower())
        if match:
            name, bar = (
                _SYNONYMS.get(match[1], match[1]),
                float(match[3]) / (100 if match[4] else 1),
            )
            if match[2] == ">" and name in _AT_LEAST and bar <= 1:
                return cls(text, name, bar)
            if match[2] == "<" and name in _AT_MOST and bar <= 1:
                return cls(text, _AT_MOST[name], round(1 - bar, 12))
        raise InputError(
            f"--require '{text}': write a bar between 0 and 1, in quotes, such as "
            f"'sensitivity>=0.8' or 'false_alarms<=5%'. >= takes {', '.join(_AT_LEAST)}; <= takes "
            f"{' or '.join(_AT_MOST)}."
        )

    def check(self, board: str, scored: DetectorScore) -> RequirementResult:
        label = scored.question.label
        if not scored.question.binary and self.statistic not in ("kappa", "raw_agreement"):
            raise InputError(
                f"--require '{self.text}': the label \"{label}\" has other categories. Name the "
                "failure with --positive, or require kappa."
            )
        if self.statistic == "auc" and scored.answers.scores is None:
            raise InputError(f"--require '{self.text}': {scored.name} has no scores. Add them.")
        statistic = scored.statistic(self.statistic)
        value = statistic.estimate()
        checked = RequirementResult(
            board=board,
            detector=scored.name,
            label=label,
            requirement=self.text,
            statistic=self.statistic,
            value=value,
            verdict="too little evidence",
        )
        if value.low is not None and value.low >= self.least:
            checked.verdict = "meets"
        elif value.high is not None and value.high < self.least:
            checked.verdict = "fails"
        elif value.estimate is not None and scored.cells.cell_totals.domain.tasks < 2:
            checked.more_of = "tasks"
        else:
            checked.more_of = (
                METRICS[self.statistic].limited_by if scored.question.binary else "traces"
            )
            checked.more_needed, checked.assuming = self._more_needed(scored, statistic, value)
        return checked

    def _more_needed(
        self, scored: DetectorScore, statistic: Padded | Share, value: Estimate
    ) -> tuple[int | None, str | None]:
        rate = value.estimate or 0.0
        if isinstance(statistic, Padded):
            if value.low is None or rate <= self.least:
                return None, None
            have = (scored.truths == 1).sum() if scored.question.binary else len(scored.truths)
            growth = ((rate - value.low) / (rate - self.least)) ** 2
            return max(math.ceil(have * (growth - 1)), 1), "it keeps its present value"
        have = statistic.count
        worth = statistic.effective_n() / have if value.low is not None else 1.0
        new_rate = rate if rate > self.least else 1.0

        def enough(more: int) -> bool:
            right = rate * have + new_rate * more
            return clopper_pearson(right * worth, (have + more) * worth)[0] >= self.least

        more = bisect_left(range(1, _MOST), True, key=enough) + 1
        if more == _MOST:
            return None, None
        return more, "it keeps its present rate" if rate > self.least else "it gets every one right"
