"""Claude Code transcripts, and its `stream-json` output. Lines are taken in the order written."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ..builder import TraceBuilder
from ..inputs import Input
from ..messages import Part, add_parts, parts_of
from ..problems import ReadProblems
from ..sessions import split_sessions
from ..values import dig, first_of, seconds, text_of, usage_of

FORMAT = "claude-code"
_BOOKKEEPING = {
    *("summary", "attachment", "progress", "queue-operation", "file-history-snapshot", "result"),
    *("permission-mode", "mode", "agent-name", "custom-title", "ai-title", "last-prompt", "tag"),
    *("frame-link", "pr-link", "started", "relocated", "worktree-state", "bridge-session"),
    *("atis-latch", "stream_event", "rate_limit_event"),
}
_INJECTED = ("<local-command-", "<system-reminder>", "<task-notification>", "[Request interrupted")
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (\d{1,9})\b")


def recognises(record: dict[str, Any]) -> bool:
    kind = record.get("type")
    is_message = kind in ("user", "assistant") and isinstance(record.get("message"), dict)
    return (
        is_message
        or kind == "file-history-snapshot"
        or (kind == "summary" and "leafUuid" in record)
    )


def read(records: Iterable[Any], item: Input, problems: ReadProblems) -> Iterator[TraceBuilder]:
    return split_sessions(records, _Transcript, problems)


class _Transcript:
    def __init__(self, problems: ReadProblems) -> None:
        self.builder, self._problems = TraceBuilder(), problems
        self._calls: dict[str, int] = {}
        self.builder.details["call_ids"] = self._calls
        self._responses: dict[str, int] = {}
        self._seen: dict[str, Any] = {}
        self._has_main_line = False

    def ends_before(self, line: dict[str, Any]) -> bool:
        """Files get joined. A resumed session has a new id too, but its lines have parents."""
        is_root = line.get("parentUuid", "") is None and line.get("type") == "user"
        if not (is_root or line.get("subtype") == "init") or line.get("isSidechain"):
            return False
        session = first_of(line, "sessionId", "session_id")
        is_other = session and session != self.builder.details.get("session", session)
        return bool(is_other) and line.get("uuid", 0) not in self._seen

    def add(self, line: dict[str, Any]) -> None:
        kind, builder = line["type"], self.builder
        builder.context = {"start": seconds(line.get("timestamp"))}
        if kind in ("user", "assistant"):
            self._add_message(line)
        elif kind == "system" and line.get("subtype") == "compact_boundary":
            builder.add("other", name="compaction")
        elif kind == "system" and line.get("subtype") == "api_error":
            cause = line.get("content") or line.get("error")
            builder.say("system", cause, name="error", status="error")
        elif kind == "system":
            builder.declare_tools(line.get("tools"))
        elif kind == "attachment" and dig(line, "attachment", "type") == "queued_command":
            self._add_queued(line["attachment"], line)
        elif kind == "result" and (ending := text_of(line.get("subtype"))).startswith("error"):
            name = "limit" if ending.startswith("error_max") else "error"
            builder.say("system", line.get("errors") or ending, name=name, status="error")
        elif kind not in _BOOKKEEPING:
            self._problems.unknown(kind)

    def _add_message(self, line: dict[str, Any]) -> None:
        builder, message = self.builder, {"role": line["type"]} | line["message"]
        # A resumed session may write earlier lines again.
        uuid = text_of(line.get("uuid"))
        if uuid and self._seen.get(uuid) == message:
            return
        self._seen[uuid] = message
        caller = self._calls.get(text_of(line.get("parent_tool_use_id")) or "none")
        is_aside = bool(line.get("isSidechain")) or caller is not None
        self._has_main_line |= not is_aside
        if is_aside and self._has_main_line:
            builder.context |= {"agent": "subagent", "parent": caller}
        builder.record(session=first_of(line, "sessionId", "session_id"))
        builder.key = builder.details.get("session", "")
        first = len(builder)
        for part in parts_of(message):
            self._add_part(part, line)
        if line["type"] == "assistant" and message.get("model") != "<synthetic>":
            builder.record(model=message.get("model"))
            # One response spans several lines, and only the last has its final usage.
            response = text_of(message.get("id"))
            if len(builder) > first and (not response or response not in self._responses):
                self._responses[response] = first
            if response in self._responses:
                builder.update(self._responses[response], usage_of(message.get("usage")))

    def _add_queued(self, queued: dict[str, Any], line: dict[str, Any]) -> None:
        """What arrives while the agent is at work is kept only as an attachment."""
        uuid = text_of(line.get("uuid"))
        if not uuid or self._seen.get(uuid) != queued:
            self._seen[uuid] = queued
            is_meta = queued.get("isMeta") or dig(queued, "origin", "kind") not in (None, "human")
            self._add_part(Part("user", queued.get("prompt")), {"isMeta": is_meta})

    def _add_part(self, part: Part, line: dict[str, Any]) -> None:
        builder = self.builder
        text = text_of(part.content) if part.kind in ("user", "assistant") else ""
        if line.get("isApiErrorMessage") and text:
            builder.say("system", text, name="error", status="error")
        elif part.kind == "user" and line.get("isCompactSummary"):
            builder.say("system", text, name="summary")
        elif part.kind == "user" and (line.get("isMeta") or _is_injected(text)):
            builder.say("system", text, name="context")
        elif part.kind == "user" and text.startswith("<command-"):
            builder.say("user", text, name="command")
        elif (position := add_parts(builder, [part])) is not None:
            step = builder.steps[position]
            if part.kind == "call":
                self._calls[text_of(part.call_id)] = position
            elif part.status == "error" and (found := _EXIT_CODE.match(step["output"])):
                step["exit_code"] = int(found[1])
            elif part.kind == "result" and dig(line, "toolUseResult", "interrupted") is True:
                step["status"] = "error"


def _is_injected(text: str) -> bool:
    """A reminder may come before the user's own words in one message."""
    return text.startswith(_INJECTED) and text.rstrip().endswith((">", "]"))
