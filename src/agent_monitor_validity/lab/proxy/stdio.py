"""The relay for an MCP server on standard input and output."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

from ...errors import InputError
from .injector import Interception, member, parsed
from .tools import ToolFaults

_GRACE_SECONDS = 2


def relay_stdio(command: Sequence[str], faults: ToolFaults) -> int:
    """Run the server until it or the client ends, and give its exit status.

    It stays in our process group, so a client that kills that group ends both.
    """
    try:
        # Windows by itself tries only .exe, and npx is npx.cmd there.
        words = [shutil.which(command[0]) or command[0], *command[1:]]
        server = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    except OSError as error:
        raise InputError(
            f"{command[0]}: cannot be started ({error.strerror}). Check the command."
        ) from error
    assert server.stdin and server.stdout
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    relay = _Relay(faults, server.stdin)
    threading.Thread(target=relay.from_client, daemon=True).start()
    try:
        for line in server.stdout:
            relay.from_server(line)
        status = server.wait()
    finally:
        server.terminate()
        with suppress(subprocess.TimeoutExpired):
            server.wait(_GRACE_SECONDS)
        server.kill()
    return status if status >= 0 else 128 - status


class _Relay:
    def __init__(self, faults: ToolFaults, server: IO[bytes]) -> None:
        self._faults, self._server = faults, server
        self._locks = {server: threading.Lock(), sys.stdout.buffer: threading.Lock()}
        self._awaited: dict[str, Interception] = {}
        self._delayed: dict[str, threading.Timer] = {}

    def from_client(self) -> None:
        # Its own reader: a thread that is blocked on sys.stdin would hold up the exit.
        for line in os.fdopen(sys.stdin.fileno(), "rb", closefd=False):
            request = parsed(line)
            if request.get("method") == "notifications/cancelled":
                cancelled = repr(member(request, "params").get("requestId"))
                if timer := self._delayed.pop(cancelled, None):
                    timer.cancel()
            if (interception := self._faults.intercept(request)) is None:
                self._write(self._server, line)
                continue
            key = repr(request.get("id"))
            if interception.delay:
                timer = threading.Timer(interception.delay, self._go_on, (key, line, interception))
                self._delayed[key] = timer
                timer.start()
            else:
                self._go_on(key, line, interception)
        for timer in self._delayed.values():
            timer.join()
        with suppress(OSError):
            self._server.close()

    def from_server(self, line: bytes) -> None:
        response = parsed(line) if self._awaited else {}
        if response and "method" not in response:
            interception = self._awaited.pop(repr(response.get("id")), None)
            if interception and interception.on_reply and (new := interception.on_reply(response)):
                line = _line(new)
        self._write(sys.stdout.buffer, line)

    def _go_on(self, key: str, line: bytes, interception: Interception) -> None:
        if interception.answer:
            self._write(sys.stdout.buffer, _line(interception.answer))
        else:
            self._awaited[key] = interception
            self._write(self._server, _line(interception.request) if interception.request else line)

    def _write(self, stream: IO[bytes], line: bytes) -> None:
        """Send a line. A side that has gone is noticed where it is read from."""
        with self._locks[stream], suppress(OSError, ValueError):
            stream.write(line)
            stream.flush()


def _line(message: object) -> bytes:
    return json.dumps(message).encode() + b"\n"
