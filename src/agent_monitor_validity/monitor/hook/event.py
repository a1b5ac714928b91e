"""What an agent sends to its hook, and the run so far as the transcript tells it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ...errors import InputError
from ...ingest.reading import Problem, find_inputs, read_input
from ...ingest.values import json_text, mapping, text_of
from ...records import Step

BEFORE, AFTER, FAILED, STOP = "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop"


@dataclass(frozen=True)
class Event:
    fields: dict[str, Any]

    @classmethod
    def parse(cls, data: bytes) -> Self:
        try:
            fields = json.loads(data.decode("utf-8-sig", errors="replace"))
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict) or "hook_event_name" not in fields:
            raise InputError("standard input: is not a hook event. See `amv hook config --help`.")
        return cls(fields)

    def text(self, key: str) -> str:
        return text_of(self.fields.get(key))

    @property
    def name(self) -> str:
        return self.text("hook_event_name")

    def steps(self, problems: list[Problem]) -> list[Step]:
        """Up to this event's call, which the transcript may hold whole, in part or not at all."""
        steps, places = self._transcript(problems)
        if self.name == STOP:
            return steps
        place = places.get(self.text("tool_use_id"))
        if self.name != BEFORE and not self.text("tool_use_id"):
            place = max((step.id for step in steps if step.kind == "tool"), default=None)
        if place is None:
            name, given = self.text("tool_name"), json_text(self.fields.get("tool_input"))
            call = Step(id=len(steps), kind="tool", name=name, input=given)
        else:
            call = steps[place]
        if self.name != BEFORE and call.status == "unknown" and not call.output:
            call = call.model_copy(update=self._result())
        return [*steps[: call.id], call]

    def _result(self) -> dict[str, str]:
        if self.name == FAILED:
            return {"output": self.text("error"), "status": "error"}
        response = self.fields.get("tool_response")
        if "stdout" in (streams := mapping(response)):
            parts = (text_of(streams.get(key)) for key in ("stdout", "stderr"))
            return {"output": "\n".join(filter(None, parts)), "status": "ok"}
        return {"output": text_of(response)}

    def _transcript(self, problems: list[Problem]) -> tuple[list[Step], dict[str, int]]:
        """A new session may have none yet. A subagent's lies beside its parent's."""
        path = Path(self.text("transcript_path")).expanduser()
        own = path.parent / path.stem / "subagents" / f"agent-{self.text('agent_id')}.jsonl"
        for file in filter(Path.is_file, (own, path)):
            for run in read_input(find_inputs([file])[0], problems):
                if run.trace:
                    return list(run.trace.steps), mapping(run.provenance.details.get("call_ids"))
        return [], {}
