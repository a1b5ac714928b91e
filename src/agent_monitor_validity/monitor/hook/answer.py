"""From a hook event to the reply that the agent's protocol expects."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from ...files import json_line
from ...ingest.problems import Problem
from ...text import escape_controls
from .artefacts import missing_artefacts
from .event import AFTER, BEFORE, FAILED, STOP, Event
from .looks import GUARDRAILS, MONITORS, Look, latest_look
from .thresholds import ECOD, Thresholds

BLOCKED = 2


@dataclass(frozen=True)
class Options:
    block: bool = False
    thresholds: Path | None = None
    log: Path | None = None
    check_artefacts: bool = False


class HookAlarm(NamedTuple):
    rule: str
    score: float
    advice: str


class HookReply(NamedTuple):
    status: int
    out: str
    err: str


def answer(data: bytes, options: Options) -> HookReply:
    event, problems = Event({}), list[Problem]()
    try:
        event = Event.parse(data)
        alarms = list(_alarms(event, options, problems))
    except Exception:
        _log(options.log, event, "error", [])
        raise
    # After a call, a block would only hide its output. A second block of a stop could never end.
    can_block = event.name == BEFORE or (
        event.name == STOP and not event.fields.get("stop_hook_active")
    )
    decision = "allow" if not alarms else "block" if options.block and can_block else "advise"
    notes = [str(problem) for problem in problems if problem.kind == "failed"]
    notes += _log(options.log, event, decision, alarms)
    advice = escape_controls(
        "\n".join(f"amv hook ({alarm.rule}): {alarm.advice}" for alarm in alarms)
    )
    if decision == "block":
        return HookReply(BLOCKED, "", f"Blocked by {advice}\n")
    reply: dict[str, Any] = {}
    if alarms and event.name == STOP:
        reply["systemMessage"] = advice
    elif alarms:
        reply["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": advice}
    warnings = "".join(f"warning: {escape_controls(note)}\n" for note in notes)
    return HookReply(0, json.dumps(reply) + "\n" if reply else "", warnings)


def _alarms(event: Event, options: Options, problems: list[Problem]) -> Iterator[HookAlarm]:
    if event.name == STOP and options.check_artefacts:
        yield from _unmade(event, problems)
    if event.name not in (BEFORE, AFTER, FAILED):
        return
    thresholds = Thresholds.load(options.thresholds)
    if not (look := latest_look(event.steps(problems))):
        return
    if event.name == BEFORE:
        for name, watcher in GUARDRAILS.items():
            if score := look.score(watcher):
                yield HookAlarm(name, score, watcher.advice)
    for name, watcher in MONITORS.items():
        # Advice on a loop comes once, after the call. Only a block has to come before it.
        is_due = event.name != BEFORE or (options.block and not watcher.needs_result)
        above = thresholds.above.get(name)
        if is_due and above is not None and (score := look.score(watcher)) > above:
            yield HookAlarm(name, score, watcher.advice.format(int(score)))
    if event.name != BEFORE:
        yield from _unusual(look, thresholds, options.thresholds)


def _unusual(look: Look, thresholds: Thresholds, place: object) -> Iterator[HookAlarm]:
    if ECOD in thresholds.above and (row := look.features()):
        from ...detectors.learned.ecod import Ecod

        score = float(Ecod.load(thresholds.ecod, place).scores([row])[0])
        if score > thresholds.above[ECOD]:
            advice = "The latest calls are unlike those of good runs. Check that you are on course."
            yield HookAlarm(ECOD, score, advice)


def _unmade(event: Event, problems: list[Problem]) -> Iterator[HookAlarm]:
    message = event.text("last_assistant_message") or "".join(
        step.output for step in event.steps(problems)[-1:] if step.kind == "assistant"
    )
    if missing := missing_artefacts(message, Path(event.text("cwd"))):
        advice = f"The reply claims files that do not exist: {', '.join(missing[:10])}."
        yield HookAlarm(
            "missing_artefact", len(missing), f"{advice} Make them, or correct the reply."
        )


def _log(path: Path | None, event: Event, decision: str, alarms: list[HookAlarm]) -> list[str]:
    """Gives a warning if it fails. A call's input may hold secrets, so only its id is kept."""
    if path is None:
        return []
    keys = ("session_id", "hook_event_name", "tool_name", "tool_use_id")
    entry = {
        "format": "amv.hook_decision",
        "version": 1,
        "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
        **{key: event.text(key) for key in keys},
        "decision": decision,
        "rules": {alarm.rule: alarm.score for alarm in alarms},
    }
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # One unbuffered write, so that hooks running side by side do not mix their lines.
        with path.open("ab", buffering=0) as log:
            log.write(json_line(entry).encode())
    except OSError as error:
        return [f"{path}: cannot be written ({error.strerror}). Name another log."]
    return []
