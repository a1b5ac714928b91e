"""A judge replayed from the outputs that its source published."""

from collections.abc import Iterable

from ...records import Verdict
from ..base import Case, Detector, abstain


class Recorded(Detector):
    """Gives the verdicts that a source holds under `author`, by default the detector's name."""

    author: str

    def judge(self, case: Case) -> Iterable[Verdict]:
        said = [judgement for judgement in case.recorded if judgement.author == self.author]
        return said or [abstain("no output was recorded for this trace")]
