"""A source's files, known by digest. The cache is named by digest too, so any path is safe."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any

from ..errors import InputError
from ..files import decode, read_bytes, sha256
from ..records import Run

_PIN = re.compile(r"([0-9a-fA-F]{64}) [ *](?:\./)?(.+)")
_LITTER = re.compile(r"(^|/)(\.|__MACOSX/|Thumbs\.db$|desktop\.ini$)")


def parse_pins(text: str, place: object) -> dict[str, str]:
    """Return each path's digest, from lines as `sha256sum` prints them."""
    pins: dict[str, str] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.startswith("#"):
            continue
        match = _PIN.fullmatch(line.strip(" \t"))
        if not match or match[2].startswith("/") or ".." in PurePosixPath(match[2]).parts:
            raise InputError(
                f"{place}, line {number}: expected a SHA-256, two spaces and a path inside the "
                "source, as sha256sum prints them. Correct the line."
            )
        if match[2] in pins:
            raise InputError(f"{place}, line {number}: {match[2]} is pinned twice. Keep one.")
        pins[match[2]] = match[1].lower()
    return pins


def pin_folder(folder: Path) -> str:
    """Return the pins of a folder's files, less hidden ones and what a desktop leaves there."""
    paths = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))
    files = [path for path in paths if (folder / path).is_file() and not _LITTER.search(path)]
    return "".join(f"{sha256(read_bytes(folder / path))}  {path}\n" for path in files)


@dataclass(frozen=True)
class SourceFiles:
    """A source's pinned files. `base` holds the runs of the source that it builds on, if any."""

    name: str
    pins: Mapping[str, str]
    cache: Path
    base: Sequence[Run] = ()

    def matching(self, pattern: str = "*") -> list[str]:
        """Return the pinned paths that match, in order. `*` also matches `/`."""
        return sorted(path for path in self.pins if fnmatchcase(path, pattern))

    def cached(self, path: str) -> bytes | None:
        location = self.cache / self.pins[path]
        data = read_bytes(location) if location.is_file() else None
        return data if data is not None and sha256(data) == self.pins[path] else None

    def read(self, path: str) -> bytes:
        if path not in self.pins:
            raise InputError(f"corpus/{self.name}.sha256: does not pin {path}. Add it.")
        if (data := self.cached(path)) is None:
            raise InputError(f"{self.name}/{path}: has not been fetched. Run `amv fetch`.")
        return data

    def text(self, path: str) -> str:
        return decode(self.read(path), f"{self.name}/{path}")

    def json(self, path: str) -> Any:
        return self._parse(self.text(path), path, 0)

    def json_lines(self, path: str) -> Iterator[Any]:
        for offset, line in enumerate(self.text(path).split("\n")):
            if line.strip():
                yield self._parse(line, path, offset)

    def _parse(self, text: str, path: str, offset: int) -> Any:
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{self.name}/{path}, line {offset + error.lineno}: is not JSON ({error.msg}). "
                "Fix the file, or pin another."
            ) from error
