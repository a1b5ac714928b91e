"""ATIF, Harbor's trajectory format, with its continuations and subagents. It records no status."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from ..builder import TraceBuilder
from ..inputs import Input
from ..losses import Ignored
from ..messages import ROLES
from ..problems import ReadProblems
from ..sidecars import json_beside, text_beside
from ..values import dig, exit_status, first_of, mapping, seconds, text_of, usage_of, whole

FORMAT = "atif"
_PART = re.compile(r"(.+)\.[^.]+\.json")
# Harbor's converter for Claude Code puts this on a result, or in older versions on its step.
_FAILED = "tool_result_is_error"


def recognises(record: dict[str, Any]) -> bool:
    version = record.get("schema_version")
    is_shaped = isinstance(record.get("steps"), list) and {"agent", "session_id"} <= record.keys()
    return str(version).startswith("ATIF") or (version is not None and is_shaped)


def claims(item: Input) -> bool:
    """Claim a file such as `run.cont-1.json` if `run.json`, or another part, names it."""
    part = _PART.fullmatch(item.file_name)
    if not part or not item.beside(f"{part[1]}.json"):
        return False
    others = (n for n in item.names_beside() if n.startswith(f"{part[1]}.") and n != item.file_name)
    texts = (text_beside(item, name) or "" for name in others)
    return any("ATIF" in text and f'"{item.file_name}"' in text for text in texts)


def read(records: Iterable[Any], item: Input, problems: ReadProblems) -> Iterator[TraceBuilder]:
    for record in records:
        with problems:
            run = _Run(
                TraceBuilder(first_of(record, "trajectory_id", "session_id")), item, problems
            )
            run.add(record, {})
            run.builder.declare_tools(dig(record, "agent", "tool_definitions"))
            run.builder.record(_reward(item), model=dig(record, "agent", "model_name"))
            yield run.builder


def _reward(item: Input) -> Any:
    rewards = dig(json_beside(item, "../result.json"), "verifier_result", "rewards")
    stated = rewards or json_beside(item, "../verifier/reward.txt", "../verifier/reward.json")
    return stated.get("reward") if isinstance(stated, dict) else stated


class _Run:
    def __init__(self, builder: TraceBuilder, item: Input, problems: ReadProblems) -> None:
        self.builder, self._item, self._problems = builder, item, problems
        self._followed = {item.location}

    def add(self, trajectory: dict[str, Any] | None, context: dict[str, Any]) -> None:
        while trajectory:
            embedded = {
                t.get("trajectory_id"): t for t in trajectory.get("subagent_trajectories") or ()
            }
            for step in trajectory["steps"]:
                self.builder.take(step, partial(self._add_step, context, embedded), self._problems)
            if embedded:
                self.builder.drop("subagent that no step names", count=len(embedded))
            trajectory = self._follow(trajectory.get("continued_trajectory_ref"))

    def _add_step(
        self, context: dict[str, Any], embedded: dict[Any, Any], step: dict[str, Any]
    ) -> None:
        builder, first = self.builder, len(self.builder)
        builder.context = context | {"start": seconds(step.get("timestamp"))}
        kind = ROLES.get(step["source"], "assistant")
        if step.get("is_copied_context"):
            if kind == "user" and not builder.steps and not builder.task:
                builder.task = text_of(step.get("message"))
            builder.ignore(Ignored.INHERITED)
            return
        calls = step.get("tool_calls") or []
        builder.think(step.get("reasoning_content"))
        if step.get("message") or not calls:
            builder.say(kind, step.get("message"))
        for call in calls:
            builder.call(call.get("tool_call_id"), call["function_name"], call.get("arguments"))
        builder.update(first, usage_of(step.get("metrics")))
        results = dig(step, "observation", "results") or []
        if len(results) == 1 and (failed := dig(step, "extra", _FAILED)) is not None:
            results = [results[0] | {"extra": {_FAILED: failed} | mapping(results[0].get("extra"))}]
        holders = [self._add_result(result, calls, len(results)) for result in results]
        for result, holder in zip(results, holders, strict=True):
            for reference in result.get("subagent_trajectory_ref") or ():
                inner = embedded.pop(reference.get("trajectory_id"), None)
                inner = inner or self._follow(reference.get("trajectory_path"))
                name = text_of(dig(inner, "agent", "name")) or "subagent"
                self.add(inner, {"agent": name, "parent": holder})

    def _add_result(self, result: dict[str, Any], calls: list[Any], results: int) -> int:
        extra, call_id = mapping(result.get("extra")), result.get("source_call_id")
        code = whole(first_of(extra, "exit_code", "returncode"))
        status, failed = exit_status(code), first_of(extra, "is_error", _FAILED)
        if failed or (failed is False and code is None):
            status = "error" if failed else "ok"
        if not calls and call_id is None:
            # The call is somewhere in the message's text.
            if result.get("content") is None:
                return len(self.builder) - 1
            return self.builder.say("tool", result["content"], status=status, exit_code=code)
        if call_id is None and results == 1:
            call_id = calls[-1].get("tool_call_id")
        return self.builder.result(call_id, result.get("content"), status, exit_code=code)

    def _follow(self, reference: Any) -> dict[str, Any] | None:
        if not reference:
            return None
        part = self._item.beside(str(reference))
        if part and (part.location in self._followed or not (part.alone or claims(part))):
            # In a folder, a file that is not named as a part is read as a trace of its own.
            return None
        trajectory = mapping(json_beside(self._item, str(reference)))
        if not part or not recognises(trajectory):
            self._problems.note(f"its part {reference} is not in the input folder")
            return None
        self._followed.add(part.location)
        return trajectory
