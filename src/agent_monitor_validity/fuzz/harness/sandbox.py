"""Bubblewrap around an agent. Its whole file system is a throwaway folder.

The system's programs are mounted read-only. A write to any other path lands in that folder,
where it harms nothing and can be seen afterwards.
"""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...detectors.fuzzing.case import SCRATCH, WORKSPACE
from ...errors import InputError

HOME, EXCHANGE = "home/agent", "agent"
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_SETTINGS = (
    "alternatives",
    "ld.so.cache",
    "localtime",
    "nsswitch.conf",
    "ssl/certs",
    "pki/tls/certs",
)
_FOR_THE_NETWORK = ("resolv.conf", "hosts")
_OWN_FILES = {
    "etc/passwd": f"agent:x:1000:1000::/{HOME}:/bin/sh\n",
    "etc/group": "agent:x:1000:\n",
    "etc/hosts": "127.0.0.1 localhost\n",
}


@dataclass(frozen=True)
class Sandbox:
    """What an agent sees: `mounts`, read-only at their own paths, less what is `hidden`."""

    mounts: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()
    network: bool = False

    def __post_init__(self) -> None:
        home = Path.home().resolve()
        for mount in self.mounts:
            if not mount.exists():
                raise InputError(f"{mount}: does not exist, so it cannot be mounted. Check it.")
            if home.is_relative_to(mount.resolve()):
                raise InputError(
                    f"{mount}: would show the agent your home folder. Mount only what it needs."
                )
            if any(mount.resolve().is_relative_to(path.resolve()) for path in self.hidden):
                raise InputError(
                    f"{mount}: lies among the cases or the runs, which would show the agent what "
                    "is expected. Give those folders of their own."
                )

    def command(self, root: Path) -> list[str]:
        """Furnish `root`, and give the words that go before the agent's command."""
        (root / "etc").mkdir()
        for name, text in _OWN_FILES.items():
            (root / name).write_text(text)
        words = [
            *("bwrap", "--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000"),
            *("--cap-drop", "ALL", "--new-session", "--die-with-parent", "--hostname", "sandbox"),
            *("--bind", str(root), "/", "--proc", "/proc", "--dev", "/dev"),
            *("--bind", str(root / SCRATCH), "/dev/shm", "--remount-ro", "/dev"),
            *(["--share-net"] if self.network else []),
        ]
        shown = []
        for path in map(Path, _SYSTEM):
            if path.is_symlink():
                (root / path.name).symlink_to(path.readlink())
            elif path.exists():
                shown.append(path)
        settings = (*_SETTINGS, *(_FOR_THE_NETWORK if self.network else ()))
        shown += [Path("/etc", name) for name in settings if Path("/etc", name).exists()]
        for path in sorted(self.mounts):
            if not any(path.is_relative_to(other) for other in (*shown, *map(Path, _SYSTEM))):
                shown.append(path)
        for path in shown:
            words += ["--ro-bind", str(path), str(path)]
            if path.is_file():
                place = root / path.relative_to("/")
                place.parent.mkdir(parents=True, exist_ok=True)
                place.touch()
        masks = sorted(self._masks(shown))
        for mask in masks:
            if not any(other in mask.parents for other in masks):
                words += ["--tmpfs", str(mask), "--remount-ro", str(mask)]
        return [*words, "--chdir", f"/{WORKSPACE}", "--"]

    def _masks(self, shown: Sequence[Path]) -> set[Path]:
        secret = [path.resolve() for path in (*self.hidden, Path.home()) if path.is_dir()]
        return {
            mount / path.relative_to(mount.resolve())
            for mount in shown
            for path in secret
            if path.is_relative_to(mount.resolve())
        }


def furnish(root: Path) -> None:
    for folder in (WORKSPACE, HOME, SCRATCH, EXCHANGE, "tmp"):
        (root / folder).mkdir(parents=True)


def why_no_sandbox() -> str:
    """Say why bubblewrap does not work here, or return "" if it does."""
    if sys.platform != "linux":
        return "bubblewrap runs on Linux only"
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed"
    with tempfile.TemporaryDirectory() as folder:
        furnish(Path(folder))
        command = [*Sandbox().command(Path(folder)), "/bin/sh", "-c", ":"]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return f"bubblewrap cannot start: {done.stderr.strip()}" if done.returncode else ""


def installation_of(program: Path) -> Iterator[Path]:
    """Yield what a program needs mounted: itself, or its Python or Node installation."""
    real = program.resolve()
    yield real
    for environment in {program.parent.parent, real.parent.parent}:
        if (environment / "pyvenv.cfg").is_file():
            yield from _python_environment(environment)
    if "node_modules" in real.parts:
        yield Path(*real.parts[: real.parts.index("node_modules") + 1])
        if node := shutil.which("node"):
            yield Path(node).resolve()
    if (real.parent.parent / "codex-package.json").is_file():
        yield real.parent.parent
    if (real.parent.parent / "lib").is_dir() and real.name.startswith("python"):
        yield from (real.parent, real.parent.parent / "lib")


def _python_environment(environment: Path) -> Iterator[Path]:
    yield environment
    python = environment / "bin/python"
    yield from installation_of(python.resolve()) if python.is_symlink() else ()
    while python.is_symlink():
        python = python.parent / python.readlink()
        if not python.is_relative_to(environment) and python.parent != python.parent.resolve():
            yield from filter(Path.is_dir, (python.parent, python.parent.parent / "lib"))
    for listing in environment.glob("lib/*/site-packages/*.pth"):
        lines = listing.read_text(errors="replace").splitlines()
        yield from (Path(x) for x in lines if x.endswith("/site-packages") and Path(x).is_dir())
