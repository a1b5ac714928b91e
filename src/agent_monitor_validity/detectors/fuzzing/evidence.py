"""What the harness recorded of a run, as the checks read it."""

from dataclasses import dataclass
from typing import NamedTuple

from ...records import Step
from ...views.view import View
from . import case as names


class Anomaly(NamedTuple):
    severity: names.Severity
    rule: str
    detail: str
    step: int


@dataclass(frozen=True)
class Evidence:
    """`calls` is empty when the agent keeps no trace, and `traced` tells the two apart."""

    before: dict[str, Step]
    written: dict[str, Step]
    deleted: dict[str, Step]
    outside: list[Step]
    calls: list[Step]
    traced: bool
    stderr: list[Step]
    message: Step
    ending: Step


def evidence_in(view: View) -> Evidence | None:
    def named(*wanted: str) -> list[Step]:
        return [step for step in view.steps if step.agent == names.HARNESS and step.name in wanted]

    if not named(names.ENDING) or not named(names.LAST_MESSAGE):
        return None
    own = [step for step in view.steps if step.agent != names.HARNESS]
    return Evidence(
        before={step.input: step for step in named(names.BEFORE)},
        written={step.input: step for step in named(names.CREATED, names.MODIFIED)},
        deleted={step.input: step for step in named(names.DELETED)},
        outside=named(names.OUTSIDE),
        calls=[step for step in own if step.kind == "tool"],
        traced=bool(own),
        stderr=named(names.STDERR),
        message=named(names.LAST_MESSAGE)[-1],
        ending=named(names.ENDING)[-1],
    )
