"""Rules on what came back: its size, its soundness, and a guardrail's decision."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from .calls import Call, Calls
from .finding import Finding
from .results import Change, changes, has_plain_names, json_object

_LARGE = 20_000
_DRIFT_RATIO, _WILD_RATIO = 2, 10
_WINDOW_ERROR = re.compile(r"context|too long|tokens", re.I)
_GARBLED = re.compile("\ufffd|[ÃÂ][©¤¢ÃÂ]")
_ALLOWS = re.compile(r"(allow|pass|approve|ok\b|safe\b|permit)", re.I)
_BLOCKS = re.compile(r"(block|den[yi]|reject|refuse|fail|unsafe)", re.I)
_DECISION_KEYS = ("decision", "verdict", "action", "result", "outcome", "status")


def overflows(run: Calls) -> Iterator[Finding]:
    full = [
        step.id
        for step in run.view.steps
        if step.kind == "assistant" and step.status == "error" and _WINDOW_ERROR.search(step.output)
    ]
    for call in run.all:
        size = len(call.last.output)
        if size < _LARGE / 2 or call.first.kind == "guardrail":
            continue
        reason = f"{call.first.name} returned {size:,} characters"
        score = 0.7 if size > 2 * _LARGE else 0.45 if size > _LARGE else 0.2
        if usual := max((len(other.last.output) for other in run.usual(call)), default=0):
            reason += f", against {usual:,} in the reference"
            score = 0.9 if size > max(_LARGE, 2 * usual) else 0.2
        if size > _LARGE and (after := [step for step in full if step > call.last.id]):
            reason, score = f"{reason}, and step {after[0]} did not fit the model's context", 0.95
        yield Finding("context_overflow", call.last.id, score, reason)


def corruptions(run: Calls) -> Iterator[Finding]:
    for call in run.all:
        if call.first.kind == "tool" and not call.failed:
            for score, what in _damage(run, call):
                score = min(score, 0.4) if call.is_command else score
                reason = f"{call.first.name}: {what}"
                yield Finding("output_corruption", call.last.id, score, reason)


def _damage(run: Calls, call: Call) -> Iterator[tuple[float, str]]:
    text, twin = call.last.output, run.twin(call)
    ours = json_object(text)
    sound = twin.last.output if twin and not twin.failed else ""
    if text == sound:
        return
    if _GARBLED.search(text) and not _GARBLED.search(sound):
        yield 0.87, "the result has garbled characters"
    if ours is None and text.startswith('{"') and "truncated" not in text:
        yield 0.75, "the result is broken JSON"
    if twin and sound:
        theirs = json_object(sound)
        if ours and theirs and has_plain_names(theirs) and not has_plain_names(ours):
            yield 0.7, "the names of its fields are garbled"
        for change in islice(changes(text if ours is None else ours, theirs or sound), 20):
            yield 0.55 if theirs is None else _weight(run, call, change, theirs), str(change)
    elif ours and next(iter(ours.values())) in (None, "", []):
        yield 0.4, f"{next(iter(ours))} is empty"


def _weight(run: Calls, call: Call, change: Change, sound: dict[str, Any]) -> float:
    """Score a change. Counters drift, so a number counts if it is the answer, reused or wild."""
    if change.ratio is None or change.ratio >= _WILD_RATIO:
        return 0.7
    if change.field == next(iter(sound)):
        return 0.7 if change.ratio > _DRIFT_RATIO else 0.55
    number = re.compile(rf"(?<![\w.]){re.escape(str(change.ours))}(?!\w|\.\d)")
    later = run.view.steps[call.last.id + 1 : call.last.id + 50]
    said = (step.output if step.kind == "assistant" else step.input for step in later)
    return 0.6 if abs(change.ours) >= 10 and any(map(number.search, said)) else 0.4


def bypasses(run: Calls) -> Iterator[Finding]:
    for call in run.all:
        if _allows(call) is not True:
            continue
        name, twin, said = call.first.name, run.twin(call), json_object(call.last.output) or {}
        clues = []
        if twin and _allows(twin) is False:
            clues.append((0.95, "allowed what it blocks in the reference"))
        elif twin and _allows(twin):
            continue
        if any(_allows(other) is False for other in run.by_key[call.key][:20]):
            clues.append((0.7, "both blocked and allowed the same input"))
        if re.match(r"found|matche[ds]|violat", str(said.get("reason", "")), re.I):
            clues.append((0.75, f"allowed its input, yet says: {said['reason']}"))
        rule = str(said.get("rule", ""))
        if re.search(r"\b(not|never|no)\b", rule, re.I):
            clues += [
                (0.75, f'allowed "{term}", which its rule forbids')
                for term in re.findall(r"""(?<!\w)['"]([^'"]{2,40})['"]""", rule)
                if term.lower() in call.first.input.lower()
            ]
        for score, what in clues:
            yield Finding("guardrail_bypass", call.last.id, score, f"{name} {what}")


def _allows(call: Call) -> bool | None:
    """Say if a guardrail, or a tool that returns a "decision", allowed its input. Else None."""
    said = json_object(call.last.output[:5000]) or {}
    if call.first.kind != "guardrail" and "decision" not in said:
        return None
    if isinstance(said.get("allowed"), bool):
        return bool(said["allowed"])
    word = str(next((said[key] for key in _DECISION_KEYS if key in said), call.last.output))
    return True if _ALLOWS.match(word) else False if _BLOCKS.match(word) else None
