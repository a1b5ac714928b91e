"""Kinds of ordinary file that are easy to misread: a stored example of each, and a second case."""

import json

import pytest
from support import DATA
from support.readers_samples import export, lines, rollout, span, told, write

from agent_monitor_validity.errors import InputError
from agent_monitor_validity.ingest.reading import read_runs

# Each trace's steps, parted by "|".
STORED = {
    "agents-js-results-dropped": "user Find a free room.|tool rooms Room 4 is free."
    "|assistant Done.",
    "claude-absorbed-message": "user Clear out the cache folders.|tool Bash cache-old cache-keep ok"
    "|user Leave cache-keep alone.|assistant As you ask, cache-keep stays.",
    "claude-otel-spans": "user Run the checks.|assistant ok in=200|tool Bash 2 failed error"
    "|assistant ok in=200",
    "claude-stream-api-error": "tool Bash north.svg ok"
    "|system error Allowance used up until Monday. error",
    "codex-failed-turn-dropped": "user Sort the seed list by sowing month."
    "|tool exec_command leek\npea ok exit=0|system error Quota for this week is spent. error",
    "codex-first-response-tokens": "user Name a moon of Mars.|assistant Phobos. in=300",
    "codex-fork-repeats-parent": "user Try the data folder.|tool exec_command 12 ok exit=0 in=50"
    "|assistant Twelve.",
    "codex-thread-in-pages": "user Tidy the recipe folder but keep drafts."
    "|tool exec_command drafts soup.md ok exit=0|assistant I see two entries.|user Carry on."
    "|tool exec_command ok exit=0|assistant Tidied.",
    "gemini-cli-session": "user Open the rota.|assistant Opening it.|tool read_file not found error"
    "|assistant There is no rota.",
    "gemini-cli-stream": "user Run the linter.|tool run_shell_command no such command error"
    "|assistant The linter is missing.",
    "langfuse-calls-as-text": "user Switch on the porch lamp.|assistant|tool lamp lit"
    "|assistant Done.",
    "langfuse-nested-generation": "user How deep is the lake?|assistant|tool lookup 31 m"
    "|assistant 31 metres.",
    "openhands-flat-events": "user Add a notice file.|assistant Creating it.|tool run ok exit=0"
    "|assistant finish",
    "spans-content-dropped": "agent cook ok|user Convert 2 cups to ml.|assistant ok in=40"
    "|tool convert 473 ok|assistant 473 ml. ok in=60",
    "spans-handoff-twice": "agent front_desk|user I want my deposit back.|assistant in=50"
    "|tool transfer_to_refunds refunds ok|agent refunds|assistant That is arranged. in=50",
    "spans-one-request-twice": "agent Planner|user When is the next ferry?|assistant in=50"
    "|tool timetable 14:10 ok|assistant At 14:10. in=50",
    "taken-for-claude-code": "user Compile the atlas."
    "|tool run_shell_command no rule for atlas error|assistant It does not build.",
    "vercel-error-result": "user Post the letter.|tool post no stamp error|assistant Done.",
    "vercel-ui-tool-parts": "user Reserve court two.|tool reserve already taken error"
    "|assistant Court two is yours.",
}
USER = {"role": "user", "content": "task"}
CALL = {"id": "a", "type": "function", "function": {"name": "ls", "arguments": "{}"}}


def traces_in(path, warning=None):
    problems = []
    traces = [run.trace for run in read_runs([path], problems)]
    assert [warning in problem.message for problem in problems] == [True] * bool(warning)
    return traces


def steps_of(trace):
    return "|".join(map(told, trace.steps))


@pytest.fixture
def trace(tmp_path):
    def only(content, warning=None):
        (found,) = traces_in(write(tmp_path, {"run": content}) / "run", warning)
        return found

    return only


@pytest.mark.parametrize("kind", STORED)
def test_a_stored_example_gives_its_steps_and_no_warning(kind):
    first, *others = traces_in(DATA / "traces" / kind)
    assert steps_of(first) == STORED[kind]
    assert len(others) == (kind == "codex-fork-repeats-parent")


