"""What a worker does, on this machine or on a cluster: read files or take traces, and judge."""

import json
import time
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, field, replace
from typing import Any, NamedTuple

from ..errors import InputError
from ..ingest.reading import Input, Problem, read_input
from ..records import Run
from ..views.view import view_of
from .choice import Choice
from .watching import Sight, Watched

# A whole file that the worker reads, or one trace that was read for it, under its journal key.
Piece = tuple[str, Input | Run]


class Prediction(NamedTuple):
    label: str
    detector: str
    value: str | None
    score: float | None
    step: int | None
    status: str
    evidence: Sequence[int]
    cost: float | None


@dataclass
class Result:
    """Rows recur from trace to trace, so each is kept once, and a trace lists their positions.

    `errors` has the first message of each detector that failed.
    """

    rows: list[Prediction] = field(default_factory=list)
    traces: list[tuple[str, list[int]]] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)
    problems: list[tuple[Any, ...]] = field(default_factory=list)
    seen: list[Sight] = field(default_factory=list)


class Done(NamedTuple):
    results: list[tuple[str, str]]
    traces: int
    seconds: float


def work(choice: Choice, pieces: Sequence[Piece]) -> Done:
    start, results, traces = time.monotonic(), [], 0
    for key, piece in pieces:
        result = _judged(choice, [piece]) if isinstance(piece, Run) else _read(choice, piece)
        results.append((key, json.dumps(vars(result))))
        traces += len(result.traces)
    return Done(results, traces, time.monotonic() - start)


def _read(choice: Choice, item: Input) -> Result:
    if not item.path.parent.exists():
        raise InputError(f"{item.path}: a worker cannot find it. Share it under the same path.")
    store, problems = Watched(item.store), list[Problem]()
    result = _judged(choice, read_input(replace(item, store=store), problems))
    return replace(result, problems=[astuple(problem) for problem in problems], seen=store.seen)


def _judged(choice: Choice, runs: Iterable[Run]) -> Result:
    panel, result = choice.panel, Result()
    places: dict[tuple[Any, ...], int] = {}
    for run in runs:
        view = view_of(run.trace) if run.trace else None
        own = []
        for name, verdicts in panel.verdicts(choice.names, run.id, view, run.recorded).items():
            for v in verdicts:
                row = (v.label, name, v.value, v.score, v.step, v.status, v.evidence, v.cost)
                own.append(places.setdefault(row, len(places)))
                if v.status == "error":
                    result.errors.setdefault(name, v.note)
        result.traces.append((run.id, own))
    return replace(result, rows=list(map(Prediction._make, places)))
