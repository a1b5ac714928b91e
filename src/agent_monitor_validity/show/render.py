"""Render a trace as text or JSON, alone or beside a reference run. Never its provenance."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from ..errors import InputError, list_briefly
from ..ingest.losses import counted
from ..records import Run, Step, Trace
from ..views.align import Pair, align, first_difference, parting
from ..views.edges import edges
from ..views.full import full_text, step_text
from ..views.structured import COLUMNS, PREVIEW_WIDTH, cells, rows, setup_lines
from ..views.view import view_of

_MARKS = {"same": " ", "changed": "~", "extra": "+", "missing": "-"}
_MEASURES = ("start", "input_tokens", "output_tokens", "cost", "attachments")
_WIDEST_COLUMN = 44


@dataclass(frozen=True)
class Wanted:
    """What to show. `steps` names the only steps wanted, and those are shown in full."""

    full: bool = False
    steps: Sequence[int] = ()
    edges: bool = False


def chosen(runs: Iterable[Run], pattern: str | None) -> Iterator[Run]:
    passed_over, found = [], False
    for run in runs:
        if pattern is None or run.id == pattern or fnmatchcase(run.id, pattern):
            found = True
            yield run
        elif not found:
            passed_over.append(run.id)
    if not found:
        raise InputError(
            f'--trace: no id matches "{pattern}". Choose from {list_briefly(passed_over, 5)}.'
        )


def as_json(trace: Trace, wanted: Wanted, reference: Trace | None) -> dict[str, Any]:
    structured = rows(trace.steps)
    texts = ("input", "output") if wanted.full or wanted.steps else ()
    steps = [
        structured[step.id]._asdict() | {key: getattr(step, key) for key in (*_MEASURES, *texts)}
        for step in _steps(trace, wanted)
    ]
    shown: dict[str, Any] = {"id": trace.id, "format": trace.format, "task": trace.setup.task}
    shown |= {"dropped": trace.dropped, "steps": steps}
    if wanted.full:
        shown["setup"] = trace.setup.model_dump(mode="json")
    if wanted.edges:
        shown["edges"] = [edge._asdict() for edge in edges(trace.steps)]
    if reference:
        pairs = align(trace.steps, reference.steps)
        places = {"parting": parting(pairs), "first_difference": first_difference(pairs)}
        shown["against"] = {
            "id": reference.id,
            **{name: None if at is None else _pair_json(pairs[at]) for name, at in places.items()},
            "pairs": list(map(_pair_json, pairs)),
        }
    return shown


def as_text(trace: Trace, wanted: Wanted, reference: Trace | None) -> list[str]:
    calls = [step for step in trace.steps if step.kind == "tool"]
    failed = sum(step.status == "error" for step in calls)
    unknown = sum(step.status == "unknown" for step in calls)
    counts = (
        f"steps {len(trace.steps):,}, calls {len(calls):,} ({failed:,} failed, {unknown:,} unknown)"
    )
    lines = [f"{' '.join(trace.id.split())} ({trace.format}): {counts}"]
    if trace.dropped:
        lines.append(f"Dropped: {counted(trace.dropped)}")
    if wanted.steps:
        lines += [step_text(step).rstrip("\n") for step in _steps(trace, wanted)]
    elif wanted.full:
        lines.append(full_text(view_of(trace)).rstrip("\n"))
    elif not reference:
        lines += setup_lines(trace.setup, PREVIEW_WIDTH)
        lines += _table([COLUMNS, *map(cells, rows(trace.steps))])
    if reference:
        lines += _compared(trace, reference)
    if wanted.edges:
        lines += ["Edges:", *(f"  {a} -> {b} {kind}" for a, b, kind in edges(trace.steps))]
    return lines


def _steps(trace: Trace, wanted: Wanted) -> Sequence[Step]:
    if beyond := [at for at in wanted.steps if not 0 <= at < len(trace.steps)]:
        last = len(trace.steps) - 1
        raise InputError(
            f"--step: {trace.id} has no step {list_briefly(beyond)}. Choose from 0 to {last}."
        )
    return [trace.steps[at] for at in wanted.steps] or trace.steps


def _pair_json(pair: Pair) -> dict[str, Any]:
    return {
        "step": pair.step.id if pair.step else None,
        "reference_step": pair.reference.id if pair.reference else None,
        "change": pair.change,
        "differences": pair.differences,
    }


def _compared(trace: Trace, reference: Trace) -> list[str]:
    pairs = align(trace.steps, reference.steps)
    ours, theirs = rows(trace.steps), rows(reference.steps)
    table: list[Sequence[str]] = [(" ", COLUMNS[0], "ref", *COLUMNS[1:])]
    for pair in pairs:
        beside = str(pair.reference.id) if pair.reference else ""
        if pair.step:
            position, *rest = cells(ours[pair.step.id])
            table.append((_MARKS[pair.change], position, beside, *rest))
        if pair.reference and pair.change != "same":
            mark = _MARKS["missing"] if pair.step is None else " "
            table.append((mark, "", beside, *cells(theirs[pair.reference.id])[1:]))
    legend = "+ only in this run, - only in the reference, ~ differs from the line below"
    return [*_table(table), legend, f"Against {reference.id}: {_conclusion(pairs)}"]


def _conclusion(pairs: Sequence[Pair]) -> str:
    first, parts = first_difference(pairs), parting(pairs)
    if first is None:
        return "the runs are the same."
    if parts is None:
        return f"the runs act alike. Their outputs first differ at {_place(pairs[first])}."
    earlier = f" Outputs already differ at {_place(pairs[first])}." if first < parts else ""
    how = f"differs in {', '.join(pairs[parts].differences)}" if pairs[parts].differences else ""
    return f"the runs part at {_place(pairs[parts])} ({how or pairs[parts].change}).{earlier}"


def _place(pair: Pair) -> str:
    if pair.step is None and pair.reference:
        return f"the reference's step {pair.reference.id}"
    return f"step {pair.step.id}" if pair.step else ""


def _table(table: Sequence[Sequence[str]]) -> list[str]:
    """Align the columns. One long name must not push every preview off the screen."""
    widths = [min(_WIDEST_COLUMN, max(map(len, column))) for column in zip(*table, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
