"""Writing tables so that a spreadsheet shows each cell as the text it is, and runs none."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..files import write_atomic
from ..text import escape_controls

Cell = str | int | float | None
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
    """As XLSX, JSON Lines, TSV or CSV, by the path's suffix."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        write_atomic(path, _workbook([header, *rows]))
    elif suffix == ".jsonl":
        records = (dict(zip(header, row, strict=True)) for row in rows)
        write_atomic(path, "".join(json.dumps(record) + "\n" for record in records))
    else:
        text = csv_text([header, *rows], "\t" if suffix == ".tsv" else ",")
        write_atomic(path, text.encode(errors="backslashreplace"))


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
