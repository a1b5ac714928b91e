"""mini-swe-agent. A command is a fenced block in the reply, or from format 1.1 a tool call."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from ..builder import TraceBuilder
from ..inputs import Input
from ..messages import add_parts, parts_of
from ..parts import Part
from ..problems import ReadProblems
from ..sidecars import json_beside
from ..values import (
    dig,
    exit_status,
    first_of,
    json_text,
    mapping,
    number,
    parsed,
    seconds,
    text_of,
    usage_of,
    whole,
)
from ..wrappers import reply_in

FORMAT = "mini-swe-agent"
_OPENING = re.compile(r"```(?:bash|mswea_bash_command)[ \t\r]*\n")
_RETURN_CODE = re.compile(r"<returncode>(-?\d{1,9})</returncode>\s*")
_TIMED_OUT = "The last command <command>"
# The agent pads out the call that submits, and any after it, with this and a return code of -1.
_NO_RESULT = "action was not executed"
_REJECTED = ("Please always provide EXACTLY ONE action", "Format error")
_SUBMIT = "COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


def recognises(record: dict[str, Any]) -> bool:
    if "messages" in record:
        stated = str(record.get("trajectory_format")).startswith("mini-swe-agent")
        return stated or "exit_status" in mapping(record.get("info"))
    start = text_of(record.get("content"))[:99] if record.get("role") == "user" else ""
    return "<returncode>" in start or start.startswith((_REJECTED[0], _TIMED_OUT))


def read(records: Iterable[Any], item: Input, problems: ReadProblems) -> Iterator[TraceBuilder]:
    bare = TraceBuilder()
    for record in records:
        with problems:
            if "messages" in record:
                builder = build(record, problems)
                builder.record(_resolved(record, item))
                yield builder
            else:
                bare.take(record, partial(_add, bare), problems)
    if bare.steps:
        yield bare


def build(record: dict[str, Any], problems: ReadProblems) -> TraceBuilder:
    builder = TraceBuilder(record.get("instance_id"))
    for message in record["messages"]:
        builder.take(message, partial(_add, builder), problems)
    info = record.get("info")
    builder.record(
        task=record.get("instance_id"),
        model=dig(info, "config", "model", "model_name"),
        exit_status=dig(info, "exit_status"),
    )
    return builder


def resolved_in(report: Any, task: str) -> Any:
    """Return the verdict of a SWE-bench report, which is flat or nested under the task."""
    return first_of(mapping(dig(report, task) or report), "resolved")


def _resolved(record: dict[str, Any], item: Input) -> Any:
    task = text_of(record.get("instance_id"))
    places = (f"{task}.report.json", f"../../logs/{task}/report.json")
    return resolved_in(json_beside(item, *places), task) if task else None


def _add(builder: TraceBuilder, message: dict[str, Any]) -> None:
    extra = mapping(message.get("extra"))
    builder.context = {"start": seconds(extra.get("timestamp") or message.get("timestamp"))}
    if message.get("role") == "assistant" or isinstance(message.get("output"), list):
        _add_reply(builder, message, extra)
    elif message.get("role") == "exit":
        _add_exit(builder, message.get("content"), extra.get("exit_status"))
    elif extra.get("interrupt_type") == "FormatError":
        _add_rejected_reply(builder, extra)
        builder.say("system", message.get("content"), name="format error", status="error")
    else:
        for part in parts_of(message) or [Part("user", "")]:
            _add_observation(builder, part, extra)


def _add_exit(builder: TraceBuilder, text: Any, reason: Any) -> None:
    if reason != "Submitted" or (waiting := builder.awaiting(None)) is None:
        status = "unknown" if not reason or reason == "Submitted" else "error"
        builder.say("system", text, name="exit", status=status)
        return
    # Submitting ends a batch of calls at once, and the results of the others are not kept.
    batch = builder.steps[waiting:]
    if submitting := [step for step in batch[1:] if _SUBMIT in step.get("input", "")]:
        builder.update(submitting[0]["id"], {"output": text_of(text)})
    else:
        builder.result(None, text)


def _add_rejected_reply(builder: TraceBuilder, extra: dict[str, Any]) -> None:
    """Add a reply that could not be parsed, and is kept only inside the complaint about it."""
    parts = [part for message in reply_in(extra.get("response")) for part in parts_of(message)]
    said = [
        f"{part.name}({json_text(part.content)})" if part.kind == "call" else text_of(part.content)
        for part in parts
        if part.kind not in ("reasoning", "dropped")
    ]
    if extra.keys() & {"response", "model_response", "cost"}:
        usage = usage_of(dig(extra, "response", "usage"))
        step = builder.say("assistant", "\n".join(said) or extra.get("model_response"), **usage)
        builder.update(step, {"cost": number(extra.get("cost"))})


def _add_reply(builder: TraceBuilder, message: dict[str, Any], extra: dict[str, Any]) -> None:
    parts = [part for entry in message.get("output") or [message] for part in parts_of(entry)]
    calls = [part for part in parts if part.kind == "call"]
    text = "\n".join(text_of(part.content) for part in parts if part.kind == "assistant")
    if not calls:
        thought, command = _split(text)
        actions = [action["command"] for action in extra.get("actions") or ()]
        commands = actions or ([] if command is None else [command])
        calls, text = [Part("call", command, "bash") for command in commands], thought
    add_parts(builder, [part for part in parts if part.kind in ("reasoning", "dropped")])
    usage = usage_of(dig(extra, "response", "usage") or message.get("usage"))
    step = builder.say("assistant", text, **usage)
    builder.update(step, {"cost": number(extra.get("cost"))})
    add_parts(builder, calls)


def _split(text: str) -> tuple[str, str | None]:
    """Part a reply into its thought and its command, which is run only if it is the only one."""
    opening = _OPENING.search(text)
    end = text.find("\n```", opening.end() - 1) if opening else -1
    if not opening or end < 0:
        return text, None
    if (second := _OPENING.search(text, end + 4)) and text.find("\n```", second.end()) >= 0:
        return text, None
    return (text[: opening.start()] + text[end + 4 :]).strip(), text[opening.end() : end].strip()


def _add_observation(builder: TraceBuilder, part: Part, extra: dict[str, Any]) -> None:
    text = text_of(part.content)
    code = whole(extra.get("returncode"))
    if found := _RETURN_CODE.match(text):
        code, text = int(found[1]), text[found.end() :]
        if text.startswith("<output>"):
            text = text.removeprefix("<output>").rstrip().removesuffix("</output>").strip("\n")
    elif code is None and text.startswith("{"):
        code = whole(dig(parsed(text), "returncode"))
    if code == -1 and _NO_RESULT in text:
        code = None
    is_awaited = part.kind == "user" and builder.awaiting(None) is not None
    if part.kind == "result" or code is not None or is_awaited:
        never_ended = code is None and text.startswith((_TIMED_OUT, *_REJECTED))
        status = "error" if never_ended else exit_status(code)
        builder.result(part.call_id, text, status, "bash", exit_code=code)
    elif text.startswith(_REJECTED):
        builder.say("system", text, name="format error", status="error")
    elif text or part.kind == "dropped":
        add_parts(builder, [part])
