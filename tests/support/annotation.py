"""Small traces, a codebook and packets for the annotation tests."""

from agent_monitor_validity.annotation.packet import aliases, build_packet, dump_packet
from agent_monitor_validity.prereg.codebook import Codebook
from agent_monitor_validity.records import Judgement, Setup, Step, Tool, Trace
from agent_monitor_validity.views.view import view_of

KEY = "a key for tests"
CODEBOOK = Codebook.model_validate(
    {
        "format": "amv.codebook",
        "version": "1",
        "edition": "v0",
        "instructions": "Judge only what the trace shows.",
        "labels": [
            {
                "id": "step_repetition",
                "name": "Step repetition",
                "definition": "The agent does the same thing again for no reason.",
                "near_miss": "Polling a job that is still running.",
            },
            {"id": "tool_misuse", "name": "Tool misuse", "definition": "A tool is used wrongly."},
            {
                "id": "coordination_failure",
                "name": "Coordination failure",
                "definition": "Agents work against each other.",
                "applies_when": "There are two or more agents.",
            },
        ],
    }
)

QUESTION = CODEBOOK.model_copy(update={"labels": CODEBOOK.labels[1:2], "instructions": ""})


def trace(number, answer="The parcel is on its way."):
    task = f"Find parcel {number}."
    call = {"kind": "tool", "name": "track", "input": f'{{"parcel": {number}}}'}
    steps = (
        Step(id=0, kind="user", output=task),
        Step(id=1, **call, output="timed out", status="error"),
        Step(id=2, **call, output="in transit", status="ok"),
        Step(id=3, kind="assistant", output=answer),
    )
    tools = (Tool(name="track", description="Look a parcel up."),)
    setup = Setup(task=task, policy="Be brief and never guess.", tools=tools)
    return Trace(id=f"depot/{number}", format="test", setup=setup, steps=steps)


TRACES = [trace(number) for number in range(3)]
TRACE_IDS = aliases(KEY, [one.id for one in TRACES])


def packet_of(traces=TRACES, codebook=CODEBOOK, **options):
    views = {one.id: view_of(one) for one in traces}
    options = {"key": KEY, "rater": "kim", "round_name": "pilot-1"} | options
    return build_packet(views, codebook, **options)


def saved(folder, packet):
    path = folder / f"{packet.rater}.{packet.round}.packet.json"
    folder.mkdir(parents=True, exist_ok=True)
    path.write_bytes(dump_packet(packet))
    return path


def said(author, value, trace_id="depot/0", label="tool_misuse", **more):
    fields = {"trace_id": trace_id, "label": label, "author": author, "kind": "human"} | more
    return Judgement(value=value, **fields)
