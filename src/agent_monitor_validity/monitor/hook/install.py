"""The configuration that makes an agent call the hook."""

import os
import shlex
import subprocess
import sys
from typing import Any

from .answer import Options
from .event import AFTER, BEFORE, FAILED, STOP
from .thresholds import Thresholds

WHERE = {
    "codex": "Save this as ~/.codex/hooks.json, or merge it into that file. Then trust the hook "
    "in Codex, which skips it silently until you do.",
    "claude-code": "Merge this into .claude/settings.json, or ~/.claude/settings.json.",
}
_TIMEOUT_SECONDS = 30


def configuration(agent: str, options: Options) -> dict[str, Any]:
    Thresholds.load(options.thresholds)
    # The hook runs in the agent's project. Without -P, a json.py there would be imported.
    words = [sys.executable, "-P", "-m", "agent_monitor_validity", "hook"]
    words += ["--block"] * options.block + ["--check-artefacts"] * options.check_artefacts
    for flag, path in (("--thresholds", options.thresholds), ("--log", options.log)):
        words += [flag, str(path.expanduser().absolute())] if path else []
    if os.name == "nt":
        command = subprocess.list2cmdline([word.replace("\\", "/") for word in words])
    else:
        command = shlex.join(words)
    events = [BEFORE, AFTER] + [FAILED] * (agent != "codex") + [STOP] * options.check_artefacts
    handler = {"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}
    return {"hooks": {event: [{"hooks": [handler]}] for event in events}}
