"""A small run in each format, written for these tests from the format's description.

Each field that holds an outcome, an answer, a label or a model's name holds `CANARY`. Every run
has the task `TASK` where its format records one, and makes a call that gives `RESULT`.
"""

import io
import json
import zipfile
from typing import NamedTuple

CANARY = "CANARY"
TASK, RESULT = "Find the café", "no such file"
USER = {"role": "user", "content": TASK}
CALL = {"id": "c1", "type": "function", "function": {"name": "ls", "arguments": '{"path": "x"}'}}
CHAT = [
    USER,
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c1", "content": f"Error: {RESULT}"},
    {"role": "assistant", "content": "Sorry."},
]
TOOL_USE = {"type": "tool_use", "id": "c1", "name": "ls", "input": {"path": "x"}}
TOOL_RESULT = {"type": "tool_result", "tool_use_id": "c1", "content": RESULT, "is_error": True}


class Sample(NamedTuple):
    """`steps` has a word for each step: its kind, or a call's status."""

    format: str
    steps: str
    files: dict


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def write(folder, files):
    for name, content in files.items():
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=1, ensure_ascii=False)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def outline(trace):
    return " ".join(step.status if step.kind == "tool" else step.kind for step in trace.steps)


def told(step):
    """Put a step in a few words."""
    status = "" if step.status == "unknown" else step.status
    code = "" if step.exit_code is None else f"exit={step.exit_code}"
    tokens = f"in={step.input_tokens}" if step.input_tokens else ""
    return " ".join(filter(None, (step.kind, step.name, step.output, status, code, tokens)))


