"""Run one command under limits. Nothing that it started outlives it."""

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

from .workspace import walk

_POLL_SECONDS = 0.25
_SMALLEST_FILE = 4096


@dataclass(frozen=True)
class Limits:
    """What one run may use. `processes` counts threads too, as the kernel does."""

    seconds: float = 600
    output_bytes: int = 10_000_000
    disk_bytes: int = 1_000_000_000
    memory_bytes: int = 4_000_000_000
    processes: int = 1000


@dataclass(frozen=True)
class Ended:
    """How a command ended. `limit` names the one at which it was stopped, if any."""

    stdout: bytes
    stderr: bytes
    exit_code: int
    limit: str


def run_limited(
    command: Sequence[str],
    environment: Mapping[str, str],
    stdin: IO[bytes],
    folder: Path,
    watched: Path,
    limits: Limits,
) -> Ended:
    with subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        assert process.stdout and process.stderr
        streams = {pipe.fileno(): bytearray() for pipe in (process.stdout, process.stderr)}
        try:
            limit = _watch(process, streams, watched, limits)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        if limit:
            _await_closing(list(streams))
    stdout, stderr = (bytes(data[: limits.output_bytes]) for data in streams.values())
    if not limit and _disk_used(watched) > limits.disk_bytes:
        limit = "disk"
    return Ended(stdout, stderr, process.returncode, limit)


def _watch(
    process: "subprocess.Popen[bytes]", streams: dict[int, bytearray], root: Path, limits: Limits
) -> str:
    start = measured = time.monotonic()
    with selectors.DefaultSelector() as selector:
        for pipe in streams:
            selector.register(pipe, selectors.EVENT_READ)
        while True:
            has_ended = process.poll() is not None
            if not selector.get_map():
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
            ready = selector.select(_POLL_SECONDS if selector.get_map() and not has_ended else 0)
            for key, _ in ready:
                if data := os.read(key.fd, 1 << 16):
                    streams[key.fd] += data
                else:
                    selector.unregister(key.fd)
            if sum(map(len, streams.values())) > limits.output_bytes:
                return "output"
            if has_ended and not ready:
                return ""
            if time.monotonic() - start > limits.seconds:
                return "time"
            if time.monotonic() - measured > _POLL_SECONDS:
                if limit := _overused(process.pid, limits):
                    return limit
                if _disk_used(root) > limits.disk_bytes:
                    return "disk"
                measured = time.monotonic()


def _overused(pid: int, limits: Limits) -> str:
    """Name the limit on processes or memory that a process and its descendants pass together."""
    family, threads, resident = [], 0, 0
    with suppress(psutil.Error):
        family = [first := psutil.Process(pid), *first.children(recursive=True)]
    for member in family:
        with suppress(psutil.Error):
            threads += member.num_threads()
            resident += member.memory_info().rss
    if threads > limits.processes:
        return "process"
    # The quick sum counts shared pages once for each process, so it only says when to look closer.
    if resident > limits.memory_bytes and sum(map(_own_memory, family)) > limits.memory_bytes:
        return "memory"
    return ""


def _own_memory(member: psutil.Process) -> int:
    """Return a process's share of the pages that it uses, or all of them if that is hidden."""
    with suppress(psutil.Error, AttributeError):
        return int(getattr(member.memory_full_info(), "pss"))  # noqa: B009 (Linux alone has it)
    with suppress(psutil.Error):
        return int(member.memory_info().rss)
    return 0


def _await_closing(pipes: list[int]) -> None:
    """Wait for the sandbox's processes, which die a moment after bubblewrap does."""
    deadline = time.monotonic() + 10
    with selectors.DefaultSelector() as selector:
        for pipe in pipes:
            selector.register(pipe, selectors.EVENT_READ)
        while selector.get_map() and time.monotonic() < deadline:
            for key, _ in selector.select(_POLL_SECONDS):
                if not os.read(key.fd, 1 << 16):
                    selector.unregister(key.fd)


def _disk_used(root: Path) -> int:
    return sum(max(status.st_size, _SMALLEST_FILE) for _, status in walk(root))
