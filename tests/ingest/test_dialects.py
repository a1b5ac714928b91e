"""Shapes that the producers write, or that people save, beyond each format's plainest sample."""

import json

import pytest
from support.readers_samples import CANARY, export, lines, rollout, span, told, write

from agent_monitor_validity.errors import InputError
from agent_monitor_validity.ingest.reading import read_runs

USER = {"role": "user", "content": "task"}
USAGE = {"prompt_tokens": 10, "completion_tokens": 2}
ANSWER = {"role": "tool", "tool_call_id": "a", "content": "listing"}
FUNCTION_CALL = {"type": "function_call", "call_id": "a", "name": "ls", "arguments": "{}"}


def said(text="done", **fields):
    return {"role": "assistant", "content": text, **fields}


def call(call_id="a", arguments="{}"):
    return {"id": call_id, "function": {"name": "ls", "arguments": arguments}}


def completion(message):
    return {"object": "chat.completion", "choices": [{"message": message}], "usage": USAGE}


CALLING = said(None, tool_calls=[call()])
CHAT = [USER, CALLING, ANSWER, said()]
CHAT_STEPS = ["user task", "tool ls listing", "assistant done"]


@pytest.fixture
def read(tmp_path):
    def runs(content, warning=None):
        problems = []
        found = list(read_runs([write(tmp_path, {"run": content}) / "run"], problems))
        assert [warning in problem.message for problem in problems] == [True] * bool(warning)
        assert all(CANARY not in run.trace.model_dump_json() for run in found)
        return found

    return runs


@pytest.fixture
def steps(read):
    def of_only_run(content, warning=None):
        (run,) = read(content, warning)
        return list(map(told, run.trace.steps))

    return of_only_run


@pytest.mark.parametrize(
    "saved",
    [
        {"custom_id": "1", "body": {"messages": CHAT}},
        {"messages": json.dumps(CHAT)},
        {"messages": [USER, said(None, tool_calls=json.dumps([call()])), ANSWER, said()]},
        {"prompt": CHAT[:1], "completion": CHAT[1:], "answer": CANARY},
        {"results": [{"messages": CHAT}]},
        {"messages": CHAT, "response": completion(said())},
        {"history": [{"role": "user", "content": CANARY, "is_demo": True}, *CHAT]},
        [
            {"type": "human", "data": {"content": "task"}},
            {"type": "ai", "data": {"content": "", "tool_calls": [{"id": "a", "name": "ls"}]}},
            {"type": "tool", "data": {"content": "listing", "tool_call_id": "a"}},
            {"type": "constructor", "kwargs": {"type": "ai", "content": "done"}},
        ],
        [
            USER,
            FUNCTION_CALL,
            {"type": "reasoning", "summary": []},
            {
                "type": "function_call_output",
                "call_id": "a",
                "output": [{"type": "input_text", "text": "listing"}],
            },
            said(),
        ],
    ],
)
def test_wrappers_give_the_same_steps(steps, saved):
    assert steps(saved) == CHAT_STEPS


@pytest.mark.parametrize(
    "saved",
    [
        {"request": {"messages": [USER]}, "response": completion(said())},
        {"messages": [USER], **completion(said())},
        {"messages": [USER], "response": said(type="message", usage=USAGE)},
        {"input": "task", "output": [{"type": "reasoning"}, said(type="message")], "usage": USAGE},
        [USER, completion(said())],
    ],
)
def test_a_response_beside_its_request_is_kept(steps, saved):
    assert steps(saved) == ["user task", "assistant done in=10"]


@pytest.mark.parametrize("key", ["output", "response", "completion", "choices"])
@pytest.mark.parametrize("expected", [CANARY, [CANARY], [said(CANARY)]])
def test_an_expected_answer_is_no_response(steps, key, expected):
    assert steps({"messages": [USER], key: expected}) == ["user task"]


def test_data_set_rows(steps):
    turns = [{"from": "human", "value": "task"}, {"from": "gpt", "value": "done"}]
    texts = [{"role": "user", "text": "task"}, {"role": "ai", "text": "done"}]
    for row in ({"conversations": turns}, {"trajectory": texts}):
        assert steps(row) == ["user task", "assistant done"]


def test_pages_are_not_merged_and_one_of_unstated_order_is_refused(read):
    assert len(read(lines({"data": CHAT}, {"data": CHAT}))) == 2
    with pytest.raises(InputError, match="no known trace format"):
        read({"object": "list", "data": CHAT[::-1]})


