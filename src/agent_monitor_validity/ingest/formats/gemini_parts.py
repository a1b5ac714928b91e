"""Read the parts and tool results that Gemini CLI and its fork, Qwen Code, have in common."""

import re
from typing import Any

from ...records import StepStatus
from ..builder import TraceBuilder
from ..messages import add_parts, parts_of
from ..values import dig, exit_status, first_of, mapping, text_of

SHELL = "run_shell_command"
STATUSES: dict[Any, StepStatus] = {"success": "ok", "error": "error", "cancelled": "error"}
_ENDING = re.compile(r"(?:Exit Code|Signal|Background PIDs|Process Group PGID): ")
_EXIT_CODE = re.compile(r"Exit Code: (-?\d{1,9})")
_FENCE = ("<untrusted_context>\n", "\n</untrusted_context>")
_INJECTED = ("<session_context>", "<hook_context>", "<state_snapshot>")


def add_content(builder: TraceBuilder, role: str, content: Any, status: Any = None) -> None:
    """Add a message's parts. `status` is that of the results among them."""
    blocks = content if isinstance(content, list) else [content] if content else []
    for response in filter(None, (dig(block, "functionResponse") for block in blocks)):
        _add_response(builder, response, status)
    rest = [block for block in blocks if not dig(block, "functionResponse")]
    for part in parts_of({"role": role, "content": rest}):
        if part.kind == "user" and part.content.startswith(_INJECTED):
            builder.say("system", part.content, name="context")
        else:
            add_parts(builder, [part])


def _add_response(builder: TraceBuilder, response: dict[str, Any], stated: Any) -> None:
    body, code = mapping(response.get("response")), None
    told = first_of(body, "error", "output", "content")
    text = text_of(body or None if told is None else told)
    text = text.removeprefix(_FENCE[0]).removesuffix(_FENCE[1])
    status = "error" if body.get("error") else STATUSES.get(stated, "unknown")
    if response.get("name") == SHELL and status != "error":
        text, code, status = _command_result(text, status)
    builder.result(response.get("id"), text, status, response.get("name"), exit_code=code)


def _command_result(text: str, stated: StepStatus) -> tuple[str, int | None, StepStatus]:
    """Return a command's output, exit code and status. It is a "success" if it could be started.

    The number of its process goes, as that makes equal outputs differ.
    """
    lines, ending = text.split("\n"), list[str]()
    while lines and _ENDING.match(lines[-1]):
        ending.insert(0, lines.pop())
    codes = [int(found[1]) for line in ending if (found := _EXIT_CODE.fullmatch(line))]
    rest = [
        line
        for line in ending
        if line.startswith(("Signal", "Background")) and not line.endswith("(none)")
    ]
    output = "\n".join(lines + rest).removeprefix("Output: ")
    if codes:
        return output, codes[-1], exit_status(codes[-1])
    if any(line.startswith("Signal") for line in rest):
        return output, None, "error"
    # Newer versions state only an exit code that is not 0. One that was cut off has no ending.
    return output, None, stated if ending else "unknown"
