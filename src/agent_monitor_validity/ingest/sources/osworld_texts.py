"""Read OSWorld-Verified runs that were rendered as text, with the verdict of OSWorld's checker.

They hold thoughts and actions, and no observation. A score below 1 counts as a failure.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ...records import ANY_FAILURE, Judgement, Run, presence
from ..builder import TraceBuilder
from ..pins import SourceFiles
from ..values import number

FORMAT = "osworld-text"
_HEADER = re.compile(
    r"Trajectory ID: (?P<task>.+)\nSource Model: (?P<model>.+)\nDomain: (?P<subset>.+)\n+"
    r"Task:\n(?P<instruction>(?s:.*?))\n+Success Binary: .*\nSuccess Raw: (?P<score>.*)\n"
)
_STEP = re.compile(r"^=+\nSTEP \S+\n=+$", re.M)
_SIGNALS = ("DONE", "FAIL", "WAIT")


def read(files: SourceFiles, options: Mapping[str, Any]) -> Iterator[Run]:
    """Yield one run for each file. A run that the checker did not score gets no label."""
    for path in files.matching("*.txt"):
        opening, *steps = _STEP.split(files.text(path))
        if not (header := _HEADER.match(opening)):
            raise ValueError(f'{path} does not start with "Trajectory ID" and its task')
        builder, score = TraceBuilder(), number(header["score"])
        builder.task = header["instruction"]
        builder.record(score, **{name: header[name] for name in ("task", "model", "subset")})
        for step in steps:
            thought, _, action = (part.strip() for part in step.partition("\nAction:\n"))
            if thought := thought.removeprefix("Thought:").strip():
                builder.say("assistant", thought)
            if action:
                builder.add("tool", name=action if action in _SIGNALS else "computer", input=action)
        run_id = f"{header['model']}/{header['task']}"
        yield Run(
            id=run_id,
            trace=builder.finish(run_id, FORMAT),
            provenance=builder.provenance(path),
            judgements=() if score is None else (_verdict(run_id, score),),
        )


def _verdict(run_id: str, score: float) -> Judgement:
    return Judgement(
        trace_id=run_id,
        author="OSWorld checker",
        kind="checker",
        label=ANY_FAILURE,
        value=presence(score < 1),
    )
