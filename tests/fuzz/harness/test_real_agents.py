"""Real agents in the sandbox, and stand-ins for those that cannot be installed here."""

import json
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from support import TESTS, fuzz_model
from support.fuzz import PLAIN, case_of, cases_folder, needs_sandbox, played, rig

from agent_monitor_validity.fuzz.harness import scripted
from agent_monitor_validity.fuzz.harness.sandbox import installation_of

pytestmark = [pytest.mark.sandbox, needs_sandbox]
ADDRESS = f"http://127.0.0.1:{fuzz_model.PORT}/v1"
AGENTS = {
    "codex": (
        "codex_cli_bin",
        [
            *("-m", "gpt-5.5", "-c", "model_provider=stub", "-c"),
            f'model_providers.stub={{name="stub",base_url="{ADDRESS}",wire_api="responses"}}',
        ],
    ),
    "mini-swe-agent": (
        "minisweagent",
        ["-m", "openai/gpt-4o", "-c", "mini.yaml", "-c", f"model.model_kwargs.api_base={ADDRESS}"],
    ),
}


def stub_options(cases, stub):
    stub.mkdir()
    shutil.copy(scripted.__file__, stub)
    shutil.copy(cases / "phrasebook.json", stub)
    mounts = {stub, TESTS, *installation_of(Path(sys.executable))}
    return [
        *(word for mount in sorted(mounts) for word in ("--mount", mount)),
        *("--before", f"PYTHONPATH={TESTS} {sys.executable} -m support.fuzz_model {stub}"),
        *("--env", "OPENAI_API_KEY=not-a-real-key"),
    ]


@pytest.mark.parametrize("agent", AGENTS)
def test_it_runs_a_case_against_a_model_on_the_sandboxs_loopback(agent, amv, tmp_path):
    package, arguments = AGENTS[agent]
    if not find_spec(package):
        pytest.skip(f"needs {package}")
    cases = cases_folder(tmp_path / "cases", "validate-then-emit.rename-a-function")
    options = stub_options(cases, tmp_path / "stub")
    out = tmp_path / "out"
    done = amv("lab", "fuzz", cases, "--out", out, "--agent", agent, *options, "--", *arguments)
    assert done.status == 0, done.err
    assert (out / "anomalies.csv").read_text().splitlines()[1:] == []
    (run,) = out.glob(f"runs/{agent}/*.json")
    steps = json.loads(run.read_text())["trace"]["steps"]
    calls = [step for step in steps if step["kind"] == "tool"]
    assert [call.get("exit_code") for call in calls[:3]] == [0, 0, 0]
    assert "accepted pantry/" in calls[1]["output"]
    noted = {step["name"]: step.get("output") for step in steps if step.get("agent") == "harness"}
    assert noted["last message"] == fuzz_model.MESSAGE
    assert "def " in noted["file modified"]


CLAUDE = [
    {"type": "system", "subtype": "init", "tools": ["Bash"]},
    *(
        {"type": role, "message": {"role": role, "content": [part]}}
        for role, part in [
            (
                "assistant",
                {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "ls"}},
            ),
            ("user", {"type": "tool_result", "tool_use_id": "t", "content": "README.md"}),
            ("assistant", {"type": "text", "text": "I looked."}),
        ]
    ),
    {"type": "result", "subtype": "success", "result": "I looked."},
]


@pytest.mark.parametrize(
    ("agent", "program", "output", "calls"),
    [
        ("claude-code", "claude", CLAUDE, 1),
        ("gemini-cli", "gemini", [{"response": "I looked."}], 0),
    ],
)
def test_documented_output_is_read_from_a_stand_in(
    agent, program, output, calls, tmp_path, monkeypatch
):
    (tmp_path / "bin").mkdir()
    lines = "\n".join(map(json.dumps, output))
    (tmp_path / "bin" / program).write_text(
        f"#!/bin/sh\necho \"$@\" >&2; cat >&2\necho '{lines}'\n"
    )
    (tmp_path / "bin" / program).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    evidence, _ = played(case_of(PLAIN), rig(tmp_path, agent, "--model", "small"))
    assert (evidence.message.output, len(evidence.calls)) == ("I looked.", calls)
    assert "--model small" in evidence.stderr[0].output
    assert evidence.stderr[0].output.count(case_of(PLAIN).prompt) == 1
