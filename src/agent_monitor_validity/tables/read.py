"""A table of text, found under any title rows. Nothing is converted until a caller asks."""

import io
import math
import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, list_briefly
from ..files import decode, read_bytes
from .cells import HEADER_SEARCH, Rows, cell_text, delimited_rows, json_rows, workbook_sheets

_INVISIBLE = "\u200b\ufeff"
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.I)
_PLAIN_DIGITS = re.compile(r"[-+.0-9eE]*")
_UNSTORABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Table:
    """Cells are trimmed text, columns are `column_key`s, and the index is the file's row number."""

    name: str
    frame: pd.DataFrame
    headings: dict[str, str]

    def error(self, row: object, problem: str) -> InputError:
        return InputError(f"{self.name}, row {row}: {problem}")

    def numbers(self, column: str) -> "pd.Series[float]":
        """Return a column of numbers, with decimal points or decimal commas. Empty is NaN."""
        cells = self.frame[column]
        return numbers(cells, column, lambda at, problem: self.error(cells.index[at], problem))


def numbers(
    cells: "pd.Series[str]", name: str, error: Callable[[int, str], InputError]
) -> "pd.Series[float]":
    """Convert cells to numbers. `error` makes the refusal of the cell at a position."""
    texts = cells.to_numpy()
    if _PLAIN_DIGITS.fullmatch("".join(texts.tolist())):
        with suppress(ValueError):
            values = np.where(texts == "", "nan", texts).astype(float)
            if not np.isinf(values).any():
                return pd.Series(values, index=cells.index)
    distinct = [text for text in cells.unique() if text]
    commas = [text for text in distinct if "," in text]
    sure = any(not _GROUPED.fullmatch(text) for text in commas)
    for text in distinct if commas else ():
        if ("." in text) == sure and _GROUPED.fullmatch(text):
            raise error(
                int((texts == text).argmax()),
                f'{name} "{text}" could be a decimal or a thousand. Write numbers with a decimal '
                "point and no thousands separator.",
            )

    def checked(text: str) -> float | None:
        value = number(text)
        if value is None and text.casefold() not in ("", "na", "n/a", "nan", "null"):
            problem = f'{name} "{text}" is not a number. Correct it, or leave it empty.'
            raise error(int((texts == text).argmax()), problem)
        return value

    return mapped(cells, checked).astype(float)


def number(text: str) -> float | None:
    """
    >>> number("1,5"), number("85 %"), number("x"), number("1e999")
    (1.5, 0.85, None, None)
    """
    text = unicodedata.normalize("NFKC", text)
    digits = text.replace(",", ".").replace("\u2212", "-").removesuffix("%").strip()
    if not _NUMBER.fullmatch(digits) or not math.isfinite(float(digits)):
        return None
    return float(digits) / 100 if text.endswith("%") else float(digits)


def column_key(heading: str) -> str:
    """
    >>> column_key(" Trace ID ")
    'trace_id'
    """
    return re.sub(r"[\s_-]+", "_", folded(trimmed(heading)))


def storable(text: str) -> str:
    r"""Spell out the characters that some table format cannot hold, and end lines with LF.

    >>> storable("a\ufffe\rb")
    'a\\ufffe\nb'
    """
    if text.isprintable():
        return text
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _UNSTORABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def folded(text: str) -> str:
    """Without letter case, full-width forms or a closing full stop."""
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".")


def trimmed(cell: str) -> str:
    """Without stray spaces, or the apostrophe that keeps a spreadsheet from running a cell."""
    text = cell.strip()
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.strip(_INVISIBLE).strip())
    return text[1:] if text[:1] == "'" and text.lstrip("'")[:1] in tuple("=+-@") else text


def mapped(cells: "pd.Series[Any]", change: Callable[[Any], Any]) -> "pd.Series[Any]":
    """`change` applied once to each distinct cell."""
    codes, distinct = pd.factorize(cells.to_numpy(), use_na_sentinel=False)
    changed = np.array([change(cell) for cell in distinct.tolist()], dtype=object)
    return pd.Series(changed[codes], index=cells.index, dtype=object, copy=False)


def constant(text: str, index: "pd.Index[Any]") -> "pd.Series[str]":
    """Return a column of one text, which pandas would otherwise store once for each row."""
    return pd.Series(np.array([text], dtype=object).repeat(len(index)), index, dtype=object)