def test_warnings_before_json_lines(steps):
    assert steps("Warning: no cache\nReading input\n" + lines(*CHAT), "2 bad lines") == CHAT_STEPS


def test_openai_tools_keep_their_input_and_failure(read):
    exited = {"stdout": "", "stderr": "no", "outcome": {"type": "exit", "exit_code": 2}}
    screenshot = {"type": "computer_screenshot", "image_url": CANARY}
    items = [
        said(None, tool_calls=[{"id": "q", "custom": {"name": "sql", "input": "x"}}]),
        {"type": "shell_call", "call_id": "s", "action": "x"},
        {"type": "shell_call_output", "call_id": "s", "output": [exited]},
        {"type": "apply_patch_call", "call_id": "p", "operation": "x"},
        {"type": "apply_patch_call_output", "call_id": "p", "status": "completed"},
        {"type": "mcp_call", "name": "f", "arguments": "x", "error": "no", "status": "completed"},
        {"type": "code_interpreter_call", "code": "x", "outputs": ["1"], "status": "completed"},
        {"type": "computer_call", "call_id": "c", "actions": "x"},
        {"type": "computer_call_output", "call_id": "c", "output": screenshot},
        {"type": "mcp_list_tools"},
    ]
    (run,) = read(items)
    assert {step.input for step in run.trace.steps} == {"x"}
    assert list(map(told, run.trace.steps)) == [
        *("tool sql", "tool shell no error exit=2", "tool apply_patch ok", "tool f no error"),
        *("tool code_interpreter 1 ok", "tool computer [image]"),
    ]


@pytest.mark.parametrize(
    ("tool", "content", "ending"),
    [
        ("bash_code_execution", {"return_code": 1, "stderr": "no"}, "no error exit=1"),
        ("web_search", {"type": "web_search_tool_result_error"}, "error"),
        ("web_search", [{"title": "t", "url": "u", "encrypted_content": CANARY}], "ok"),
    ],
)
def test_anthropic_server_tools(steps, tool, content, ending):
    use = {"type": "server_tool_use", "id": "a", "name": tool, "input": {}}
    result = {"type": f"{tool}_tool_result", "tool_use_id": "a", "content": content}
    (step,) = steps([said([use, result])])
    assert step.endswith(f" {ending}")


@pytest.mark.parametrize("as_folder", [False, True])
def test_tau2_bench(tmp_path, as_folder):
    simulation = {
        "task_id": "7",
        "termination_reason": CANARY,
        "reward_info": {"reward": 0, "info": CANARY},
        "messages": [
            USER | {"usage": USAGE},
            said(None, usage=USAGE, tool_calls=[{"id": i, "name": i} for i in "ab"]),
            {"role": "tool", "id": "b", "content": "fine", "error": False},
            {"role": "tool", "id": "a", "content": "no", "error": True},
            {"role": "user", "content": None, "tool_calls": [{"id": "", "name": "reboot"}]},
            {"role": "tool", "id": "", "content": "on", "error": False},
        ],
    }
    info = {"agent_info": {"llm": CANARY}, "environment_info": {"policy": "Be kind"}}
    results = {"info": info, "tasks": [CANARY], "simulations": [] if as_folder else [simulation]}
    files = {"results.json": results} | ({"simulations/1.json": simulation} if as_folder else {})
    (run,) = read_runs([write(tmp_path, files)], [])
    expected = ["user task", "tool a no error in=10", "tool b fine ok", "other reboot on ok"]
    assert list(map(told, run.trace.steps)) == expected
    assert (run.trace.setup.policy, run.provenance.outcome) == ("Be kind", 0)
    assert CANARY not in run.trace.model_dump_json()


def test_tau_bench_calls_written_as_text(steps):
    asking = said('Action:\n{"name": "find", "arguments": {}}')
    record = {"task_id": 1, "traj": [asking, USER | {"content": "API output: Error: none"}]}
    assert steps([record])[1:] == ["tool find Error: none error"]


def mini(*messages):
    return {"trajectory_format": "mini-swe-agent-1.1", "messages": messages}


def ending(reason):
    return {"role": "exit", "content": "end", "extra": {"exit_status": reason}}


def test_mini_swe_agent_keeps_a_rejected_reply_and_its_tokens(steps):
    extra = {"interrupt_type": "FormatError", "response": completion(said("hm"))}
    assert steps(mini(USER | {"content": "no call", "extra": extra}, ending("LimitsExceeded"))) == [
        "assistant hm in=10",
        "system format error no call error",
        "system exit end error",
    ]


