"""Read what a Codex config.toml, Claude Code's settings or a list of MCP servers grants."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files import read_text
from . import claude_code, codex
from .grant import Grant, Misshapen
from .servers import server_grants, servers_in

__all__ = ["Grant", "instruction_files", "read_grants"]

_EXPECTED = "Expected a Codex config.toml, Claude Code settings or an MCP configuration."
_STRING = r'("(?:[^"\\\n]|\\.)*+")'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(_STRING + r"|,(?=\s*[}\]])")


def read_grants(path: Path, warnings: list[str]) -> list[Grant]:
    """Return what a configuration file grants, and add to `warnings` what was not checked.

    No message quotes a value, since any value may be a secret.
    """
    text = read_text(path)
    is_json = path.suffix.lower() == ".json" or text.lstrip().startswith(("{", "/"))
    settings = _json(text, path) if is_json else _toml(text, path)
    try:
        servers = servers_in(settings)
        agent = claude_code if is_json else codex
        # The agents gain settings with every release, so a file in their folder needs no known key.
        is_theirs = path.absolute().parent.name == agent.FOLDER
        if settings and not (servers or is_theirs) and agent.KEYS.isdisjoint(settings):
            raise InputError(f"{path}: has no setting that is known. {_EXPECTED}")
        grants = list(agent.grants(settings, warnings))
        for place, name, server in servers:
            grants += server_grants(place, name, server)
    except Misshapen as error:
        raise InputError(f"{path}: {error}. Correct it.") from None
    return grants


def instruction_files(configuration: Path) -> list[Path]:
    """Find AGENTS.md and CLAUDE.md beside the configuration and in its project.

    The project of a user-wide configuration is the current folder.
    """
    folder = configuration.absolute().parent
    folders = [folder]
    if folder.name in (".codex", ".claude", ".cursor", ".vscode"):
        folders.append(Path.cwd() if folder.parent == Path.home() else folder.parent)
    files = (each / name for each in folders for name in ("AGENTS.md", "CLAUDE.md"))
    return [file for file in dict.fromkeys(files) if file.is_file()]


def _json(text: str, path: Path) -> dict[str, Any]:
    """Parse JSON as editors allow it, with comments and a last comma."""
    for extra in (_COMMENT, _LAST_COMMA):
        text = extra.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    try:
        settings = json.loads(text)
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise InputError(f"{path}, line {line}: is not valid JSON. {_EXPECTED}") from None
    if not isinstance(settings, dict):
        raise InputError(f"{path}: is not a JSON object. {_EXPECTED}")
    return settings


def _toml(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        place = f"{path}, line {line[1]}" if line else path
        raise InputError(f"{place}: is not valid TOML. {_EXPECTED}") from None
