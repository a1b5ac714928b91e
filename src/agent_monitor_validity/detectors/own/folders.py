"""Keeping apart the modules of users' folders, such as v1/helpers.py and v2/helpers.py."""

import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from threading import RLock

_folders: set[Path] = set()
_one_folder_at_a_time = RLock()  # A scan with a judge calls functions from several threads.


def add_folder(folder: Path, root: Path) -> None:
    """Make `folder` importable, last, so that it hides no installed module."""
    _folders.update((folder.resolve(), root.resolve()))
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


@contextmanager
def preferring(folder: Path, names: Collection[str]) -> Iterator[None]:
    """Have `folder` answer for these top-level modules, where another user's folder would."""
    contested = {name: rivals for name in names if (rivals := _rivals(folder, name))}
    with _one_folder_at_a_time if contested else nullcontext():
        for name, rivals in contested.items():
            _put_before(folder, rivals)
            if name in sys.modules:
                _forget(name, rivals)
        yield


def _rivals(folder: Path, name: str) -> set[Path]:
    others = _folders - {folder.resolve()}
    return {other for other in others if (other / f"{name}.py").exists() or (other / name).is_dir()}


def _put_before(folder: Path, rivals: set[Path]) -> None:
    entries = [entry for entry in sys.path if entry != str(folder)]
    places = [n for n, entry in enumerate(entries) if Path(entry).resolve() in rivals]
    if places and str(folder) not in sys.path[: places[0]]:
        entries.insert(places[0], str(folder))
        sys.path[:] = entries


def _forget(name: str, rivals: set[Path]) -> None:
    """Unload a module or package that came from a rival. Code that holds it keeps it."""
    family = [key for key in list(sys.modules) if key.partition(".")[0] == name]
    for key in family:
        if file := getattr(sys.modules[key], "__file__", None):
            depth = key.count(".") + (Path(file).name == "__init__.py")
            if Path(file).parents[depth].resolve() in rivals:
                for member in family:
                    del sys.modules[member]
            return
