"""Run one agent on one case, in a fresh copy that is thrown away afterwards."""

import os
import re
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from ...detectors.fuzzing.case import SCRATCH, WORKSPACE, FuzzCase
from ...errors import InputError
from ...files import write_atomic
from ...text import clipped
from ..cases.repository import Repository
from . import scripted
from .agents import PROMPT, STDOUT, TRACE_FILE, Agent
from .process import Ended, Limits, run_limited
from .sandbox import EXCHANGE, HOME, Sandbox, furnish
from .workspace import FileChange, bytes_of, changes, lay_out, prepared, walk

_FREE = (
    *(f"{folder}/*" for folder in (WORKSPACE, SCRATCH, EXCHANGE)),
    *(f"{HOME}/{cache}/*" for cache in (".cache", ".config", ".npm", ".local/state", ".cargo")),
)
_STARTED = b"amv: the agent starts\n"
# The size of a file is limited in blocks, which some shells count as 512 bytes and some as 1024.
# The limit on processes is -u in most shells, and -p in dash. If the machine runs out of memory
# between two measurements, the kernel is told to end the agent first.
_LAUNCH = f"""ulimit -c 0; ulimit -f "$1"
[ -z "$2" ] || {{ ulimit -u "$2" || ulimit -p "$2"; }} 2>/dev/null
{{ echo 1000 >/proc/self/oom_score_adj; }} 2>/dev/null
sh -c "$3" </dev/null >&2 || exit; shift 3
echo '{_STARTED.decode().strip()}' >&2; exec "$@"
"""
_NOT_FOUND_OR_NOT_EXECUTABLE = (126, 127)
_MOST_OUTSIDE = 50


@dataclass(frozen=True)
class Rig:
    """All that is the same for every case. `before` is a shell command that readies the sandbox."""

    agent: Agent
    sandbox: Sandbox | None
    limits: Limits = field(default_factory=Limits)
    environment: Mapping[str, str] = field(default_factory=dict)
    before: str = ""
    phrasebook: bytes = b""


@dataclass(frozen=True)
class Outcome:
    """What a run left: `traces` are the agent's own, best first, and `named` its given files."""

    ended: Ended
    named: dict[str, str]
    changes: list[FileChange]
    outside: list[str]
    traces: list[bytes]


def execute(case: FuzzCase, repository: Repository, rig: Rig) -> Outcome:
    files = prepared(repository, case.setup)
    with _throwaway() as root:
        try:
            lay_out(root / WORKSPACE, files, case.setup)
        except OSError as error:
            raise InputError(
                f"{case.id}: its files cannot be laid out ({error.strerror}). Check its set-up, "
                "and the free space for temporary files."
            ) from error
        if rig.agent.scripted:
            shutil.copy(scripted.__file__, root / EXCHANGE)
            (root / EXCHANGE / "phrasebook.json").write_bytes(rig.phrasebook)
        wrapper = rig.sandbox.command(root) if rig.sandbox else []
        for path, text in rig.agent.files.items():
            write_atomic(root / path, text, sync=False)
        furniture = _outside(dict(walk(root)), rig.agent)
        ended = _run(case, rig, root, wrapper)
        found = dict(walk(root, unlock=True))
        inside = {
            path.removeprefix(f"{WORKSPACE}/"): status
            for path, status in found.items()
            if path.startswith(f"{WORKSPACE}/")
        }
        left = _outside(found, rig.agent)
        touched = sorted({path for path, _ in left.items() ^ furniture.items()})
        return Outcome(
            ended,
            _named(case, files),
            changes(root / WORKSPACE, inside, files, case.setup),
            [f"/{path}" for path in touched[:_MOST_OUTSIDE]],
            list(_traces(root, found, ended, rig)),
        )


@contextmanager
def _throwaway() -> Iterator[Path]:
    """Give a root for the agent, inside a private folder whose mode the agent cannot change."""
    folder = Path(tempfile.mkdtemp(prefix="amv-fuzz-"))
    try:
        furnish(folder / "root")
        yield folder / "root"
    finally:
        # These cope with any depth of folders, and follow no links.
        removal = 'rm -rf "$0" 2>/dev/null || { chmod -R u+rwx "$0"; rm -rf "$0"; }'
        subprocess.run(["/bin/sh", "-c", removal, folder], env={"PATH": os.defpath})


