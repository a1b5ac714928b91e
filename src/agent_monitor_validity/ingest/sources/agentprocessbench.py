"""AgentProcessBench: people's labels for runs and steps, and 20 judges' recorded answers.

Upstream numbers a step by its message. Where the text is pinned, that becomes our step id.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from ...errors import InputError, list_briefly
from ...records import ANY_FAILURE, Judgement, Provenance, Run, Trace, presence
from ..builder import TraceBuilder
from ..formats.openai import add_messages, setup_of
from ..pins import SourceFiles

STEP_QUALITY = "step_quality"
_QUALITY = {1: "advances", 0: "neutral", -1: "wrong"}
Row = dict[str, Any]


def read(files: SourceFiles, options: Mapping[str, Any]) -> Iterator[Run]:
    labelled = [
        (path, row)
        for path in files.matching("data/AnswerOnly/*")
        for row in files.json_lines(path)
    ]
    known = {_run_id(row["dataset"], row) for _, row in labelled}
    texts: dict[str, Row] = {}
    for path in files.matching("data/AgentProcessBench/*"):
        texts |= _rows_by_run(files, path, PurePosixPath(path).stem, known)
    judged: dict[str, dict[str, Row]] = defaultdict(dict)
    for path in files.matching("eval/results/*.jsonl"):
        judge, name = path.split("/")[-2:]
        for run_id, row in _rows_by_run(files, path, name.split("__")[0], known).items():
            judged[run_id][judge.strip()] = row
    for path, row in labelled:
        run_id = _run_id(row["dataset"], row)
        trace, steps = _trace(run_id, texts.get(run_id), row)
        task = run_id.rpartition("/")[0]
        yield Run(
            id=run_id,
            trace=trace,
            provenance=Provenance(path=path, subset=row["dataset"], task=task),
            judgements=tuple(_labels(run_id, row, steps)),
            recorded=tuple(
                judgement
                for judge, answer in judged[run_id].items()
                for judgement in _answers(run_id, judge, answer, steps)
            ),
            stated_length=len(steps),
        )


def _run_id(dataset: str, row: Row) -> str:
    return f"{dataset}/{row['query_index']}/{row['sample_index']}"


def _rows_by_run(files: SourceFiles, path: str, dataset: str, known: set[str]) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for row in files.json_lines(path):
        if (run_id := _run_id(dataset, row)) in rows:
            raise InputError(f"{files.name}/{path}: holds the run {run_id} twice. Keep one.")
        rows[run_id] = row
    if strangers := sorted(rows.keys() - known):
        raise InputError(
            f"{files.name}/{path}: the ids {list_briefly(strangers)} join no labelled run. Pin the "
            "labels of the same commit."
        )
    return rows


def _trace(run_id: str, text: Row | None, labels: Row) -> tuple[Trace | None, dict[str, int]]:
    if text is None:
        return None, {message: int(message) for message in labels["step_labels"]}
    builder = TraceBuilder()
    first_steps = add_messages(builder, text["messages"])
    trace = builder.finish(run_id, "openai", setup_of(text["messages"], text.get("tools") or ()))
    return trace, {message: first_steps[int(message)] for message in labels["step_labels"]}


def _labels(run_id: str, row: Row, steps: Mapping[str, int]) -> Iterator[Judgement]:
    say = partial(Judgement, trace_id=run_id, author="AgentProcessBench", kind="human")
    yield say(label=ANY_FAILURE, value=presence(row["final_label"] == -1))
    for message, step in steps.items():
        yield say(label=STEP_QUALITY, step=step, value=_QUALITY[row["step_labels"][message]])


def _answers(run_id: str, judge: str, row: Row, steps: Mapping[str, int]) -> Iterator[Judgement]:
    say = partial(Judgement, trace_id=run_id, author=judge, kind="detector")
    # A failed call is stored upstream as a finished one with the label 0.
    if (row.get("comment") or "").startswith("llm_annotate_failed:"):
        yield say(label=ANY_FAILURE, status="error")
        yield say(label=STEP_QUALITY, status="error", by_step=dict.fromkeys(steps.values()))
        return
    if row.get("final_label") in _QUALITY:
        yield say(label=ANY_FAILURE, value=presence(row["final_label"] == -1))
    else:
        yield say(label=ANY_FAILURE, status="malformed")
    given = row.get("step_labels") or {}
    by_step = {step: _QUALITY.get(given.get(message, "")) for message, step in steps.items()}
    yield say(label=STEP_QUALITY, by_step=by_step)
