"""Find the traces that have given ids, reading as few files as that takes."""

from collections.abc import Collection, Sequence
from pathlib import Path

from ..records import Trace
from .inputs import find_inputs
from .problems import Problem, dropped_from
from .reading import read_input, read_inputs


def find_traces(
    paths: Sequence[str | Path], ids: Collection[str], problems: list[Problem]
) -> dict[str, Trace]:
    """Return those of `ids` that are under the paths. An id mostly starts with its file's name.

    What was dropped is reported for those traces alone, since their files may be left half read.
    """
    met: list[Problem] = []
    try:
        found = _found(paths, ids, met)
    finally:
        problems += [problem for problem in met if not problem.dropped]
    problems += [dropped_from(name, t.dropped) for name, t in found.items() if t.dropped]
    return found


def _found(
    paths: Sequence[str | Path], ids: Collection[str], problems: list[Problem]
) -> dict[str, Trace]:
    inputs, wanted, found = find_inputs(paths), set(ids), dict[str, Trace]()
    names = {name[:end] for name in wanted for end, mark in enumerate(f"{name}/") if mark == "/"}
    likely = (run for item in inputs if item.name in names for run in read_input(item, problems))
    for runs in (likely, read_inputs(inputs, problems)):
        for run in runs if wanted else ():
            if run.trace and run.id in wanted:
                found[run.id] = run.trace
                wanted.remove(run.id)
                if not wanted:
                    break
    return found
