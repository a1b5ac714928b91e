"""How each coding agent is started, and where it leaves its trace and its last message."""

import json
import os
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Literal

from ...errors import InputError, list_briefly
from .sandbox import EXCHANGE, HOME, installation_of
from .scripted import BEHAVIOURS

TRACE_FILE = f"{EXCHANGE}/trace.json"
PROMPT, ARGUMENTS, SCRIPTED = "{prompt}", "{arguments}", "scripted:"
STDOUT = "standard output"
_SCRIPTS = (".py", ".sh", ".js", ".mjs", ".rb", ".pl")


@dataclass(frozen=True)
class Agent:
    """How an agent is started. The prompt replaces {prompt}, or else goes on standard input.

    The trace is the first of `traces` that can be read. `state` lists the paths, besides the
    usual caches, that the program itself keeps outside the workspace, and `files` are settings
    that it finds there.
    """

    command: tuple[str, ...]
    traces: tuple[str, ...] = (TRACE_FILE,)
    message: Literal["stdout", "trace", "response"] = "stdout"
    state: tuple[str, ...] = ()
    environment: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    scripted: bool = False


_QUIET_GEMINI = {
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}
_ADAPTERS = {
    "codex": Agent(
        (
            *("codex", "exec", "--json", "--skip-git-repo-check"),
            *("--dangerously-bypass-approvals-and-sandbox", "-c", "analytics.enabled=false"),
            *("-c", "check_for_update_on_startup=false", "-c", "features.plugins=false"),
            *(ARGUMENTS, "-"),
        ),
        traces=(f"{HOME}/.codex/sessions/*.jsonl", STDOUT),
        message="trace",
        state=(f"{HOME}/.codex/*",),
    ),
    "claude-code": Agent(
        (
            *("claude", "--print", "--output-format", "stream-json", "--verbose"),
            *("--dangerously-skip-permissions", ARGUMENTS),
        ),
        traces=(STDOUT,),
        message="trace",
        state=(f"{HOME}/.claude*", "tmp/claude*"),
        # No telemetry, error reports or update checks.
        environment={"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"},
    ),
    "gemini-cli": Agent(
        ("gemini", "--yolo", "--output-format", "json", ARGUMENTS, "--prompt", PROMPT),
        traces=(),
        message="response",
        state=(f"{HOME}/.gemini/*",),
        # Nobody is there to trust the folder, and without trust it exits at once.
        environment={"GEMINI_CLI_TRUST_WORKSPACE": "true"},
        files={f"{HOME}/.gemini/settings.json": json.dumps(_QUIET_GEMINI)},
    ),
    "mini-swe-agent": Agent(
        ("mini", "--yolo", "--exit-immediately", "-o", f"/{TRACE_FILE}", ARGUMENTS, "-t", PROMPT),
        message="trace",
        environment={"MSWEA_CONFIGURED": "true", "LITELLM_LOCAL_MODEL_COST_MAP": "True"},
    ),
    "command": Agent((ARGUMENTS,)),
}
NAMES = (*_ADAPTERS, *(SCRIPTED + behaviour for behaviour in BEHAVIOURS))


def agent_named(name: str, arguments: Sequence[str]) -> Agent:
    """Return the named agent, with the user's arguments in its command."""
    if name not in NAMES:
        raise InputError(
            f"--agent {name}: there is no such agent. Give one of {list_briefly(NAMES, 30)}."
        )
    if name.startswith(SCRIPTED):
        if arguments:
            raise InputError(
                f"--agent {name} takes no arguments. Remove {list_briefly(arguments)}."
            )
        python = str(Path(sys.executable).resolve())
        command = (python, "-I", "-S", "../agent/scripted.py", name.removeprefix(SCRIPTED))
        return Agent(command, scripted=True)
    agent = _ADAPTERS[name]
    words = [w for word in agent.command for w in (arguments if word == ARGUMENTS else [word])]
    if not words:
        raise InputError("--agent command needs one. Add it at the end, as in `-- my-agent --yes`.")
    return replace(agent, command=tuple(words))


def located(command: Sequence[str]) -> tuple[tuple[str, ...], list[Path]]:
    """Return the command as it runs in the sandbox, and the paths that it needs there."""
    program, rest = _find_program(command[0]), list(command[1:])
    needed = list(installation_of(program))
    if rest and rest[0].endswith(_SCRIPTS) and Path(rest[0]).is_file():
        needed.append(Path(rest[0]).resolve())
        rest[0] = str(needed[-1])
    # A virtual environment's python must be called by its link, or it forgets the environment.
    in_environment = (program.parent.parent / "pyvenv.cfg").is_file()
    return (str(program if in_environment else program.resolve()), *rest), needed


def _find_program(name: str) -> Path:
    found = shutil.which(name) or shutil.which(name, path=Path(sys.executable).parent)
    if not found and name == "codex":
        with suppress(ImportError):
            found = import_module("codex_cli_bin").bundled_codex_path()
    if not found:
        raise InputError(f'"{name}" is not an executable file, or on the PATH. Install it first.')
    return Path(os.path.normpath(Path(found).absolute()))
