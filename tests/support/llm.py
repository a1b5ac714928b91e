"""A loopback server that answers as OpenAI's and Anthropic's APIs are documented to.

    with Stub(lambda body: {"verdict": "pass"}) as stub:
        Client(folder, max_cost=1).ask(Request(stub.model("anthropic"), "system", "user", Shape))

`answer(body)` returns a dict (sent as JSON text), a str (sent as it is), or an `Event`.
"""

import contextlib
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from agent_monitor_validity.llm.request import Model

PROVIDERS = ("openai", "anthropic")
# Status, OpenAI's error type and code, Anthropic's error type, and the message of each.
_ERRORS = {
    "rate_limit": (429, "requests", "rate_limit_exceeded", "rate_limit_error", "Slow down."),
    "no_credit": (429, "insufficient_quota", "insufficient_quota", "rate_limit_error", "No."),
    "server_error": (500, "server_error", None, "api_error", "Internal error."),
    "overloaded": (503, "server_error", None, "overloaded_error", "Overloaded"),
    "bad_key": (401, "invalid_request_error", "invalid_api_key", "authentication_error", "{key}"),
    "bad_request": (400, "invalid_request_error", None, "invalid_request_error", "Bad: {key}"),
    "too_long": (
        400,
        "invalid_request_error",
        "context_length_exceeded",
        "invalid_request_error",
        "",
    ),
    "too_large": (413, "invalid_request_error", None, "request_too_large", "Too many bytes."),
}
_STOPS = {
    "done": ("stop", "end_turn"),
    "cut_off": ("length", "max_tokens"),
    "window_full": ("length", "model_context_window_exceeded"),
    "refusal": ("stop", "refusal"),
    "filtered": ("content_filter", "refusal"),
    "off_schema": ("tool_calls", "schema_enforcement_failed"),
}


@dataclass
class Event:
    """`kind` is a key of _ERRORS or _STOPS, "hang", "dropped" or "web_page"."""

    kind: str
    text: str = ""
    headers: dict = field(default_factory=dict)
    tokens: tuple | None = None


def prompt_of(body):
    return "\n".join([body.get("system", ""), *(turn["content"] for turn in body["messages"])])


def schema_of(body):
    if "output_config" in body:
        return body["output_config"]["format"]["schema"]
    return body["response_format"]["json_schema"]["schema"]


def in_turn(*answers):
    """Each answer once, and the last for ever."""
    left = list(answers)
    return lambda body: left.pop(0) if len(left) > 1 else left[0]


class Stub:
    """Keeps each request's body and key, the tokens it billed, and the most calls at one time."""

    def __init__(self, answer):
        self.answer, self.bodies, self.keys, self.billed = answer, [], [], []
        self.busy = self.busiest = 0
        self.lock, self.closing = threading.Lock(), threading.Event()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.stub = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()

    def settings(self, provider="openai", **changes):
        return {
            "provider": provider,
            "name": "stub",
            "base_url": self.url + ("/v1" if provider == "openai" else ""),
            "input_price": 1,
            "output_price": 5,
            "context_tokens": 100_000,
            "output_tokens": 1000,
        } | changes

    def model(self, provider="openai", **changes):
        return Model.model_validate(self.settings(provider, **changes))

    def bill(self):
        """Dollars, at the default prices."""
        return sum(read + 5 * written for read, written in self.billed) / 1e6


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        stub = self.server.stub
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        is_openai = {"/v1/chat/completions": True, "/v1/messages": False}[self.path]
        key = (self.headers["x-api-key"] or self.headers["authorization"]).removeprefix("Bearer ")
        with stub.lock:
            stub.bodies.append(body)
            stub.keys.append(key)
            stub.busy += 1
            stub.busiest = max(stub.busiest, stub.busy)
        event = stub.answer(body)
        with stub.lock:
            stub.busy -= 1
        if not isinstance(event, Event):
            event = Event("done", event if isinstance(event, str) else json.dumps(event))
        if event.kind == "hang":
            stub.closing.wait()
        elif event.kind == "web_page":
            self._send(200, "<html>Sign in to this network</html>", {})
        elif event.kind in _ERRORS:
            self._send(*_error(event.kind, is_openai, key), event.headers)
        elif event.kind != "dropped":
            tokens = event.tokens or (len(prompt_of(body)) // 3, len(event.text) // 3)
            stub.billed.append(tokens)
            self._send(200, _completion(event, is_openai, body["model"], tokens), {})

    def _send(self, status, document, headers):
        data = (document if isinstance(document, str) else json.dumps(document)).encode()
        headers = {"content-type": "application/json", "content-length": len(data)} | headers
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)


def _error(kind, is_openai, key):
    status, openai_type, code, anthropic_type, message = _ERRORS[kind]
    message = message.format(key=key)
    if is_openai:
        return status, {"error": {"message": message, "type": openai_type, "code": code}}
    error = {"type": anthropic_type, "message": message}
    if kind == "too_long":
        error["message"] = "prompt is too long: 210000 tokens > 200000 maximum"
    if kind == "no_credit":
        error["details"] = {"error_code": "enforced_spend_limit_reached"}
    return 529 if kind == "overloaded" else status, {"type": "error", "error": error}


def _completion(event, is_openai, model, tokens):
    stop = _STOPS[event.kind][not is_openai]
    if is_openai:
        message = {"role": "assistant", "content": event.text, "refusal": None}
        if event.kind == "refusal":
            message |= {"content": None, "refusal": "I cannot help with that."}
        return {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 0,
            "model": model,
            "choices": [{"index": 0, "message": message, "finish_reason": stop}],
            "usage": {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]},
        }
    thinking = {"type": "thinking", "thinking": "", "signature": "s"}
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [thinking, {"type": "text", "text": event.text}],
        "stop_reason": stop,
        "usage": {"input_tokens": tokens[0], "output_tokens": tokens[1]},
    }
