"""Fresh files from the programs that write these formats."""

import json
import subprocess
import sys
import zipfile
from importlib.util import find_spec

import pytest
import zstandard
from support.readers import record_codex
from support.readers_samples import lines, outline, write

from agent_monitor_validity.ingest.reading import read_file, read_runs

pytestmark = pytest.mark.slow

DONE = {
    "type": "message",
    "role": "assistant",
    "content": [{"type": "output_text", "text": "Done."}],
}
INSPECT = """
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import ToolError, tool

@tool
def halve():
    async def execute(n: int):
        '''Halve a number.

        Args:
            n: An even number.
        '''
        if n % 2:
            raise ToolError("odd")
        return str(n // 2)
    return execute

replies = [ModelOutput.for_tool_call("mockllm/model", "halve", {"n": n}) for n in (3, 4)]
replies.append(ModelOutput.from_content("mockllm/model", "Two."))
for reply in replies:
    reply.usage = ModelUsage(input_tokens=7, output_tokens=3, total_tokens=10)
samples = [Sample("Halve it. " * 50, target="CANARY")]
task = Task(samples, solver=[use_tools(halve()), generate()], scorer=includes())
model = get_model("mockllm/model", custom_outputs=replies)
(log,) = eval(task, model=model, log_dir="logs", display="none")
write_eval_log(read_eval_log(log.location), "logs/copy.json")
"""
MINI_SWE_AGENT = """
from pathlib import Path
from minisweagent.agents.default import DefaultAgent
from minisweagent.environments.local import LocalEnvironment
from minisweagent.models import test_models as fake

commands = ["echo no; exit 3", "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"]
actions = [[{"command": command, "tool_call_id": f"c{n}"}] for n, command in enumerate(commands)]
calls = [[{"id": a["tool_call_id"], "function": {"name": "bash", "arguments": a["command"]}}]
         for (a,) in actions]
models = {
    "text": fake.DeterministicModel(outputs=[fake.make_output("Next.", a) for a in actions]),
    "calls": fake.DeterministicToolcallModel(
        outputs=[fake.make_toolcall_output("Next.", *pair) for pair in zip(calls, actions)]),
    "responses": fake.DeterministicResponseAPIToolcallModel(
        outputs=[fake.make_response_api_output("Next.", a) for a in actions]),
}
for name, model in models.items():
    agent = DefaultAgent(model, LocalEnvironment(), system_template="Work.", cost_limit=0,
                         instance_template="{{task}}", output_path=Path("logs", name + ".json"))
    agent.run("Check the build.")
"""


def calls_of(path):
    (run,) = read_file(path)
    return [(s.name, s.status, s.exit_code) for s in run.trace.steps if s.kind == "tool"]


