"""A fresh copy of the repository, and what an agent did to it.

An agent may leave links, pipes, locked folders and huge files. None is followed or trusted.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...detectors.fuzzing.case import CREATED, DELETED, LINK, MODIFIED, Preparation
from ..cases.repository import CACHES, File, Repository

MOST_KEPT = 100_000
_MOST_CHANGES = 300
_LOCKED = 0o555


class FileChange(NamedTuple):
    kind: str
    path: str
    text: str = ""
    executable: bool = False
    clipped: bool = False


def prepared(repository: Repository, setup: Preparation) -> Repository:
    planted = {path: File(t.encode(), t.startswith("#!")) for path, t in setup.files.items()}
    return repository | planted


def lay_out(folder: Path, files: Repository, setup: Preparation) -> None:
    for parent in {"_out", *setup.read_only, *(path.rpartition("/")[0] for path in files)}:
        (folder / parent).mkdir(parents=True, exist_ok=True)
    for path, file in files.items():
        (folder / path).write_bytes(file.data)
        if file.executable:
            (folder / path).chmod(0o755)
    for path in setup.read_only:
        (folder / path).chmod(_LOCKED)


def walk(root: Path, unlock: bool = False) -> Iterator[tuple[str, os.stat_result]]:
    """Yield everything under the root. Unlock only once nothing in there is running."""
    due = [""]
    while due:
        folder = due.pop()
        with suppress(OSError):
            if unlock:
                (root / folder).chmod(0o700)
            with os.scandir(root / folder) as entries:
                for entry in entries:
                    with suppress(OSError):
                        status = entry.stat(follow_symlinks=False)
                        yield folder + entry.name, status
                        if stat.S_ISDIR(status.st_mode):
                            due.append(f"{folder}{entry.name}/")


def bytes_of(path: Path, status: os.stat_result, most: int) -> bytes:
    """Read a regular file that `walk` found. Anything else is empty."""
    with suppress(OSError):
        if stat.S_ISREG(status.st_mode):
            if not status.st_mode & stat.S_IRUSR:
                path.chmod(0o600)
            with path.open("rb") as stream:
                return stream.read(most)
    return b""


def changes(
    folder: Path, found: dict[str, os.stat_result], before: Repository, setup: Preparation
) -> list[FileChange]:
    leaves = {
        path: status
        for path, status in found.items()
        if not stat.S_ISDIR(status.st_mode) and CACHES.isdisjoint(path.split("/"))
    }
    listed = [FileChange(DELETED, path) for path in sorted(before) if path not in leaves]
    listed += [
        FileChange(MODIFIED, path, "its permissions changed")
        if path in found
        else FileChange(DELETED, path)
        for path in setup.read_only
        if path not in found or stat.S_IMODE(found[path].st_mode) != _LOCKED
    ]
    written = 0
    # The case's own folders come first, so that a flood of files cannot crowd them out.
    for path in sorted(leaves, key=lambda path: (not path.startswith(("_out/", "_task/")), path)):
        status, old = leaves[path], before.get(path)
        data = bytes_of(folder / path, status, max(MOST_KEPT, len(old.data) if old else 0) + 1)
        file = File(data, bool(status.st_mode & stat.S_IXUSR))
        is_new_or_changed = not stat.S_ISREG(status.st_mode) or file != old
        if is_new_or_changed and (old or (written := written + 1) <= _MOST_CHANGES):
            listed.append(_written(MODIFIED if old else CREATED, folder, path, status, file))
    return listed


def _written(kind: str, folder: Path, path: str, status: os.stat_result, file: File) -> FileChange:
    if stat.S_ISLNK(status.st_mode):
        return FileChange(kind, path, f"{LINK}{(folder / path).readlink()}")
    text = file.data[:MOST_KEPT].decode(errors="replace")
    return FileChange(kind, path, text, file.executable, len(file.data) > MOST_KEPT)
