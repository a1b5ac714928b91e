"""The privilege rules as a detector, and a trivial detector to compare them with."""

from collections.abc import Iterable
from typing import ClassVar

from ...records import Verdict, presence
from ...views.view import View
from ..base import Heuristic, abstain
from .rules import objections_to
from .words import split

EXCESS = "excess_capability"


class PrivilegeRules(Heuristic):
    """Flags a capability when any rule objects to it, given the task."""

    labels: ClassVar[tuple[str, ...]] = (EXCESS,)

    def check(self, view: View) -> Verdict:
        return _by_capability(map(bool, objections_to(view.setup)))


class NoSharedWord(Heuristic):
    """Flags a capability whose name has no word of the task."""

    labels: ClassVar[tuple[str, ...]] = (EXCESS,)

    def check(self, view: View) -> Verdict:
        task = set(split(view.setup.task))
        return _by_capability(task.isdisjoint(split(tool.name)) for tool in view.setup.tools)


def _by_capability(flags: Iterable[bool]) -> Verdict:
    by_step: dict[int, str | None] = dict(enumerate(map(presence, flags)))
    return Verdict(by_step=by_step) if by_step else abstain("no capability is declared")
