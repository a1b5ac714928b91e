import json
import subprocess
import sys

import pytest
from support.readers_samples import CHAT, SAMPLES, write


@pytest.fixture
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    records = [{"task_id": 1, "traj": CHAT}, {"task_id": 2, "traj": CHAT[:3] + CHAT[1:]}]
    return write(tmp_path, {"runs.json": records, "good/chat.json": records[:1]})


def test_json_has_one_entry_for_a_call_with_its_result(runs, amv):
    shown = json.loads(amv("show", "runs.json", "--json").out)
    assert [(trace["id"], trace["format"]) for trace in shown["traces"]] == [
        ("runs/1/0", "tau-bench"),
        ("runs/2/0", "tau-bench"),
    ]
    step = shown["traces"][1]["steps"][2]
    assert (step["kind"], step["name"], step["status"], step["repeat"]) == (
        "tool",
        "ls",
        "error",
        2,
    )
    assert "output" not in step
    assert shown["problems"] == []


def test_one_step_in_full(runs, amv):
    shown = amv("show", "runs.json", "--trace", "*/1/0", "--step", 1).out.splitlines()
    assert shown[1:] == [
        "[1] tool ls, status error",
        "input:",
        '  {"path": "x"}',
        "output:",
        "  Error: no such file",
    ]


@pytest.mark.parametrize("reference", ["good/chat.json", "runs.json#1/0", "good/references.yaml"])
def test_against_shows_where_the_runs_part(reference, runs, amv):
    named = "format: amv.references\nversion: 1\nworkflows:\n  runs/*: chat.json\n"
    write(runs, {"good/references.yaml": named})
    text = amv("show", "runs.json", "--against", reference).out
    assert "the runs are the same." in text and "the runs part at step 2 (extra)." in text
    first, second = json.loads(amv("show", "runs.json", "--against", reference, "--json").out)[
        "traces"
    ]
    assert (first["against"]["parting"], second["against"]["parting"]["step"]) == (None, 2)


@pytest.mark.parametrize(
    ("flags", "remedy"),
    [
        (["--against", "runs.json"], "runs.json#ID"),
        (["--against", "nowhere.json"], "does not exist"),
        (["--trace", "x"], "runs/1/0"),
        (["--step", 9], "from 0 to 2"),
    ],
)
def test_bad_usage_names_its_remedy(flags, remedy, runs, amv):
    outcome = amv("show", "runs.json", "--json", *flags)
    assert (outcome.status, outcome.out) == (2, "")
    assert remedy in outcome.err


def test_control_characters_never_reach_the_terminal(tmp_path, amv):
    write(tmp_path, {"run.json": [{"role": "\x1b[1m", "content": "\x1b[2J\u202e"}]})
    for flags in ([], ["--full"], ["--json"]):
        outcome = amv("show", tmp_path, *flags)
        assert outcome.status == 0 and not {"\x1b", "\u202e"} & set(outcome.out)


def test_reading_and_viewing_import_nothing_heavy(tmp_path):
    script = (
        "import sys; from agent_monitor_validity.ingest.reading import read_file;"
        "import agent_monitor_validity.show.render; read_file(sys.argv[1]);"
        "print(*{'numpy', 'pandas', 'httpx', 'yaml'} & set(sys.modules))"
    )
    folder = write(tmp_path, SAMPLES["codex"].files)
    assert subprocess.check_output([sys.executable, "-c", script, folder], text=True).strip() == ""
