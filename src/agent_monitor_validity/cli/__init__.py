"""The `amv` command. Each verb parses, calls one function and prints.

Verbs import what they need when they run, so that `amv --help` stays quick.
"""

import gc
import io
import os
import sys

from ..errors import InputError
from ..text import escape_controls


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Stages hold many small records and few cycles, so frequent collection only costs time.
    gc.set_threshold(200_000)
    # A second BLAS thread gains little on these products, and spins when the machine is busy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.argv[1:2] == ["hook"] and sys.argv[2:3] not in (["config"], ["calibrate"]):
        from .hook import answer_agent

        sys.exit(answer_agent(sys.argv[2:]))
    from .app import app

    try:
        app(prog_name="amv")
    except InputError as error:
        print(f"error: {escape_controls(str(error))}", file=sys.stderr)
        sys.exit(2)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