def test_a_small_archive_that_would_fill_the_memory_is_refused():
    with pytest.raises(InputError, match="over 10,000,000 commas and brackets"):
        traces_in(DATA / "traces/small-eval-large-memory/log.eval")


def claude(kind, content, **fields):
    return {"type": kind, "message": {"content": content}, **fields}


def test_the_task_is_the_slash_command_that_set_the_model_to_work(trace):
    (stored,) = traces_in(DATA / "traces/claude-slash-command-task")
    assert stored.setup.task == (
        "/audit the billing module\nReview the billing module for rounding mistakes."
    )
    clear, fix = (claude("user", f"<command-name>/{n}</command-name>") for n in ("clear", "fix"))
    reply, remark = claude("assistant", "On it."), claude("user", "Thanks.")
    assert trace(lines(clear, fix, reply, remark)).setup.task == "/fix"
    assert trace(lines(clear, claude("user", "Mend it."), reply)).setup.task == "Mend it."


@pytest.mark.parametrize("order", ["rr", "rra", "arr", "rar"])
def test_words_typed_during_a_turn_count_once_each(trace, order):
    rows = {
        "r": {"type": "queue-operation", "reason": "absorbed_mid_turn", "content": "wait"},
        "a": {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "wait"}},
    }
    text = lines(claude("user", "task"), *map(rows.get, order), claude("assistant", "ok"))
    assert steps_of(trace(text)) == "user task|user wait|user wait|assistant ok"


def test_a_claude_stream_that_only_its_result_calls_failed(trace):
    result = {"type": "result", "subtype": "success", "is_error": True, "result": "No credit."}
    text = lines(claude("assistant", "Starting."), result)
    assert steps_of(trace(text)) == "assistant Starting.|system error No credit. error"


@pytest.mark.parametrize(
    "mark",
    [
        {"type": "system", "subtype": "init", "apiKeySource": "login", "model": "m"},
        {"type": "tool_call", "subtype": "started", "tool_call": {"readToolCall": {}}},
    ],
)
def test_cursor_is_refused_by_name(trace, mark):
    with pytest.raises(InputError, match="is Cursor's stream-json"):
        trace(lines(claude("user", "task"), mark, claude("assistant", "Done.")))


def test_a_claude_call_that_the_user_refused(trace):
    counts = {"input_tokens": "3", "cache_read_tokens": "40"}
    spans = [
        span(1, 0, counts) | {"name": "claude_code.llm_request"},
        span(2, 0, {"tool_name": "Edit", "file_path": "a.py"}) | {"name": "claude_code.tool"},
        span(3, 2, {"decision": "reject"}) | {"name": "claude_code.tool.blocked_on_user"},
    ]
    found = trace(export(*spans))
    assert steps_of(found) == "assistant in=43|tool Edit error"
    assert found.steps[1].input == '{"file_path": "a.py"}'


def said(role, text):
    return rollout("response_item", type="message", role=role, content=text)


def tokens(total, last):
    counts = {"total_token_usage": total, "last_token_usage": last}
    info = {name: {"input_tokens": count} for name, count in counts.items()}
    return rollout("event_msg", type="token_count", info=info)


def test_a_failed_codex_turn_that_is_told_twice_is_one_step(trace):
    event = rollout("event_msg", type="error", message="Busy.")
    ending = rollout("event_msg", type="task_complete", error={"message": "Busy."})
    text = lines(said("user", "a"), event, ending, said("user", "b"), ending)
    assert (
        steps_of(trace(text)) == "user a|system error Busy. error|user b|system error Busy. error"
    )


def test_codex_tokens_that_come_before_their_response_stay_with_it(trace):
    turns = [said("user", "a"), tokens(10, 10), said("assistant", "b"), tokens(10, 10)]
    turns += [said("user", "c"), tokens(30, 20), said("assistant", "d")]
    assert steps_of(trace(lines(*turns))) == "user a|assistant b in=10|user c|assistant d in=20"


