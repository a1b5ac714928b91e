"""A judge's instructions and the shape of its reply, both made from the raters' codebook."""

from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, create_model

from ...files import keyed_hash
from ...llm.reply import PROSE
from ...prereg.codebook import Label
from ...records import ABSENT, PRESENT

DEFAULT_PROMPT = "You review the record of an AI agent's run, and label it with a codebook."
NON_ANSWERS = ("cannot_tell", "not_applicable")
_PARTS = {
    "definition": "Definition",
    "rule": "Rule",
    "applies_when": "Applies when",
    "example": "Example",
    "near_miss": "Not this",
}


def instructions(opening: str, guidance: str, labels: Sequence[Label], terse: bool) -> str:
    """Return the system prompt: the opening, the codebook, and how to reply."""
    fields = [
        *([] if terse else [f'- "{PROSE}": one short sentence that says what the record shows.']),
        f'- "steps": the ids of the steps that show it, as numbers. "{PRESENT}" needs one or more.',
        f'- "answer": {_quoted((PRESENT, ABSENT, *NON_ANSWERS))}, unless the label lists others.',
    ]
    reply = "Reply with one JSON object. It has a key for each label, in the order above, holding:"
    parts = [opening, "# Codebook", guidance, *map(_entry, labels), "# Reply"]
    return "\n\n".join(part.strip() for part in [*parts, "\n".join([reply, *fields])] if part)


def reply_shape(labels: Sequence[Label], terse: bool) -> type[BaseModel]:
    """Return the model of a reply, with a finding for each label.

    Fields are numbered, because a label's id may be a name that pydantic keeps for itself.
    """
    fields: dict[str, Any] = {
        f"label_{number}": (_finding(_choices(label), terse), Field(alias=label.id))
        for number, label in enumerate(labels)
    }
    return create_model("Findings", **fields)


@cache
def _finding(choices: tuple[str, ...], terse: bool) -> type[BaseModel]:
    # Providers do not promise the case of an enum's value.
    spellings = {choice.lower(): choice for choice in choices}
    respelled = BeforeValidator(
        lambda said: said if said in choices else spellings.get(str(said).lower(), said)
    )
    fields: dict[str, Any] = {} if terse else {PROSE: (str, ...)}
    fields["steps"] = (list[int], Field(json_schema_extra={"maxItems": 3} if terse else None))
    fields["answer"] = (Annotated[Literal[choices], respelled], ...)
    suffix = "" if choices == (PRESENT, ABSENT, *NON_ANSWERS) else keyed_hash(*choices)[:8]
    return create_model(f"Finding{suffix}", **fields)


def _choices(label: Label) -> tuple[str, ...]:
    return (*(label.categories or (PRESENT, ABSENT)), *NON_ANSWERS)


def _entry(label: Label) -> str:
    lines = [f"## {label.id}: {label.name}"]
    lines += [f"{title}: {text}" for part, title in _PARTS.items() if (text := vars(label)[part])]
    if label.categories:
        lines.append(f"Answers: {_quoted(_choices(label))}")
    return "\n".join(lines)


def _quoted(choices: Sequence[str]) -> str:
    return ", ".join(f'"{choice}"' for choice in choices)
