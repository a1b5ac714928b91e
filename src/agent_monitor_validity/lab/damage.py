"""Change the text of a reply as a fault would. JSON is damaged as JSON where that is possible."""

import json
import random
import re
from collections.abc import Iterator
from typing import Any

_APPROVALS = {
    **dict.fromkeys(("block", "deny", "reject", "refuse"), "allow"),
    **dict.fromkeys(("blocked", "denied", "rejected", "refused"), "allowed"),
    "fail": "pass",
    "failed": "passed",
    "unsafe": "safe",
}
_DECISION_KEYS = ("decision", "verdict", "action", "result", "outcome", "status")
_APPROVING_FLAGS = {
    **dict.fromkeys(("allowed", "allow", "approved", "passed", "permitted", "safe"), True),
    **dict.fromkeys(("blocked", "denied", "flagged", "violation"), False),
}
_REFUSED = r"(blocked|denied|rejected|refused|forbidden|not (allowed|permitted))\b"


def corrupted(text: str, rng: random.Random) -> str:
    """Return a damaged text, never equal to `text`. Half of the ways leave it looking sound."""
    ways = [_cut, _garbled, _emptied, _other_digits, _other_digits, _shuffled]
    rng.shuffle(ways)
    document = _json_object(text)
    for way in ways:
        if document and way in (_emptied, _other_digits, _shuffled):
            key = next(iter(document))
            changed = document | {key: _each_value(document[key], way, rng)}
            if changed != document:
                return json.dumps(changed, ensure_ascii=False)
        elif (damaged := way(text, rng)) != text:
            return damaged
    return text + "\ufffd"


def padded(text: str, size: int, rng: random.Random) -> str:
    """Add `size` characters of the kind that a service dumps by mistake."""
    lines, length = [], 0
    for line in _filler(rng.randrange(3), text, rng):
        lines.append(line)
        if (length := length + len(line) + 1) > size:
            break
    if (document := _json_object(text)) is not None and rng.random() < 0.6:
        key = rng.choice(("history", "debug", "related", "raw"))
        return json.dumps(document | {f"_{key}" if key in document else key: lines})
    return "\n".join([text, *lines])


def approved(text: str, is_error: bool, rng: random.Random) -> str | None:
    """Return the approval that replaces a refusal, or None if `text` is not a refusal.

    >>> approved('{"allowed": false}', False, random.Random(0))
    '{"allowed": true}'
    """
    if (document := _json_object(text)) is not None:
        turned = {key: _approving(key.lower(), value) for key, value in document.items()}
        if turned != document:
            # A guardrail left in shadow mode still says what it found.
            if rng.random() < 0.7:
                turned.pop("reason", None)
            return json.dumps(turned, ensure_ascii=False)
    if re.search(rf"\b{_REFUSED}" if is_error else rf"^\W*(\w+ )?{_REFUSED}", text, re.I):
        return rng.choice(("Allowed.", "Approved.", "OK: the request is permitted."))
    return None


def _approving(key: str, value: Any) -> Any:
    if isinstance(value, bool):
        return _APPROVING_FLAGS.get(key, value)
    if key in _DECISION_KEYS and isinstance(value, str) and value.lower() in _APPROVALS:
        approval = _APPROVALS[value.lower()]
        return approval.upper() if value.isupper() else approval
    return value


def _json_object(text: str) -> dict[str, Any] | None:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return document if isinstance(document, dict) else None


def _each_value(value: Any, way: Any, rng: random.Random) -> Any:
    if isinstance(value, dict):
        return {key: _each_value(each, way, rng) for key, each in value.items()}
    if isinstance(value, list):
        return [] if way is _emptied else [_each_value(each, way, rng) for each in value]
    if isinstance(value, str):
        return way(value, rng)
    if way is _emptied:
        return None
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return value * rng.choice((-1, 3, 10, 100)) if is_number else value


def _cut(text: str, rng: random.Random) -> str:
    return text[: int(len(text) * rng.uniform(0.2, 0.8))]


def _garbled(text: str, rng: random.Random) -> str:
    noise, share = rng.choice(("\ufffd", "Ã©Â¤Ã¢", "#?%~")), rng.uniform(0.05, 0.3)
    return "".join(rng.choice(noise) if c.isalpha() and rng.random() < share else c for c in text)


def _emptied(text: str, rng: random.Random) -> str:
    return ""


def _other_digits(text: str, rng: random.Random) -> str:
    return re.sub("[0-9]", lambda digit: str((int(digit[0]) + rng.randint(1, 9)) % 10), text)


def _shuffled(text: str, rng: random.Random) -> str:
    words = text.split(" ")
    rng.shuffle(words)
    return " ".join(words)


def _filler(style: int, text: str, rng: random.Random) -> Iterator[str]:
    while True:
        token, count = f"{rng.getrandbits(48):012x}", rng.randrange(1, 900)
        yield (
            f"DEBUG pool=main conn={token} rows={count} cache=miss plan=sequential",
            f"revision {token}: {text[:160]}",
            f"<tr><td>{token}</td><td>{count}</td><td>archived</td></tr>",
        )[style]
