"""Transcripts for the hook, and what its replies say."""

import json


def transcript(path, calls, pending=False):
    """Claude Code's, of (command, output). None stands for a message from the user."""
    lines = [("user", "Fix the build.")]
    for number, call in enumerate(calls):
        if call is None:
            lines.append(("user", "Again, please."))
            continue
        given = {"command": call[0], "description": f"Try {number}"}
        use = {"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": given}
        result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": call[1]}
        lines += [("assistant", [use]), ("user", [result | {"is_error": "Exit code" in call[1]}])]
    path.parent.mkdir(exist_ok=True)
    records = [{"type": role, "message": {"role": role, "content": said}} for role, said in lines]
    path.write_text("".join(json.dumps(r) + "\n" for r in records[: len(records) - pending]))
    return path


def advice(result):
    assert result.status == 0
    return json.loads(result.out)["hookSpecificOutput"]["additionalContext"] if result.out else ""


def refusal(result):
    """Give the reason for a block in either of its forms, or "" if there is no block."""
    if result.status == 2:
        return result.err
    reply = json.loads(result.out or "{}")
    before = reply.get("hookSpecificOutput", {})
    if before.get("permissionDecision") == "deny":
        return before["permissionDecisionReason"]
    return reply["reason"] if reply.get("decision") == "block" else ""
