"""Who&When records and Magentic-One histories. Each entry is one step, so step ids are indices."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from ..builder import TraceBuilder
from ..inputs import Input
from ..problems import ReadProblems
from ..values import exit_status, first_of, mapping, text_of

FORMAT = "who-and-when"
_EXIT_CODE = re.compile(r"exitcode: (-?\d{1,9})|The script ran, then exited with [^\d\n]*(\d{1,9})")


def recognises(record: dict[str, Any]) -> bool:
    if isinstance(record.get("history"), list):
        return "mistake_step" in record or "question_ID" in record
    return "content" in record and str(record.get("role")).startswith("Orchestrator (")


def read(records: Iterable[Any], item: Input, problems: ReadProblems) -> Iterator[TraceBuilder]:
    bare = TraceBuilder()
    bare.format = "magentic-one"
    for record in records:
        with problems:
            if "history" in record:
                yield build(record)
            else:
                bare.take(record, partial(_add, bare), problems)
    if bare.steps:
        yield bare


def build(record: dict[str, Any]) -> TraceBuilder:
    builder = TraceBuilder(record.get("question_ID"))
    for entry in record["history"]:
        _add(builder, entry)
    builder.task = text_of(record.get("question"))
    prompts = mapping(record.get("system_prompt"))
    builder.policy = "\n\n".join(text_of(f"{name}:\n{text}") for name, text in prompts.items())
    builder.record(first_of(record, "is_correct", "is_corrected"), task=record.get("question_ID"))
    return builder


def _add(builder: TraceBuilder, entry: dict[str, Any]) -> None:
    agent, _, manner = text_of(entry.get("name") or entry["role"]).partition(" (")
    text = text_of(entry.get("content"))
    if agent in ("human", "user"):
        builder.say("user", text)
    elif agent.replace("_", "").lower() == "computerterminal":
        found = _EXIT_CODE.match(text)
        code = int(found[1] or found[2]) if found else None
        ran = {"status": exit_status(code), "exit_code": code}
        builder.say("tool", text, name="terminal", agent=agent, **ran)
    else:
        builder.say("assistant", text, name=manner.removesuffix(")"), agent=agent)
