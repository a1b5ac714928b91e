"""Asking a model: from the store if it was ever asked, and otherwise within the cap."""

import math
import random
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from ..errors import InputError, import_extra
from ..files import read_bytes, write_atomic
from .providers import Fault, key_of, send
from .reply import (
    CapReached,
    NotStored,
    Reply,
    Stored,
    Unanswered,
    Unreachable,
    checked,
    load_stored,
    without_prose,
)
from .request import Request, Shape
from .spending import SpendLedger, dollars

Item = TypeVar("Item")
Result = TypeVar("Result")
_LONGEST_WAIT = 900


@dataclass(frozen=True)
class CostEstimate:
    """Of the calls still to be made. `likely` takes a reply to fill half of its limit."""

    calls: int = 0
    stored: int = 0
    likely: float = 0.0
    greatest: float = 0.0

    def __str__(self) -> str:
        return (
            f"{self.calls:,} calls to make and {self.stored:,} replies stored: about "
            f"{dollars(self.likely)}, and at most {dollars(self.greatest)}."
        )


@dataclass
class Client:
    """Safe to share between threads, and to pickle. Clients of one `folder` share the limits.

    `max_cost` is for all that the folder has ever spent. `replay` never calls out. With
    `published` (replies that go before the folder's), prose is taken out of every reply, and
    `used` collects them. `give_up` turns a lasting transport fault into the status "error".
    """

    folder: Path
    max_cost: float | None = None
    replay: bool = False
    concurrency: int = 4
    give_up: bool = False
    published: Mapping[str, Stored] | None = None
    sleep: Callable[[float], None] | None = None
    used: dict[str, Stored] = field(default_factory=dict, init=False)
    _stopping: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        if self.max_cost is not None and not 0 <= self.max_cost < math.inf:
            raise InputError(f"--max-cost is {self.max_cost}. Give dollars, from 0 up.")
        if self.concurrency < 1:
            raise InputError(f"--concurrency is {self.concurrency}. Give 1 or more.")

    def ask(self, request: Request[Shape]) -> Reply[Shape]:
        if not request.fits:
            size, window = request.likely_tokens, request.model.context_tokens
            return Reply("overflow", None, f"about {size} tokens, and a reply, exceed {window}")
        stored = self._find(request) or self._obtain(request)
        if self.published is not None:
            stored = self.used[request.digest] = without_prose(request, stored)
        return checked(request, stored)

    def has(self, request: Request[Any]) -> bool:
        """Whether `ask` would answer without a call."""
        return not request.fits or self._find(request) is not None

    def estimate(self, requests: Iterable[Request[Any]]) -> CostEstimate:
        seen, calls, likely, greatest = set(), 0, 0.0, 0.0
        for request in requests:
            if request.fits and request.digest not in seen:
                seen.add(request.digest)
                if not self.has(request):
                    model = request.model
                    calls += 1
                    likely += model.cost(request.likely_tokens, model.output_tokens // 2)
                    greatest += request.greatest_cost
        return CostEstimate(calls, len(seen) - calls, likely, greatest)

    def spent(self) -> float:
        return SpendLedger(self.folder).spent()

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """In order, on `concurrency` threads. After an error, only calls in flight go on."""
        pending: deque[Future[Result]] = deque()
        errors: list[BaseException] = []

        def attempt(item: Item) -> Result:
            if errors:
                raise errors[0]
            try:
                return work(item)
            except BaseException as error:
                errors.append(error)
                raise

        pool = ThreadPoolExecutor(self.concurrency)
        try:
            for item in items:
                pending.append(pool.submit(attempt, item))
                if len(pending) > 16 * self.concurrency:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            self._stopping = True
            pool.shutdown(cancel_futures=True)
            self._stopping = False

    def _path(self, request: Request[Any]) -> Path:
        return self.folder / f"{request.digest}.json"

    def _find(self, request: Request[Any]) -> Stored | None:
        stored = (self.published or {}).get(request.digest)
        if stored and (self.replay or stored.status != "error"):
            return stored
        if not (path := self._path(request)).exists():
            return None
        stored = load_stored(read_bytes(path), path)
        if stored.request != request.digest:
            raise InputError(f"{path}: holds the reply to another request. Restore it.")
        return stored

    def _obtain(self, request: Request[Any]) -> Stored:
        model = request.model
        if self.replay:
            raise NotStored(
                f'No reply of "{model.name}" is stored for request {request.digest[:12]}, and a '
                "replay makes no call. Restore the replies, or run this without --replay."
            )
        if request.greatest_cost and self.max_cost is None:
            raise CapReached(f'"{model.name}" costs money. Set a cap in dollars with --max-cost.')
        key = key_of(model)
        import_extra(model.provider, "judges")
        # Replies quote traces. Writing this also shows, before paying, that they can be kept.
        write_atomic(self.folder / ".gitignore", "*\n")
        with SpendLedger(self.folder).claim(request.digest):
            return self._find(request) or self._with_retries(request, key)

    def _with_retries(self, request: Request[Any], key: str) -> Stored:
        import tenacity

        model, what, wait, attempts = request.model, "", 0.0, 0

        def next_wait(state: tenacity.RetryCallState) -> float:
            nonlocal what, wait, attempts
            fault = state.outcome and state.outcome.exception()
            assert isinstance(fault, Fault)
            what, attempts = fault.what, state.attempt_number
            backoff = min(2.0 ** (attempts - 1), 60) * random.uniform(1, 1.25)
            return (wait := backoff if fault.wait is None else fault.wait)

        retrying = tenacity.Retrying(
            sleep=self.sleep or self._pause,
            retry=tenacity.retry_if_exception_type(Fault),
            wait=next_wait,
            stop=lambda _: attempts > model.retries or wait > _LONGEST_WAIT,
            before_sleep=lambda _: print(
                f"{model.name}: {what}; trying again in {wait:.0f} s", file=sys.stderr
            ),
        )
        with suppress(tenacity.RetryError):
            return retrying(self._call, request, key)
        if self.give_up:
            return Stored(request=request.digest, status="error", note=what)
        later = f"in {wait / 60:.0f} minutes" if wait > _LONGEST_WAIT else "when the server is well"
        raise Unreachable(
            f"{model.url}: {what}, on attempt {attempts}. Nothing is recorded for that request, "
            f"and every reply so far is kept. Run this again {later}."
        )

    def _pause(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while not self._stopping and (left := until - time.monotonic()) > 0:
            time.sleep(min(left, 0.2))

    def _call(self, request: Request[Any], key: str) -> Stored:
        ledger, cost = SpendLedger(self.folder), None
        ledger.hold(request.digest, request.greatest_cost, self.max_cost or 0, self.concurrency)
        try:
            if self._stopping:
                raise Unanswered("The run has been stopped.")
            stored = send(request, key)
        except (Fault, Unanswered) as error:
            cost = None if isinstance(error, Fault) and error.maybe_billed else 0.0
            raise
        else:
            write_atomic(self._path(request), stored.line())
            cost = stored.cost(request)
            return stored
        finally:
            ledger.settle(request.digest, cost)
