"""Run jobs in parallel and resumably, leaving no process behind however the command ends."""

import os
import signal
from collections.abc import Callable, Mapping
from concurrent.futures import as_completed
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import TypeVar

from ..errors import InputError
from ..files import write_atomic
from ..parallel import cores, end_group, process_pool
from ..progress import progress

Job = TypeVar("Job")


def run_jobs(
    jobs: Mapping[Path, Job], work: Callable[[Job], bytes | str], what: str, workers: int = 0
) -> None:
    """Write `work(job)` to each path that does not exist yet. 0 workers is one for each core.

    `work` and the jobs are pickled. When the command is stopped, a running job sees SystemExit and
    has a moment for its `finally` blocks; then its worker's whole process group is killed.
    """
    due = {path: job for path, job in jobs.items() if not path.exists()}
    if not due:
        return
    try:
        with process_pool(min(len(due), workers or cores()), "spawn", kill_group=True) as pool:
            futures = {pool.submit(_guarded, work, job): path for path, job in due.items()}
            for future in progress(as_completed(futures), what, len(futures)):
                write_atomic(futures.pop(future), future.result())
    except BrokenProcessPool as error:
        raise InputError(
            f"{what}: a worker was killed, perhaps because memory ran out. Finished work is kept: "
            "run the command again, with fewer --jobs."
        ) from error


def _guarded(work: Callable[[Job], bytes | str], job: Job) -> bytes | str:
    try:
        signal.signal(signal.SIGTERM, _interrupt)
        return work(job)
    except SystemExit:
        end_group()
    finally:
        signal.signal(signal.SIGTERM, end_group)


def _interrupt(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # Libraries log what they are interrupted by, which is no news to whoever stopped the command.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    raise SystemExit
