"""Write the traces on which the README tries `amv check`: scripted agents, some with a fault."""

from pathlib import Path

import zstandard

from agent_monitor_validity.files import write_atomic
from agent_monitor_validity.lab.agent import scripted_runs
from agent_monitor_validity.records import dump_trace

# These requests are none of the demo's or the root study's.
TASKS = range(1000, 1600)
TROUBLES = ("tool_failure", "a2a_timeout", "infinite_loop", *[""] * 12)
FILE = Path(__file__).parent.parent / "examples" / "traces" / "scripted.jsonl.zst"

if __name__ == "__main__":
    lines = [
        dump_trace(run.trace, run.provenance.model_copy(update={"fault": ""}))
        for run in scripted_runs(TASKS, 1, troubles=TROUBLES, origin="synthetic")
        if run.trace
    ]
    write_atomic(FILE, zstandard.compress("".join(lines).encode(), 19))
    print(f"Wrote {len(lines)} runs to {FILE}.")
