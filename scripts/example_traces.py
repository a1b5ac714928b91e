"""Write the traces on which the README tries `amv check`: scripted agents, some in a loop."""

from pathlib import Path

import zstandard

from agent_monitor_validity.files import write_atomic
from agent_monitor_validity.lab.agent import scripted_runs
from agent_monitor_validity.records import dump_trace
from agent_monitor_validity.tables.write import write_table

# These requests are none of the demo's or the root study's.
TASKS = range(1000, 2000)
TROUBLES = ("infinite_loop", *[""] * 7)
EXAMPLES = Path(__file__).parent.parent / "examples"

if __name__ == "__main__":
    runs = [r for r in scripted_runs(TASKS, 1, troubles=TROUBLES, origin="synthetic") if r.trace]
    lines = (dump_trace(r.trace, r.provenance.model_copy(update={"fault": ""})) for r in runs)
    packed = zstandard.compress("".join(lines).encode(), 19)
    write_atomic(EXAMPLES / "traces" / "scripted.jsonl.zst", packed)
    truth = [(r.trace.id, int(r.provenance.fault == TROUBLES[0]), "injector") for r in runs]
    write_table(EXAMPLES / "loops.csv", ("trace_id", "value", "kind"), truth)
