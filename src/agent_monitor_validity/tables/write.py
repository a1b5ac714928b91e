"""Writing tables so that a spreadsheet shows each cell as the text it is, and runs none."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from ..errors import InputError
from ..files import atomic_open
from .cells import storable
from .limits import SHEET_ROWS, check_size

Cell = str | int | float | None
Cells = tuple[Cell, ...]
_FORMULA = re.compile(r"\s*'*[=+\-@]")
_PLAIN_NUMBER = re.compile(r"-\d+(\.\d+)?(e[-+]?\d+)?")


def safe_cell(cell: Cell) -> Cell:
    """Put an apostrophe before what a spreadsheet would run. The readers here drop it again.

    >>> safe_cell("=1+1"), safe_cell("-1"), safe_cell("a=b")
    ("'=1+1", '-1', 'a=b')
    """
    if isinstance(cell, str) and _FORMULA.match(cell) and not _PLAIN_NUMBER.fullmatch(cell):
        return "'" + cell.lstrip()
    return cell


class _Lines(list[str]):
    write = list.append


def csv_text(rows: Iterable[Sequence[Cell]], delimiter: str = ",") -> str:
    """Return rows as delimited text, with LF line ends."""
    lines = _Lines()
    # A cell is quoted if it holds a character of the line end, and a lone CR needs that too.
    csv.writer(lines, delimiter=delimiter, lineterminator="\r\n").writerows(
        map(safe_cell, row) for row in rows
    )
    return "".join([line[:-2] + "\n" for line in lines])


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Write XLSX, JSON Lines, TSV or CSV, by the suffix. Only a workbook is held in memory."""
    write_row_groups(path, header, ((row[0], [tuple(row[1:])]) for row in rows))


def write_row_groups(
    path: Path, header: Sequence[str], groups: Iterable[tuple[Cell, Sequence[Cells]]]
) -> None:
    """Write rows that come grouped under their first cell, which is quicker when the rest recur.

    A table too large to read back is refused.
    """
    suffix = path.suffix.lower()
    rows = ((first, *rest) for first, rests in groups for rest in rests)
    with atomic_open(path) as stream:
        if suffix == ".xlsx":
            sheet = [header, *islice(rows, SHEET_ROWS)]
            if len(sheet) > SHEET_ROWS:
                raise InputError(f"{path}: a sheet holds {SHEET_ROWS:,} rows at most. Write a CSV.")
            stream.write(_workbook(sheet, path))
            return
        if suffix == ".jsonl":
            texts: Iterable[str] = (
                json.dumps(dict(zip(header, row, strict=True))) + "\n" for row in rows
            )
        else:
            mark = "\t" if suffix == ".tsv" else ","
            texts = chain([csv_text([header], mark)], (_lines(*group, mark) for group in groups))
        size = lines = 0
        for text in texts:
            size += stream.write(text.replace("\0", "\\x00").encode(errors="backslashreplace"))
            lines += text.count("\n")
            check_size(path, size, lines, len(header))


def _lines(first: Cell, rests: Sequence[Cells], mark: str) -> str:
    start = csv_text([(first, "")], mark)[:-2]
    return "".join([start + _line(mark, *rest) for rest in rests])


@lru_cache(maxsize=4096, typed=True)
def _line(mark: str, *cells: Cell) -> str:
    """Return what follows a row's first cell."""
    return csv_text([("x", *cells)], mark)[1:]


def _workbook(rows: Iterable[Sequence[Cell]], path: Path) -> bytes:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    from .workbook import check_unpacked_size

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.freeze_panes = "A2"

    def typed(value: Cell) -> object:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, storable(value if value.isprintable() else value.strip()))
        cell.data_type, cell.number_format = "s", "@"
        return cell

    for row in rows:
        sheet.append([typed(value) for value in row])
    data = io.BytesIO()
    book.save(data)
    check_unpacked_size(data.getvalue(), path)
    return data.getvalue()