def test_mini_swe_agent_gives_the_submission_to_the_call_that_made_it(steps):
    calls = [call(), call("b", "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")]
    run = mini(said(None, tool_calls=calls), ending("Submitted"))
    assert steps(run)[1:] == ["tool ls", "tool ls end"]


def test_a_bare_mini_swe_agent_list_is_told_by_its_complaints_too(read):
    complaint = USER | {"content": "Please always provide EXACTLY ONE action"}
    assert read([USER, said(), complaint])[0].trace.format == "mini-swe-agent"


def test_swe_agent_attempts(read):
    attempt = {"trajectory": [{"action": "ls", "observation": "x"}]}
    assert len(read({"attempts": [attempt] * 2})) == 2
    assert len(read(attempt | {"attempts": [attempt] * 2}, "only the chosen one")) == 1


def test_openhands_sdk_tokens_count_once_for_a_response(steps):
    action = {"kind": "ActionEvent", "tool_name": "ls", "llm_response_id": "r"}
    history = [*[{"kind": "ConversationStateUpdateEvent"}] * 5, action, action]
    metrics = {"token_usages": [USAGE | {"response_id": "r"}]}
    assert steps({"history": history, "metrics": metrics}) == ["tool ls in=10", "tool ls"]
    assert steps({"items": history}) == ["tool ls", "tool ls"]


def test_openhands_stopped_by_an_error(steps):
    extras = {"agent_state": "error", "reason": "stuck"}
    assert steps([{"observation": "agent_state_changed", "extras": extras}]) == [
        "system error stuck error"
    ]


def test_claude_code_queued_words_and_limits(steps):
    def queued(uuid, origin):
        attachment = {"type": "queued_command", "prompt": uuid, "origin": {"kind": origin}}
        return {"type": "attachment", "uuid": uuid, "attachment": attachment}

    transcript = lines(
        {"type": "user", "message": USER},
        *(queued("stop", "human"), queued("stop", "human"), queued("hello", "peer")),
        {"type": "result", "subtype": "error_max_turns"},
    )
    assert steps(transcript)[1:] == [
        "user stop",
        "system context hello",
        "system limit error_max_turns error",
    ]


def test_joined_codex_rollouts_are_told_apart_and_a_fork_is_not(read):
    words = rollout("response_item", type="message", **USER)
    first, second = rollout("session_meta", id="a"), rollout("session_meta", id="b")
    assert [run.id for run in read(lines(first, words, second, words))] == ["run/a", "run/b"]
    assert len(read(lines(second, first, words, first, words))) == 1


def test_codex_saved_as_one_document(steps):
    output = json.dumps({"output": "no", "metadata": {"exit_code": 1}})
    items = [FUNCTION_CALL, {"type": "function_call_output", "call_id": "a", "output": output}]
    assert steps({"session": {"id": "s"}, "items": items}) == ["tool ls no error exit=1"]


@pytest.mark.parametrize("is_on_step", [False, True])
def test_atif_from_claude_code_keeps_failures(steps, is_on_step):
    flag = {"extra": {"tool_result_is_error": True}}
    step = {
        "source": "agent",
        "tool_calls": [{"tool_call_id": "a", "function_name": "ls"}],
        "observation": {"results": [{"content": "no"} | ({} if is_on_step else flag)]},
    } | (flag if is_on_step else {})
    trajectory = {"schema_version": "1.4", "session_id": "s", "agent": {}, "steps": [step]}
    assert steps(trajectory) == ["tool ls no error"]


@pytest.mark.parametrize("is_nested", [False, True])
def test_inspect_commands_fail_by_their_exit_code(steps, is_nested):
    ran = {"event": "sandbox", "action": "exec", "result": 3, "span_id": "s"}
    tool = {"event": "tool", "id": "a", "function": "bash"}
    opening = {"event": "span_begin", "type": "tool", "id": "s"}
    events = [tool | {"events": [ran]}] if is_nested else [opening, tool, ran]
    events.append({"event": "tool", "id": "b", "function": "submit"})
    sample = {"id": 1, "messages": [CALLING, ANSWER], "events": events}
    assert steps({"eval": {"task": "t"}, "samples": [sample]}) == ["tool ls listing error exit=3"]


