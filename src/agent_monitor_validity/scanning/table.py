"""The table of predictions, written a trace at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from ..errors import list_briefly
from ..ingest.reading import Problem
from ..records import ABSENT, ANY_FAILURE, PRESENT
from ..tables.write import Cell, Cells, write_row_groups
from .scales import Scales, widen
from .work import Prediction, Result

COLUMNS = ("trace_id", "label", "detector", "value", "score", "step", "status", "evidence")
FURTHER_COLUMNS = ("task", "length", "reason")
_VALUES: dict[str | None, Cell] = {PRESENT: 1, ABSENT: 0}


@dataclass
class Summary:
    """`outcomes` counts, for each detector, its value or status for any failure."""

    traces: int = 0
    reused: int = 0
    outcomes: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    errors: dict[str, str] = field(default_factory=dict)
    scales: Scales = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)


def write_predictions(out: Path, results: Iterable[Result], summary: Summary, costs: bool) -> None:
    header = (*COLUMNS, "cost") if costs else COLUMNS
    write_row_groups(out, (*header, *FURTHER_COLUMNS), _traces(results, summary, len(header) - 1))


def _traces(
    results: Iterable[Result], summary: Summary, width: int
) -> Iterator[tuple[str, list[Cells]]]:
    ids: Counter[str] = Counter()
    for result in results:
        cells = [_cells(row)[:width] for row in result.rows]
        reasons = [row.reason or None for row in result.rows]
        for place, count in Counter(chain.from_iterable(t.rows for t in result.traces)).items():
            row = result.rows[place]
            if row.label == ANY_FAILURE and row.step is None:
                summary.outcomes[row.detector][row.value or row.status] += count
        summary.errors = result.errors | summary.errors
        for name, scores in result.scales.items():
            widen(summary.scales, name, scores)
        for first_id, task, length, own in result.traces:
            trace_id = first_id
            while trace_id in ids:
                ids[first_id] += 1
                trace_id = f"{first_id}~{ids[first_id]}"
            ids[trace_id] = 1
            yield trace_id, [(*cells[at], task or None, length, reasons[at]) for at in own]
    if repeated := [trace_id for trace_id, count in ids.items() if count > 1]:
        message = "several files have this id, so later traces end in ~2, ~3 and on."
        summary.problems.append(Problem(list_briefly(repeated, 3), message, "partial"))


def _cells(row: Prediction) -> Cells:
    score, value = row.score, _VALUES.get(row.value, row.value)
    number = int(score) if score is not None and score % 1 == 0 and abs(score) < 1e15 else score
    cited = " ".join(map(str, row.evidence))
    return (row.label, row.detector, value, number, row.step, row.status, cited, row.cost)
