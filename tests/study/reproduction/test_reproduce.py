import json
import shutil

import pytest
from support.corpus import contents
from support.flow import edit
from support.release import build_reanalysis, build_rehearsal, copy_of

from agent_monitor_validity.errors import InputError
from agent_monitor_validity.study.reproduction import reproduce
from agent_monitor_validity.study.reproduction.diff import moved

pytestmark = pytest.mark.slow

RESULTS = "analysis/confirmatory/results.json"


@pytest.fixture
def clone(built_once, tmp_path):
    """No private/, no cache, and the judge's server is gone."""
    study = copy_of(build_rehearsal, built_once, tmp_path)
    for name in ("private", ".amv"):
        shutil.rmtree(study / name)
    return study


@pytest.fixture
def reanalysis(built_once, tmp_path):
    return copy_of(build_reanalysis, built_once, tmp_path)


def swap(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def flip(path):
    """One more trace has step_repetition, by every rater."""
    head, *rows = map(json.loads, path.read_text().splitlines())
    said = [r for r in rows if r["kind"] != "detector" and r["label"] == "step_repetition"]
    marked = {row["trace_id"] for row in said if row["value"] == "present"}
    chosen = min({row["trace_id"] for row in said} - marked)
    for row in said:
        row["value"] = "present" if row["trace_id"] == chosen else row["value"]
    path.write_text("".join(json.dumps(row) + "\n" for row in (head, *rows)))


def positives(study):
    labels = json.loads((study / RESULTS).read_text())["boards"][0]["labels"]
    count = next(row for row in labels if row["label"] == "step_repetition")["values"]["present"]
    return f"[label=step_repetition].values.present: {count} -> {count + 1} (+1)"


def test_a_clone_reproduces_to_the_pdf_whatever_its_line_ends(amv, clone):
    for verb in ("fetch", "pool", "paper"):
        assert amv(verb, "--study", clone).status == 0
    shutil.rmtree(clone / ".amv")
    for path, data in contents(clone).items():
        if path.suffix != ".pdf":
            path.write_bytes(data.replace(b"\n", b"\r\n"))
    before = contents(clone)
    outcome = amv("reproduce", "--study", clone)
    assert outcome.status == 0 and "the PDF among them" in outcome.out, outcome.out
    assert contents(clone) == before


def test_a_changed_locked_label_is_named_with_the_numbers_it_moves(amv, clone):
    flip(clone / "analysis/lock/labels.jsonl")
    outcome = amv("reproduce", "--study", clone)
    assert outcome.status == 1 and outcome.out.count("CHANGED") == 1
    assert "CHANGED analysis/lock/labels.jsonl" in outcome.out and positives(clone) in outcome.out
    assert "detector=oracle, label=step_repetition].kappa.estimate: " in outcome.out


def test_a_changed_label_in_a_mirror_is_named_with_the_numbers_it_moves(amv, reanalysis):
    mirror = reanalysis.parent / "mirror"
    assert amv("reproduce", "--study", reanalysis, "--mirror", mirror).status == 0
    flip(mirror / "closed/made.judgements.jsonl")
    before = contents(reanalysis)
    outcome = amv("reproduce", "--study", reanalysis, "--mirror", mirror)
    assert outcome.status == 1 and outcome.out.count("CHANGED") == 1
    assert "CHANGED closed/made.judgements.jsonl" in outcome.out
    assert positives(reanalysis) in outcome.out and contents(reanalysis) == before


def test_a_changed_trace_leaves_the_draw_alone(amv, reanalysis):
    mirror = reanalysis.parent / "mirror"
    swap(mirror / "open/traces.jsonl", '"status":"ok"', '"status":"error"')
    outcome = amv("reproduce", "--study", reanalysis, "--mirror", mirror)
    assert outcome.status == 1 and "CHANGED open/traces.jsonl" in outcome.out
    assert "[trace_id=open:r1].digest" in outcome.out and "sample.csv" not in outcome.out
    assert "Recomputed: fetch, pool, sample, lock" in outcome.out


def test_an_edited_result_or_plan_does_not_pass(amv, reanalysis):
    swap(reanalysis / RESULTS, '"n": 28', '"n": 29')
    edit(reanalysis, intervals__draws=300)
    outcome = amv("reproduce", "--study", reanalysis, "--mirror", reanalysis.parent / "mirror")
    assert outcome.status == 1 and "CHANGED prereg/study.yaml" in outcome.out
    assert [line for line in outcome.out.splitlines() if " -> " in line] == [
        "  boards[name=validity].labels[label=any_failure].n: 29 -> 28 (-1)"
    ]


def test_a_stage_that_fails_after_a_change_loses_no_finding(amv, reanalysis, monkeypatch):
    def refuse(study):
        raise InputError(f"{study.root}/x: no longer holds.")

    monkeypatch.setattr(reproduce, "confirmatory", refuse)
    where = "--study", reanalysis, "--mirror", reanalysis.parent / "mirror"
    assert amv("reproduce", *where).status == 2
    flip(reanalysis.parent / "mirror/open/made.judgements.jsonl")
    outcome = amv("reproduce", *where)
    assert outcome.status == 1 and f"STOPPED {reanalysis}/x" in outcome.out


def test_a_missing_mirror_is_bad_usage(amv, reanalysis):
    outcome = amv("reproduce", "--study", reanalysis, "--mirror", reanalysis / "nowhere")
    assert outcome.status == 2 and "is not a folder" in outcome.err


def test_rows_are_matched_by_name_and_undefined_is_no_number():
    old = [{"label": "a", "n": 1}, {"label": "b", "kappa": {"estimate": 0.5}}]
    new = [{"label": "b", "kappa": {"estimate": None}}]
    assert moved("r.json", json.dumps(old).encode(), json.dumps(new).encode()) == [
        "[label=a].n: 1 -> (none)",
        "[label=b].kappa.estimate: 0.5 -> null",
    ]
