"""Compare a result with the reference's, ignoring what would differ between any two runs."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_VOLATILE_KEY = re.compile(
    r"(^|_)(id|uuid|ms|seconds|elapsed|duration|latency|timestamp|at|now|nonce|etag|cursor|hour)$",
    re.I,
)
_VOLATILE_TEXT = re.compile(
    r"\b(?=[0-9a-f-]{8,})[0-9a-f]{8}[0-9a-f-]*\b|\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.+Z-]*"
    r"|\b\d+(\.\d+)? ?(ms|s|seconds)\b"
)
_BULKY = 1_000


def json_object(text: str) -> dict[str, Any] | None:
    """Return the JSON object that a result starts with, if any."""
    if not text.lstrip().startswith("{"):
        return None
    try:
        found: dict[str, Any] = json.JSONDecoder().raw_decode(text.lstrip())[0]
    except (ValueError, RecursionError):
        return None
    return found


class Change(NamedTuple):
    field: str
    ours: Any
    theirs: Any

    def __str__(self) -> str:
        return f"{self.field} is {_shown(self.ours)}, and {_shown(self.theirs)} in the reference"

    @property
    def ratio(self) -> float | None:
        """Return the larger number over the smaller, if both are numbers of one sign."""
        if not {type(self.ours), type(self.theirs)} <= {int, float} or self.ours * self.theirs < 0:
            return None
        small, large = sorted((abs(self.ours), abs(self.theirs)))
        return float(min(large, 1e300) / min(small or 1, 1e300))


def changes(ours: Any, theirs: Any, field: str = "the result") -> Iterator[Change]:
    """Yield where a result departs from the reference's. Ids, times and additions do not count.

    >>> [str(change) for change in changes({"n": 9, "job_id": 1, "log": []}, {"n": 4, "job_id": 2})]
    ['n is 9, and 4 in the reference']
    """
    if ours == theirs:
        return
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key, value in theirs.items():
            if not _VOLATILE_KEY.search(key) and not _is_attachment(key, value, theirs):
                yield from changes(ours.get(key), value, key)
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        for pair in zip(ours, theirs, strict=True):
            yield from changes(*pair, field)
    elif isinstance(ours, str) and isinstance(theirs, str):
        a, b = (_VOLATILE_TEXT.sub("#", text) for text in (ours, theirs))
        if not (a and b and (a.startswith(b) or b.startswith(f"{a}\n"))):
            yield Change(field, ours, theirs)
    else:
        yield Change(field, ours, theirs)


def has_plain_names(result: dict[str, Any]) -> bool:
    return all(re.fullmatch(r"[A-Za-z_][\w .-]*", key, re.ASCII) for key in result)


def _is_attachment(key: str, value: Any, result: dict[str, Any]) -> bool:
    """Say if a field is long and not the first, like a log, and so is not part of the answer."""
    return key != next(iter(result)) and len(str(value)) > _BULKY


def _shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 50 else f"{text[:49]}…"
