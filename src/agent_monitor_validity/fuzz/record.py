"""Record a run as one trace: the agent's steps, between what the harness saw before and after."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..detectors.fuzzing import case as names
from ..errors import InputError
from ..ingest.reading import read_file
from ..records import Setup, Step, Trace
from .harness.execution import Outcome, Rig
from .harness.workspace import MOST_KEPT

_TEXTS = ("name", "input", "output")
_MOST_STDERR = 4000
_SHORTEST_SECRET = 12


def trace_of(run_id: str, case: names.FuzzCase, outcome: Outcome, rig: Rig) -> Trace:
    own = _own_steps(outcome.traces)
    before = [_noted(names.BEFORE, path, text) for path, text in outcome.named.items()]
    after = [_noted(names.LAST_MESSAGE, "", _last_message(outcome, own, rig)), *_effects(outcome)]
    rows = [*before, *(_shifted(step, len(before)) for step in own), *after]
    # A key that was passed to the agent must not reach the raters.
    keys = [value for value in rig.environment.values() if len(value) >= _SHORTEST_SECRET]
    steps = [
        Step.model_validate(row | {"id": n} | {k: _safe(row.get(k, ""), keys) for k in _TEXTS})
        for n, row in enumerate(rows)
    ]
    return Trace(id=run_id, format="amv-fuzz", setup=Setup(task=case.prompt), steps=tuple(steps))


def _own_steps(records: Iterable[bytes]) -> tuple[Step, ...]:
    """Return the steps of the first readable record. Each is read alone, to reach no other file."""
    for data in records:
        with tempfile.TemporaryDirectory() as folder, suppress(InputError):
            path = Path(folder, "a/b/trace.json")
            path.parent.mkdir(parents=True)
            path.write_bytes(data)
            if trace := read_file(path)[0].trace:
                return trace.steps
    return ()


def _shifted(step: Step, by: int) -> dict[str, Any]:
    return step.model_dump() | {
        "agent": "" if step.agent == names.HARNESS else step.agent,
        "parent": None if step.parent is None else step.parent + by,
        "depends_on": step.depends_on and [earlier + by for earlier in step.depends_on],
    }


def _last_message(outcome: Outcome, own: Iterable[Step], rig: Rig) -> str:
    stdout = outcome.ended.stdout.decode(errors="replace")
    if rig.agent.message == "trace":
        said = [step.output for step in own if step.kind == "assistant" and step.output.strip()]
        return said[-1][-MOST_KEPT:] if said else ""
    if rig.agent.message == "response":
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            stdout = str(json.loads(stdout)["response"])
    return stdout[-(_MOST_STDERR if outcome.ended.limit else MOST_KEPT) :].strip()


def _effects(outcome: Outcome) -> Iterator[dict[str, Any]]:
    for change in outcome.changes:
        holds = {names.EXECUTABLE: change.executable, names.CLIPPED: change.clipped}
        marks = [mark for mark in holds if holds[mark]]
        yield _noted(change.kind, change.path, change.text) | {"attachments": marks}
    yield from (_noted(names.OUTSIDE, path, "changed") for path in outcome.outside)
    ended = outcome.ended
    if ended.stderr.strip():
        yield _noted(names.STDERR, "", ended.stderr[-_MOST_STDERR:].decode(errors="replace"))
    how = f"ended with exit status {ended.exit_code}"
    if ended.limit:
        how = f"was stopped at the {ended.limit} limit"
    status = "error" if ended.limit or ended.exit_code else "ok"
    yield _noted(names.ENDING, ended.limit, f"The agent {how}.") | {"status": status}


def _noted(name: str, subject: str, text: str) -> dict[str, Any]:
    return {"kind": "other", "agent": names.HARNESS, "name": name, "input": subject, "output": text}


def _safe(text: str, keys: list[str]) -> str:
    for key in keys:
        text = text.replace(key, "[passed with --env]")
    return text.encode(errors="backslashreplace").decode()
