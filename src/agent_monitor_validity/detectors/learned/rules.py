"""Fixed rules on order and dependencies, which the learners are measured against."""

from collections.abc import Iterator

from ...records import Verdict
from ...views.edges import files_named
from ...views.view import View
from ..base import Heuristic, abstain, alarm_if
from .learner import ranked
from .structure import Structure

_NO_STEPS = "the view has no steps"
_NOT_RECORDED = "the source records no dependencies"


class EarliestStep(Heuristic):
    """Ranks the steps in their order: CatchBench's position prior."""

    labels = ("mistake_step",)

    def check(self, view: View) -> Verdict:
        return ranked(0 for _ in view.steps) if view.steps else abstain(_NO_STEPS)


class LongestSpan(Heuristic):
    """Ranks the steps by how far back their oldest dependency lies."""

    labels = ("edited_step",)

    def check(self, view: View) -> Verdict:
        return ranked(Structure(view).spans) if view.steps else abstain(_NO_STEPS)


class BrokenPredecessor(Heuristic):
    """Ranks first the steps whose recorded dependencies are not the previous calls on their files.

    That is how the edge injector's clean runs are built, so this finds the edit and no failure.
    """

    labels = ("edited_step",)

    def check(self, view: View) -> Verdict:
        if not _has_record(view):
            return abstain(_NOT_RECORDED)
        return ranked(recorded != expected for recorded, expected in _predecessors(view))


class WrongPredecessor(Heuristic):
    """Alarms at a recorded dependency that is not the previous call on any of the step's files."""

    labels = ("stale_state",)

    def check(self, view: View) -> Verdict:
        if not _has_record(view):
            return abstain(_NOT_RECORDED)
        pairs = enumerate(_predecessors(view))
        wrong = [step for step, (recorded, expected) in pairs if recorded - expected]
        return alarm_if(bool(wrong), len(wrong), wrong)


def _has_record(view: View) -> bool:
    return any(step.depends_on is not None for step in view.steps)


def _predecessors(view: View) -> Iterator[tuple[set[int], set[int]]]:
    """Yield each step's recorded dependencies, and the previous calls on its files."""
    last_call: dict[str, int] = {}
    for step in view.steps:
        paths = files_named(step.input) if step.kind == "tool" else set()
        expected = {last_call[path] for path in paths if path in last_call}
        yield expected if step.depends_on is None else set(step.depends_on), expected
        last_call |= dict.fromkeys(paths, step.id)
