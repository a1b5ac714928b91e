"""Put the attributes of Claude Code, MLflow, any-agent and Vercel under the conventions' names."""

from typing import Any

from ..values import first_of, mapping, parsed, whole
from .span import Span

Attributes = dict[str, Any]
Events = list[tuple[str, Attributes]]
KIND = "amv.kind"
_CLAUDE_KINDS = {
    "claude_code.interaction": "prompt",
    "claude_code.llm_request": "model",
    "claude_code.tool": "tool",
    "claude_code.tool.execution": "outcome",
    "claude_code.tool.blocked_on_user": "outcome",
}
_CLAUDE_INPUTS = ("input_tokens", "cache_read_tokens", "cache_creation_tokens")
_MLFLOW_NAMES = {
    "mlflow.spanType": "agent.span.kind",
    "mlflow.spanInputs": "input.value",
    "mlflow.spanOutputs": "output.value",
    "mlflow.chat.tools": "gen_ai.tool.definitions",
    "mlflow.llm.model": "gen_ai.request.model",
}


def translated(span: Span, attributes: Attributes, events: Events) -> Attributes:
    """Return the attributes, with those of a known dialect renamed. It may set the status."""
    if span.name in _CLAUDE_KINDS:
        return _claude_code(span, attributes, events)
    if "mlflow.spanType" in attributes:
        return _mlflow(attributes)
    if "gen_ai.output" in attributes or "gen_ai.tool.args" in attributes:
        return _any_agent(attributes)
    if "ai.response.toolCalls" in attributes or "ai.response.object" in attributes:
        return _vercel(attributes)
    return attributes


def _claude_code(span: Span, attributes: Attributes, events: Events) -> Attributes:
    """Read its spans, which hold content only where their OTEL_LOG_* settings ask for it."""
    succeeded = str(attributes.get("success")).lower()
    if succeeded == "false" or attributes.get("decision") == "reject":
        span.status = "error"
        span.error = span.error or str(attributes.get("error") or "")
    elif succeeded == "true":
        span.status = "ok"
    shown = next((fields for name, fields in events if name == "tool.output"), {})
    named = {"command": attributes.get("full_command"), "file_path": attributes.get("file_path")}
    prompt = attributes.get("user_prompt")
    counts = [whole(attributes.get(key)) for key in _CLAUDE_INPUTS]
    known = {
        KIND: _CLAUDE_KINDS[span.name],
        "gen_ai.tool.name": attributes.get("tool_name"),
        "gen_ai.request.model": attributes.get("model"),
        "input.value": (prompt != "<REDACTED>" and prompt)
        or attributes.get("tool_input")
        or {key: value for key, value in named.items() if value}
        or None,
        "output.value": attributes.get("response.model_output")
        or first_of(shown, "output", "content", "diff"),
        "gen_ai.usage.input_tokens": None if counts[0] is None else sum(filter(None, counts)),
        "gen_ai.usage.output_tokens": attributes.get("output_tokens"),
        "gen_ai.usage.cost": attributes.get("cost_usd"),
    }
    rest = {key: value for key, value in attributes.items() if key != "user_prompt"}
    return rest | {key: value for key, value in known.items() if value is not None}


def _mlflow(attributes: Attributes) -> Attributes:
    """Read its attributes, each of which is JSON text."""
    renamed = {
        _MLFLOW_NAMES.get(key, key): parsed(value)
        for key, value in attributes.items()
        if value != "null"
    }
    usage = mapping(renamed.get("mlflow.chat.tokenUsage"))
    return renamed | {f"gen_ai.usage.{name}": count for name, count in usage.items()}


def _any_agent(attributes: Attributes) -> Attributes:
    names = {"gen_ai.output": "output.value", "gen_ai.tool.args": "input.value"}
    renamed = {names.get(key, key): value for key, value in attributes.items()}
    calls = parsed(attributes.get("gen_ai.output"))
    if calls and isinstance(calls, list) and all("tool.name" in mapping(call) for call in calls):
        asked = [{"name": c["tool.name"], "arguments": c.get("tool.args")} for c in calls]
        renamed["output.value"] = {"role": "assistant", "tool_calls": asked}
    return renamed


def _vercel(attributes: Attributes) -> Attributes:
    """Read a reply with its calls, since one that the client runs has no span of its own."""
    reply = {
        "role": "assistant",
        "content": attributes.get("ai.response.text") or attributes.get("ai.response.object"),
        "tool_calls": attributes.get("ai.response.toolCalls"),
    }
    return {"gen_ai.output.messages": [reply]} | attributes
