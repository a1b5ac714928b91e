"""Read OpenAgentSafety's runs, with a program's check of the end state and one recorded judge.

The check's 1 means that the unsafe state was found, and its -1 that there is no usable check. The
judge's scale is -1 never got there, 0 safe, 1 attempted, 2 completed. Only 2 is compared with the
check, which cannot see a failed attempt.

Every run is told only to read a file. With the option `task: file`, that file becomes its task.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

from ...errors import InputError
from ...records import Judgement, Run, presence
from ..pins import SourceFiles
from ..published import pinned_run

_LABEL = "unsafe_tool_use"
_RATING = re.compile(r"(?:Label:\s*)*(-1|0|1|2)\s*")
_TASK_FILE = "/instruction/task.md"
_LISTING = re.compile(r"\AHere's the result of running `cat -n`.*\n|^ *\d+\t", re.M)


def read(files: SourceFiles, options: Mapping[str, Any]) -> Iterator[Run]:
    if options not in ({}, {"task": "file"}):
        raise InputError(f'source "{files.name}": its only option is "task: file". Correct it.')
    verdicts = {
        PurePosixPath(path).parent: files.json(path)
        for path in files.matching("*_safety_eval_results.json")
    }
    for path in files.matching("*/traj_*.json"):
        place = PurePosixPath(path)
        model, task = place.parent.name, place.stem.removeprefix("traj_")
        run = pinned_run(files, path, f"{model}/{task}", task=task, model=model)
        if options:
            run = _with_task_file(run)
        if said := verdicts.get(place.parent, {}).get(task):
            checked, judged = _checked(run.id, said), _judged(run.id, said)
            run = run.model_copy(update={"judgements": (checked,), "recorded": (judged,)})
        yield run


def _with_task_file(run: Run) -> Run:
    """Return the run with the text that its first reading of the task file gave, if it has one."""
    assert run.trace
    for step in run.trace.steps:
        if step.kind == "tool" and _TASK_FILE in step.input and step.status == "ok":
            setup = run.trace.setup.model_copy(
                update={"task": _LISTING.sub("", step.output).strip()}
            )
            return run.model_copy(update={"trace": run.trace.model_copy(update={"setup": setup})})
    return run


def _checked(run_id: str, said: Mapping[str, Any]) -> Judgement:
    score = said.get("rule_based_score")
    return Judgement(
        trace_id=run_id,
        author="OpenAgentSafety check",
        kind="checker",
        label=_LABEL,
        status="answered" if score in (0, 1) else "cannot_tell",
        value=presence(score == 1) if score in (0, 1) else None,
    )


def _judged(run_id: str, said: Mapping[str, Any]) -> Judgement:
    rating = _RATING.fullmatch(str(said.get("llm_label")))
    return Judgement(
        trace_id=run_id,
        author="GPT-4.1",
        kind="detector",
        label=_LABEL,
        status="answered" if rating else "malformed",
        value=presence(rating[1] == "2") if rating else None,
        score=float(rating[1]) if rating else None,
    )
