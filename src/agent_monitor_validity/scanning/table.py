"""The table of predictions, written a trace at a time."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from ..errors import InputError, list_briefly
from ..ingest.reading import Problem
from ..records import ABSENT, ANY_FAILURE, PRESENT
from ..tables.write import Cell, csv_text, write_table
from .work import Result, Row

COLUMNS = ("trace_id", "label", "detector", "value", "score", "step", "status", "evidence")
_VALUES: dict[str | None, Cell] = {PRESENT: 1, ABSENT: 0}
_SHEET_ROWS = 1_048_575
Cells = tuple[Cell, ...]


@dataclass
class Summary:
    """`outcomes` counts, for each detector, its value or status for any failure."""

    traces: int = 0
    reused: int = 0
    outcomes: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    errors: dict[str, str] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)


def write_predictions(out: Path, results: Iterable[Result], summary: Summary, costs: bool) -> None:
    """All of the table or none of it. Only a workbook is held in memory."""
    header = (*COLUMNS, "cost") if costs else COLUMNS
    traces, suffix = _traces(results, summary, len(header) - 1), out.suffix.lower()
    rows = ((trace_id, *cells) for trace_id, said in traces for cells in said)
    if suffix == ".xlsx":
        sheet = list(islice(rows, _SHEET_ROWS + 1))
        if len(sheet) > _SHEET_ROWS:
            raise InputError(f"{out}: a sheet holds {_SHEET_ROWS:,} rows at most. Write a CSV.")
        write_table(out, header, sheet)
    elif suffix == ".jsonl":
        _write(out, (json.dumps(dict(zip(header, row, strict=True))) + "\n" for row in rows))
    else:
        mark = "\t" if suffix == ".tsv" else ","
        _write(out, chain([_line(header, mark)], (_lines(*trace, mark) for trace in traces)))


def _write(out: Path, texts: Iterable[str]) -> None:
    partial = out.with_name(f".{out.name}.partial")
    try:
        with partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
            stream.writelines(texts)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(out)
    except OSError as error:
        raise InputError(
            f"{out}: cannot be written ({error.strerror}). Close it, check the free space, and run "
            "this again: the work is kept."
        ) from error
    finally:
        partial.unlink(missing_ok=True)


def _traces(
    results: Iterable[Result], summary: Summary, width: int
) -> Iterator[tuple[str, list[Cells]]]:
    ids: Counter[str] = Counter()
    for result in results:
        cells = [_cells(row)[:width] for row in result.rows]
        for place, count in Counter(chain.from_iterable(own for _, own in result.traces)).items():
            label, detector, value, _, step, status, *_ = result.rows[place]
            if label == ANY_FAILURE and step is None:
                summary.outcomes[detector][value or status] += count
        summary.errors = result.errors | summary.errors
        for first_id, own in result.traces:
            trace_id = first_id
            while trace_id in ids:
                ids[first_id] += 1
                trace_id = f"{first_id}~{ids[first_id]}"
            ids[trace_id] = 1
            yield trace_id, [cells[place] for place in own]
    if repeated := [trace_id for trace_id, count in ids.items() if count > 1]:
        message = "several files have this id, so later traces end in ~2, ~3 and on."
        summary.problems.append(Problem(list_briefly(repeated, 3), message, "partial"))


def _cells(row: Row) -> Cells:
    label, detector, value, score, step, status, evidence, cost = row
    number = int(score) if score is not None and score % 1 == 0 and abs(score) < 1e15 else score
    cited = " ".join(map(str, evidence))
    return (label, detector, _VALUES.get(value, value), number, step, status, cited, cost)


def _lines(trace_id: str, said: list[Cells], mark: str) -> str:
    start = csv_text([(trace_id, "")], mark)[:-1]
    return "".join([start + _line(cells, mark) for cells in said])


@lru_cache(maxsize=4096)
def _line(cells: Cells, mark: str) -> str:
    return csv_text([cells], mark)
