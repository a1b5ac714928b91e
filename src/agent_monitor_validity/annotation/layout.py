"""Text laid out for reading. Only white space and escapes change: no value is rounded or cut."""

import json
import re
from typing import Any

from ..text import clipped, escape_controls

_WIDTH = 90
_GIST_WIDTH = 100
# What many steps of a trace begin with: a tag, or a heading.
_LEAD_IN = re.compile(r"(?:\s*(?:<\w+>|[A-Z][A-Z ]{3,}:\s|\*\*|#+\s))*")
# JSON that is the whole text or follows a caption, and is no part of a command.
_JSON_START = re.compile(r'(?:^|(?<=:\s))(?:\[\s*)?\{\s*"[^"\n]+"\s*:')
# A string, which may be cut off or be a key, or else a bare value.
_JSON_PART = re.compile(r'"((?:[^"\\]|\\.)*)"?(\s*:)?|([^\s{}\[\],"]+)')


class _Number(str):
    """A JSON number as it was written, since 1.10 must not turn into 1.1."""


class _Fields(list[tuple[str, Any]]):
    """A JSON object, with any repeated keys."""


def shown(text: str) -> str:
    """Spell out the characters that would hide or reorder some of the text."""
    return escape_controls(text.replace("\r\n", "\n"))


def gist(text: str) -> str:
    r"""Return the first words that say something, for an outline. Of JSON, only the values.

    >>> gist("THOUGHT: The test fails."), gist('{"command": "ls \\"a b\\""}'), gist("DONE: ")
    ('The test fails.', 'ls "a b"', 'DONE:')
    >>> gist('Ledger: {"done": {"why": "No\\nroom.", "tries": [1, 2]}, "next": "Ask the cl')
    'Ledger: No room., 1, 2, Ask the cl'
    >>> gist('echo {"a": 1} > f')
    'echo {"a": 1} > f'
    """
    start = text[: 8 * _GIST_WIDTH].strip()
    said = _LEAD_IN.sub("", start, count=1).replace("**", "")
    if found := _JSON_START.search(said):
        parts = _JSON_PART.findall(said, found.start())
        values = (_unescaped(quoted) or bare for quoted, is_key, bare in parts if not is_key)
        said = said[: found.start()] + ", ".join(filter(None, values))
    return clipped(said or start, _GIST_WIDTH)


def _unescaped(quoted: str) -> str:
    try:
        return str(json.loads(f'"{quoted}"', strict=False))
    except ValueError:
        return quoted


def reflowed(prose: str) -> str:
    r"""Join the lines that an editor wrapped, and keep paragraphs and list items.

    >>> reflowed("One\ntwo.\n\n- a\n  b\n- c\n")
    'One two.\n\n- a b\n- c'
    """
    return re.sub(r"(?<!\n)\n *(?![\s*-]|\d+\. )", " ", prose.strip())


def readable(text: str) -> str:
    r"""Spread one long line of JSON over several, with any code or document inside unescaped.

    >>> print(readable('{"size":1.10,"text":"x = 1\\ny = 2"}'))
    {
      "size": 1.10,
      "text": "x = 1
    y = 2"
    }
    """
    line = text.strip()
    if line.startswith(("{", "[")) and "\n" not in line and (len(line) > _WIDTH or "\\n" in line):
        try:
            value = json.loads(
                line, object_pairs_hook=_Fields, parse_float=_Number, parse_int=_Number
            )
            return shown(_laid_out(value, ""))
        except (ValueError, RecursionError):
            pass
    return shown(text)


def _laid_out(value: Any, indent: str) -> str:
    if isinstance(value, _Number):
        return value
    if isinstance(value, str) and "\n" in value:
        return f'"{value}"'
    if not isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    inner = indent + "  "
    if isinstance(value, _Fields):
        opening, closing = "{}"
        parts = [f"{_laid_out(name, inner)}: {_laid_out(part, inner)}" for name, part in value]
        is_flat = not any(isinstance(part, list) for _, part in value)
    else:
        opening, closing = "[]"
        parts = [_laid_out(part, inner) for part in value]
        is_flat = not any(isinstance(part, list) for part in value)
    line = opening + ", ".join(parts) + closing
    # A flat record inside a list reads best whole, as a row of a table does.
    if "\n" not in line and (len(line) <= _WIDTH or (is_flat and indent)):
        return line
    return f"{opening}\n{inner}" + f",\n{inner}".join(parts) + f"\n{indent}{closing}"
