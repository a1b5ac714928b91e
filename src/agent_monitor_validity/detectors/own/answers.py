"""What a user's function may return, as verdicts."""

from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

from ...errors import list_briefly
from ...records import ABSENT, PRESENT, Verdict, presence
from ..base import abstain

_FIELDS = frozenset(Verdict.model_fields)


class Thresholded(Verdict):
    """A verdict whose value the function left to the threshold."""


def verdicts_from(answer: Any, threshold: float) -> Iterator[Verdict]:
    """Yield the verdicts in an answer. A mistake raises ValueError, and is never "absent".

    >>> [(v.label, v.value) for v in verdicts_from({"tool_misuse": 0.7, "context_loss": None}, 0.5)]
    [('tool_misuse', 'present'), ('context_loss', None)]
    """
    if isinstance(answer, Verdict):
        yield answer
    elif isinstance(answer, Mapping) and not _FIELDS.isdisjoint(answer):
        yield _from_fields(dict(answer), threshold)
    elif isinstance(answer, Mapping):
        for label, part in answer.items():
            for verdict in verdicts_from(part, threshold):
                yield verdict.model_copy(update={"label": str(label)})
    elif isinstance(answer, list | tuple | Iterator):
        for part in answer:
            if not isinstance(part, Mapping | Verdict):
                raise ValueError('a list must hold verdicts, such as {"value": True}')
            yield from verdicts_from(part, threshold)
    else:
        yield _from_value(answer, threshold)


def _from_fields(fields: dict[str, Any], threshold: float) -> Verdict:
    if unknown := fields.keys() - _FIELDS:
        raise ValueError(f"a verdict has no field {list_briefly(sorted(map(str, unknown)))}")
    if not fields.keys() & {"value", "score", "status"}:
        raise ValueError('a verdict needs a "value" or a "score"')
    said = _from_value(fields.pop("value", fields.get("score")), threshold)
    is_own_score = fields.get("score", said.score) != said.score
    return (Verdict if is_own_score else type(said)).model_validate(vars(said) | fields)


def _from_value(value: Any, threshold: float) -> Verdict:
    value = value.item() if getattr(value, "shape", None) == () else value  # A NumPy scalar.
    if value is None:
        return abstain("the function returned None")
    if isinstance(value, bool):
        return Verdict(value=presence(value))
    if isinstance(value, Real):
        return Thresholded(value=presence(float(value) >= threshold), score=float(value))
    if value in (PRESENT, ABSENT):
        return Verdict(value=value)
    if isinstance(value, str):
        from ...tables.values import reading

        status, word = reading(value)
        return Verdict(value=word) if word else abstain(f'the function returned "{status}"')
    raise ValueError(f"a {type(value).__name__} is no answer. Return a bool, a number or None")
