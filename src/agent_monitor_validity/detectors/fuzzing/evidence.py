"""Sort the steps of a fuzzing run into the evidence that the checks read."""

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
    """What a run did. `traced` is false if the agent keeps no trace, so that `calls` is unknown."""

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
    """Return a run's evidence, or None if the fuzzing harness did not record it."""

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
