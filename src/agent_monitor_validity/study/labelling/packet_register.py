"""What stays in private/: the key, every packet that was issued, and the logs that came back."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from filelock import FileLock

from ...annotation.log import LOG_SUFFIX
from ...annotation.packet import PACKET_SUFFIX, Packet, aliases, read_packet
from ...annotation.returns import Returned, read_log
from ...errors import InputError
from ...files import json_text, keyed_hash, load_document
from ...records import Record
from ..folder import PRIVATE, Study
from ..stage_facts import LabellingProgress
from ..stage_records import load_record, record_path

REGISTER = f"{PRIVATE}/ledger.json"
HANDOUTS = f"{PRIVATE}/packets"
_FORMAT = "amv.ledger"

# "spare" holds the readings that a descope would drop.
Part = Literal["sure", "spare", "adjudication"]


class IssuedPacket(Record):
    """One packet. `phase` is a pilot's name or "study"."""

    id: str
    phase: str
    round: str
    part: Part
    rater: str
    edition: str
    labels: tuple[str, ...]
    traces: tuple[str, ...]

    @property
    def name(self) -> str:
        return f"{self.rater}.{self.round}"

    @property
    def handout(self) -> str:
        return f"{HANDOUTS}/{self.name}{PACKET_SUFFIX}"

    @property
    def original(self) -> str:
        """Return the path of a second copy, since the handout may be moved or sent away."""
        return f"{PRIVATE}/issued/{self.name}.json"

    @property
    def collected(self) -> str:
        return f"{PRIVATE}/collected/{self.name}{LOG_SUFFIX}"


class PacketRegister(Record):
    """The ledger: the key to the aliases, and the packets in the order they were handed out."""

    key: str
    words: dict[str, int] = {}
    issues: tuple[IssuedPacket, ...] = ()

    @property
    def fingerprint(self) -> str:
        return keyed_hash("fingerprint", self.key)[:16]

    def of(self, phase: str) -> list[IssuedPacket]:
        return [issue for issue in self.issues if issue.phase == phase]

    def read(self, study: Study, issue: IssuedPacket, log: Path) -> Returned:
        return read_log(log, packet_of(study, issue), aliases(self.key, issue.traces))

    def returned(self, study: Study, issue: IssuedPacket) -> Returned | None:
        log = study.root / issue.collected
        return self.read(study, issue, log) if log.is_file() else None


def packet_of(study: Study, issue: IssuedPacket) -> Packet:
    """Read a packet as it was issued."""
    return read_packet(study.root / issue.original)


@contextmanager
def locked_register(study: Study) -> Iterator[PacketRegister]:
    """Yield the ledger, to one command at a time. A new one is not on disk until it is saved."""
    with FileLock(study.local_folder() / "ledger.lock"):
        yield _load(study)


def save(study: Study, register: PacketRegister) -> None:
    """Write the ledger."""
    write_private(
        study, REGISTER, json_text({"format": _FORMAT, "version": 1, **register.stored()})
    )


def write_private(study: Study, path: str, data: bytes | str) -> None:
    """Write a file under private/, which git is told to ignore."""
    study.write(f"{PRIVATE}/.gitignore", "*\n")
    study.write(path, data)


def _load(study: Study) -> PacketRegister:
    records = study.listing(record_path("labelling-*"))
    if not study.has(REGISTER):
        if records:
            raise InputError(
                f"{REGISTER}: is not here, and {records[0]} shows that packets were made. Run this "
                f"where they were made, or copy {PRIVATE}/ from there."
            )
        is_rehearsal = study.plan.manifest.kind == "rehearsal"
        return PacketRegister(
            key=keyed_hash("rehearsal") if is_rehearsal else secrets.token_hex(32)
        )
    remedy = "Restore it from your backup."
    register = load_document(study.text(REGISTER), PacketRegister, _FORMAT, REGISTER, remedy)
    for path in records:
        facts = load_record(study, path.split("/")[1]).facts(LabellingProgress)
        if facts.key != register.fingerprint or facts.packets > len(register.issues):
            raise InputError(
                f"{REGISTER}: is not the ledger that {path} was made with, or is an older copy. "
                f"Copy {PRIVATE}/ from whoever ran `amv packets` last."
            )
    return register
