"""Read the results of the providers' own tools, which state a failure inside their content."""

from typing import Any, NamedTuple

from ..records import StepStatus
from .values import dig, exit_status, text_of, whole

# What the OpenAI Agents SDK tells the model when a tool raises.
_RAISED = "An error occurred while running the tool."


class Outcome(NamedTuple):
    content: Any
    status: StepStatus = "unknown"
    exit_code: int | None = None


def outcome_in(block_type: str, content: Any) -> Outcome:
    if block_type == "shell_call_output" and isinstance(content, list):
        codes = [whole(dig(command, "outcome", "exit_code")) for command in content]
        code = next(filter(None, codes), 0) if any(codes) or None not in codes else None
        timed_out = any(dig(command, "outcome", "type") == "timeout" for command in content)
        return Outcome(_streams(content), "error" if timed_out else exit_status(code), code)
    if block_type.startswith("function_call_") and text_of(content).startswith(_RAISED):
        return Outcome(content, "error")
    if not block_type.endswith("_tool_result") or block_type == "mcp_tool_result":
        return Outcome(content)
    if text_of(dig(content, "type")).endswith("_error"):
        return Outcome(content, "error")
    if (code := whole(dig(content, "return_code"))) is not None:
        return Outcome(_streams([content]), exit_status(code), code)
    if block_type == "web_search_tool_result" and isinstance(content, list):
        # The pages themselves are encrypted.
        content = [{key: dig(page, key) for key in ("title", "url")} for page in content]
    return Outcome(content, "ok")


def _streams(commands: list[Any]) -> str:
    texts = (text_of(dig(command, name)) for command in commands for name in ("stdout", "stderr"))
    return "\n".join(filter(None, texts))