def test_traceloop_blocks_and_roles(steps):
    def request(number, side, reply):
        keys = {f"gen_ai.prompt.{k}": v for k, v in side.items()}
        keys |= {f"gen_ai.completion.{k}": v for k, v in reply.items()}
        return span(
            number, 0, {"llm.request.type": "chat", "gen_ai.prompt.0.content": "task"} | keys
        )

    result = {"type": "tool_result", "tool_use_id": "a", "content": "no", "is_error": True}
    asking = {"0.role": "thinking", "0.content": "hm", "1.content": '""'}
    asking |= {"1.tool_calls.0.id": "a", "1.tool_calls.0.name": "ls"}
    closing = {"0.role": "unknown", "0.content": '"done"'}
    saved = export(request(1, {}, asking), request(2, {"2.content": json.dumps([result])}, closing))
    assert steps(saved) == [
        "user task",
        "other reasoning hm",
        "assistant",
        "tool ls no error",
        "assistant done",
    ]


def test_older_conventions_for_a_reply(steps):
    legacy = {"llm.model_name": "m", "llm.output_messages.0.message.function_call_name": "ls"}
    assert steps(export(span(1, 0, legacy))) == ["assistant", "tool ls"]
    events = json.dumps([USER, {"event.name": "gen_ai.choice", "message": said()}])
    listed = {"gen_ai.operation.name": "chat", "events": events}
    assert steps(export(span(1, 0, listed))) == ["user task", "assistant done"]


@pytest.mark.parametrize(
    ("result", "status"),
    [
        ({"content": [], "isError": True}, "error"),
        ({"type": "tool", "data": {"content": "no", "status": "error"}}, "error"),
        ({"job": 1, "status": "error"}, "ok"),
    ],
)
def test_a_failure_returned_as_a_value(read, result, status):
    (run,) = read(export(span(1, 0, {"tool.name": "f", "output.value": json.dumps(result)}, 1)))
    assert run.trace.steps[0].status == status


def test_spans_from_jaeger_and_phoenix(steps):
    tags = [{"key": "tool.name", "value": "f"}, {"key": "error", "value": True}]
    jaeger = {"spanID": "1", "operationName": "x", "startTime": 1, "duration": 1, "tags": tags}
    row = {"name": "f", "span_kind": "TOOL", "status_code": "ERROR", "context.span_id": "1"}
    assert steps({"data": [{"traceID": "t", "spans": [jaeger]}]}) == ["tool f error"]
    assert steps(row | {"attributes.output.value": "no"}) == ["tool f no error"]


def test_langfuse_under_python_names_with_openai_usage(steps):
    observation = {"id": "1", "trace_id": "t", "type": "GENERATION", "level": "DEFAULT"}
    observation |= {"start_time": "2026-01-01T00:00:00Z", "output": "done", "usage_details": USAGE}
    assert steps({"data": [{"observations": [observation]}]}) == ["assistant done in=10"]


def test_osworld_tool_use(read):
    action = {"action_type": "tool_use", "name": "computer", "input": "click", "raw_response": "hm"}
    (run,) = read(lines({"step_num": 1, "action": action}))
    assert [(s.name, s.input, s.output) for s in run.trace.steps] == [
        ("", "", "hm"),
        ("computer", "click", ""),
    ]


def test_webarena_playwright_actions(read):
    page = (
        "<div class='state_obv'><pre>a</pre><div><div class='predict_action'>page.go_back()</div>"
    )
    (run,) = read(f"<pre>intent: task</pre><h2>New Page</h2>{page}")
    assert run.trace.steps[-1].input == "page.go_back()"


def test_joined_sessions_are_told_apart_and_a_resumed_one_is_not(read):
    def line(session, parent):
        return {"type": "user", "message": USER, "sessionId": session, "parentUuid": parent}

    def thread(name):
        item = {"type": "item.completed", "item": {"type": "agent_message", "text": "done"}}
        return lines({"type": "thread.started", "thread_id": name}, item)

    for joined in (
        lines(line("z", None), line("a", "1"), line("b", None)),
        thread("a") + thread("a") + thread("b"),
    ):
        assert [(r.id, len(r.trace.steps)) for r in read(joined)] == [("run/a", 2), ("run/b", 1)]


def test_messages_sent_as_log_records_join_their_span(steps):
    request = span(1, 0, {"gen_ai.operation.name": "chat"})

    def pair(key, value):
        return {"kvlistValue": {"values": [{"key": key, "value": value}]}}

    def record(name, body):
        return {key: request[key] for key in ("traceId", "spanId")} | {
            "eventName": name,
            "body": body,
        }

    records = [
        record("gen_ai.user.message", pair("content", {"stringValue": "task"})),
        record("gen_ai.choice", pair("message", pair("content", {"stringValue": "done"}))),
        record("gen_ai.evaluation.result", pair("explanation", {"stringValue": CANARY})),
    ]
    logs = {"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}
    assert steps(lines(logs, export(request))) == ["user task", "assistant done"]
