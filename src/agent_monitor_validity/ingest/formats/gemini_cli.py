"""Read Gemini CLI's saved sessions, as one object or as lines. Rewound turns stay in."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..builder import TraceBuilder
from ..inputs import Input
from ..losses import Ignored, ignoring
from ..problems import ReadProblems
from ..sessions import Session, split_sessions
from ..values import dig, mapping, seconds, text_of, whole
from .gemini_parts import STATUSES, add_content

FORMAT = "gemini-cli"
_IGNORED = ignoring(harness="info warning")


def recognises(record: dict[str, Any]) -> bool:
    return _is_header(record) or (record.get("type") == "gemini" and "content" in record)


def read(records: Iterable[Any], item: Input, problems: ReadProblems) -> Iterator[TraceBuilder]:
    return split_sessions(records, _Chat, problems)


def _is_header(record: dict[str, Any]) -> bool:
    return "sessionId" in record and "projectHash" in record


class _Chat(Session):
    """A message is written again each time that it grows, so none is read before the end."""

    def __init__(self, problems: ReadProblems) -> None:
        self.builder, self._problems = TraceBuilder(), problems
        self._messages: dict[object, Any] = {}
        self._answered: set[str] = set()

    def ends_before(self, line: dict[str, Any]) -> bool:
        return _is_header(line) and self.builder.key not in ("", text_of(line["sessionId"]))

    def add(self, line: dict[str, Any]) -> None:
        if _is_header(line):
            self.builder.key = text_of(line["sessionId"])
            self.builder.record(session=line["sessionId"])
        if "type" in line:
            self._messages[line.get("id") or len(self._messages)] = line
        elif _is_header(line) or not line.keys().isdisjoint(("$set", "$patch", "$rewindTo")):
            # A later list of messages is the history as it was shortened for the model.
            for message in line.get("messages") or dig(line, "$set", "messages") or ():
                self._messages.setdefault(dig(message, "id") or len(self._messages), message)
        else:
            return
        self.builder.ignore(Ignored.REPEAT)

    def finish(self) -> TraceBuilder:
        for message in self._messages.values():
            self.builder.take(message, self._add_message, self._problems)
        return self.builder

    def _add_message(self, message: dict[str, Any]) -> None:
        builder, kind, content = self.builder, message["type"], message.get("content")
        builder.context = {"start": seconds(message.get("timestamp"))}
        if kind == "gemini":
            self._add_reply(message)
        elif kind == "user":
            blocks = content if isinstance(content, list) else [content or ""]
            new = [b for b in blocks if dig(b, "functionResponse", "id") not in self._answered]
            builder.ignore(Ignored.REPEAT if len(new) < len(blocks) else None)
            add_content(builder, "user", new)
        elif kind == "error":
            builder.say("system", content, name="error", status="error")
        else:
            builder.ignore(_IGNORED.get(kind))

    def _add_reply(self, message: dict[str, Any]) -> None:
        builder, first, content = self.builder, len(self.builder), message.get("content")
        calls = message.get("toolCalls") or ()
        for thought in message.get("thoughts") or ():
            builder.think([thought.get("subject") or "", thought.get("description") or ""])
        if calls and isinstance(content, list):
            content = [block for block in content if not dig(block, "functionCall")]
        add_content(builder, "assistant", content)
        for call in calls:
            self._add_call(call)
        tokens = mapping(message.get("tokens"))
        made = [whole(tokens.get(key)) for key in ("output", "thoughts")]
        made_in_all = None if made[0] is None else sum(filter(None, made))
        builder.update(
            first, {"input_tokens": whole(tokens.get("input")), "output_tokens": made_in_all}
        )
        builder.record(model=message.get("model"))

    def _add_call(self, call: dict[str, Any]) -> None:
        call_id, status, result = call.get("id"), call.get("status"), call.get("result")
        position = self.builder.call(call_id, call["name"], call.get("args"))
        blocks = result if isinstance(result, list) else [result] if result else []
        if response := next(filter(None, (dig(b, "functionResponse") for b in blocks)), None):
            own = response | {"id": call_id, "name": call["name"]}
            add_content(self.builder, "user", [{"functionResponse": own}], status)
            # A file that was read follows its response as a part of its own.
            rest = [
                dig(b, "text") or "[attachment]" for b in blocks if not dig(b, "functionResponse")
            ]
            step = self.builder.steps[position]
            step["output"] = text_of([step.get("output", ""), *rest])
        elif status in STATUSES:
            self.builder.result(call_id, result or call.get("resultDisplay"), STATUSES[status])
        else:
            return
        self._answered.add(text_of(call_id))
