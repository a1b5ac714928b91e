"""The `amv` command. Each verb parses, calls one function and prints.

Verbs import what they need when they run, so that `amv --help` stays quick.
"""

import atexit
import errno
import gc
import io
import os
import sys
from collections.abc import Callable
from typing import Any, NoReturn, TextIO, cast

from ..errors import InputError
from ..text import escape_controls


class _Output(io.BufferedIOBase):
    """A standard stream that keeps its first failure for `main` to report, and drops the rest.

    Raised where it happens, a failure would end in a traceback, or in a failed bar's status 1.
    """

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream
        self.failure: OSError | None = None

    def _try(self, action: Callable[[TextIO], object]) -> None:
        if self._stream is None:
            self.failure = OSError(errno.EBADF, "it is closed")
            return
        try:
            action(self._stream)
        except OSError as error:
            # A reader such as `head` may stop when it likes.
            self.failure = None if isinstance(error, BrokenPipeError) else error
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())

    def write(self, data: Any) -> int:
        if data:
            self._try(lambda stream: stream.buffer.write(data))
        return len(data)

    def flush(self) -> None:
        if self._stream is not None and not self._stream.closed:
            self._try(lambda stream: stream.flush())

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._stream is not None and self._stream.isatty()

    def fileno(self) -> int:
        return super().fileno() if self._stream is None else self._stream.fileno()


def _watch(name: str) -> _Output:
    """Put an `_Output` under a standard stream, unless a caller has replaced the stream."""
    stream = getattr(sys, name)
    output: Any = _Output(stream)
    if stream is getattr(sys, f"__{name}__"):
        settings = ("encoding", "errors", "line_buffering", "write_through")
        like: dict[str, Any] = {key: getattr(stream, key) for key in settings if stream}
        setattr(sys, name, io.TextIOWrapper(output, **like))
    return cast(_Output, output)


def _fail(message: str) -> NoReturn:
    print(f"error: {escape_controls(message)}", file=sys.stderr, flush=True)
    sys.exit(2)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Stages hold many small records and few cycles, so frequent collection only costs time.
    gc.set_threshold(400_000)
    atexit.register(gc.freeze)  # Collecting on the way out took a third of a short command's time.
    # A second BLAS thread gains little on these products, and spins when the machine is busy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.argv[1:2] == ["hook"] and sys.argv[2:3] not in (["config"], ["calibrate"]):
        from .hook import answer_agent

        sys.exit(answer_agent(sys.argv[2:]))
    from .app import app_for

    outputs = {"standard output": _watch("stdout"), "standard error": _watch("stderr")}
    try:
        app_for(*sys.argv[1:2])(prog_name="amv")
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}. Check paths, permissions and the free space.")
    except MemoryError:
        _fail("The memory ran out. Close other programs, or split the input.")
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        for name, output in outputs.items():
            if output.failure:
                _fail(f"{name} cannot be written ({output.failure.strerror}). Send it elsewhere.")
