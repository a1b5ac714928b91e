"""The file kept for each batch, from just before it is sent until its replies are stored."""

from pathlib import Path
from typing import Literal

from ..files import json_line, load_document, read_bytes, write_atomic
from ..records import Record
from .request import Model, Ticket


class SentBatch(Record):
    """All that a later run needs to find a batch, read its replies and settle its cost.

    `name` is ours, and `id` the server's, which is empty until the server has confirmed it.
    `follows` is the newest batch that the account had before this one.
    """

    format: Literal["amv.batch"] = "amv.batch"
    version: int = 1
    name: str
    model: Model
    tickets: tuple[Ticket, ...]
    follows: str = ""
    id: str = ""

    @property
    def digests(self) -> set[str]:
        return {ticket.digest for ticket in self.tickets}

    def path(self, folder: Path) -> Path:
        return folder / "batches" / f"{self.name}.json"

    def save(self, folder: Path) -> None:
        header = {"format": self.format, "version": self.version}
        write_atomic(self.path(folder), json_line(header | self.stored()))


def sent_batches(folder: Path) -> list[SentBatch]:
    """Return the batches of a replies' folder that are still to be collected."""
    remedy = "Restore it, or delete it to give up that batch's replies."
    return [
        load_document(read_bytes(path), SentBatch, "amv.batch", path, remedy)
        for path in sorted((folder / "batches").glob("*.json"))
    ]


def in_batches(folder: Path) -> set[str]:
    """Return the digests of the requests that wait in a batch."""
    return {digest for batch in sent_batches(folder) for digest in batch.digests}
