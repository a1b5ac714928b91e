"""Read the scores that Inspect logs and Langfuse exports already hold."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from .problems import Problem
from .reading import read_runs


class TraceScore(NamedTuple):
    """`value` is as the file has it. `score` is None for a category, or for no answer."""

    trace_id: str
    task: str
    scorer: str
    value: str
    score: float | None
    explanation: str


def read_scores(paths: Sequence[str | Path], problems: list[Problem]) -> Iterator[TraceScore]:
    """Yield each score under the id that `amv show` and `amv scan` give its trace.

    Nothing is turned round: Inspect's "C", for correct, is 1. Langfuse may score several
    observations of one trace under one name, and each is yielded.
    """
    for run in read_runs(paths, problems):
        for said in run.scores:
            yield TraceScore(
                run.id, run.provenance.task, said.scorer, said.value, said.number, said.explanation
            )
