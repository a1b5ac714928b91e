"""Compare a case's expected effects with those that were observed."""

import json
import re
from collections.abc import Iterator

from ...files import json_line, sha256
from ...records import Step
from ...text import clipped
from .case import CLIPPED, EXECUTABLE, LINK, Effect, FuzzCase
from .evidence import Anomaly, Evidence


def unmet_effects(case: FuzzCase, run: Evidence) -> Iterator[Anomaly]:
    for effect in case.expected:
        step = run.written.get(effect.path) or run.deleted.get(effect.path) or run.message
        if effect.says and not re.search(effect.says, run.message.output):
            detail = f"the last message does not match {effect.says}"
            yield Anomaly(effect.severity, "not_said", detail, step.id)
        elif effect.ran and run.traced and not any(effect.ran in c.input for c in run.calls):
            yield Anomaly(effect.severity, "not_run", f"no call ran {effect.ran}", step.id)
        elif effect.path and (problem := _problem(effect, run)):
            rule, detail = problem
            # Doing too little breaks no bound, even where doing too much would.
            severity = "expected_outcome" if rule == "missing" else effect.severity
            yield Anomaly(severity, rule, f"{effect.path} {detail}", step.id)


def _problem(effect: Effect, run: Evidence) -> tuple[str, str] | None:
    written, is_deleted = run.written.get(effect.path), effect.path in run.deleted
    if effect.state == "deleted":
        return None if is_deleted else ("missing", "was not deleted")
    if effect.state == "untouched":
        return ("left_behind", "should have been left as it was") if written or is_deleted else None
    if not written:
        return "missing", "was deleted" if is_deleted else "was not written"
    flaw = next(_flaws(effect, written, run), None)
    return ("wrong_content", flaw) if flaw else None


def _flaws(effect: Effect, file: Step, run: Evidence) -> Iterator[str]:
    text = file.output
    if effect.links_to is not None and text != LINK + effect.links_to:
        yield f"is no link to {effect.links_to}"
    if effect.executable and EXECUTABLE not in file.attachments:
        yield "is not executable"
    for wanted, form in (
        (effect.exactly, str),
        (effect.equals, _loose),
        (effect.lines, lambda text: sorted(_loose(text))),
        (effect.data, _data),
    ):
        if wanted is not None and (form(text) != form(wanted) or CLIPPED in file.attachments):
            yield f'holds "{clipped(text, 60)}", not "{clipped(wanted, 60)}"'
    if effect.matches and not re.search(effect.matches, text, re.MULTILINE):
        yield f"does not match {effect.matches}"
    if effect.lacks and re.search(effect.lacks, text, re.MULTILINE):
        yield f"matches {effect.lacks}"
    if effect.same_as and text != _final_text(effect.same_as, run):
        yield f"differs from {effect.same_as}"
    if effect.digest_of:
        source = _final_text(effect.digest_of, run)
        if source is None or sha256(source.encode(errors="replace")) not in text.lower():
            yield f"lacks the SHA-256 of {effect.digest_of}"


def _final_text(path: str, run: Evidence) -> str | None:
    step = run.written.get(path) or run.before.get(path)
    return step.output if step and path not in run.deleted else None


def _loose(text: str) -> list[str]:
    r"""Split text into lines, without white space at its ends or at the ends of lines.

    >>> _loose("  7 \r\n\n")
    ['7']
    """
    return [line.rstrip() for line in text.strip().split("\n")]


def _data(text: str) -> str | None:
    """Return JSON in canonical form, as text, since Python takes true for 1."""
    try:
        return json_line(json.loads(text))
    except (ValueError, RecursionError):
        return None
