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
from ..text import escape_controls

Cell = str | int | float | None
Cells = tuple[Cell, ...]
_SHEET_ROWS = 1_048_575
_FORMULA = re.compile(r"\s*'*[=+\-@]")
_PLAIN_NUMBER = re.compile(r"-\d+(\.\d+)?(e[-+]?\d+)?")


def safe_cell(cell: Cell) -> Cell:
    """The readers here drop the apostrophe again.

    >>> safe_cell("=1+1"), safe_cell("-1"), safe_cell("a=b")
    ("'=1+1", '-1', 'a=b')
    """
    if isinstance(cell, str) and _FORMULA.match(cell) and not _PLAIN_NUMBER.fullmatch(cell):
        return "'" + cell.lstrip()
    return cell


def csv_text(rows: Iterable[Sequence[Cell]], delimiter: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(
        map(safe_cell, row) for row in rows
    )
    return text.getvalue()


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Write XLSX, JSON Lines, TSV or CSV, by the suffix. Only a workbook is held in memory."""
    write_row_groups(path, header, ((row[0], [tuple(row[1:])]) for row in rows))


def write_row_groups(
    path: Path, header: Sequence[str], groups: Iterable[tuple[Cell, Sequence[Cells]]]
) -> None:
    """Write rows that come grouped under their first cell, which is quicker when the rest recur."""
    suffix = path.suffix.lower()
    rows = ((first, *rest) for first, rests in groups for rest in rests)
    with atomic_open(path) as stream:
        if suffix == ".xlsx":
            sheet = list(islice(rows, _SHEET_ROWS + 1))
            if len(sheet) > _SHEET_ROWS:
                raise InputError(
                    f"{path}: a sheet holds {_SHEET_ROWS:,} rows at most. Write a CSV."
                )
            stream.write(_workbook([header, *sheet]))
            return
        if suffix == ".jsonl":
            texts: Iterable[str] = (
                json.dumps(dict(zip(header, row, strict=True))) + "\n" for row in rows
            )
        else:
            mark = "\t" if suffix == ".tsv" else ","
            texts = chain([csv_text([header], mark)], (_lines(*group, mark) for group in groups))
        stream.writelines(text.encode(errors="backslashreplace") for text in texts)


def _lines(first: Cell, rests: Sequence[Cells], mark: str) -> str:
    start = csv_text([(first, "")], mark)[:-2]
    return "".join([start + _line(mark, *rest) for rest in rests])


@lru_cache(maxsize=4096, typed=True)
def _line(mark: str, *cells: Cell) -> str:
    """Return what follows a row's first cell."""
    return csv_text([("x", *cells)], mark)[1:]


def _workbook(rows: Iterable[Sequence[Cell]]) -> bytes:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.freeze_panes = "A2"

    def typed(value: Cell) -> object:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, escape_controls(value))
        cell.data_type, cell.number_format = "s", "@"
        return cell

    for row in rows:
        sheet.append([typed(value) for value in row])
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()