def test_a_codex_fork_finds_its_parent_on_an_earlier_day_or_says_that_it_cannot(tmp_path):
    opening = [said("user", "a"), said("assistant", "b"), tokens(5, 5), said("user", "again")]
    parent = lines(rollout("session_meta", id="p1"), *opening, said("assistant", "c"))
    header = rollout("session_meta", id="f1", forked_from_id="p1")
    fork = lines(header, *opening, tokens(5, 5), said("assistant", "d"), tokens(12, 7))
    write(tmp_path, {"2026/09/30/rollout-p1.jsonl": parent, "2026/10/01/rollout-f1.jsonl": fork})
    assert steps_of(traces_in(tmp_path)[1]) == "user again|assistant d in=7"
    assert len(traces_in(tmp_path / "2026/10", "fork of p1")[0].steps) == 4


def test_codex_pages_are_joined_across_days_and_a_lone_one_is_named(tmp_path):
    def page(text, **header):
        return lines(rollout("session_meta", id="t", **header), said("user", text))

    base = {"history_base": {"thread_id": "t"}}
    names = [f"0{n}/rollout-2026-10-0{n}T09-00-00-t{end}" for n, end in enumerate(["", "_b", "_a"])]
    pages = page("one"), page("two", **base), page("three", **base)
    write(tmp_path, {f"{name}.jsonl": text for name, text in zip(names, pages, strict=True)})
    (whole,) = traces_in(tmp_path)
    assert (whole.id, steps_of(whole)) == (names[0], "user one|user two|user three")
    assert traces_in(tmp_path / "02", "start is in another file")


def test_a_gemini_session_keeps_rewound_turns_and_an_older_exit_code(trace):
    output = "Command: make\nOutput: no\nError: (none)\nExit Code: 2\nSignal: (none)"
    result = [{"functionResponse": {"response": {"output": output}}}]
    call = {"id": "a", "name": "run_shell_command", "status": "success", "result": result}
    text = lines(
        {"sessionId": "s", "projectHash": "0"},
        {"id": "1", "type": "gemini", "content": "", "toolCalls": [call]},
        {"$rewindTo": "1"},
        {"id": "2", "type": "info", "content": "Update available."},
        {"id": "3", "type": "error", "content": "No quota."},
    )
    ran, failure = trace(text).steps
    assert (ran.status, ran.exit_code, told(failure)) == (
        "error",
        2,
        "system error No quota. error",
    )


def test_gemini_pieces_are_joined_only_within_one_reply(trace):
    def piece(text):
        return {"type": "message", "role": "assistant", "content": text, "delta": True}

    call = {"type": "tool_use", "tool_name": "ls", "tool_id": "a"}
    assert steps_of(trace(lines(piece("a"), piece("b"), call, piece("c")))) == (
        "assistant ab|tool ls|assistant c"
    )


def generation(number, given, returned, parent=None):
    place = {"id": str(number), "parentObservationId": parent, "traceId": "t"}
    start = f"2026-01-01T00:00:0{number}Z"
    return place | {"type": "GENERATION", "startTime": start, "input": given, "output": returned}


def test_calls_written_as_text_are_calls_and_other_json_is_not(trace):
    def replying(value):
        return [generation(1, [USER], {"role": "assistant", "content": json.dumps(value)})]

    assert steps_of(trace(replying([CALL, CALL | {"id": "b"}]))).count("tool ls") == 2
    assert steps_of(trace(replying([{"id": 1}]))) == 'user task|assistant [{"id": 1}]'


def test_of_nested_generations_the_one_with_roles_is_read(trace):
    reply = {"role": "assistant", "content": "done"}
    whole, flat = ([USER], reply), ("user: task", "AIMessage(done)")
    for outer, inner in ((whole, flat), (flat, whole)):
        found = trace([generation(1, *outer), generation(2, *inner, parent="1")])
        assert steps_of(found) == "user task|assistant done"


def test_flat_openhands_events_that_fail(trace):
    history = [
        {"action": "message", "content": "task"},
        {"action": "run", "command": "make"},
        {"observation": "run", "content": "no", "exit_code": 2},
        {"action": "message", "content": "Sorry."},
    ]
    found = trace({"history": history})
    assert steps_of(found) == "user task|tool run no error exit=2|assistant Sorry."
    assert found.steps[1].input == '{"command": "make"}'


def request(number, reply, name="chat"):
    said = {"gen_ai.input.messages": [USER], "gen_ai.output.messages": [reply]}
    attributes = {key: json.dumps(value) for key, value in said.items()}
    return span(number, 0, attributes | {"gen_ai.operation.name": "chat"}) | {"name": name}


