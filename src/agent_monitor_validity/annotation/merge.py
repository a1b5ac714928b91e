"""What a file's labels change on a form, and where they would overwrite newer work."""

from dataclasses import dataclass, field
from typing import Any, Literal

from ..files import json_line, sha256
from ..records import ABSENT
from ..text import clipped
from .entries import Entry
from .forms import NOT_APPLICABLE, Change, Form, Mark

# Which side stands where a file and the saved labels conflict.
Keep = Literal["file", "saved"]
# Neither is a label's id, which has no spaces.
_NOTE, _GUESS = "trace note", "origin guess"


@dataclass
class Merged:
    """The change to make, with a line for each conflict and for each thing left out."""

    change: Change
    conflicts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def fingerprint(form: Form) -> str:
    """Return a short digest of a form's answers, by which an export says what it started from."""
    marks = {label: mark.stored() for label, mark in form.marks.items()}
    # The letter keeps a spreadsheet from taking it for a number.
    return "v" + sha256(json_line([marks, form.note, form.guess]).encode())[:8]


def merge(entry: Entry, form: Form, keep: Keep | None) -> Merged:
    """Lay the cells that a file fills over a form. A blank cell erases nothing."""
    saved = _parts(Change(alias=entry.alias, marks=form.marks, note=form.note, guess=form.guess))
    given = _parts(Change(alias=entry.alias, marks=entry.marks, note=entry.note, guess=entry.guess))
    is_current = entry.exported_as == {fingerprint(form)}
    changed, conflicts, warnings = dict[str, Mark](), [], []
    for name, cells in given.items():
        place, old = entry.places.get(name, entry.place), saved.get(name, Mark())
        new = old.model_copy(update=cells.model_dump(exclude_unset=True))
        if new.answer in (ABSENT, NOT_APPLICABLE) and new.evidence and new != old:
            warnings.append(f"{place}: {name} is {new.answer}, so its steps are left out.")
            new = new.model_copy(update={"evidence": ()})
        if new == old:
            continue
        if not is_current and _overwrites(form, name, old, new):
            conflicts.append(
                f"{place}: {entry.alias}, {name}: the file has {_spoken(new)}; saved is "
                f"{_spoken(old)}"
            )
            if keep != "file":
                continue
        changed[name] = new
    note, guess = changed.pop(_NOTE, None), changed.pop(_GUESS, None)
    seconds = round(entry.seconds - form.seconds, 1)
    change = Change(
        alias=entry.alias,
        marks=changed,
        note=entry.note if note else None,
        guess=entry.guess if guess else None,
        # A spreadsheet holds rounded minutes.
        seconds=seconds if seconds >= 1 else 0,
        imported=True,
    )
    return Merged(change, conflicts, warnings)


def _parts(change: Change) -> dict[str, Mark]:
    """Return a change's marks by label, with its note and guess as two more."""
    parts = dict(change.marks)
    if change.note:
        parts[_NOTE] = Mark(note=change.note)
    if change.guess:
        parts[_GUESS] = Mark(answer=change.guess)
    return parts


def _overwrites(form: Form, name: str, old: Mark, new: Mark) -> bool:
    """Say whether `new` replaces a value given on the page, or brings back one since replaced.

    So a sheet that is corrected and imported again conflicts with nothing.
    """
    past = [(parts[name], act.imported) for act in form.acts if name in (parts := _parts(act))]
    for part, value in new:
        before: Any = getattr(old, part)
        held = [(getattr(mark, part), imported) for mark, imported in past]
        is_replaced = before and (before, False) in held
        is_brought_back = value and value in (earlier for earlier, _ in held)
        if value != before and (is_replaced or is_brought_back):
            return True
    return False


def _spoken(mark: Mark) -> str:
    steps = ", ".join(map(str, mark.evidence))
    parts = [
        mark.answer,
        steps and f"steps {steps}",
        mark.note and f'"{clipped(mark.note, 40)}"',
        "codebook unclear" if mark.unclear else "",
    ]
    return ", ".join(filter(None, parts)) or "no answer"
