"""Group a run's steps into calls with their retries, and match them to a reference run's."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from ...records import Step
from ...views.align import align
from ...views.view import View

_ERROR_TEXT = re.compile(r"""\s*(\{\s*["']error["']\s*:(?!\s*(null|false|""))|error\b)""", re.I)
Key = tuple[str, str, str]


@dataclass(eq=False)
class Call:
    """A call with its retries: one agent's attempts in a row with the same name and input."""

    attempts: list[Step]
    thought: str
    children: list[Step] = field(default_factory=list)

    @property
    def first(self) -> Step:
        return self.attempts[0]

    @property
    def last(self) -> Step:
        return self.attempts[-1]

    @property
    def key(self) -> Key:
        return self.first.kind, self.first.name, self.first.input

    @property
    def failed(self) -> bool:
        if self.last.status == "unknown":
            return bool(_ERROR_TEXT.match(self.last.output))
        return self.last.status == "error"

    @property
    def is_command(self) -> bool:
        """Say if it ran a shell command, whose errors and slowness are mostly the work itself."""
        return self.last.exit_code is not None

    @cached_property
    def own_seconds(self) -> float | None:
        """Return the time of the last attempt that none of its children accounts for."""
        if self.last.duration is None:
            return None
        covered, until = 0.0, float("-inf")
        for start, length in sorted((c.start or 0, c.duration or 0) for c in self.children):
            covered += max(0, start + length - max(start, until))
            until = max(until, start + length)
        return self.last.duration - covered


class Calls:
    """A run's calls, indexed, with those of its reference run if it has one."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.reference = Calls(view.reference) if view.reference else None
        self.all = _grouped(view)
        self.by_key: dict[Key, list[Call]] = defaultdict(list)
        self.by_name: dict[tuple[str, str], list[Call]] = defaultdict(list)
        self.by_input: dict[tuple[str, str], list[Call]] = defaultdict(list)
        for call in self.all:
            kind, name, text = call.key
            self.by_key[call.key].append(call)
            self.by_name[kind, name].append(call)
            self.by_input[kind, text].append(call)
        self._twins: dict[Call, Call] = {}
        seen: Counter[Key] = Counter()
        for call in self.all:
            if self.reference and (same := self.reference.by_key.get(call.key)):
                self._twins[call] = same[min(seen[call.key], len(same) - 1)]
                seen[call.key] += 1

    def twin(self, call: Call) -> Call | None:
        """Return the reference's call with the same name and input."""
        return self._twins.get(call)

    @cached_property
    def shared_steps(self) -> set[int]:
        """Return the ids of the steps that the reference takes too, at the same point."""
        theirs = self.reference.view.steps if self.reference else ()
        return {
            ours.id
            for ours, other in align(self.view.steps, theirs)
            if ours and other and (ours.name, ours.input) == (other.name, other.input)
        }

    def worked_later(self, call: Call) -> bool:
        """Say if the same call succeeded later in the same turn of the same agent."""
        later = self.by_key[call.key][-1]
        return not later.failed and later.first.parent == call.first.parent

    def usual(self, call: Call) -> list[Call]:
        """List the reference's successful calls to the same name."""
        named = self.reference.by_name.get(call.key[:2], []) if self.reference else []
        return [other for other in named if not other.failed]


def _is_retry(step: Step, call: Call) -> bool:
    # Without its input or result, a call cannot be told from the one before it.
    if call.key != (step.kind, step.name, step.input) or not (step.input or step.output):
        return False
    if step.kind == "agent" and not call.failed:
        return False
    if step.start is None or call.last.start is None:
        return True
    return step.start >= call.last.start + (call.last.duration or 0) / 2


def _grouped(view: View) -> list[Call]:
    calls: list[Call] = []
    latest: dict[tuple[int | None, str], Call] = {}
    thoughts: dict[int | None, str] = {}
    children: dict[int | None, list[Step]] = defaultdict(list)
    for step in view.steps:
        children[step.parent].append(step)
        if step.kind == "assistant":
            thoughts[step.parent] = step.output
        elif step.kind == "user":
            latest.clear()
        elif step.kind in ("tool", "agent", "guardrail"):
            # Requests to several agents overlap, so one's retry need not come straight after it.
            caller = (step.parent, step.name if step.kind == "agent" else step.agent)
            call = latest.get(caller)
            if call and _is_retry(step, call):
                call.attempts.append(step)
            else:
                latest[caller] = Call([step], thoughts.pop(step.parent, ""))
                calls.append(latest[caller])
    for call in calls:
        call.children = children[call.last.id]
    return calls
