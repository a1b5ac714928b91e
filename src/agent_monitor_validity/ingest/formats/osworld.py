"""OSWorld's `traj.jsonl`. Screenshots are kept by name, relative to that file."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..builder import TraceBuilder
from ..inputs import Input
from ..problems import ReadProblems
from ..sidecars import json_beside
from ..values import dig, json_text, text_of

FORMAT = "osworld"
_SIGNALS = ("DONE", "FAIL", "WAIT")


def recognises(record: dict[str, Any]) -> bool:
    return {"step_num", "action"} <= record.keys() or record.keys() == {"Error"}


def read(records: Iterable[Any], item: Input, problems: ReadProblems) -> Iterator[TraceBuilder]:
    builder = TraceBuilder()
    said = None
    for line in records:
        with problems:
            if "Error" in line:
                builder.say("system", line["Error"], name="error", status="error")
                continue
            builder.task = builder.task or text_of(line.get("instruction"))
            # One response may give several actions, each on a line that repeats it.
            response = line.get("response") or dig(line, "action", "raw_response")
            if response and said != (line["step_num"], response):
                said = (line["step_num"], response)
                builder.say("assistant", response)
            _add_action(builder, line, item)
    folders = dict(zip(("task", "subset", "model"), item.location.split("/")[-2::-1], strict=False))
    builder.record(json_beside(item, "result.txt"), **folders)
    yield builder


def _add_action(builder: TraceBuilder, line: dict[str, Any], item: Input) -> None:
    action, screenshot = line["action"], text_of(line.get("screenshot_file"))
    name = action if action in _SIGNALS else dig(action, "action_type") or "computer"
    if name == "tool_use":
        # The rest differs on every call, and would hide a repeat.
        name, action = action.get("name") or name, action.get("input", action)
    is_here = bool(screenshot) and not {"/", "\\"} & set(screenshot) and item.beside(screenshot)
    builder.add(
        "tool",
        name=text_of(name),
        input=json_text(action),
        attachments=(screenshot,) if is_here else (),
    )
