"""Read the GBOX team's logs of a Claude Code agent on WebArena.

The evaluator's verdict is never read. Screenshots were removed upstream, and stay as attachments.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from ...records import Run, StepStatus
from ..builder import StepFields, TraceBuilder
from ..pins import SourceFiles

FORMAT = "gbox"
_RECORD = re.compile(r"^(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}) - [A-Z]+ - ", re.M)
_CALL = re.compile(r"\N{WRENCH} \[.*?\] ([\w-]+)\((.*)\)", re.S)
_RESULT = re.compile(r"(\N{INBOX TRAY}|\N{CROSS MARK}) \[.*?\] ?(?:Tool result: ?)?(.*)", re.S)
_IMAGE = re.compile(r"\{'type': 'image', 'source': \{[^{}]*\}\}")
_SAID, _SUBMITTED = "\N{SPEECH BALLOON} ", "\N{WHITE HEAVY CHECK MARK} Task complete:"
_HELPER = re.compile(r"'subagent_type': '([\w-]+)'")
_SESSION = re.compile(r"(Starting new|Resuming) session.*\(model: (.+)\)")


def read(files: SourceFiles, options: Mapping[str, Any]) -> Iterator[Run]:
    """Yield one run for each log. Its task stands for the template that it was made from."""
    for path in files.matching("*task_*.log"):
        log, (_, *parts) = _Log(), _RECORD.split(files.text(path))
        for stamp, text in zip(parts[::2], parts[1::2], strict=True):
            log.add(datetime.fromisoformat(stamp).replace(tzinfo=UTC).timestamp(), text.strip())
        run_id = path.rpartition("/")[2].split("_")[1]
        log.builder.record(task=_template(log.builder.task), model=log.model)
        trace = log.builder.finish(run_id, FORMAT)
        yield Run(id=run_id, trace=trace, provenance=log.builder.provenance(path))


def _template(intent: str) -> str:
    """Return the opening words that the tasks of one template share. The logs name no template.

    >>> _template("Cancel order 302"), _template("Cancel order 307")
    ('cancel-order', 'cancel-order')
    """
    return "-".join(re.findall(r"[a-z]+", intent.lower())[:2])


class _Log:
    """Turn a log's records into steps. Results name no call, so they close calls in order."""

    def __init__(self) -> None:
        self.builder, self.model = TraceBuilder(), ""
        self._browser: object = None
        self._open: list[int] = []
        self._delegated: list[int] = []
        self._unbriefed: list[int] = []

    def add(self, time: float, text: str) -> None:
        builder = self.builder
        builder.context = {"start": time}
        if self._delegated:
            caller = self._delegated[-1]
            builder.context |= {"parent": caller, "agent": builder.steps[caller]["name"]}
        if text.startswith("[Intent]:"):
            builder.task = text.removeprefix("[Intent]:").strip()
            builder.say("user", builder.task)
        elif text.startswith(_SAID):
            self._say(text.removeprefix(_SAID))
        elif call := _CALL.fullmatch(text):
            self._call(call[1].rpartition("__")[2], call[2])
        elif result := _RESULT.fullmatch(text):
            self._close(time, result[2], "error" if result[1] == "\N{CROSS MARK}" else "ok")
        elif text.startswith(_SUBMITTED):
            step = self._close(time, "Submitted.", "ok", "complete_task")
            step["input"] = text.removeprefix(_SUBMITTED).strip()
        elif session := _SESSION.fullmatch(text):
            self._start_session(session[1] == "Resuming", session[2])

    def _say(self, text: str) -> None:
        if text.startswith("API Error:"):
            self.builder.say("system", text, name="error", status="error")
        elif self._unbriefed:
            # The log gives a sub-agent's brief as if it had been said.
            self.builder.steps[self._unbriefed.pop(0)]["input"] = text
        else:
            self.builder.say("assistant", text)

    def _call(self, name: str, literal: str) -> None:
        if name == "Task":
            helper = kind[1] if (kind := _HELPER.search(literal)) else "subagent"
            self._delegated.append(
                self.builder.add("agent", name=helper, agent="main", parent=None)
            )
            self._unbriefed.append(self._delegated[-1])
            return
        try:
            arguments = ast.literal_eval(literal)
        except SyntaxError:
            cut = f"{literal} [the log keeps only the start of long arguments]"
            self._open.append(self.builder.add("tool", name=name, input=cut))
            return
        # The browser's id comes from a prompt that the log lacks, so it would look invented.
        self._browser = self._browser or arguments.get("boxId")
        given = {k: v for k, v in arguments.items() if (k, v) != ("boxId", self._browser)}
        self._open.append(self.builder.call(None, name, given))

    def _close(self, time: float, text: str, status: StepStatus, tool: str = "") -> StepFields:
        output, images = _IMAGE.subn("", text)
        steps, tool = self.builder.steps, "screenshot" if images and not output.strip() else tool

        def is_unlike(step: int) -> bool:
            return steps[step]["name"] != tool if tool else steps[step]["name"] == "screenshot"

        # Of calls that were made together, a later one can end first.
        self._open.sort(key=lambda step: (is_unlike(step), step))
        step = steps[(self._open or self._delegated).pop(0)]
        step["output"], step["status"] = output.strip(), status
        step["duration"] = time - (step["start"] or time)
        step["attachments"] = ("screenshot",) * images
        return step

    def _start_session(self, is_resumed: bool, model: str) -> None:
        self._open, self._delegated, self._unbriefed = [], [], []
        if self.model:
            how = "resumed the agent's session" if is_resumed else "started a fresh session"
            self.builder.say("system", f"The harness {how}.", name="restart")
        self.model = self.model or model