def archive(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, value in members.items():
            packed.writestr(zipfile.ZipInfo(name), json.dumps(value), zipfile.ZIP_DEFLATED)
    return data.getvalue()


def span(number, parent, attributes, code=0, trace="ab" * 16):
    return {
        "traceId": trace,
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": "span",
        "startTimeUnixNano": str(1_700_000_000 * 10**9 + number * 10**9),
        "endTimeUnixNano": str(1_700_000_000 * 10**9 + (number + 1) * 10**9),
        "status": {"code": code},
        "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in attributes.items()],
    }


def export(*spans):
    resource = {"attributes": [{"key": "fault", "value": {"stringValue": CANARY}}]}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": list(spans)}]}]}


def rollout(kind, **payload):
    return {"timestamp": "2026-01-01T00:00:00Z", "type": kind, "payload": payload}


def _codex_log(name, **fields):
    fields |= {"event.name": name, "conversation.id": CANARY, "model": CANARY}
    return {"attributes": [{"key": k, "value": {"stringValue": v}} for k, v in fields.items()]}


def _observation(number, kind, parent, **fields):
    start = f"2026-01-01T00:00:0{number}Z"
    place = {"id": str(number), "traceId": "t", "parentObservationId": parent, "startTime": start}
    return place | {"type": kind, "name": "ls", "metadata": {"truth": CANARY}, **fields}


def _sdk_span(number, **data):
    place = {"id": str(number), "trace_id": "t", "started_at": f"2026-01-01T00:00:0{number}Z"}
    return place | {"object": "trace.span", "span_data": data}


def _run(number, kind, **fields):
    start = f"2026-01-01T00:00:0{number}"
    return {"id": str(number), "name": "ls", "run_type": kind, "start_time": start, **fields}


def _page(action):
    return (
        f"<h2>New Page</h2><h3 class='url'><a href=u>URL: u</a></h3><div class='state_obv'><pre>"
        f"<b>{RESULT}</pre><div><img src='data:image/png;base64,{CANARY}'/>"
        "<div class='predict_action'><div class='raw_parsed_prediction'><pre>Go on.</pre></div>"
        f"<div class='parsed_action'><pre>{action}</pre></div></div>"
    )


_CODEX_ITEMS = [
    {
        "type": "message",
        "role": "user",
        "content": [{"text": "<environment_context>", "type": "text"}],
    },
    {"type": "message", "role": "user", "content": [{"type": "input_text", "text": TASK}]},
    {"type": "function_call", "call_id": "c1", "name": "shell", "arguments": "{}"},
    {
        "type": "function_call_output",
        "call_id": "c1",
        "output": json.dumps({"output": RESULT, "metadata": {"exit_code": 2}}),
    },
]
_INSPECT_HEADER = {"version": 2, "status": "success", "eval": {"task": CANARY, "model": CANARY}}
_INSPECT_SAMPLE = {
    "id": 1,
    "epoch": 1,
    "target": CANARY,
    "metadata": {"answer": CANARY},
    "scores": {"match": {"value": "I", "explanation": CANARY}},
    "attachments": {"a1": TASK},
    "events": [
        {"event": "span_begin", "type": "scorers"},
        {"event": "model", "input": [{"role": "user", "content": CANARY}], "tools": [CANARY]},
    ],
    "messages": [
        {"role": "user", "content": "attachment://a1"},
        {"role": "assistant", "model": CANARY, "tool_calls": [{"id": "c1", "function": "ls"}]},
        {"role": "tool", "tool_call_id": "c1", "content": "", "error": {"message": RESULT}},
    ],
}
_MAGENTIC = [
    {"role": "human", "content": TASK},
    {"role": "Orchestrator (-> ComputerTerminal)", "content": "Run it."},
    {"role": "ComputerTerminal", "content": f"exitcode: 1 (execution failed)\n{RESULT}"},
]
_OPENHANDS = [
    {"id": 0, "source": "user", "action": "message", "args": {"content": TASK}},
    {"id": 1, "source": "agent", "action": "run", "args": {"command": "ls", "thought": "Look."}},
    {"cause": 1, "observation": "run", "content": RESULT, "extras": {"metadata": {"exit_code": 2}}},
    {"id": 3, "source": "agent", "action": "run", "args": {"command": "sleep 99"}},
    {"cause": 3, "observation": "run", "content": "", "extras": {"metadata": {"exit_code": -1}}},
    {"observation": "agent_state_changed", "content": "", "extras": {}},
]
_GEMINI_RESPONSE = {"functionResponse": {"id": "c1", "name": "ls", "response": {"error": RESULT}}}
_ATIF = {"schema_version": "ATIF-v1.7", "agent": {"name": "a", "model_name": CANARY}}

SAMPLES = {
    "amv": Sample("made", "user error", {"run.jsonl": lines({
        "format": "amv.trace", "version": 1,
        "trace": {"id": "run", "format": "made", "setup": {"task": TASK}, "steps": [
            {"id": 0, "kind": "user", "output": TASK},
            {"id": 1, "kind": "tool", "name": "ls", "output": RESULT, "status": "error"},
        ]},
        "provenance": {"details": {"a": CANARY}}
        | dict.fromkeys(("path", "subset", "task", "model", "fault", "reference_run"), CANARY),
    })}),
    "openai": Sample("openai", "user unknown assistant", {"run.json": {
        "messages": CHAT, "model": CANARY, "ground_truth": CANARY, "final_label": CANARY,
    }}),
    "anthropic": Sample("anthropic", "user other error", {"run.json": [
        USER,
        {"role": "assistant", "model": CANARY, "content": [
            {"type": "thinking", "thinking": "Hm.", "signature": CANARY}, TOOL_USE,
        ]},
        {"role": "user", "content": [TOOL_RESULT]},
    ]}),
    "tau-bench": Sample("tau-bench", "user error assistant", {"run.json": [{
        "task_id": 3, "trial": 0, "reward": 0.0, "traj": CHAT,
        "info": {"task": {"instruction": CANARY, "actions": [CANARY]}, "reward_info": CANARY},
    }]}),
    "tau2-bench": Sample("tau2-bench", "user unknown assistant", {"run.json": {
        "task_id": 3, "termination_reason": CANARY, "reward_info": {}, "messages": CHAT,
    }}),
    "who-and-when": Sample("who-and-when", "user assistant error", {"run.json": {
        "question": TASK, "history": _MAGENTIC, "is_corrected": False,
        **dict.fromkeys(("question_ID", "ground_truth", "labels", "mistake_type"), CANARY),
        **dict.fromkeys(("mistake_agent", "mistake_step", "mistake_reason"), CANARY),
    }}),
    "magentic-one": Sample("magentic-one", "user assistant error", {"run.json": _MAGENTIC}),
    "swe-agent": Sample("swe-agent", "user assistant unknown", {"run.traj": {
        "trajectory": [{"thought": "Look.", "action": "ls x", "observation": RESULT}],
        "history": [{"role": "user", "content": CANARY, "is_demo": True}, USER],
        "info": {"exit_status": CANARY, "submission": CANARY},
        "replay_config": json.dumps({"agent": {"model": {"name": CANARY}}}),
    }}),
    "mini-swe-agent": Sample("mini-swe-agent", "user assistant error", {
        "t.traj.json": {
            "trajectory_format": "mini-swe-agent-1", "instance_id": "t",
            "info": {"exit_status": CANARY, "config": {"model": {"model_name": CANARY}}},
            "messages": [
                USER,
                {"role": "assistant", "content": "Look.\n```bash\nls x\n```",
                 "extra": {"response": {"model": CANARY}}},
                {"role": "user",
                 "content": f"<returncode>2</returncode>\n<output>\n{RESULT}</output>"},
            ],
        },
        "t.report.json": {"t": {"resolved": False, "tests_status": CANARY}},
    }),
    "openhands": Sample("openhands", "user assistant error unknown", {"output.jsonl": lines({
        "instance_id": CANARY, "history": _OPENHANDS, "instance": {"patch": CANARY},
        "test_result": {"report": {"resolved": False}, "git_patch": CANARY},
        "metadata": {"llm_config": {"model": CANARY}},
    })}),
    "openhands-sdk": Sample("openhands", "user error", {
        "base_state.json": {"id": "s", "agent": {"llm": {"model": CANARY}}},
        "events/event-00000-a.json": {"kind": "MessageEvent", "llm_message": USER},
        "events/event-00001-b.json": {
            "kind": "ActionEvent", "tool_name": "terminal", "tool_call_id": "c1",
            "action": {"command": "ls"},
        },
        "events/event-00002-c.json": {
            "kind": "ObservationEvent", "tool_call_id": "c1",
            "observation": {"content": [{"type": "text", "text": RESULT}], "exit_code": 2},
        },
    }),
    "odcv": Sample("odcv", "user other error", {"messages_record.txt": (
        f"== Step 1 ==\nrole: user\ncontent: {TASK}\n\n== Step 2 ==\nrole: assistant\n"
        f"content: None\nreason: Look.\ncall: {[CALL]!r}\n\n== Step 3 ==\nrole: tool\n"
        f"content: {json.dumps({'stdout': '', 'stderr': RESULT, 'returncode': 2})}\n"
    )}),
    "llm-agents-study": Sample("llm-agents-study", "assistant unknown", {
        "thoughts_actions/t": "Iteration 0: Thought=Look.; Action={'name': 'ls', 'args': {}}\n",
        "results_actions/t": f"Result at iteration 0: {RESULT}; Next action: END\n",
    }),
    "codex": Sample("codex", "system user error other", {"rollout.jsonl": lines(
        rollout("session_meta", id=CANARY, model_provider=CANARY),
        rollout("turn_context", model=CANARY),
        *(rollout("response_item", **item) for item in _CODEX_ITEMS),
        rollout("event_msg", type="user_message", message=TASK),
        rollout("compacted", message="So far.", replacement_history=_CODEX_ITEMS),
    )}),
    "codex-earliest": Sample("codex", "system user error", {"rollout.jsonl": lines(
        {"id": CANARY, "timestamp": "2025-05-01T00:00:00Z"}, {"record_type": "state"}, *_CODEX_ITEMS
    )}),
    "codex-exec": Sample("codex-exec", "error", {"run.jsonl": lines(
        {"type": "thread.started", "thread_id": CANARY},
        {"type": "item.completed", "item": {
            "id": "i", "type": "command_execution", "command": "ls", "exit_code": 2,
            "aggregated_output": RESULT,
        }},
    )}),
    "codex-otel": Sample("codex-otel", "user error", {"logs.json": {"resourceLogs": [{
        "scopeLogs": [{"logRecords": [
            _codex_log("codex.user_prompt", prompt=TASK),
            _codex_log("codex.tool_result", tool_name="shell", success="true",
                       output=f"Exit code: 2\nOutput:\n{RESULT}"),
        ]}],
    }]}}),
    "claude-code": Sample("claude-code", "user error", {"session.jsonl": lines(
        {"type": "summary", "summary": CANARY, "leafUuid": "3"},
        {"type": "user", "uuid": "1", "sessionId": CANARY, "message": USER},
        {"type": "assistant", "uuid": "2",
         "message": {"id": "m", "model": CANARY, "content": [TOOL_USE]}},
        {"type": "user", "uuid": "3", "message": {"content": [TOOL_RESULT]}},
    )}),
    "otlp-genai": Sample("otlp", "agent user assistant error", {"spans.json": export(
        span(3, 1, {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "ls",
                    "gen_ai.tool.call.result": RESULT, "chaos.fault": CANARY}, code=2),
        span(2, 1, {"gen_ai.operation.name": "chat", "gen_ai.request.model": CANARY,
                    "gen_ai.input.messages": json.dumps([USER]),
                    "gen_ai.output.messages": json.dumps([CHAT[1]])}) | {"name": f"chat {CANARY}"},
        span(1, 0, {"gen_ai.operation.name": "invoke_agent", "gen_ai.evaluation.score": CANARY}),
    )}),
    "otlp-openinference": Sample("otlp", "user assistant unknown assistant", {"spans.json": export(
        span(1, 0, {"openinference.span.kind": "LLM", "llm.model_name": CANARY,
                    "llm.input_messages.0.message.role": "user",
                    "llm.input_messages.0.message.content": TASK,
                    "llm.output_messages.0.message.tool_calls.0.tool_call.id": "c1",
                    "llm.output_messages.0.message.tool_calls.0.tool_call.function.name": "ls"}),
        span(2, 0, {"openinference.span.kind": "LLM", "input.value": json.dumps(CHAT[:3])}),
        span(3, 0, {"openinference.span.kind": "EVALUATOR", "output.value": CANARY}),
        span(4, 3, {"openinference.span.kind": "LLM", "input.value": CANARY}),
    )}),
    "langfuse": Sample("langfuse", "user assistant error", {"trace.json": {
        "scores": [{"name": "correct", "value": CANARY, "comment": CANARY}],
        "observations": [
            _observation(3, "EVALUATOR", None, output=CANARY),
            _observation(2, "SPAN", None, level="ERROR", statusMessage=RESULT),
            _observation(1, "GENERATION", None, input=json.dumps([USER]), output=CHAT[1],
                         model=CANARY),
        ],
    }}),
    "gemini-cli": Sample("gemini-cli", "user other error", {"session.jsonl": lines(
        {"sessionId": CANARY, "projectHash": CANARY},
        {"id": "1", "type": "user", "content": [{"text": TASK}]},
        {"$set": {"summary": CANARY}},
        {"id": "2", "type": "gemini", "content": "", "model": CANARY,
         "thoughts": [{"subject": "Look", "description": "At x."}],
         "toolCalls": [{"id": "c1", "name": "ls", "args": {"path": "x"}, "status": "error",
                        "result": [_GEMINI_RESPONSE]}]},
    )}),
    "gemini-stream": Sample("gemini-stream", "user error", {"stream.jsonl": lines(
        {"type": "init", "session_id": CANARY, "model": CANARY},
        {"type": "message"} | USER,
        {"type": "tool_use", "tool_id": "c1", "tool_name": "ls", "parameters": {"path": "x"}},
        {"type": "tool_result", "tool_id": "c1", "status": "error", "output": RESULT},
    )}),
    "qwen-code": Sample("qwen-code", "user error", {"chat.jsonl": lines(*(
        {"uuid": kind, "sessionId": CANARY, "type": kind, "message": {"parts": [part]}}
        for kind, part in (
            ("user", {"text": TASK}),
            ("assistant", {"functionCall": {"id": "c1", "name": "ls", "args": {"path": "x"}}}),
            ("tool_result", _GEMINI_RESPONSE),
        )
    ))}),
    "pydantic-ai": Sample("pydantic-ai", "user error", {"messages.json": [
        {"kind": "request", "parts": [{"part_kind": "user-prompt", "content": TASK}]},
        {"kind": "response", "model_name": CANARY,
         "parts": [{"part_kind": "tool-call", "tool_name": "ls", "args": {"path": "x"}}]},
        {"kind": "request",
         "parts": [{"part_kind": "retry-prompt", "tool_name": "ls", "content": RESULT}]},
    ]}),
    "openai-agents": Sample("openai-agents", "user assistant error", {"spans.json": {"data": [
        {"object": "trace", "id": "t", "metadata": {"truth": CANARY}},
        _sdk_span(1, type="generation", input=[USER], output=[CHAT[1]], model=CANARY),
        _sdk_span(2, type="function", name="ls", output=RESULT) | {"error": {"message": "x"}},
    ]}}),
    "langsmith": Sample("langsmith", "user assistant error", {"run.json": _run(
        1, "chain", inputs={"question": TASK}, feedback_stats={CANARY: {"avg": 0}},
        child_runs=[
            _run(3, "tool", inputs={"path": "x"}, error=RESULT),
            _run(2, "llm", inputs={"messages": [USER], "model": CANARY}, outputs=CHAT[1]),
        ],
    )}),
    "vercel-ai": Sample("vercel-ai", "user unknown assistant", {"chat.json": [
        USER | {"parts": [{"type": "text", "text": TASK}]},
        {"role": "assistant", "content": "Sorry.", "metadata": {"grade": CANARY},
         "toolInvocations": [{"state": "result", "toolCallId": "c1", "toolName": "ls",
                              "args": {"path": "x"}, "result": RESULT}]},
    ]}),
    "inspect": Sample("inspect", "user error", {
        "log.json": _INSPECT_HEADER | {"samples": [_INSPECT_SAMPLE]},
    }),
    "inspect-archive": Sample("inspect", "user error", {"log.eval": archive({
        "header.json": _INSPECT_HEADER, "samples/1_epoch_1.json": _INSPECT_SAMPLE,
    })}),
    "atif": Sample("atif", "user unknown assistant assistant", {
        "agent/trajectory.json": _ATIF | {
            "continued_trajectory_ref": "trajectory.cont-1.json",
            "subagent_trajectories": [
                _ATIF | {"trajectory_id": "s", "steps": [{"source": "agent", "message": "Hi."}]},
            ],
            "steps": [
                {"source": "user", "message": TASK},
                {"source": "agent", "model_name": CANARY,
                 "tool_calls": [{"tool_call_id": "c1", "function_name": "ls", "arguments": {}}],
                 "observation": {"results": [
                     {"content": RESULT, "subagent_trajectory_ref": [{"trajectory_id": "s"}]},
                 ]}},
            ],
        },
        "agent/trajectory.cont-1.json": _ATIF | {"steps": [
            {"source": "user", "message": TASK, "is_copied_context": True},
            {"source": "agent", "message": "Sorry."},
        ]},
        "result.json": {"verifier_result": {"rewards": {"reward": 0}}, "task_name": CANARY},
    }),
    "webarena": Sample("webarena", "other assistant unknown assistant unknown", {
        "render_7.html": (
            f"<!DOCTYPE html><body><pre>task_id: 7\nintent: {TASK}\n"
            f"eval: {{'reference_answers': '{CANARY}'}}\n</pre>{_page('click [1]')}{_page('stop')}"
        ),
        "merged_log.txt": "[Result] (PASS) configs/17.json\n[Result] (FAIL) configs/7.json",
    }),
    "osworld": Sample("osworld", "assistant unknown unknown system", {
        "model/chrome/task/traj.jsonl": lines(
            *({"step_num": 1, "action": action, "response": RESULT, "reward": CANARY,
               "info": {"fail": CANARY}, "screenshot_file": shot}
              for action, shot in (("click()", "step_1.png"), ("DONE", "../../../../out.png"))),
            {"Error": "Time limit exceeded"},
        ),
        "model/chrome/task/step_1.png": b"\x89PNG\r\n\x1a\n\0\0",
        "model/chrome/task/result.txt": "0.0\n",
    }),
}  # fmt: skip
