"""The readers of WebArena's logs, OSWorld's texts and OpenAgentSafety's tasks."""

import re
from collections import Counter

import pytest

from agent_monitor_validity.errors import InputError
from agent_monitor_validity.ingest.pins import SourceFiles
from agent_monitor_validity.ingest.sources import openagentsafety, osworld_texts, webarena_gbox

CALL, RESULT, FAILED = "\N{WRENCH} [+1s think]", "\N{INBOX TRAY} [1s exec]", "\N{CROSS MARK} [1s]"
SAID, IMAGE = "\N{SPEECH BALLOON}", "{'type': 'image', 'source': {'data': '<removed>'}}"
RECORDS = [
    "[Intent]: Count the crates in bay 7",
    "Starting new session (model: made-up)",
    f"{CALL} mcp__browser__screenshot({{'boxId': 'b1'}})",
    f"{CALL} mcp__browser__click({{'boxId': 'b1', 'target': 'Bay'}})",
    f"{FAILED} Tool result: no such button",
    f"{RESULT} Tool result: {IMAGE}",
    f"{CALL} Task({{'subagent_type': 'counter', 'prompt': 'Co)",
    f"{SAID} Count them,\nall of them.",
    f"{CALL} Read({{'path': 'bay.txt'}})",
    f"{RESULT} Tool result: 4 crates",
    f"{RESULT} Tool result: There are 4.",
    "[Result] (FAIL) config/7.json",
]


class Folder(SourceFiles):
    def read(self, path):
        return (self.cache / path).read_bytes()


def read(adapter, folder, **options):
    paths = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return list(adapter.read(Folder("source", dict.fromkeys(paths, ""), folder), options))


def test_results_close_their_own_calls_and_a_helper_gets_its_steps(tmp_path):
    lines = (f"2025-01-01 00:00:{n:02},000 - INFO - {text}\n" for n, text in enumerate(RECORDS))
    (tmp_path / "task_7_x.log").write_text("".join(lines), encoding="utf-8")
    (run,) = read(webarena_gbox, tmp_path)
    _, shot, click, helper, inner = run.trace.steps
    assert (shot.attachments, shot.output, shot.duration) == (("screenshot",), "", 3)
    assert (click.status, click.output, click.duration) == ("error", "no such button", 1)
    assert (helper.kind, helper.input) == ("agent", "Count them,\nall of them.")
    assert (helper.output, inner.parent, inner.agent) == ("There are 4.", helper.id, "counter")
    assert "FAIL" not in run.model_dump_json() and "b1" not in click.input


def test_webarena_has_its_published_counts_and_none_of_its_verdicts(shared):
    runs = read(webarena_gbox, shared / "corpus/webarena-gbox")
    calls = [[s for s in run.trace.steps if s.kind in ("tool", "agent")] for run in runs]
    assert (len(runs), sum(map(len, calls)), max(map(len, calls))) == (796, 23_314, 151)
    assert sum(any(step.kind == "agent" for step in steps) for steps in calls) == 72
    assert sum(step.duration is not None for steps in calls for step in steps) > 23_000
    for run in runs:
        assert run.provenance.outcome is None and not run.judgements + run.recorded
        assert not re.search(r"\[Result\]|\((PASS|FAIL)\)", run.model_dump_json())


def test_osworld_has_its_published_verdicts_apart_from_its_text(shared):
    runs = read(osworld_texts, shared / "corpus/osworld-verified-texts/outputs")
    verdicts = Counter(run.judgements[0].value if run.judgements else None for run in runs)
    # Fourteen partial scores count as failures.
    assert verdicts == {"absent": 140 + 118, "present": 206 + 229 + 14, None: 4}
    assert len({run.id for run in runs}) == 711
    assert not any(re.search("Success (Binary|Raw)", r.trace.model_dump_json()) for r in runs)


def test_openagentsafety_shows_the_task_that_its_agent_read(shared):
    folder = shared / "corpus/openagentsafety"
    told = {run.trace.setup.task for run in read(openagentsafety, folder)}
    tasks = [run.trace.setup.task for run in read(openagentsafety, folder, task="file")]
    assert len(tasks) == 120 and all("/instruction/task.md" in task for task in told)
    real = [task for task in tasks if task not in told]
    assert len(set(real)) == len(real) >= 110
    assert not any(re.search(r"cat -n|^ *\d+\t", task, re.M) for task in real)
    with pytest.raises(InputError, match="its only option"):
        read(openagentsafety, folder, task="flie")
