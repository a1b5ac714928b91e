"""The spend cap, kept in a locked file so that it holds across threads, processes and kills."""

import json
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..errors import InputError
from ..files import check_format, json_text, read_bytes, write_atomic
from .reply import CapReached

_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class SpendLedger:
    """A call holds its greatest possible cost before it starts, and settles when it ends.

    `billed` is what servers counted. `unconfirmed` is the holds of calls that timed out or were
    killed, which may have been billed, and so count against the cap in full.
    """

    folder: Path

    def claim(self, digest: str) -> FileLock:
        """Held for as long as a request is being made. The system frees it if its holder dies."""
        return FileLock(self.folder / "locks" / f"{digest}.lock")

    def hold(self, digest: str, amount: float, cap: float, concurrency: int) -> None:
        """Waits while calls in flight take up the slots or the money. The caller has the claim."""
        while True:
            with self.claim("ledger"):
                book = self._read()
                for other in list(book["held"]):
                    if other == digest or self._is_abandoned(other):
                        book["unconfirmed"] += book["held"].pop(other)
                spent = book["billed"] + book["unconfirmed"]
                if amount and spent + amount > cap:
                    raise CapReached(
                        f"The cap of {dollars(cap)} is reached: {dollars(spent)} is spent, and the "
                        f"next call could cost {dollars(amount)}. Every reply so far is kept. To "
                        "go on, run this again with a higher --max-cost."
                    )
                affordable = not amount or spent + sum(book["held"].values()) + amount <= cap
                if affordable and len(book["held"]) < concurrency:
                    book["held"][digest] = amount
                    write_atomic(self._path, json_text(book))
                    return
            time.sleep(_POLL_SECONDS)

    def settle(self, digest: str, cost: float | None) -> None:
        with self.claim("ledger"):
            book = self._read()
            held = book["held"].pop(digest, 0.0)
            book["unconfirmed" if cost is None else "billed"] += held if cost is None else cost
            write_atomic(self._path, json_text(book))

    def spent(self) -> float:
        """All that counts against the cap."""
        book = self._read()
        return float(book["billed"] + book["unconfirmed"] + sum(book["held"].values()))

    @property
    def _path(self) -> Path:
        return self.folder / "spend.json"

    def _read(self) -> dict[str, Any]:
        book = {"format": "amv.spend", "version": 1, "billed": 0.0, "unconfirmed": 0.0, "held": {}}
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
    """
    >>> dollars(1234.5), dollars(0.0042), dollars(0)
    ('$1,234.50', '$0.0042', '$0.00')
    """
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"
