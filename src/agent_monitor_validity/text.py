"""Lay out text for a terminal, with its control characters made harmless."""

import re
from collections.abc import Sequence

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_controls(text: str) -> str:
    r"""Spell out the characters that a terminal would act on.

    >>> escape_controls("\x1b[2Jhello")
    '\\x1b[2Jhello'
    """
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def clipped(text: str, width: int) -> str:
    """Return the text as one line of at most `width` characters."""
    line = escape_controls(" ".join(text.split()))
    return line if len(line) <= width else line[: width - 1] + "…"


def aligned(rows: Sequence[Sequence[str]], gap: int = 2) -> list[str]:
    """Return the rows as lines, with each column padded to one width.

    >>> aligned([["a", "bb"], ["ccc", "d"]])
    ['a    bb', 'ccc  d']
    """
    cells = [
        [escape_controls(cell).replace("\n", " ").replace("\t", " ") for cell in row]
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [(" " * gap).join(map(str.ljust, row, widths)).rstrip() for row in cells]
