"""SWE-agent `.traj` files. Steps come from `trajectory`, as `history` may hold a demonstration."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from ..builder import TraceBuilder
from ..inputs import Input
from ..problems import ReadProblems
from ..values import dig, mapping, number, parsed, text_of

FORMAT = "swe-agent"


def recognises(record: dict[str, Any]) -> bool:
    steps = record.get("trajectory")
    if not isinstance(steps, list):
        return False
    return {"action", "observation"} <= mapping(steps[0]).keys() if steps else "history" in record


def read(records: Iterable[Any], item: Input, problems: ReadProblems) -> Iterator[TraceBuilder]:
    for record in records:
        with problems:
            builder = TraceBuilder(record.get("instance_id") or record.get("environment"))
            if len(record.get("attempts") or ()) > 1:
                problems.note("of a run's several attempts, only the chosen one is read")
            _add_opening(builder, record.get("history") or [], problems)
            for step in record["trajectory"]:
                builder.take(step, partial(_add_step, builder), problems)
            builder.record(
                model=dig(parsed(record.get("replay_config")), "agent", "model", "name"),
                exit_status=dig(record, "info", "exit_status"),
            )
            yield builder


def _add_opening(builder: TraceBuilder, history: list[Any], problems: ReadProblems) -> None:
    for message in map(mapping, history):
        if message.get("is_demo"):
            continue
        if message.get("role") in ("assistant", "tool"):
            return
        builder.take(message, partial(_add_prompt, builder), problems)


def _add_prompt(builder: TraceBuilder, message: dict[str, Any]) -> None:
    if message.get("role") in ("system", "user"):
        builder.say(message["role"], message.get("content"))


def _add_step(builder: TraceBuilder, step: dict[str, Any]) -> None:
    action = text_of(step["action"]).strip()
    builder.say("assistant", step.get("thought", step.get("response")))
    if action:
        builder.add(
            "tool",
            name=action.split(maxsplit=1)[0],
            input=action,
            output=text_of(step.get("observation")),
            duration=number(step.get("execution_time")),
        )
    elif step.get("observation"):
        builder.say("system", step["observation"], name="harness")
