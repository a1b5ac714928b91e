"""Codex CLI rollouts, in all three layouts. A fork gives only what it added to its parent."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..builder import TraceBuilder
from ..inputs import Input
from ..messages import ROLES, parts_of
from ..problems import ReadProblems
from ..sessions import split_sessions
from ..values import dig, first_of, mapping, seconds, text_of, usage_of, whole
from .codex_items import work_of
from .codex_output import outcome_of

FORMAT = "codex"
_LINES = ("session_meta", "turn_context", "response_item", "event_msg", "compacted")
_BOOKKEEPING = {
    "world_state",
    "inter_agent_communication_metadata",
    "ghost_snapshot",
    "compaction",
    "compaction_summary",
    "state",
}
_INJECTED = (
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<turn_aborted>",
    "<skill>",
    "<subagent_notification>",
    "<hook_prompt",
    "<recommended_plugins>",
)


def recognises(record: dict[str, Any]) -> bool:
    if _is_single_document(record):
        return True
    is_early_header = "instructions" in record and {"id", "timestamp"} <= record.keys()
    is_line = record.get("type") in _LINES and "payload" in record
    return is_line or record.get("record_type") == "state" or (is_early_header and len(record) < 6)


def read(records: Iterable[Any], item: Input, problems: ReadProblems) -> Iterator[TraceBuilder]:
    return split_sessions(records, _Rollout, problems)


def _is_single_document(record: dict[str, Any]) -> bool:
    """The TypeScript CLI saved a header and bare items as one object."""
    return "id" in mapping(record.get("session")) and isinstance(record.get("items"), list)


class _Rollout:
    def __init__(self, problems: ReadProblems) -> None:
        self.builder, self._problems = TraceBuilder(), problems
        self._calls: dict[str, int] = {}
        self.builder.details["call_ids"] = self._calls
        self._sessions: set[str] = set()
        self._has_usage_records = False
        self._first_ordinal = 0
        self._script: int | None = None
        self._unbilled: int | None = None
        self._billed: set[str] = set()

    def ends_before(self, line: dict[str, Any]) -> bool:
        """Files get joined. A header that belongs to a family of forks may be only a copy."""
        header = mapping(line.get("payload")) if line.get("type") == "session_meta" else {}
        is_new = bool(header and self._sessions) and text_of(header.get("id")) not in self._sessions
        if is_new and line.get("ordinal") != 0:
            is_new = not first_of(header, "parent_thread_id", "forked_from_id")
        return bool(self.builder.steps) and (is_new or _is_single_document(line))

    def add(self, record: dict[str, Any]) -> None:
        is_whole = _is_single_document(record)
        for line in [record["session"], *record["items"]] if is_whole else [record]:
            self._add_line(line)

    def _add_line(self, line: dict[str, Any]) -> None:
        kind, payload = line.get("type") or line.get("record_type"), line.get("payload")
        self.builder.context = {"start": seconds(line.get("timestamp"))}
        if kind == "session_meta" or (kind is None and "id" in line):
            self._add_header(payload or line)
        elif line.get("ordinal", self._first_ordinal) < self._first_ordinal or kind in _BOOKKEEPING:
            return
        elif kind == "response_item" or payload is None:
            self._add_item(payload or line, line)
        elif kind == "event_msg":
            self._add_event(payload)
        elif kind == "turn_context":
            self.builder.record(model=payload.get("model"))
        elif kind == "compacted":
            self.builder.say("other", payload.get("message"), name="compaction")
        elif kind == "token_usage_record":
            self._has_usage_records = True
            self._bill(payload.get("response_id"), payload.get("usage"))
        else:
            self._problems.unknown(kind)

    def _add_header(self, header: dict[str, Any]) -> None:
        """Older forks copy their parent's header too, so only the first counts."""
        is_first = not self._sessions
        self._sessions.add(text_of(header.get("id")))
        if not is_first:
            return
        self._first_ordinal = whole(header.get("subagent_history_start_ordinal")) or 0
        instructions = dig(header, "base_instructions", "text") or header.get("instructions")
        self.builder.policy = text_of(instructions)
        parent = dig(header, "history_base", "thread_id") or header.get("forked_from_id")
        self._sessions.add(text_of(parent))
        self.builder.key = text_of(header.get("id"))
        self.builder.record(session=header.get("id"), forked_from=parent)

    def _add_item(self, item: dict[str, Any], line: dict[str, Any]) -> None:
        builder, kind, first = self.builder, item["type"], len(self.builder)
        if kind == "message":
            if not any(dig(holder, "metadata", "compaction_output") for holder in (item, line)):
                self._add_message(item)
        elif kind == "agent_message":
            builder.say(
                "user", item.get("content"), name="agent", agent=text_of(item.get("author"))
            )
        elif kind == "additional_tools":
            for group in item["tools"]:
                builder.declare_tools(group.get("tools") or [group])
        elif kind.endswith("_output"):
            self._add_output(item)
        elif kind == "reasoning" or kind.endswith("_call"):
            self._add_action(item)
        elif kind not in _BOOKKEEPING:
            self._problems.unknown(kind)
        is_models = len(builder) > first and builder.steps[first]["kind"] not in ("user", "system")
        if is_models and self._unbilled is None:
            self._unbilled = first

    def _add_message(self, message: dict[str, Any]) -> None:
        kind, text = ROLES.get(message["role"], "other"), text_of(message.get("content"))
        if kind == "user" and text.lstrip().startswith(_INJECTED):
            self.builder.say("system", text, name="context")
        else:
            self.builder.say(kind, text)
            self._script = None if kind == "user" else self._script

    def _add_action(self, item: dict[str, Any]) -> None:
        for part in parts_of(item):
            if part.kind == "reasoning":
                self.builder.think(part.content)
            elif part.kind == "result":
                self.builder.result(part.call_id, None, part.status)
            else:
                step = self.builder.call(part.call_id, part.name, part.content)
                self._calls[text_of(part.call_id)] = step
                self._script = step if part.name == "exec" else self._script

    def _add_output(self, item: dict[str, Any]) -> None:
        """An event may have given the exit code already, and that is the better source."""
        outcome = outcome_of(item.get("output", item.get("tools")))
        waiting = self.builder.awaiting(item.get("call_id"))
        known = {} if waiting is None else dict(self.builder.steps[waiting])
        position = self.builder.result(item.get("call_id"), None)
        self.builder.update(position, outcome)
        if "status" in known:
            self.builder.update(position, {k: known.get(k) for k in ("status", "exit_code")})

    def _add_event(self, event: dict[str, Any]) -> None:
        kind = event["type"]
        if work := work_of(mapping(event.get("item")) if kind == "item_completed" else event):
            if (step := self._calls.get(work.call_id)) is None:
                # Code mode: what a script ran shows only here, under an id of its own.
                fields = {"name": work.name, "input": work.input, "parent": self._script}
                step = self._calls[work.call_id] = self.builder.add("tool", **fields)
            has_output = "output" in self.builder.steps[step]
            self.builder.update(step, work.outcome | ({"output": None} if has_output else {}))
        elif kind == "token_count" and event.get("info") and not self._has_usage_records:
            # The running total is sent again and again, so each value of it counts once.
            self._bill(event["info"]["total_token_usage"], event["info"].get("last_token_usage"))
        elif kind in ("error", "turn_aborted"):
            cause = event.get("message") or event.get("reason")
            self.builder.say("system", cause, name=kind.replace("_", " "), status="error")

    def _bill(self, key: Any, usage: Any) -> None:
        """A response's tokens go to its first step, or to the latest if it made none."""
        if key is not None and text_of(key) in self._billed:
            return
        self._billed.add(text_of(key))
        if self._unbilled is None and len(self._billed) == 1:
            return
        position = len(self.builder) - 1 if self._unbilled is None else self._unbilled
        for step in self.builder.steps[position:][:1]:
            counts = usage_of(usage)
            for field in ("input_tokens", "output_tokens"):
                if (count := counts[field]) is not None:
                    step[field] = (step.get(field) or 0) + count
        self._unbilled = None
