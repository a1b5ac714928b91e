"""How large a table may be, checked before it is held in memory."""

import statistics
from typing import BinaryIO

from ..errors import InputError

MOST_BYTES = 1_000_000_000
MOST_LINES = 20_000_000
MOST_COLUMNS = 2_000
MOST_CELLS = 200_000_000
# What a spreadsheet holds, with any empty columns that it saves.
SHEET_ROWS, SHEET_COLUMNS = 1_048_576, 16_384
DELIMITERS = ",;\t|"
_BLOCK = 2**20


def check_size(name: object, size: int = 0, lines: int = 0, columns: int = 0) -> None:
    """Refuse a table of so many bytes, lines and columns, if that is past a limit."""
    for count, most, what in (
        (size, MOST_BYTES, "bytes"),
        (lines, MOST_LINES, "lines"),
        (columns, MOST_COLUMNS, "columns"),
        (lines * columns, MOST_CELLS, "cells"),
    ):
        if count > most:
            raise InputError(
                f"{name}: has over {most:,} {what}, the limit for a table. Keep to the columns, "
                "labels and detectors that you need, or split it."
            )


def check_stream(stream: BinaryIO, size: int, name: object) -> None:
    """Refuse a file that is past a limit, holding only a block of it at a time."""
    check_size(name, size)
    block = stream.read(_BLOCK)
    if block.startswith(b"PK\x03\x04"):
        return
    columns = 0
    if not block.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith((b"{", b"[")):
        lines = block.splitlines()[:100] or [b""]
        columns = statistics.median_low(
            1 + max(map(line.count, DELIMITERS.encode())) for line in lines
        )
    if columns > SHEET_COLUMNS:
        check_size(name, columns=columns)
    line_end, count = b"\n" if b"\n" in block else b"\r", 0
    while block:
        count += block.count(line_end)
        check_size(name, lines=count, columns=min(columns, MOST_COLUMNS))
        block = stream.read(_BLOCK)
