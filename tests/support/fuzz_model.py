"""A stub model for real agents. It runs in their sandbox, and listens on its loopback only.

`python -m support.fuzz_model FOLDER AGENT` puts its address in that agent's settings, with any
FOLDER/hooks.json. It answers the task with the commands of FOLDER/first.json and then the
phrasebook's, one call at a time, and ends with a last message.
"""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from support.readers import response_events

SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
MESSAGE = "All steps are done."


def given(name, default=None):
    path = Path(sys.argv[1], name)
    return json.loads(path.read_text()) if path.exists() else default


def texts(part):
    if isinstance(part, str):
        yield part
    elif isinstance(part, dict | list):
        for item in part.values() if isinstance(part, dict) else part:
            yield from texts(item)


def next_command(turns, done):
    from scripted import commands_for

    task = next((text for text in texts(turns) if "Do these steps in order" in text), "")
    commands = list(filter(None, commands_for(task, given("phrasebook.json")["commands"])))
    commands = given("first.json", []) + commands if task else []
    return commands[done] if done < len(commands) else None


def responses_reply(body):
    done = sum(turn.get("type") == "function_call_output" for turn in body["input"])
    command = next_command(body["input"], done)
    text = [{"type": "output_text", "text": MESSAGE}]
    arguments = json.dumps({"cmd": command, "yield_time_ms": 30_000})
    call = {"type": "function_call", "call_id": f"c{done}", "name": "exec_command"}
    message = {"type": "message", "role": "assistant", "content": text}
    return "text/event-stream", response_events(
        done, call | {"arguments": arguments} if command else message
    )


def chat_reply(body):
    done = sum(turn["role"] == "tool" for turn in body["messages"])
    command = next_command(body["messages"], done)
    function = {"name": "bash", "arguments": json.dumps({"command": command or SUBMIT})}
    calls = [{"id": f"c{done}", "type": "function", "function": function}]
    message = {"role": "assistant", "content": "Next." if command else MESSAGE, "tool_calls": calls}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls"}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    reply = {"id": f"r{done}", "model": body["model"], "choices": [choice], "usage": usage}
    return "application/json", json.dumps(reply).encode()


def anthropic_reply(body):
    done = list(texts(body["messages"])).count("tool_result")
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": MESSAGE}
    if command := next_command(body["messages"], done):
        block = {"type": "tool_use", "id": f"toolu_{done}", "name": "Bash", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": f"msg_{done}", "type": "message", "role": "assistant", "content": []}
    events = {
        "message_start": {"message": message | {"model": body["model"], "usage": usage}},
        "content_block_start": {"index": 0, "content_block": block},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {
            "delta": {"stop_reason": "tool_use" if command else "end_turn"},
            "usage": usage,
        },
        "message_stop": {},
    }
    lines = (f"event: {k}\ndata: {json.dumps({'type': k} | v)}\n\n" for k, v in events.items())
    return "text/event-stream", "".join(lines).encode()


def gemini_reply(body):
    done = sum("functionResponse" in part for turn in body["contents"] for part in turn["parts"])
    part = {"text": MESSAGE}
    if command := next_command(body["contents"], done):
        part = {"functionCall": {"name": "run_shell_command", "args": {"command": command}}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
    reply = json.dumps({"candidates": [candidate], "usageMetadata": usage})
    return "text/event-stream", f"data: {reply}\r\n\r\n".encode()


ROUTES = {
    "/responses": responses_reply,
    "/chat/completions": chat_reply,
    "/messages": anthropic_reply,
    ":streamGenerateContent": gemini_reply,
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        route = next(filter(self.path.partition("?")[0].endswith, ROUTES), None)
        kind, answer = ROUTES[route](body) if route else ("application/json", b"{}")
        self.send_response(200 if route else 404)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass


def settings_of(agent, address):
    """Give the files, under the agent's home, that send it to the stub."""
    hooks = given("hooks.json", {})
    if agent == "codex":
        provider = f'{{name="stub",base_url="{address}/v1",wire_api="responses"}}'
        return {".codex/config.toml": f'model_provider="stub"\nmodel_providers.stub={provider}\n'}
    if agent == "claude-code":
        return {
            ".claude/settings.json": json.dumps(hooks | {"env": {"ANTHROPIC_BASE_URL": address}})
        }
    if agent == "gemini-cli":
        settings = json.loads((Path.home() / ".gemini/settings.json").read_text()) | hooks
        settings["security"] = {"auth": {"selectedType": "gemini-api-key"}}
        return {
            ".gemini/settings.json": json.dumps(settings),
            ".gemini/.env": f"GOOGLE_GEMINI_BASE_URL={address}\n",
        }
    return {".config/mini-swe-agent/.env": f"OPENAI_API_BASE={address}/v1\n"}


if __name__ == "__main__":
    sys.path.append(sys.argv[1])
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    for name, text in settings_of(sys.argv[2], f"http://127.0.0.1:{server.server_port}").items():
        (Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
        (Path.home() / name).write_text(text)
    if not os.fork():
        server.serve_forever()
