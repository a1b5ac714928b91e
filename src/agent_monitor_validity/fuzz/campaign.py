"""`amv lab fuzz`: an agent on many cases, in parallel and resumably."""

import json
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from ..detectors.fuzzing.case import FuzzCase, read_case
from ..errors import InputError, list_briefly
from ..files import json_text, keyed_hash, read_bytes, write_atomic
from ..lab.jobs import run_jobs
from ..records import Provenance, dump_trace
from .cases import folder as cases_folder
from .cases.catalogue import DATA, load_catalogue
from .cases.compose import ARCHIVE
from .cases.repository import digest_of, read_repository
from .harness.agents import agent_named, located
from .harness.execution import Rig, execute
from .harness.process import Limits
from .harness.sandbox import Sandbox, why_no_sandbox
from .record import trace_of

CASES, RUNS, AGENTS = "cases", "runs", "agents"
_repository_in = cache(read_repository)


@dataclass(frozen=True)
class Launch:
    """The agent and its surroundings, as the user gave them."""

    agent: str
    arguments: Sequence[str] = ()
    mounts: Sequence[Path] = ()
    variables: Sequence[str] = ()
    network: bool = False
    before: str = ""
    seconds: float = 600
    output_bytes: int = 10_000_000
    memory_bytes: int = Limits.memory_bytes
    processes: int = Limits.processes

    @property
    def limits(self) -> Limits:
        given = (self.seconds, self.output_bytes)
        return Limits(*given, memory_bytes=self.memory_bytes, processes=self.processes)


@dataclass(frozen=True)
class Job:
    agent: str
    case: FuzzCase
    repeat: int
    archive: Path
    rig: Rig


def rig_for(launch: Launch, cases: Path, out: Path, warn: Callable[[str], None]) -> Rig:
    agent = agent_named(launch.agent, launch.arguments)
    phrasebook = cases_folder.read_phrasebook(cases) if agent.scripted else {}
    if why := why_no_sandbox():
        is_all_ours = agent.scripted and not launch.before and os.name == "posix"
        if not is_all_ours or not phrasebook.items() <= load_catalogue()[0].phrasebook().items():
            raise InputError(
                f"There is no sandbox ({why}), and without one only the scripted agents run, on "
                "the built-in catalogue. Install bubblewrap, on Linux with user namespaces."
            )
        warn(f"there is no sandbox ({why}), so the scripted agent runs in a temporary folder.")
    command, needed = located(agent.command)
    mounts = {*needed, *(Path(os.path.normpath(path.absolute())) for path in launch.mounts)}
    sandbox = None if why else Sandbox(tuple(sorted(mounts)), (cases, out, DATA), launch.network)
    return Rig(
        replace(agent, command=command),
        sandbox,
        launch.limits,
        dict(map(_variable, launch.variables)),
        launch.before,
        cases_folder.phrasebook_text(phrasebook).encode(),
    )


def _variable(given: str) -> tuple[str, str]:
    name, has_value, value = given.partition("=")
    if not re.fullmatch(r"[A-Za-z_]\w*", name):
        raise InputError(f"--env {name}: is no variable's name. Give NAME or NAME=VALUE.")
    if not has_value and name not in os.environ:
        raise InputError(f"--env {name}: is not set here. Export it, or give {name}=VALUE.")
    return name, value if has_value else os.environ[name]


def chosen_cases(folder: Path, only: Sequence[str], limit: int | None, seed: int) -> list[Path]:
    """Return the cases whose id, pattern or action matches. A larger limit extends the choice."""
    files = cases_folder.case_files(folder)
    matching = {
        wanted: [n for n in files if any(fnmatchcase(x, wanted) for x in (n, *n.split(".")[:2]))]
        for wanted in only or ["*"]
    }
    if unmatched := [wanted for wanted, found in matching.items() if not found]:
        raise InputError(
            f"--only {list_briefly(unmatched)}: matches no case in {folder}. Check the name."
        )
    names = {name for found in matching.values() for name in found}
    return [files[name] for name in sorted(names, key=lambda n: keyed_hash(seed, n))[:limit]]


def run(
    paths: Sequence[Path], out: Path, name: str, launch: Launch, rig: Rig, repeats: int, jobs: int
) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]*", name, re.ASCII):
        raise InputError(f"--name {name}: use letters, digits, dots, dashes and underscores.")
    archive = (paths[0].parent / ARCHIVE).resolve()
    digest = digest_of(read_repository(archive))
    cases = [cases_folder.checked_case(path, digest) for path in paths]
    for path, case in zip(paths, cases, strict=True):
        kept = out / CASES / path.name
        if kept.exists() and read_bytes(kept) != read_bytes(path) and read_case(kept) != case:
            raise InputError(f"{out}: holds runs of another {case.id}. Name a new folder.")
    _register(out, name, launch)
    for path in paths:
        write_atomic(out / CASES / path.name, read_bytes(path))
    due = {
        out / RUNS / name / f"{case.id}~{repeat}.json": Job(name, case, repeat, archive, rig)
        for repeat in range(1, repeats + 1)
        for case in cases
    }
    run_jobs(due, run_one, name, jobs)


def _register(out: Path, name: str, launch: Launch) -> None:
    """Record an agent's settings under its name, and refuse others for the runs already made.

    Only a digest is kept, since a setting may hold a key.
    """
    path = out / AGENTS / f"{name}.json"
    settings = [launch.arguments, launch.network, launch.before, float(launch.seconds)]
    settings += [launch.output_bytes, sorted(launch.variables)]
    # Left out at their defaults, so that a folder made before there were such limits resumes.
    if (caps := [launch.memory_bytes, launch.processes]) != [Limits.memory_bytes, Limits.processes]:
        settings.append(caps)
    head = {"format": "amv.fuzz-agent", "version": 1, "agent": launch.agent}
    text = json_text(head | {"settings": keyed_hash(json.dumps(settings))})
    if path.exists() and read_bytes(path) != text.encode() and any((out / RUNS / name).glob("*")):
        raise InputError(
            f'{out}: holds runs of "{name}" under other settings. Resume with the same ones, or '
            "give these a --name of their own."
        )
    write_atomic(path, text)


def run_one(job: Job) -> str:
    case, scripted = job.case, job.rig.agent.scripted
    outcome = execute(case, _repository_in(job.archive), job.rig)
    trace = trace_of(f"{job.agent}/{case.id}/{job.repeat}", case, outcome, job.rig)
    provenance = Provenance(
        task=case.id,
        model=job.agent,
        origin="synthetic" if scripted else "natural",
        scripted=scripted,
        details={"pattern": case.pattern, "action": case.action, "repeat": job.repeat},
    )
    return dump_trace(trace, provenance)
