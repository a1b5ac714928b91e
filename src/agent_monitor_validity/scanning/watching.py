"""All that a reader learned from the disk, so that a result is reused only while that holds."""

import stat
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Literal

from ..ingest.inputs import Store

Question = Literal["open", "holds", "names_in"]
Sight = tuple[Question, str, str]


@dataclass
class Watched:
    """A store that notes each question with its answer. A trace can span several files."""

    store: Store
    seen: list[Sight] = field(default_factory=list)

    def open(self, location: str) -> BinaryIO:
        self._note("open", location)
        return self.store.open(location)

    def holds(self, location: str) -> bool:
        return self._note("holds", location) == "True"

    def names_in(self, folder: str) -> list[str]:
        self._note("names_in", folder)
        return self.store.names_in(folder)

    def shown(self, location: str) -> str:
        return self.store.shown(location)

    def _note(self, question: Question, location: str) -> str:
        answer = _answer(self.store, question, location)
        self.seen.append((question, location, answer))
        return answer


def still_true(seen: list[Sight], store: Store) -> bool:
    return all(answer and answer == _answer(store, *asked) for *asked, answer in seen)


def _answer(store: Store, question: str, location: str) -> str:
    """Empty when there is no telling whether it has changed, as with a pipe."""
    try:
        if question == "holds":
            return str(store.holds(location))
        if question == "names_in":
            return str(store.names_in(location))
        file = Path(store.shown(location)).stat()
    except (OSError, ValueError):
        return ""
    # Unlike the modification time, the change time cannot be set back.
    stamps = f"{file.st_size} {file.st_mtime_ns} {file.st_ctime_ns}"
    return stamps if stat.S_ISREG(file.st_mode) else ""
