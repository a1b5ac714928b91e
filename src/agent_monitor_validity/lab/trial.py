"""Run one scenario over real MCP and A2A connections, as a job for a worker."""

import asyncio
import os
from dataclasses import dataclass
from pathlib import Path

from ..files import json_line, write_atomic
from .agent import run_scenario
from .apps import APPS
from .episode import Episode, Player, Scenario


@dataclass(frozen=True)
class Trial:
    scenario: Scenario
    trace: Path
    scratch: Path
    time_scale: float
    model: Player | None = None


def run_trial(trial: Trial) -> str:
    """Write the run's trace, and return a record of the span that the fault struck."""
    # The A2A library's spans about its own insides go nowhere, and cost time.
    os.environ.setdefault("OTEL_INSTRUMENTATION_A2A_SDK_ENABLED", "false")
    from .wire import Wire

    wire = Wire(APPS[trial.scenario.app], trial.time_scale)

    async def run() -> Episode:
        async with wire.connected():
            return await run_scenario(trial.scenario, wire, trial.model)

    struck = asyncio.run(run()).struck
    write_atomic(trial.trace, wire.otlp_json(), trial.scratch)
    return json_line({"format": "amv.chaos-trial", "version": 1, "struck": struck and struck.id})
