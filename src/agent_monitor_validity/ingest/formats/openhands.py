"""OpenHands: event lists and evaluation lines of 0.x, and the event folders of the SDK."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from ...records import StepKind, StepStatus
from ..builder import TraceBuilder
from ..inputs import Input
from ..losses import ignoring
from ..messages import ROLES
from ..problems import ReadProblems
from ..sidecars import json_beside
from ..values import dig, exit_status, first_of, mapping, seconds, text_of, usage_of, whole

FORMAT = "openhands"
_EVENT_FILE = re.compile(r"event-\d+-.*\.json")
_STATE_FILE = "base_state.json"
_SPEAKERS: dict[str, StepKind] = {"user": "user", "agent": "assistant"}
_IGNORED = ignoring(
    harness="""null agent_state_changed change_agent_state recall ConversationStateUpdateEvent
    PauseEvent CondensationRequest""",
    repeat="CondensationSummaryEvent LLMCompletionLogEvent",
)
_FLAT_ACTIONS = ("message", "run", "run_ipython", "read", "write", "edit", "browse", "finish")
_ENVELOPE = ("id", "timestamp", "source", "action", "observation", "message", "cause")
_NOT_ARGUMENTS = {"thought", "confirmation_state", "impl_source", "hidden", "security_risk"}
_SDK_RESULTS = ("ObservationEvent", "AgentErrorEvent", "UserRejectObservation")
_SDK_EVENTS = ("ActionEvent", "MessageEvent", "SystemPromptEvent", *_SDK_RESULTS)


def recognises(record: dict[str, Any]) -> bool:
    if isinstance(history := record.get("history"), list):
        return any(_is_event(event) or _is_flat_action(event) for event in _flat(history[:50]))
    return _is_event(record) or _is_state(record)


def claims(item: Input) -> bool:
    """Claim an event whose folder is read with its state file, or with its first event."""
    if not _EVENT_FILE.fullmatch(item.file_name):
        return False
    return bool(item.beside(f"../{_STATE_FILE}")) or item.file_name != _event_files(item, ".")[0]


def read(records: Iterable[Any], item: Input, problems: ReadProblems) -> Iterator[TraceBuilder]:
    bare = TraceBuilder()
    for record in records:
        with problems:
            if "history" in record:
                yield _evaluated(record, problems)
            elif _is_state(record):
                yield _conversation(record, "events", item, problems)
            elif _EVENT_FILE.fullmatch(item.file_name) and not item.alone:
                yield _conversation({}, ".", item, problems)
            else:
                bare.take(record, partial(_add, bare, {}), problems)
    if bare.steps:
        yield bare


def _is_event(record: Any) -> bool:
    return isinstance(record, dict) and (
        record.get("kind") in _SDK_EVENTS
        or (isinstance(record.get("action"), str) and "args" in record)
        or (isinstance(record.get("observation"), str) and "extras" in record)
    )


def _is_flat_action(record: Any) -> bool:
    """Tell an action as the resolver saves it, with its arguments beside its name."""
    fields = mapping(record)
    has_arguments = not fields.keys().isdisjoint(("content", "command", "code", "path", "outputs"))
    is_other = "role" in fields or "observation" in fields
    return fields.get("action") in _FLAT_ACTIONS and has_arguments and not is_other


def _nested(event: dict[str, Any]) -> dict[str, Any]:
    """Return a flat event in the usual shape."""
    if not event.keys().isdisjoint(("kind", "args", "extras")):
        return event
    inner = {key: value for key, value in event.items() if key not in _ENVELOPE}
    return event | {"args" if "action" in event else "extras": inner}


def _is_state(record: dict[str, Any]) -> bool:
    return "llm" in mapping(record.get("agent")) and "steps" not in record


def _flat(history: list[Any]) -> list[Any]:
    """List the events. Early histories are pairs of an action and its observation."""
    return [event for entry in history for event in (entry if isinstance(entry, list) else [entry])]


def _evaluated(record: dict[str, Any], problems: ReadProblems) -> TraceBuilder:
    builder = TraceBuilder(record.get("instance_id"))
    usages = _usages([record.get("metrics")])
    for event in _flat(record["history"] or []):
        builder.take(event, partial(_add, builder, usages), problems)
    report = record.get("report") or dig(record, "test_result", "report")
    model = dig(record, "metadata", "llm_config", "model")
    builder.record(dig(report, "resolved"), task=record.get("instance_id"), model=model)
    return builder


def _event_files(item: Input, folder: str) -> list[str]:
    names = filter(_EVENT_FILE.fullmatch, item.names_beside(folder))
    return sorted(names, key=lambda name: int(name.split("-")[1]))


def _conversation(
    state: dict[str, Any], folder: str, item: Input, problems: ReadProblems
) -> TraceBuilder:
    builder = TraceBuilder(state.get("id"))
    usages = _usages(mapping(dig(state, "stats", "usage_to_metrics")).values())
    for name in _event_files(item, folder):
        if (event := json_beside(item, f"{folder}/{name}")) is None:
            problems.bad(f"{name} cannot be read as JSON")
            continue
        builder.take(event, partial(_add, builder, usages), problems)
    builder.record(model=dig(state, "agent", "llm", "model"))
    return builder


def _usages(metrics: Iterable[Any]) -> dict[str, Any]:
    """Return the tokens of each response, which the SDK keeps apart from its events."""
    usages = (usage for held in metrics for usage in dig(held, "token_usages") or ())
    return {text_of(key): usage for usage in usages if (key := dig(usage, "response_id"))}


def _add(builder: TraceBuilder, usages: dict[str, Any], event: dict[str, Any]) -> None:
    if _is_flat_action(event) and "args" not in event:
        event = {"source": "agent" if builder.steps else "user"} | event
    event = _nested(event)
    builder.context = {"start": seconds(event.get("timestamp"))}
    if "kind" in event:
        first = len(builder)
        _add_sdk_event(builder, event)
        builder.update(first, usage_of(usages.pop(text_of(event.get("llm_response_id")), None)))
    elif dig(event, "extras", "agent_state") == "error" and dig(event, "extras", "reason"):
        builder.say("system", event["extras"]["reason"], name="error", status="error")
    elif reason := _IGNORED.get(event.get("action") or event["observation"]):
        builder.ignore(reason)
    else:
        (_add_action if event.get("action") else _add_observation)(builder, event)


def _add_action(builder: TraceBuilder, event: dict[str, Any]) -> None:
    action, arguments, first = event["action"], mapping(event.get("args")), len(builder)
    metadata = mapping(event.get("tool_call_metadata"))
    if action in ("message", "system"):
        kind = _SPEAKERS.get(event.get("source", ""), "system") if action == "message" else "system"
        builder.say(kind, arguments.get("content") or event.get("message"))
        builder.declare_tools(arguments.get("tools"))
    elif action == "finish":
        said = arguments.get("final_thought") or arguments.get("thought") or event.get("message")
        builder.say("assistant", said, name="finish")
    elif action.startswith("condensation"):
        builder.say("other", arguments.get("summary"), name="compaction")
    else:
        if action != "think" and arguments.get("thought"):
            builder.say("assistant", arguments["thought"])
        given = arguments if action == "think" else _arguments(arguments)
        builder.call(event.get("id"), metadata.get("function_name") or action, given)
    # The calls of one response all carry its usage.
    response = mapping(metadata.get("model_response"))
    calls = dig(next(iter(response.get("choices") or ()), None), "message", "tool_calls")
    if not calls or calls[0].get("id") == metadata.get("tool_call_id"):
        builder.update(first, usage_of(response.get("usage")))
    builder.record(model=response.get("model"))


def _arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in arguments.items() if k not in _NOT_ARGUMENTS and v is not None}


def _add_observation(builder: TraceBuilder, event: dict[str, Any]) -> None:
    name, extras, text = event["observation"], mapping(event.get("extras")), event.get("content")
    code = _exit_code(extras)
    status = exit_status(code)
    if name in ("error", "user_rejected") or extras.get("error") is True:
        status = "error"
    elif name in ("read", "edit", "write"):
        status = "error" if text_of(text).startswith("ERROR:") else "ok"
    elif extras.get("error") is False:
        status = "ok"
    if name == "error" and builder.awaiting(event.get("cause")) is None:
        builder.say("system", text, name="error", status=status)
    else:
        builder.result(event.get("cause"), text, status, name, exit_code=code)


def _exit_code(fields: dict[str, Any]) -> int | None:
    """Return the exit code, or None for the -1 of a command that has not ended."""
    code = whole(first_of(mapping(fields.get("metadata")) | fields, "exit_code"))
    return None if code == -1 else code


def _add_sdk_event(builder: TraceBuilder, event: dict[str, Any]) -> None:
    kind, call_id = event["kind"], event.get("tool_call_id")
    if kind == "SystemPromptEvent":
        builder.say("system", dig(event, "system_prompt", "text"))
        builder.declare_tools(event.get("tools"))
    elif kind == "MessageEvent":
        message = event["llm_message"]
        builder.say(ROLES.get(message["role"], "other"), message.get("content"))
    elif kind == "ActionEvent":
        builder.think(event.get("reasoning_content"))
        if thought := text_of(event.get("thought")):
            builder.say("assistant", thought)
        action = {k: v for k, v in mapping(event.get("action")).items() if k != "kind"}
        builder.call(call_id, event["tool_name"], action or dig(event, "tool_call", "arguments"))
    elif kind in _SDK_RESULTS:
        seen = mapping(event.get("observation"))
        code = _exit_code(seen)
        status: StepStatus = exit_status(code)
        if kind != "ObservationEvent" or seen.get("is_error") or seen.get("error"):
            status = "error"
        elif seen.get("is_error") is False and "exit_code" not in seen:
            status = "ok"
        text = first_of(seen, "content", "output") or first_of(event, "error", "rejection_reason")
        builder.result(call_id, text, status, event.get("tool_name"), exit_code=code)
    elif kind == "Condensation":
        builder.say("other", event.get("summary"), name="compaction")
    elif kind == "ConversationErrorEvent":
        builder.say(
            "system", event.get("detail") or event.get("code"), name="error", status="error"
        )
    else:
        builder.ignore(_IGNORED.get(kind))
