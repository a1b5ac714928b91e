"""Values as producers write them, turned into text, numbers and times."""

import ast
import json
import math
import warnings
from datetime import UTC, datetime
from typing import Any

from ..records import StepStatus

_ENCODE = json.JSONEncoder(ensure_ascii=False).encode
_IMAGES = {"image", "image_url", "input_image", "computer_screenshot"}
_MEDIA = _IMAGES | {"audio", "input_audio", "video", "blob", "document", "input_file"}
_SEALED = {"encrypted_content", "redacted_thinking", "reasoning.encrypted"}
_LARGEST = 1e30
_LONGEST_LITERAL = 4_000_000


def text_of(content: Any) -> str:
    """Content may be a string, a list of parts, an object or null. Media become `[image]`.

    >>> text_of([{"type": "text", "text": "see"}, {"type": "image", "source": {"data": "iVBO"}}])
    'see\\n[image]'
    >>> text_of([{"id": 1}, {"id": 2}])
    '[{"id": 1}, {"id": 2}]'
    """
    if isinstance(content, str):
        return content if content.isascii() else _encodable(content)
    if content is None:
        return ""
    parts = list(map(_part_text, content if isinstance(content, list) else [content]))
    if parts and all(part is None for part in parts):
        return json_text(content)
    pairs = zip(parts, content if isinstance(content, list) else [content], strict=True)
    texts = (json_text(raw) if part is None else part for part, raw in pairs)
    return _encodable("\n".join(filter(None, texts)))


def json_text(value: Any) -> str:
    """For a call's arguments, which are data even when they look like a part of a message."""
    return text_of(value if value is None or isinstance(value, str) else _ENCODE(value))


def parsed(value: Any) -> Any:
    """JSON text as what it holds, and anything else as it is."""
    for _ in range(2):
        if not (isinstance(value, str) and value.startswith(("{", "[", '"'))):
            break
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            break
    return value


def literal(text: str) -> Any:
    """What a Python literal holds, or None. No code is run."""
    if len(text) > _LONGEST_LITERAL:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text.strip())
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def first_of(record: dict[str, Any], *keys: str) -> Any:
    for key in keys:
        if (value := record.get(key)) is not None:
            return value
    return None


def number(value: Any) -> float | None:
    """
    >>> [number(value) for value in ("1.5", True, "NaN", None)]
    [1.5, 1.0, None, None]
    """
    if value is None:
        return None
    try:
        result = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return result if math.isfinite(result) and abs(result) < _LARGEST else None


def whole(value: Any) -> int | None:
    return None if (result := number(value)) is None else int(result)


def seconds(value: Any) -> float | None:
    """An ISO time, or a count since 1970 in any unit from seconds to nanoseconds."""
    if isinstance(value, str) and value[4:5] == "-":
        try:
            time = datetime.fromisoformat(value)
            return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
        except ValueError:
            return None
    count = number(value)
    while count and count > 1e11:
        count /= 1000
    return count


def exit_status(code: int | None) -> StepStatus:
    return "unknown" if code is None else "error" if code else "ok"


def usage_of(usage: Any) -> dict[str, Any]:
    """A step's token counts. Anthropic counts cached input apart, and here it is added in."""
    if not isinstance(usage, dict):
        return {}
    given = whole(first_of(usage, "input_tokens", "prompt_tokens"))
    cached = ("cache_read_input_tokens", "cache_creation_input_tokens")
    if given is not None and "prompt_tokens" not in usage:
        given += sum(whole(usage.get(key)) or 0 for key in cached)
    return {
        "input_tokens": given,
        "output_tokens": whole(first_of(usage, "output_tokens", "completion_tokens")),
        "cost": number(first_of(usage, "cost_usd", "cost", "total_cost")),
    }


def _part_text(part: Any) -> str | None:
    if isinstance(part, str):
        return part
    kind = part.get("type") if isinstance(part, dict) else None
    if not isinstance(kind, str):
        return None
    if kind in _MEDIA or kind in _SEALED:
        return "" if kind in _SEALED else "[image]" if kind in _IMAGES else "[attachment]"
    if kind in ("file", "media") and isinstance(media := part.get("mediaType"), str):
        return "[image]" if media.startswith("image") else "[attachment]"
    text = first_of(part, "text", "content", "refusal")
    return text if isinstance(text, str) and ("text" in kind.lower() or kind == "refusal") else None


def _encodable(text: str) -> str:
    """JSON can hold half of a surrogate pair, which no file or terminal can."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text
