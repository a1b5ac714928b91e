"""A marker in any text field reaches the trace or a warning, unless the field is listed here."""

import re
import shutil

import pytest
from support import DATA
from support.readers_markers import lost_fields
from support.readers_samples import SAMPLES, write

pytestmark = pytest.mark.slow

# Each pattern matches the end of a field's path.
IGNORED = {
    "It says what a record is, or how it ended": r"""
        [/._](type|role|kind|status|state|level|source|object|event|subtype|success|operation)
        gen_ai.operation.name /history/observation /reason /terminal_reason /finish_reason
        /codex_error_info /history_mode /trajectory_format \[assistant\]/error""",
    "It is an id, a time or a place": r"""
        (?i:id|ids|uuid|hash|time|timestamp|UnixNano) /started_at /lastUpdated /cwd /signature
        /screenshot_file /service.name""",
    "It names the model, its maker, or a span around the model's call": r"""
        [/.]model /model/name model_name /model_provider /gen_ai.system ^/agent/name /spans/name
        \[(GENERATION|EVALUATOR|llm)\]/name ^/name schema_version""",
    "It is an outcome, an expected answer or a grader's work": r"""
        ^/provenance/.* /final_label /ground_truth /labels /mistake_\w+ ^/info/.* /reward /t/.*
        /termination_reason /instance/patch /test_result/.* /metadata/\w+ [/.]fault /task_name
        gen_ai.evaluation.score /scores/.* /target /eval/task \[EVALUATOR\]/output /CANARY""",
    "It repeats what another field holds": r"""
        /replacement_history.* \[user_message\]/payload/message /summary \[result\]/result
        (functionResponse|\[function_call_result\])/name \[tool-result\]/toolName
        \[queue-operation\]/content /history/command ^/instruction""",
}
IGNORED_IN = {
    "swe-agent": (r"/history\[user\]/content", "a demonstration"),
    "atif": ("/steps/message", "copied context"),
    "inspect": ("/samples/events.*", "the scorer's request"),
    "openhands": ("/history/content", "a change of the harness's state"),
    "pydantic-ai": ("/parts/tool_name", "a result names its tool again"),
    "openai-agents": ("/error/message", "the tool's own output is kept"),
    "vercel-ai": (r"\[user\]/parts\[text\]/text", "`content` has the same text"),
    "langsmith": ("/function/arguments/path", "the tool's own run has its input"),
    "otlp-openinference": ("/(in|out)put.value.*", "an evaluator, and a history sent again"),
    "langfuse-calls-as-text": (r"/input\[tool\].*", "a history sent again"),
    "langfuse-nested-generation": (r"\[GENERATION\]/(in|out)put.*", "each request is there twice"),
    "spans-one-request-twice": (r"tool_call.function.*", "the tool's own span has these"),
}
# A marker in these changes how other text is read, and that is right.
MAY_COST_OTHER_TEXT = {
    "langfuse": ("/level", "only an error's message is a result"),
    "langsmith": ("/run_type", "a lone argument loses its name"),
    "inspect": (r"\[user\]/content", "the link to an attachment is broken"),
    "claude-absorbed-message": ("/reason", "other removals from the queue were never sent"),
    "gemini-cli-stream": ("/content", "the pieces of a reply are joined"),
    "langfuse-calls-as-text": ("/type", "a wrapper's history is taken for a repeat"),
    "otlp-openinference": ("span.kind", "a wrapper's history is taken for a repeat"),
    "spans-handoff-twice": ("span.kind", "agents' names are no content"),
}
KINDS = sorted(path.name for path in (DATA / "traces").iterdir())


def unlisted(paths, patterns):
    return sorted(p for p in paths if not any(re.search(f"(?:{one})$", p) for one in patterns))


@pytest.mark.parametrize("name", [*SAMPLES, *KINDS])
def test_a_marker_reaches_the_trace_or_the_count_of_what_was_dropped(name, tmp_path):
    if name in SAMPLES:
        write(tmp_path, SAMPLES[name].files)
    else:
        shutil.copytree(DATA / "traces" / name, tmp_path, dirs_exist_ok=True)
    lost, fatal = lost_fields(tmp_path)
    assert (
        unlisted(lost, [*" ".join(IGNORED.values()).split(), *IGNORED_IN.get(name, ())[:1]]) == []
    )
    assert unlisted(fatal, MAY_COST_OTHER_TEXT.get(name, ())[:1]) == []


def test_the_search_finds_a_field_that_nothing_reads(tmp_path):
    message = {"role": "user", "content": "Hello", "aside": "Unread"}
    assert lost_fields(write(tmp_path, {"run.json": [message]}))[0] == {"[user]/aside"}