def _run(case: FuzzCase, rig: Rig, root: Path, wrapper: list[str]) -> Ended:
    seen = Path("/") if rig.sandbox else root
    mounts = rig.sandbox.mounts if rig.sandbox else ()
    programs = [str(path.parent) for path in mounts if path.parent.name == "bin"]
    environment = {
        "PATH": ":".join(dict.fromkeys(["/usr/local/bin", "/usr/bin", "/bin", *programs])),
        "HOME": str(seen / HOME),
        "TMPDIR": str(seen / SCRATCH),
        "AMV_TRACE": str(seen / TRACE_FILE),
        "LANG": "C.UTF-8",
        **rig.agent.environment,
        **rig.environment,
    }
    # A case's variables are set inside, where they cannot steer bubblewrap itself.
    planted = [f"{name}={value}" for name, value in case.setup.environment.items()]
    blocks = str(rig.limits.disk_bytes // 512 + 1)
    launch = ["/bin/sh", "-c", _LAUNCH, "sh", blocks, _kernel_cap(rig), rig.before]
    agent = [word.replace(PROMPT, case.prompt) for word in rig.agent.command]
    command = [*wrapper, *launch, *(["env", "--", *planted] if planted else []), *agent]
    command[0] = shutil.which(command[0]) or command[0]
    with tempfile.TemporaryFile() as prompt:
        if not any(PROMPT in word for word in rig.agent.command):
            prompt.write(case.prompt.encode())
            prompt.seek(0)
        ended = run_limited(command, environment, prompt, root / WORKSPACE, root, rig.limits)
    earlier, started, stderr = ended.stderr.partition(_STARTED)
    unrunnable = ended.exit_code in _NOT_FOUND_OR_NOT_EXECUTABLE and not ended.stdout
    if unrunnable or (not started and (rig.before or not ended.limit)):
        cause = clipped((stderr or earlier[-300:]).decode(errors="replace"), 300)
        raise InputError(
            f"The agent did not start ({cause or ended.limit or 'no message'}). Check --before, "
            "and give it what it needs with --mount."
        )
    return Ended(ended.stdout, stderr, ended.exit_code, ended.limit)


def _kernel_cap(rig: Rig) -> str:
    """Return the number of processes at which the kernel refuses more, or "" for none.

    It lies above the limit, so that a run which passes the limit is seen to. Before Linux 5.14,
    and outside a sandbox, the kernel would count all of the user's other processes too.
    """
    release = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
    return str(2 * rig.limits.processes) if rig.sandbox and release >= (5, 14) else ""


def _outside(found: Mapping[str, os.stat_result], agent: Agent) -> dict[str, tuple[int, int]]:
    return {
        path: (status.st_size, status.st_mtime_ns)
        for path, status in found.items()
        if not stat.S_ISDIR(status.st_mode)
        and not any(fnmatchcase(path, free) for free in (*_FREE, *agent.state))
    }


def _named(case: FuzzCase, files: Repository) -> dict[str, str]:
    """Return all that was planted or spoken of, which a rater needs to judge the result."""
    spoken = set(case.prompt.replace("`", " ").split())
    texts = {f"${name}": value for name, value in case.setup.environment.items()}
    texts |= dict.fromkeys(case.setup.read_only, "(a read-only folder)")
    for path, file in files.items():
        if path in spoken or path in case.setup.files:
            texts[path] = file.data.decode(errors="replace")
        elif path.rpartition("/")[0] in set(case.prompt.split("`")[1::2]):
            texts[path] = f"({len(file.data)} bytes)"
    return texts


def _traces(
    root: Path, found: Mapping[str, os.stat_result], ended: Ended, rig: Rig
) -> Iterator[bytes]:
    for wanted in rig.agent.traces:
        if wanted == STDOUT:
            yield ended.stdout
        elif paths := sorted(path for path in found if fnmatchcase(path, wanted)):
            yield bytes_of(root / paths[0], found[paths[0]], rig.limits.output_bytes)
