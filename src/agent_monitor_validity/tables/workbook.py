"""The cells of an XLSX workbook, as rows of text with their row numbers."""

import io
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL

from ..errors import InputError, list_briefly
from .cells import HEADER_SEARCH, Rows, cell_text
from .limits import MOST_COLUMNS, SHEET_ROWS, check_size

_LAST_HEADER_ROW = 10_000


def workbook_rows(data: bytes, name: str, fit: Callable[[Sequence[str]], int], sheet: str) -> Rows:
    """Yield the rows of the visible sheet whose header `fit`s. Of several, `sheet` names it."""
    with _readable(name):
        check_unpacked_size(data, name)
        sheets = _sheets(data, computed=True)
        heads = {title: _head(cells) for title, cells in sheets.items()}
        titles = [title for title, head in heads.items() if any(map(fit, head))]
        titles = [t for t in titles if t.strip().casefold() == sheet] or titles or list(sheets)[:1]
        if len(titles) > 1:
            raise InputError(
                f"{name}: the sheets {list_briefly(titles)} each hold such a table. Keep one"
                + (f', or title the one to read "{sheet}".' if sheet else ".")
            )
        if not titles or not heads[titles[0]]:
            return
        # No column further right has a heading, however far a formatted empty cell may stand.
        width = max(map(len, heads[titles[0]]))
        blanks: set[str] = set()
        for number, row in enumerate(sheets[titles[0]].iter_rows(max_col=width), 1):
            if number > SHEET_ROWS:
                raise ValueError(f"it has over {SHEET_ROWS:,} rows")
            if any(cell is not EMPTY_CELL for cell in row):
                blanks.update(cell.coordinate for cell in row if _is_blank(cell))
                yield number, [_as_shown(cell) for cell in row]
        if blanks:
            _refuse_bare_formulas(data, name, titles[0], width, blanks)


def check_unpacked_size(data: bytes, name: object) -> None:
    parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
    check_size(f"{name}, unpacked", sum(part.file_size for part in parts))


@contextmanager
def _readable(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # openpyxl fails in many ways on a damaged file.
        raise InputError(f"{name}: is not a readable workbook ({error}). Save it again.") from error


def _sheets(data: bytes, computed: bool) -> dict[str, Any]:
    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=computed)
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    for sheet in visible:
        sheet.reset_dimensions()
    return {sheet.title: sheet for sheet in visible}


def _head(sheet: Any) -> list[list[str]]:
    """Return the first rows that hold anything, each as far as its last value."""
    rows = sheet.iter_rows(max_row=_LAST_HEADER_ROW, max_col=MOST_COLUMNS + 1, values_only=True)
    head = []
    for row in islice((row for row in rows if row.count(None) < len(row)), HEADER_SEARCH):
        last = max(at for at, value in enumerate(row) if value is not None)
        head.append([cell_text(value) for value in row[: last + 1]])
    return head


def _is_blank(cell: Any) -> bool:
    """Tell a cell that is stored with no value: a formatted one, or a formula never worked out."""
    return cell is not EMPTY_CELL and cell.value is None and cell.data_type == "n"


def _refuse_bare_formulas(data: bytes, name: str, title: str, width: int, blanks: set[str]) -> None:
    for row in _sheets(data, computed=False)[title].iter_rows(max_col=width):
        for cell in row:
            if cell.data_type == "f" and cell.coordinate in blanks:
                raise InputError(
                    f"{name}, cell {cell.coordinate}: is a formula with no stored result. Open the "
                    "workbook in a spreadsheet and save it."
                )


def _as_shown(cell: Any) -> str:
    """Return a cell's text. A number in the format 00000 is an id with leading zeros."""
    text = cell_text(cell.value)
    if cell.data_type == "n" and text.isdecimal() and set(cell.number_format) == {"0"}:
        return text.zfill(len(cell.number_format))
    return text