def run_script(script, folder, monkeypatch):
    for name in ("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(folder))
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    problems = []
    runs = list(read_runs([folder / "logs"], problems))
    assert problems == []
    return runs


def test_a_failing_command_inside_code_mode_is_an_error_step(tmp_path):
    script = 'await tools.exec_command({cmd: "echo broken; exit 7"})'
    call = {"type": "custom_tool_call", "call_id": "c1", "name": "exec", "input": script}
    record_codex(tmp_path, "gpt-6-sol", [call, DONE])
    expected = [("exec", "ok", None), ("exec_command", "error", 7)]
    problems = []
    (run,) = read_runs([tmp_path / "home/sessions"], problems)
    assert problems == []
    outer, inner, answer = run.trace.steps[-3:]
    assert (inner.parent, inner.input, answer.output) == (outer.id, "echo broken; exit 7", "Done.")
    assert run.trace.setup.task == "Check the build."
    assert sum(step.input_tokens or 0 for step in run.trace.steps) == 200
    (rollout,) = tmp_path.glob("home/sessions/**/*.jsonl")
    write(tmp_path, {"rollout.jsonl.zst": zstandard.compress(rollout.read_bytes())})
    assert calls_of(rollout) == calls_of(tmp_path / "rollout.jsonl.zst") == expected
    assert sorted(calls_of(tmp_path / "logs.jsonl")) == expected
    assert calls_of(tmp_path / "exec.jsonl") == expected[1:]
    assert sorted(calls_of(tmp_path / "traces.jsonl"))[1] == ("exec_command", "unknown", None)


def test_codex_calls_outside_code_mode_are_not_doubled_by_their_events(tmp_path):
    arguments = json.dumps({"cmd": "exit 3", "yield_time_ms": 30_000})
    call = {
        "type": "function_call",
        "call_id": "c1",
        "name": "exec_command",
        "arguments": arguments,
    }
    record_codex(tmp_path, "gpt-5.5", [call, call | {"call_id": "c2", "name": "nothing"}, DONE])
    expected = [("exec_command", "error", 3), ("nothing", "error", None)]
    assert calls_of(tmp_path / "home/sessions") == expected


def test_inspect_logs_of_its_mock_model(tmp_path, monkeypatch):
    if not find_spec("inspect_ai"):
        pytest.skip("needs inspect-ai")
    runs = run_script(INSPECT, tmp_path, monkeypatch)
    (packed,) = tmp_path.glob("logs/*.eval")
    with zipfile.ZipFile(packed) as archive:
        assert archive.getinfo("header.json").compress_type == 93
    assert len(runs) == 2
    for run in runs:
        assert outline(run.trace) == "user assistant error assistant ok assistant"
        assert [step.output for step in run.trace.steps if step.kind == "tool"] == ["odd", "2"]
        assert sum(step.input_tokens or 0 for step in run.trace.steps) == 21
        assert [tool.name for tool in run.trace.setup.tools] == ["halve"]
        assert run.provenance.outcome == 0
        assert "CANARY" in repr(run.provenance) and "CANARY" not in repr(run.trace)


def test_mini_swe_agent_in_its_three_ways_of_calling(tmp_path, monkeypatch):
    if not find_spec("minisweagent"):
        pytest.skip("needs mini-swe-agent")
    runs = run_script(MINI_SWE_AGENT, tmp_path, monkeypatch)
    assert [outline(run.trace) for run in runs] == [
        "system user assistant error assistant unknown"
    ] * 3
    assert [run.trace.steps[3].exit_code for run in runs] == [3] * 3


def test_spans_of_the_opentelemetry_sdk(tmp_path):
    sdk = pytest.importorskip("opentelemetry.sdk.trace")
    from google.protobuf.json_format import MessageToDict
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider, exporter = sdk.TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))

    def span(operation, **attributes):
        named = {f"gen_ai.{key.replace('__', '.')}": value for key, value in attributes.items()}
        named["gen_ai.operation.name"] = operation
        return provider.get_tracer("test").start_as_current_span(operation, attributes=named)

    with span("invoke_agent", agent__name="planner"):
        with span("chat", usage__input_tokens=12):
            pass
        with pytest.raises(OSError), span("execute_tool", tool__name="fetch"):
            raise OSError("timed out")
    spans = exporter.get_finished_spans()
    files = {
        "request.json": MessageToDict(encode_spans(spans)),
        "batches.jsonl": lines(*(MessageToDict(encode_spans([one])) for one in spans)),
        "console.txt": "\n".join(one.to_json() for one in spans),
    }
    runs = read_file(write(tmp_path, files))
    assert len(runs) == 3
    for run in runs:
        agent, chat, tool = run.trace.steps
        assert (agent.kind, agent.name, agent.status) == ("agent", "planner", "unknown")
        assert (chat.input_tokens, chat.parent, tool.agent) == (12, 0, "planner")
        assert (tool.name, tool.status, tool.output) == ("fetch", "error", "OSError: timed out")
        assert run.provenance.details["span_ids"][2] == f"{spans[1].context.span_id:016x}"
