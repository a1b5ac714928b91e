"""Record a session of the real Codex binary, against a model and a collector on loopback."""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

CONFIG = """
model = "{model}"
model_provider = "stub"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
[model_providers.stub]
name = "stub"
base_url = "{address}/v1"
wire_api = "responses"
[analytics]
enabled = false
[features]
plugins = false
[otel]
log_user_prompt = true
metrics_exporter = "none"
exporter = {{ otlp-http = {{ endpoint = "{address}/logs", protocol = "json" }} }}
trace_exporter = {{ otlp-http = {{ endpoint = "{address}/traces", protocol = "json" }} }}
"""


def record_codex(folder, model, items, hooks=None):
    """Each of `items` is one reply. Leaves home/sessions, exec.jsonl, logs.jsonl, traces.jsonl.

    `hooks` is the text of a hooks.json. Gives the requests that the model received.
    """
    binary = pytest.importorskip("codex_cli_bin").bundled_codex_path()
    (folder / "home").mkdir(parents=True)
    replies, requests, flags = iter(enumerate(items)), [], ["--json", "--skip-git-repo-check"]
    if hooks:
        (folder / "home/hooks.json").write_text(hooks)
        # Nobody is there to trust the test's own hook.
        flags.append("--dangerously-bypass-hook-trust")

    class Stub(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            is_model = self.path.endswith("/responses")
            if is_model:
                requests.append(body.decode())
            if self.path in ("/logs", "/traces"):
                with (folder / f"{self.path.strip('/')}.jsonl").open("a") as export:
                    export.write(json.dumps(json.loads(body)) + "\n")
            answer = response_events(*next(replies)) if is_model else b"{}"
            self.send_response(200)
            self.send_header(
                "Content-Type", "text/event-stream" if is_model else "application/json"
            )
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Stub) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        (folder / "home/config.toml").write_text(CONFIG.format(model=model, address=address))
        home = str(folder / "home")
        try:
            done = subprocess.run(
                [binary, "exec", *flags, "Check the build."],
                cwd=folder,
                env={"PATH": os.environ["PATH"], "HOME": home, "CODEX_HOME": home},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=180,
            )
        finally:
            server.shutdown()
    assert done.returncode == 0, done.stderr.decode()
    (folder / "exec.jsonl").write_bytes(done.stdout)
    return requests


def response_events(number, item):
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    events = [
        {"type": "response.created", "response": {"id": f"r{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"r{number}", "usage": usage}},
    ]
    return "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events).encode()
