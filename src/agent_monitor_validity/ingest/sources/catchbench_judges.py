"""CatchBench's recorded judges: each one's ranking of the steps of a Who&When run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from ...errors import InputError, list_briefly
from ...records import Judgement, Run
from ..joins import base_by_detail
from ..pins import SourceFiles

MISTAKE_STEP = "mistake_step"


def read(files: SourceFiles, options: Mapping[str, Any]) -> Iterator[Run]:
    runs = base_by_detail(files, "record_sha256")
    renamed: dict[str, str] = {}
    for path in files.matching("*legacy_run_keys.json"):
        renamed |= files.json(path)["keys"]
    said: dict[str, list[Judgement]] = defaultdict(list)
    for path in files.matching("*whoandwhen__*.json"):
        if path.endswith(".sidecar.json"):
            continue
        _, method, model = path.removesuffix(".json").rsplit("__", 2)
        judge = model if method == "all_at_once" else f"{model} ({method})"
        answers = {
            renamed.get(key, key).removeprefix("sha256-"): answer
            for key, answer in files.json(path)["predictions"].items()
        }
        if strangers := sorted(answers.keys() - runs.keys()):
            raise InputError(
                f"{files.name}/{path}: the keys {list_briefly(strangers, 3)} join no Who&When run. "
                "Pin legacy_run_keys.json, and every algorithm-generated run."
            )
        for digest, answer in answers.items():
            for run in runs[digest]:
                said[run.id].append(_judgement(run, judge, answer))
    for run_id, judgements in said.items():
        yield Run(id=run_id, trace=None, recorded=tuple(judgements))


def _judgement(run: Run, judge: str, answer: Mapping[str, Any]) -> Judgement:
    """CatchBench's order: the judge's choice, its ranking, then the other steps as they came."""
    named = [answer["top"], *(answer.get("ranking") or ())]
    named = [step for step in named if step in range(run.length)]
    order = tuple(map(str, dict.fromkeys((*named, *range(run.length)))))
    return Judgement(
        trace_id=run.id,
        author=judge,
        kind="detector",
        label=MISTAKE_STEP,
        status="answered" if named else "malformed",
        value=order[0] if named else None,
        ranking=order,
    )
