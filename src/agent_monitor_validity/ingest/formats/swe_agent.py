"""SWE-agent `.traj` files. Steps come from `trajectory`, as `history` may hold a demonstration."""

from collections.abc import Iterable, Iterator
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
            _add_opening(builder, record.get("history") or [])
            for step in record["trajectory"]:
                with problems:
                    _add_step(builder, step)
            builder.record(
                model=dig(parsed(record.get("replay_config")), "agent", "model", "name"),
                exit_status=dig(record, "info", "exit_status"),
            )
            yield builder


def _add_opening(builder: TraceBuilder, history: list[Any]) -> None:
    for message in map(mapping, history):
        if message.get("is_demo"):
            continue
        if message.get("role") not in ("system", "user"):
            return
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
