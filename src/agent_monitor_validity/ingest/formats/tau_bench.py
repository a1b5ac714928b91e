"""tau-bench results. `info` holds the hidden instruction and the answer, and is never read."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..builder import TraceBuilder
from ..inputs import Input
from ..messages import add_message
from ..problems import ReadProblems
from ..values import mapping, parsed, text_of

FORMAT = "tau-bench"
# The environment reports every failed call in one of these ways.
_FAILURES = ("Error", "Unknown action")
_API_OUTPUT = "API output: "


def recognises(record: dict[str, Any]) -> bool:
    return "traj" in record and "task_id" in record


def read(records: Iterable[Any], item: Input, problems: ReadProblems) -> Iterator[TraceBuilder]:
    for record in records:
        with problems:
            yield build(record)


def build(record: dict[str, Any]) -> TraceBuilder:
    builder = TraceBuilder(f"{record['task_id']}/{record.get('trial', 0)}")
    for message in record["traj"]:
        role = message["role"]
        if role == "user" and (call := _written_call(builder, message)):
            builder.call(None, call["name"], call.get("arguments"))
            position = builder.result(None, message["content"].removeprefix(_API_OUTPUT))
        else:
            position = add_message(builder, message)
            call = {}
        if call or role == "tool":
            step = builder.steps[position]
            step["status"] = "error" if step["output"].startswith(_FAILURES) else "ok"
    builder.record(record.get("reward"), task=record["task_id"])
    return builder


def _written_call(builder: TraceBuilder, message: dict[str, Any]) -> dict[str, Any]:
    """The ReAct and Act agents write a call as text, and get its result in the user's role."""
    if not builder.steps or not text_of(message.get("content")).startswith(_API_OUTPUT):
        return {}
    call = mapping(parsed(builder.steps[-1].get("output", "").rpartition("Action:")[2].strip()))
    return call if "name" in call else {}
