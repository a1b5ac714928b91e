"""A finished study with a full, a pointer and an excluded source, and secrets all through it."""

import json
import shutil

import yaml

from agent_monitor_validity.annotation.forms import Change
from agent_monitor_validity.annotation.log import LabelLog
from agent_monitor_validity.annotation.packet import read_packet
from agent_monitor_validity.ingest.pins import pin_folder
from agent_monitor_validity.records import (
    Judgement,
    Provenance,
    Setup,
    Step,
    Trace,
    dump_judgements,
    dump_trace,
    presence,
)
from agent_monitor_validity.study.analysis.detect import complete, detect, registered_work
from agent_monitor_validity.study.analysis.judge_replies import open_client
from agent_monitor_validity.study.analysis.score import confirmatory, exploratory
from agent_monitor_validity.study.corpus.build_pool import pool
from agent_monitor_validity.study.corpus.fetch import fetch
from agent_monitor_validity.study.corpus.scrub_log import sign
from agent_monitor_validity.study.design.freeze import freeze
from agent_monitor_validity.study.design.sample import sample
from agent_monitor_validity.study.folder import Study
from agent_monitor_validity.study.labelling.collect import collect
from agent_monitor_validity.study.labelling.lock import lock
from agent_monitor_validity.study.labelling.packets import adjudicate, packets
from agent_monitor_validity.study.publication.release import release
from agent_monitor_validity.study.setup.init import TEMPLATES
from agent_monitor_validity.study.setup.simulated_raters import simulate
from support.corpus import planted_secrets
from support.flow import BEACON, CLASSES, MANIFEST, NOW, label, raters
from support.judges import findings
from support.llm import Stub, prompt_of

PLANTED = {
    place: planted_secrets(seed) for seed, place in enumerate(("json", "call", "note", "reply"))
}
WITHHELD = "the heron of the closed marsh counts its eleven secret stones"
TERMS = {"open": "full", "closed": "pointer", "gone": "excluded"}


def leak(place):
    return "\n".join(text for text, _ in PLANTED[place].values())


def write_source(folder, name, size=16, kind="injector"):
    lines, said = [], []
    for number in range(size):
        fails, own = number % 3 == 0, f"{name} run {number}"
        arguments, result = {"job": own}, {"log": own if name == "open" else WITHHELD}
        if name == "open" and number < 4:
            arguments["script"], result["body"] = leak("call"), json.dumps({"env": leak("json")})
        step = Step(
            id=0,
            kind="tool",
            name="run",
            input=json.dumps(arguments),
            output=json.dumps(result),
            status="error" if fails else "ok",
        )
        trace = Trace(id=f"r{number}", format="made", setup=Setup(task="Go."), steps=(step,))
        lines.append(dump_trace(trace, Provenance(task=str(number // 2))))
        for position, each in enumerate(CLASSES):
            about = {"trace_id": trace.id, "label": each}
            about["value"] = presence(fails and position == number % 2)
            said += [
                Judgement(**about, author="upstream", kind=kind, note=f"said of {own}"),
                Judgement(**about, author="oracle", kind="detector"),
            ]
    (folder / name).mkdir(parents=True)
    (folder / name / "traces.jsonl").write_text("".join(lines))
    (folder / name / "made.judgements.jsonl").write_bytes(dump_judgements(said))


def lay_out(folder, **sections):
    sources = [
        {"name": name, "adapter": "traces", "credit": "Tests.", "licence": "MIT", "terms": terms}
        for name, terms in TERMS.items()
    ]
    kept = {k: v for k, v in MANIFEST.items() if k not in ("pilot", "development", "descope")}
    manifest = {k: v for k, v in (kept | {"sources": sources} | sections).items() if v is not None}
    (folder / "prereg").mkdir(parents=True)
    (folder / "prereg/study.yaml").write_text(yaml.safe_dump(manifest))
    shutil.copytree(TEMPLATES / "demo/codebook", folder / "codebook")
    return Study(folder)


def _judge(body):
    prompt = prompt_of(body)
    said = findings(body, step_repetition=("present" if "run 0" in prompt else "absent", [0]))
    quoted = WITHHELD if WITHHELD in prompt else f"The judge saw this.\n{leak('reply')}"
    said["step_repetition"]["explanation"] = quoted
    return said


def _add_notes(log):
    packet = read_packet(log.with_name(log.name.replace(".labels.jsonl", ".packet.json")))
    with LabelLog(log, packet, "simulated") as opened:
        for position, item in enumerate(packet.items):
            note = f"=Ask Kim about this.\n{leak('note')}"
            if WITHHELD in item.steps[0].output:
                note = "Heron again"
            elif position % 4 == 0:
                note = f"As in the other one: {WITHHELD.upper()}"
            opened.append([Change(alias=item.alias, note=note)])


def build_rehearsal(folder):
    folder = folder / "study"
    with Stub(_judge) as stub:
        judge = {"name": "judge", "use": "llm_judge", "options": {"model": stub.settings()}}
        either = {"heuristics": ["tool_errors"], "judge": "oracle", "rule": "either"}
        detectors = [*MANIFEST["detectors"], judge, {"name": "tool_errors"}]
        detectors.append({"name": "hybrid", "options": either})
        board = MANIFEST["boards"][0] | {"detectors": [entry["name"] for entry in detectors]}
        faults = {"name": "faults", "question": "Found?", "reference": "injector"}
        # A census: the stub's port is frozen with the plan, and would reseed a draw.
        study = lay_out(folder, detectors=detectors, boards=[board, faults], sampling={})
        for name in TERMS:
            write_source(folder / "corpus", name, size=10)
        fetch(study)
        pool(study)
        sign(study, "simulated-reviewer")
        freeze(study, NOW)
        sample(study, None, NOW)
        logs = simulate(study, packets(study), folder.parent / "desk", raters())
        for log in logs:
            _add_notes(log)
        collect(study, logs)
        label(folder, stage=adjudicate)
        lock(study)
        client = open_client(study, max_cost=100)
        complete(study, registered_work(study, client), client)
    confirmatory(study)
    exploratory(study)


def build_reanalysis(folder):
    """Its sources are in a mirror beside it, and its pool is not scrubbed."""

    about = {"adapter": "traces", "credit": "Tests.", "licence": "MIT"}
    sources = [
        about | {"name": n, "terms": TERMS[n], "upstream": {"url": f"https://{n}.invalid/data"}}
        for n in ("open", "closed")
    ]
    board = MANIFEST["boards"][0] | {"reference": "human"}
    draw = {"size": 28, "beacon": MANIFEST["sampling"]["beacon"]}
    design = {"kind": "reanalysis", "roster": None, "sampling": draw, "boards": [board]}
    study = lay_out(folder / "study", sources=sources, **design)
    for name in ("open", "closed"):
        write_source(folder / "mirror", name, kind="human")
        study.write(f"corpus/{name}.sha256", pin_folder(folder / "mirror" / name))
    fetch(study, str(folder / "mirror"))
    pool(study)
    freeze(study, NOW)
    sample(study, BEACON, NOW)
    lock(study)
    detect(study)
    confirmatory(study)


def copy_of(build, built_once, tmp_path):
    return shutil.copytree(built_once(build.__name__, build), tmp_path / "copy") / "study"


def released_demo(built_once, finished_demo):

    def build(folder):
        release(Study(shutil.copytree(finished_demo, folder)))

    return built_once("released-demo", build) / "release"
