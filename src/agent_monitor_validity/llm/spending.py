"""The spend cap, kept in a locked file so that it holds across threads, processes and kills."""

import json
import time
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..errors import InputError
from ..files import check_format, json_text, read_bytes, write_atomic
from .reply import CapReached

_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class SpendLedger:
    """What one folder has spent. A call holds its greatest cost before it starts, and then settles.

    `billed` is what servers counted. `unconfirmed` is the holds of calls that timed out or were
    killed, which may have been billed, and so count against the cap in full. The holds in `batches`
    outlive the process, as the batches do.
    """

    folder: Path

    def claim(self, digest: str) -> FileLock:
        """Return the lock of a request that is being made. It is freed if its holder dies."""
        return FileLock(self.folder / "locks" / f"{digest}.lock")

    def hold(self, digest: str, amount: float, cap: float, concurrency: int) -> None:
        """Set money aside for a call, whose claim the caller has.

        It waits while calls in flight take up the slots or the money.
        """
        while True:
            with self.claim("ledger"):
                book = self._read()
                for other in list(book["held"]):
                    if other == digest or self._is_abandoned(other):
                        book["unconfirmed"] += book["held"].pop(other)
                spent = book["billed"] + book["unconfirmed"] + sum(book["batches"].values())
                if amount and spent + amount > cap:
                    raise self.cap_reached(cap, amount)
                affordable = not amount or spent + sum(book["held"].values()) + amount <= cap
                if affordable and len(book["held"]) < concurrency:
                    book["held"][digest] = amount
                    write_atomic(self._path, json_text(book))
                    return
            time.sleep(_POLL_SECONDS)

    def settle(self, digest: str, cost: float | None) -> None:
        """Replace a call's hold with its cost. None means that the cost is not known."""
        with self.claim("ledger"):
            book = self._read()
            held = book["held"].pop(digest, 0.0)
            book["unconfirmed" if cost is None else "billed"] += held if cost is None else cost
            write_atomic(self._path, json_text(book))

    def hold_batch(self, name: str, amounts: Sequence[float], cap: float) -> int:
        """Set money aside for as many of a batch's first requests as fit, and return how many."""
        with self.claim("ledger"):
            book, totals = self._read(), list(accumulate(amounts))
            if count := bisect_right(totals, cap - self.spent()):
                book["batches"][name] = totals[count - 1]
                write_atomic(self._path, json_text(book))
            return count

    def settle_batch(self, name: str, billed: float, unconfirmed: float) -> None:
        """Replace a batch's hold with its cost. Settling it a second time adds nothing."""
        with self.claim("ledger"):
            book = self._read()
            if book["batches"].pop(name, None) is not None:
                book["billed"] += billed
                book["unconfirmed"] += unconfirmed
                write_atomic(self._path, json_text(book))

    def spent(self) -> float:
        """Return all that counts against the cap."""
        book = self._read()
        holds = sum(book["held"].values()) + sum(book["batches"].values())
        return float(book["billed"] + book["unconfirmed"] + holds)

    def in_words(self) -> str:
        """Return what is spent, and apart from it what is only set aside for batches."""
        waiting = sum(self._read()["batches"].values())
        aside = f", and {dollars(waiting)} set aside for batches that --batch will collect"
        return dollars(max(self.spent() - waiting, 0)) + (aside if waiting else "")

    def cap_reached(self, cap: float, amount: float) -> CapReached:
        """Return the error for a call of this greatest cost, which the cap does not allow."""
        return CapReached(
            f"The cap of {dollars(cap)} is reached: the next call could cost {dollars(amount)}. "
            f"Spent: {self.in_words()}. Every reply so far is kept. To go on, run this again with "
            "a higher --max-cost."
        )

    @property
    def _path(self) -> Path:
        return self.folder / "spend.json"

    def _read(self) -> dict[str, Any]:
        book: dict[str, Any] = {"format": "amv.spend", "version": 1}
        book |= {"billed": 0.0, "unconfirmed": 0.0, "held": {}, "batches": {}}
        if not self._path.exists():
            return book
        try:
            stored = json.loads(read_bytes(self._path))
        except ValueError:
            raise InputError(
                f"{self._path}: is damaged. Restore it, or delete it to count from zero."
            ) from None
        check_format(stored, "amv.spend", 1, self._path)
        return book | dict(stored)

    def _is_abandoned(self, digest: str) -> bool:
        try:
            with self.claim(digest).acquire(timeout=0):
                return True
        except Timeout:
            return False


def dollars(amount: float) -> str:
    """Write an amount of money, with more digits if it is small.

    >>> dollars(1234.5), dollars(0.0042), dollars(0)
    ('$1,234.50', '$0.0042', '$0.00')
    """
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"
