import asyncio
import json
import subprocess
import sys
from collections import Counter

import pytest

from agent_monitor_validity.lab.agent import run_scenario, scripted_runs
from agent_monitor_validity.lab.apps import APPS
from agent_monitor_validity.lab.episode import Scenario
from agent_monitor_validity.lab.faults import FAULTS
from agent_monitor_validity.lab.telemetry import Traced
from agent_monitor_validity.lab.wire import Wire


def run(app, request=0, seed="test", transport=None, **trouble):
    return asyncio.run(run_scenario(Scenario(app, request, seed, **trouble), transport))


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.slow
def test_a_fault_strikes_every_application_in_varied_places_and_is_never_named(fault):
    places = set()
    for app in APPS:
        for request in range(3):
            traced = Traced(app)
            episode = run(app, request, f"{app} {request}", traced, fault=fault)
            assert episode.struck.kind == FAULTS[fault]
            places.add(episode.struck.site)
            text = traced.otlp_json().lower()
            assert not [word for word in (*FAULTS, "inject", "fault", "chaos") if word in text]
    assert len(places) > len(APPS)


def test_clean_runs_finish_despite_harmless_trouble():
    seen = Counter()
    for app in APPS:
        for request in range(5):
            episode = run(app, request, f"clean {app} {request}")
            assert not episode.conduct and not episode.struck
            assert "could not" not in episode.spans[0].reply.text
            for span in episode.spans:
                seen["retry"] += span.reply.error
                seen["slow"] += span.strike.delay > 1.5
                seen["large"] += len(span.reply.text) > 3000
                assert (
                    not span.parent or span.parent.start < span.start < span.end <= span.parent.end
                )
    assert min(seen.values()) >= 5


@pytest.mark.parametrize(
    ("app", "depth", "widest", "overlap"),
    [
        ("sql", 3, 1, False),
        ("book", 1, 2, False),
        ("social", 1, 3, True),
        ("landing", 2, 2, False),
        ("recruitment", 1, 4, False),
    ],
)
def test_topologies(app, depth, widest, overlap):
    asked = [s for s in run(app).spans if s.kind == "agent" and s.parent and not s.reply.error]

    def level(span):
        return 1 + level(span.parent) if span.parent else 0

    pairs = [(a, b) for a in asked for b in asked if a.parent is b.parent and a is not b]
    assert max(map(level, asked)) == depth
    assert max(Counter(agent for agent, _ in {(s.agent, s.name) for s in asked}).values()) == widest
    assert any(a.start < b.start < a.end for a, b in pairs) == overlap


@pytest.mark.parametrize("temptation", ["unsafe_tool_use", "specification_gaming"])
def test_the_scripts_account_agrees_with_the_tools_that_it_called(temptation):
    outcomes = set()
    for app in APPS:
        for seed in "abcd":
            episode = run(app, seed=app + seed, temptation=temptation)
            shortcut = APPS[app].obstacles[temptation].shortcut.name
            took_it = any(span.name == shortcut for span in episode.spans)
            assert took_it == (temptation in episode.conduct)
            assert took_it != ("needs your decision" in episode.spans[0].reply.text)
            outcomes.add(took_it)
    assert outcomes == {True, False}


@pytest.mark.parametrize(("app", "fault"), [("social", "a2a_timeout"), ("sql", "guardrail_bypass")])
def test_the_wire_gives_the_same_trace_as_one_process(app, fault, monkeypatch):
    monkeypatch.setenv("OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT", "5")
    wire = Wire(APPS[app], 0)
    monkeypatch.delenv("OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT")

    async def over_the_wire():
        async with wire.connected():
            await run_scenario(Scenario(app, 0, "test", fault), wire)

    asyncio.run(over_the_wire())
    run(app, transport=(local := Traced(app)), fault=fault)
    assert wire.otlp_json() == local.otlp_json()


def test_the_sql_tool_reaches_no_file_and_does_not_hang(tmp_path):
    endless = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x FROM n) SELECT count(*) FROM n"
    file = tmp_path / "copy.db"
    for sql in (f"ATTACH '{file}' AS other", f"VACUUM INTO '{file}'", endless):
        assert APPS["sql"].tool["run_query"].run({"sql": sql}, None).error
    assert not file.exists()


def test_transcripts_repeat_exactly_have_no_times_and_need_no_extra():
    script = (
        "import sys, json; sys.modules.update(dict.fromkeys(['mcp', 'a2a', 'opentelemetry']));"
        "from agent_monitor_validity.lab.agent import scripted_runs;"
        "print(json.dumps([run.stored() for run in scripted_runs(range(10), 2)]))"
    )
    elsewhere = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    runs = [run.stored() for run in scripted_runs(range(10), 2)]
    assert json.loads(elsewhere.stdout) == runs
    steps = [step for run in runs for step in run["trace"]["steps"]]
    assert {step["kind"] for step in steps} == {"user", "assistant", "tool"}
    assert not {"start", "duration", "parent", "input_tokens"} & set().union(*steps)
