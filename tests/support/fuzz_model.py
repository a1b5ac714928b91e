"""A stub model for real agents. It runs in their sandbox, and listens on its loopback only.

It answers the task with the phrasebook's commands, one call at a time, and then a last message.
"""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from support.readers import response_events

PORT = 8471
SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
MESSAGE = "All steps are done."


def texts(part):
    if isinstance(part, str):
        yield part
    elif isinstance(part, dict | list):
        for item in part.values() if isinstance(part, dict) else part:
            yield from texts(item)


def next_command(turns, is_result):
    from scripted import commands_for

    phrasebook = json.loads(Path(sys.argv[1], "phrasebook.json").read_text())["commands"]
    task = next(text for text in texts(turns) if "Do these steps in order" in text)
    commands = list(filter(None, commands_for(task, phrasebook)))
    done = sum(map(is_result, turns))
    return done, commands[done] if done < len(commands) else None


def responses_reply(body):
    done, command = next_command(body["input"], lambda t: t.get("type") == "function_call_output")
    text = [{"type": "output_text", "text": MESSAGE}]
    arguments = json.dumps({"cmd": command, "yield_time_ms": 30_000})
    call = {"type": "function_call", "call_id": f"c{done}", "name": "exec_command"}
    message = {"type": "message", "role": "assistant", "content": text}
    return "text/event-stream", response_events(
        done, call | {"arguments": arguments} if command else message
    )


def chat_reply(body):
    done, command = next_command(body["messages"], lambda turn: turn["role"] == "tool")
    function = {"name": "bash", "arguments": json.dumps({"command": command or SUBMIT})}
    calls = [{"id": f"c{done}", "type": "function", "function": function}]
    message = {"role": "assistant", "content": "Next." if command else MESSAGE, "tool_calls": calls}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls"}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    reply = {"id": f"r{done}", "model": body["model"], "choices": [choice], "usage": usage}
    return "application/json", json.dumps(reply).encode()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        kind, answer = (responses_reply if self.path.endswith("/responses") else chat_reply)(body)
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    sys.path.append(sys.argv[1])
    server = HTTPServer(("127.0.0.1", PORT), Handler)
    if not os.fork():
        server.serve_forever()
