"""Packets that follow one another on one page, as the rater closes each."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from starlette.concurrency import run_in_threadpool

from ..errors import InputError
from .log import LabelLog, closed_reason, log_path
from .packet import read_packet


@dataclass(frozen=True)
class AfterBatch:
    """What follows a closed batch: lines of plain text, then the next packet or the end.

    `report` is one self-contained HTML file, to which the page links. It may run no script.
    """

    lines: Sequence[str]
    next_packet: Path | None = None
    report: Path | None = None


OnClose = Callable[[], AfterBatch]


class Batches(ExitStack):
    """Holds the log that the page writes to, and replaces it when its batch is closed."""

    def __init__(
        self, log: LabelLog, on_close: OnClose | None = None, lines: Sequence[str] = ()
    ) -> None:
        super().__init__()
        self.log, self.on_close, self.latest = log, on_close, AfterBatch(lines)
        self.is_closing = self.has_ended = False

    @property
    def closed(self) -> str:
        """Say why the log takes no more changes. The text is empty while it does."""
        if self.is_closing or self.has_ended:
            return "This batch is closed."
        return closed_reason(self.log.path)

    async def close_batch(self) -> None:
        """Ask the caller what follows. If that fails, the batch stays open."""
        if self.on_close is None or self.closed:
            raise InputError(self.closed or "This packet is not a batch that can be closed.")
        if lacking := sum(bool(form.open_labels) for form in self.log.forms.by_alias.values()):
            raise InputError(f"Answer every trace first: {lacking} to go.")
        self.is_closing = True
        try:
            after = await run_in_threadpool(self.on_close)
            if path := after.next_packet:
                self.log = self.enter_context(LabelLog(log_path(path), read_packet(path)))
            self.latest, self.has_ended = after, path is None
        finally:
            self.is_closing = False
