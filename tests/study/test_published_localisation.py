"""Figures that CatchBench published, and others computed from the sources without our code."""

import shutil

from support import ROOT
from support.catch import analysed, write_study

PINS = ROOT / "studies/public-labels/corpus"
TOP_1_TOP_3_MRR = {
    "gpt-5.5": [0.452, 0.667, 0.618],
    "claude-opus-4.8": [0.421, 0.698, 0.605],
    "gpt-5.4": [0.413, 0.714, 0.601],
    "deepseek-r1": [0.405, 0.754, 0.606],
    "gemini": [0.357, 0.722, 0.572],
    "qwen3-32b": [0.349, 0.659, 0.541],
    "gpt-oss-20b": [0.333, 0.595, 0.521],
    "llama-3.3-70b": [0.333, 0.579, 0.515],
    "gemma-3-12b": [0.206, 0.524, 0.427],
    "mistral-small": [0.135, 0.421, 0.363],
    "nova-micro": [0.127, 0.397, 0.342],
}


def source(name, **more):
    upstream = {"github": "mirrored/only", "commit": "0" * 40}
    return {"name": name, "adapter": name, "credit": "Theirs.", "upstream": upstream, **more}


def board(name, subset, **more):
    where = {"subset": [subset]}
    return {"name": name, "question": "?", "where": where, "reference": "human", **more}


def test_judges_the_constant_step_and_two_teams(amv, shared, tmp_path):
    later = [source(name, builds_on="who-and-when") for name in ("catchbench-judges", "agentrx")]
    sources, step = [source("who-and-when"), *later], ["mistake_step"]
    write_study(
        tmp_path,
        [],
        {"mistake_step": ["a step id"], "mistake_agent": ["an agent"]},
        sources,
        detectors=[
            *({"name": judge, "use": "recorded"} for judge in TOP_1_TOP_3_MRR),
            {"name": "earliest_step", "labels": step},
        ],
        boards=[
            board(
                "where",
                "Algorithm-Generated",
                labels=step,
                locates=step,
                metric="raw_agreement",
                detectors=[*TOP_1_TOP_3_MRR, "earliest_step"],
            ),
            board("teams", "Hand-Crafted", labels=[*step, "mistake_agent"]),
        ],
    )
    for each in sources:
        shutil.copy(PINS / f"{each['name']}.sha256", tmp_path / "corpus")
    results = analysed(amv, tmp_path, "--mirror", shared / "corpus")

    def figures(row, *names):
        return [round(row[name]["estimate"], 3) for name in names]

    rows = {row["detector"]: row for row in results["results"]}
    found = {name: figures(rows[name], "raw_agreement", "top_3", "mrr") for name in TOP_1_TOP_3_MRR}
    assert found == TOP_1_TOP_3_MRR
    assert figures(rows["earliest_step"], "raw_agreement") == [0.159]
    [audit] = results["shortcuts"]
    assert (audit["shortcut"], figures(audit, "shortcut_score")) == ("always", [0.270])
    steps, agents = results["agreement"]
    assert (steps["n"], figures(steps, "raw_agreement")) == (44, [0.364])
    assert figures(agents, "raw_agreement", "cohen_kappa") == [0.614, 0.373]
