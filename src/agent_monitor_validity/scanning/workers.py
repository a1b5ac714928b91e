"""Where the work runs: in this process, on this machine's cores, or on a Dask cluster."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Future,
    ThreadPoolExecutor,
)
from contextlib import contextmanager
from typing import Any, NamedTuple

from ..errors import InputError, import_extra
from ..parallel import can_fork, process_pool

_CONNECT_SECONDS = 10
_KEPT = "What was finished is kept, and the same command goes on from there."


class Workers(NamedTuple):
    """`width` is how many tasks can run at once. On a cluster it changes as workers come and go."""

    submit: Callable[..., "Future[Any]"]
    width: Callable[[], int]


@contextmanager
def in_threads(count: int) -> Iterator[Workers]:
    """For detectors that wait on a model. Calls in hand are seen through, as they are paid for."""
    pool = ThreadPoolExecutor(count)
    try:
        yield Workers(pool.submit, lambda: count)
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def in_processes(count: int) -> Iterator[Workers]:
    if count == 1:
        yield Workers(_at_once, lambda: 0)
        return
    try:
        with process_pool(count, "fork" if can_fork() else "spawn") as pool:
            pool.submit(int)  # Forks now, before the progress bar starts its thread.
            yield Workers(pool.submit, lambda: count)
    except BrokenExecutor as error:
        raise InputError(
            f"A worker was killed, perhaps because the memory ran out. {_KEPT}"
        ) from error


def _at_once(function: Callable[..., Any], *arguments: Any) -> "Future[Any]":
    future: Future[Any] = Future()
    future.set_result(function(*arguments))
    return future


@contextmanager
def on_cluster(address: str) -> Iterator[Workers]:
    """The scheduler gives a dead worker's tasks to another."""
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"--scheduler {address}: cannot be reached ({error}). Give the address that `dask "
            "scheduler` printed."
        ) from error
    with client:
        if not client.nthreads():
            print(f"{address} has no worker yet; waiting for one", file=sys.stderr)
        submit = client.get_executor(pure=False).submit
        try:
            yield Workers(submit, lambda: max(1, sum(client.nthreads().values())))
        except distributed.KilledWorker as error:
            raise InputError(f"{address}: one task killed several workers. {_KEPT}") from error
        except (OSError, CancelledError, ImportError) as error:
            raise InputError(f"{address}: the cluster failed ({error!r}). {_KEPT}") from error