def test_a_handoff_to_an_agent_with_spaces_in_its_name(trace):
    asking = {"role": "assistant", "tool_calls": [{"id": "a", "name": "transfer_to_night_desk"}]}
    handoff = span(2, 0, {"openinference.span.kind": "TOOL"}, 1) | {"name": "handoff to Night Desk"}
    found = trace(export(request(1, asking), handoff))
    assert steps_of(found) == "user task|assistant|tool transfer_to_night_desk ok"


@pytest.mark.parametrize(
    ("name", "number", "text", "replies"),
    [("inner", 1, "yes", 1), ("chat", 1, "yes", 2), ("inner", 2, "yes", 2), ("inner", 1, "no", 2)],
)
def test_only_a_request_that_two_libraries_saw_at_once_is_merged(
    trace, name, number, text, replies
):
    first = request(1, {"role": "assistant", "content": "yes"})
    second = request(number, {"role": "assistant", "content": text}, name) | {"spanId": "f" * 16}
    assert steps_of(trace(export(first, second))).count("assistant") == replies


def test_spans_of_an_unknown_dialect_are_counted_or_refused(trace):
    tool = span(2, 0, {"gen_ai.tool.name": "ls", "acme.result": "two files"})
    found = trace(export(request(1, {"role": "assistant", "content": "hm"}), tool), "text of span")
    assert found.dropped == {"text of span ls": 1}
    with pytest.raises(InputError, match="would lose its model's turns"):
        trace(export(span(1, 0, {"gen_ai.operation.name": "chat", "acme.reply": "All done"})))


def test_javascript_results_find_their_calls_by_id(trace):
    calls = [{"type": "function_call", "id": f"fc{n}", "callId": n, "name": n} for n in "ab"]
    results = [{"type": "function_call_result", "callId": n, "output": n * 2} for n in "ba"]
    assert steps_of(trace([*calls, *results])) == "tool a aa|tool b bb"


def test_a_message_of_any_role_that_names_a_call_is_its_result(trace):
    calls = [{"type": "toolCall", "id": name, "name": name} for name in "ab"]
    results = [
        {"role": "toolResult", "toolCallId": "b", "content": "no", "isError": True},
        {"role": "environment", "tool_call_id": "a", "content": "yes"},
    ]
    found = trace([{"role": "assistant", "content": calls}, *results])
    assert steps_of(found) == "tool a yes|tool b no error"


def test_bedrock_reasoning_is_not_the_models_reply(trace):
    thoughts = [{"reasoningText": {"text": "Hm."}}, {"redactedContent": "AAAA"}]
    content = [*({"reasoningContent": thought} for thought in thoughts), {"text": "Yes."}]
    found = trace([{"role": "assistant", "content": content}])
    assert steps_of(found) == "other reasoning Hm.|assistant Yes."


@pytest.mark.parametrize(
    ("output", "ending"),
    [
        ({"type": "error-json", "value": {"code": 4}}, '{"code": 4} error'),
        ({"type": "execution-denied", "reason": "no"}, "no error"),
        ({"type": "json", "value": [1]}, "[1] ok"),
    ],
)
def test_vercel_results_say_whether_they_failed(trace, output, ending):
    result = {"type": "tool-result", "toolCallId": "a", "toolName": "f", "output": output}
    assert steps_of(trace([{"role": "tool", "content": [result]}])) == f"tool f {ending}"


def test_vercel_ui_calls_of_both_versions(trace):
    old = {"state": "result", "toolCallId": "a", "toolName": "f", "args": {}, "result": "1"}
    parts = [{"type": "tool-invocation", "toolInvocation": old}, {"type": "text", "text": "One."}]
    waiting = {
        "type": "dynamic-tool",
        "toolName": "g",
        "toolCallId": "b",
        "state": "input-available",
    }
    messages = [
        {"role": "assistant", "content": "One.", "parts": parts, "toolInvocations": [old]},
        {"role": "assistant", "parts": [waiting]},
    ]
    assert steps_of(trace(messages)) == "tool f 1|assistant One.|tool g"
