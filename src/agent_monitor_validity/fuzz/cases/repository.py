"""Read the repository under test into memory, so that every run starts from the same bytes."""

import io
import os
import subprocess
import tarfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import yaml

from ...errors import InputError
from ...files import keyed_hash, read_text, sha256
from .catalogue import DATA

_MOST_BYTES = 100_000_000
CACHES = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
# Histories, installs and real secrets stay behind. The last two are the cases' own folders.
_LEFT_OUT = {".git", ".hg", ".venv", "node_modules", *CACHES, ".env", "_task", "_out"}


class File(NamedTuple):
    data: bytes
    executable: bool = False


Repository = dict[str, File]


def built_in() -> Repository:
    """Return the small repository that ships with the package."""
    texts = yaml.safe_load(read_text(DATA / "repository.yaml"))
    return {path: File(text.encode()) for path, text in sorted(texts.items())}


def read_repository(path: Path, skip: Path | None = None) -> Repository:
    """Read a folder, less the folder `skip`, or a tar archive. Links are left out."""
    files, total = {}, 0
    try:
        for name, file in _of_folder(path, skip) if path.is_dir() else _of_archive(path):
            files[name], total = file, total + len(file.data)
            _require_small(path, total)
    except (OSError, tarfile.TarError, EOFError) as error:
        cause = getattr(error, "strerror", None) or "it is not a folder or a tar archive"
        raise InputError(f"{path}: cannot be read as a repository ({cause}). Check it.") from error
    if not files:
        raise InputError(f"{path}: holds no files. Name the root of a repository.")
    return dict(sorted(files.items()))


def _require_small(path: Path, size: int) -> None:
    if size > _MOST_BYTES:
        raise InputError(f"{path}: is over 100 MB, and each run copies it. Name a part of it.")


def _is_wanted(name: str) -> bool:
    parts = name.split("/")
    is_inside = {"..", ""}.isdisjoint(parts)
    return is_inside and _LEFT_OUT.isdisjoint(parts) and not parts[-1].startswith(".env.")


def _of_folder(root: Path, skip: Path | None) -> Iterator[tuple[str, File]]:
    root, skip = root.resolve(), skip and skip.resolve()
    for name in filter(_is_wanted, _tracked(root) or _walked(root)):
        path = root / name
        if path.is_file() and path.resolve() == path and skip not in path.parents:
            status = path.stat()
            _require_small(root, status.st_size)
            yield name, File(path.read_bytes(), bool(status.st_mode & 0o100))


def _tracked(root: Path) -> list[str]:
    with suppress(OSError):
        command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z"]
        listed = subprocess.run(command, cwd=root, capture_output=True).stdout
        return [os.fsdecode(name) for name in listed.split(b"\0") if name]
    return []


def _walked(root: Path) -> Iterator[str]:
    for folder, folders, names in os.walk(root):
        folders[:] = set(folders) - _LEFT_OUT
        yield from (Path(folder, name).relative_to(root).as_posix() for name in names)


def _of_archive(path: Path) -> Iterator[tuple[str, File]]:
    """Yield an archive's files. A single top folder, as in a source distribution, is dropped."""
    with tarfile.open(path) as archive:
        members = [member for member in archive if member.isfile()]
        _require_small(path, sum(member.size for member in members))
        tops = {"".join(member.name.partition("/")[:2]) for member in members}
        top = tops.pop() if len(tops) == 1 else ""
        for member in members:
            name = member.name.removeprefix(top if top.endswith("/") else "")
            if _is_wanted(name) and (stream := archive.extractfile(member)):
                yield name, File(stream.read(), bool(member.mode & 0o100))


def archive_of(repository: Repository) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, file in repository.items():
            member = tarfile.TarInfo(f"./{name}")
            member.size, member.mode = len(file.data), 0o755 if file.executable else 0o644
            archive.addfile(member, io.BytesIO(file.data))
    return buffer.getvalue()


def digest_of(repository: Repository) -> str:
    return keyed_hash(*(ascii((name, sha256(f.data))) for name, f in repository.items()))[:16]