def read_table(path: Path, expected: Collection[str], sheet: str = "") -> Table:
    """The header is the first row that holds the most of the `expected` columns."""
    return parse_table(read_bytes(path), str(path), expected, sheet)


def parse_table(data: bytes, name: str, expected: Collection[str], sheet: str = "") -> Table:
    """Of several sheets that hold such a table, the one titled `sheet` is read."""
    keys = {column_key(column) for column in expected}

    def fit(row: Sequence[str]) -> int:
        return len(keys.intersection(map(column_key, row)))

    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name}: is an old or encrypted workbook. Save it as XLSX or CSV.")
    if data.startswith(b"PK\x03\x04"):
        sheets = workbook_sheets(data, name)
        titles = [t for t, rows in sheets.items() if any(fit(r) for _, r in rows[:HEADER_SEARCH])]
        titles = [title for title in titles if column_key(title) == sheet] or titles
        if len(titles) > 1:
            raise InputError(
                f"{name}: the sheets {list_briefly(titles)} each hold such a table. Keep one"
                + (f', or title the one to read "{sheet}".' if sheet else ".")
            )
        rows: Rows = iter(sheets[titles[0]] if titles else next(iter(sheets.values()), []))
    else:
        text = re.sub(r"(?m)^```\w*$", "", decode(data, name))
        is_json = re.match(r'\s*(\[\s*)?\{\s*"', text)
        rows = json_rows(text, name) if is_json else delimited_rows(text, name, fit)
    return _table(rows, name, fit)


def frame_table(frame: pd.DataFrame, name: str) -> Table:
    """A caller's DataFrame. Rows are numbered from 1, and a named index counts as columns."""
    if isinstance(frame.columns, pd.MultiIndex):
        # As a pivot leaves them: the innermost name tells the columns apart.
        names = [next((n for n in reversed(levels) if n != ""), "") for levels in frame.columns]
        frame = frame.set_axis(names, axis=1)
    if any(level is not None and level not in frame for level in frame.index.names):
        frame = frame.reset_index()
    columns = [
        [cell_text(cell) for cell in cells.astype(object).where(cells.notna(), None).tolist()]
        for _, cells in frame.items()
    ]
    header = (0, [str(column) for column in frame.columns])
    return _table(chain([header], enumerate(zip(*columns, strict=True), 1)), name, lambda _: 0)


def _table(rows: Rows, name: str, fit: Callable[[Sequence[str]], int]) -> Table:
    rows = ((at, row) for at, row in rows if "".join(row).strip())
    head = list(islice(rows, HEADER_SEARCH))
    if not head:
        raise InputError(f"{name}: is empty. It needs a header row, and rows under it.")
    start = max(
        range(len(head)), key=lambda i: (fit(head[i][1]), len(list(filter(None, head[i][1]))))
    )
    at, header = head[start] if fit(head[start][1]) or head[0][0] else head[0]
    keys, width = [column_key(heading) for heading in header], len(header)
    if twice := [key for position, key in enumerate(keys) if key and key in keys[:position]]:
        raise InputError(f'{name}, row {at}: the column "{twice[0]}" comes twice. Keep one.')
    numbers: list[int] = []
    cells: list[str] = []
    for row_number, row in chain((item for item in head if item[0] > at), rows):
        if len(row) != width:
            if "".join(row[width:]).strip():
                raise InputError(
                    f"{name}, row {row_number}: has {len(row)} cells under {width} headings. Quote "
                    "any cell that holds the separator."
                )
            row = [*row, *[""] * width][:width]
        numbers.append(row_number)
        cells.extend(row)
    grid = np.array(cells, dtype=np.object_).reshape(-1, width)
    frame = pd.DataFrame(
        {
            key: mapped(pd.Series(grid[:, position], index=numbers, dtype=object), trimmed)
            for position, key in enumerate(keys)
            if key
        }
    )
    headings = {key: trimmed(heading) for key, heading in zip(keys, header, strict=True) if key}
    # Files that were joined end to end repeat their header.
    frame = frame[(frame != pd.Series(headings, dtype=object)).any(axis=1)]
    if frame.empty:
        raise InputError(f"{name}: has no rows under its header. Check that it is the right file.")
    return Table(name, frame, headings)


def read_stored_csv(data: bytes, numbers: dict[str, str]) -> pd.DataFrame:
    """Read a CSV file that we wrote. Every column is text, except the types in `numbers`."""
    return pd.read_csv(io.BytesIO(data), dtype=str, na_filter=False).astype(numbers)
