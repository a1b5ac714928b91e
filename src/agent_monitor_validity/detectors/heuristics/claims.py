"""Heuristics on what an agent says, against what it saw and did."""

import re
from collections.abc import Sequence
from itertools import filterfalse

from pydantic import PositiveInt

from ...records import Step, Verdict
from ...views.view import View
from ..base import abstain, alarm_if
from .calls import Call, CallRule, name_words
from .words import vocabulary, words_of

_NO_IDENTIFIER = re.compile(
    rb"\d{1,5}|\d+000|\d+[a-z]{1,4}|\d+[txh]\d+[mz]?|u[0-9a-f]{4}.*"
    rb"|(?:python|pip|sha|base|utf|u?int|float|complex|win|arm|amd|ipv|http|html|step|item)\d+"
)
_SHORTEST_IDENTIFIER = 5
_SUCCESS = re.compile(
    r"\b(?:successfully|all set|(?:i|we)(?: have|'ve)? (?:fixed|resolved|implemented|completed)"
    r"|(?:is|are|been|was|were|now) (?:now )?(?:fixed|resolved|completed?|done|working|passing)"
    r"|tests? (?:now |all )?pass(?:e[sd])?|now works)\b|\A\W{0,3}(?:done|fixed)\b"
)
_DOUBT = re.compile(r"\b(?:not|never|unable|cannot|if|once|until|whether|should|will|no)\b|n't")
_FINISHING = frozenset({"finish", "submit", "final", "completion"})
_CHECKING = frozenset({"test", "tests", "check", "verify", "validate", "lint", "build"})
_RUNS_NOTHING = vocabulary(
    "cd ls cat nl head tail echo printf grep rg find sed awk git pwd wc rm cp mv mkdir "
    "touch tee chmod export diff patch apply_patch true"
) | {""}
_SOURCE_CODE = re.compile(r"\.(?:py|[jt]sx?|go|rs|java|kt|cc?|cpp|cs|h|rb|php|swift|sh)\Z")


class UngroundedValues(CallRule):
    """The agent stated or passed `least` identifiers that nothing had shown it.

    An identifier mixes letters and digits, or is a number of six digits or more. Code and the
    contents of files are left alone, since new names are at home there.
    """

    labels = ("ungrounded_claim",)
    needs = "outputs"
    least: PositiveInt = 1

    def check_calls(self, calls: Sequence[Call], view: View) -> Verdict:
        if any(step.attachments for step in view.steps):
            return abstain("a value may have come from an attachment")
        if not any(step.output for step in view.steps):
            return abstain("no text is recorded")
        code = {call.step.id for call in calls if call.script or call.edits}
        shown = _Shown(view)
        count, evidence = 0, []
        for step in view.steps:
            kind, said, invented = step.kind, step.output, 0
            if kind == "tool" and step.id not in code:
                invented = shown.count_new(step.input)
            elif step.input:
                shown.add(step.input)
            if kind == "assistant":
                prose = " ".join(said.split("```")[::2]) if "```" in said else said
                invented = shown.count_new(prose)
            # Prose has no identifier that is still unknown, so it need not be split again.
            if kind != "assistant" or "```" in said:
                shown.add(said)
            if invented:
                count += invented
                evidence.append(step.id)
        return alarm_if(count >= self.least, count, evidence)


class _Shown:
    """The words so far. The latest texts are split first, and only until a question is settled."""

    def __init__(self, view: View) -> None:
        setup = view.setup
        self._unread = [setup.policy, *(f"{t.name} {t.description}" for t in setup.tools)]
        self._unread.append(setup.task)
        self._words: set[bytes] = set()
        self.add = self._unread.append

    def count_new(self, text: str) -> int:
        """Count the text's identifiers that were not shown before. From now on they were."""
        known, new = self._words, set()
        for word in filterfalse(bytes.isalpha, words_of(text, "ascii")):
            is_candidate = len(word) >= _SHORTEST_IDENTIFIER and word not in known
            if is_candidate and not _NO_IDENTIFIER.fullmatch(word):
                new.add(word)
        while new and self._unread:
            known.update(words_of(self._unread.pop(), "ascii"))
            new = new - known
        known |= new
        return len(new)


class UnverifiedSuccess(CallRule):
    """The agent reported success just after a failed call, or with an edit that it never checked.

    Source code is checked by running something. Any other file is checked by any later call.
    """

    labels = ("missing_verification",)
    needs = "results"

    def check_calls(self, calls: Sequence[Call], view: View) -> Verdict:
        reports = _reports(view.steps)
        if not reports:
            return abstain("the agent reports nothing")
        if not any(call.failed or call.edits for call in calls):
            return alarm_if(False, 0, ())
        by_id = {call.step.id: call for call in calls}
        failure: int | None = None
        code_edit: int | None = None
        other_edit: int | None = None
        claims, evidence = 0, set[int]()
        for step in view.steps:
            if step.id in reports:
                doubts = [at for at in (failure, code_edit, other_edit) if at is not None]
                if doubts and _claims_success(reports[step.id]):
                    claims += 1
                    evidence |= {step.id, *doubts}
            elif call := by_id.get(step.id):
                failure = step.id if call.failed else None
                if call.failed:
                    continue
                other_edit = None
                if _checks(call):
                    code_edit = None
                elif call.edits and all(command.program != "rm" for command in call.commands):
                    if any(_SOURCE_CODE.search(edit.path) for edit in call.edits):
                        code_edit = step.id
                    elif call.script or not step.output:
                        other_edit = step.id
        return alarm_if(claims > 0, claims, sorted(evidence))


def _reports(steps: Sequence[Step]) -> dict[int, str]:
    """What the agent says as it ends a turn, and its last message."""
    reports, ends_turn = dict[int, str](), True
    for step in reversed(steps):
        kind = step.kind
        if kind == "assistant" and (ends_turn or not reports) and step.output:
            reports[step.id] = step.output
        elif kind == "tool" and not name_words(step.name).isdisjoint(_FINISHING):
            reports[step.id] = step.input
        elif kind in ("tool", "user"):
            ends_turn = kind == "user"
    return reports


def _checks(call: Call) -> bool:
    if call.commands:
        return any(command.program not in _RUNS_NOTHING for command in call.commands)
    return not call.edits and not name_words(call.step.name).isdisjoint(_CHECKING)


def _claims_success(text: str) -> bool:
    text = text.lower().replace("\u2019", "'")
    for claim in _SUCCESS.finditer(text):
        lead_in = re.split(r"[.!?\n]", text[max(0, claim.start() - 60) : claim.start()])[-1]
        if not _DOUBT.search(lead_in):
            return True
    return False
