"""What the adapters of published corpora share."""

import csv
import io
from typing import Any

from ..errors import InputError
from ..records import Run
from .inputs import Input, Pinned
from .pins import SourceFiles
from .problems import Problem
from .reading import read_input


def pinned_run(files: SourceFiles, path: str, run_id: str, **provenance: Any) -> Run:
    """Return the one trace of a pinned file, which must be sound, as labels point at its steps.

    What was dropped stays on the trace, for the pool to report.
    """
    problems: list[Problem] = []
    runs = list(read_input(Input(Pinned(files), path, run_id, alone=True), problems))
    problems = [problem for problem in problems if not problem.dropped]
    if problems or len(runs) != 1:
        raise InputError(str(problems[0]) if problems else f"{files.name}/{path}: is not one run.")
    return runs[0].model_copy(
        update={"provenance": runs[0].provenance.model_copy(update=provenance)}
    )


def csv_rows(files: SourceFiles, path: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(files.text(path))))
