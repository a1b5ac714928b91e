"""The paper as a stage: of the demo, of the two committed studies, and after an amendment."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from support import ROOT
from support.flow import contents, done, edit, refused
from support.paper import pages, squeezed

from agent_monitor_validity.boards.results import Results
from agent_monitor_validity.study.folder import Study
from agent_monitor_validity.study.publication.paper import paper

pytestmark = pytest.mark.slow

PDF = "paper/paper.pdf"


@pytest.fixture(scope="module")
def written(built_once, finished_demo):
    def write(folder):
        paper(Study(shutil.copytree(finished_demo, folder)))

    return built_once("demo-paper", write)


def results_of(folder, stage="confirmatory"):
    return json.loads((folder / f"analysis/{stage}/results.json").read_text(encoding="utf-8"))


def copied(source, parts, target):
    for part in parts:
        shutil.copytree(source / part, target / part)
    return target


def test_a_rehearsal_is_stamped_on_every_page_table_and_figure(written):
    assert all(page.startswith("REHEARSAL") for page in pages(written / PDF))
    files = [path for path in (written / "paper/generated").rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".tex", ".pdf", ".svg"}
    for path in files:
        text = "".join(pages(path)) if path.suffix == ".pdf" else path.read_text(encoding="utf-8")
        assert "REHEARSAL" in text, path
    captions = re.findall(r"(?:Table|Figure)\d+\.(\w{9})", "".join(pages(written / PDF)))
    assert captions == ["REHEARSAL"] * (sum(path.suffix == ".tex" for path in files) - 1)


def test_the_pdf_and_the_macros_hold_the_stored_numbers(written):
    printed = pages(written / PDF)
    macros = (written / "paper/generated/numbers.tex").read_text(encoding="utf-8")
    rows = [row for row in results_of(written)["results"] if row["role"] == "detector"]
    rows = [row for row in rows if row["kappa"]["low"] > 0.01 and row["kappa"]["high"] < 0.99]
    assert len(rows) > 4
    for row in rows:
        kappa = "{estimate:.2f} ({low:.2f}, {high:.2f})".format(**row["kappa"])
        raw, missed = row["raw_agreement"]["estimate"], 1 - row["sensitivity"]["estimate"]
        assert printed.say(f"{row['detector']} {kappa} {raw:.0%} {missed:.0%}")
        key = f"confirmatory/{row['board']}/{row['label']}/{row['detector']}/kappa"
        assert f"{{{key}}}{{{kappa[:4]}}}" in macros


def test_its_parts_come_in_order(written):
    text = "".join(pages(written / PDF))
    headings = (
        "2 Methods, 3 Flow of traces, 4 Reliability, 5 Confirmatory results, Safety classes, "
        "ceiling, 6 Exploratory results, Natural traces, 6.2 Synthetic traces, deviations, "
        "Limits, Tests and percentile intervals"
    )
    assert re.search(".*".join(map(squeezed, headings.split(", "))), text)


@pytest.mark.parametrize("part", ["paper.pdf", "generated/numbers.tex", "generated/*/*.svg"])
def test_verify_covers_its_files(amv, written, tmp_path, part):
    folder = shutil.copytree(written, tmp_path / "copy")
    path = next((folder / "paper").glob(part))
    path.write_bytes(path.read_bytes() + b" ")
    outcome = amv("verify", "--study", folder)
    assert outcome.status == 1 and outcome.out.count("FAILED") == 1 and path.name in outcome.out


def test_no_byte_depends_on_the_surroundings(written, demo, tmp_path):
    folder = demo.rename(tmp_path / "an öther place")
    settings = "font.family: serif\nlines.linewidth: 9\nsavefig.bbox: tight\ntext.usetex: True\n"
    (tmp_path / "matplotlibrc").write_text(settings + "svg.fonttype: none\nbackend: pgf\n")
    elsewhere = {"LC_ALL": "C", "TZ": "Asia/Kathmandu", "PYTHONHASHSEED": "7", "PYTHONUTF8": "0"}
    elsewhere |= {"RAYON_NUM_THREADS": "1", "SOURCE_DATE_EPOCH": "86400"}
    command = [sys.executable, "-m", "agent_monitor_validity", "paper", "--study", folder]
    subprocess.run(command, cwd=tmp_path, env=os.environ | elsewhere, check=True)
    for part in ("paper", "analysis/paper"):
        assert contents(folder / part) == contents(written / part)


def test_an_own_section_is_recorded_and_old_files_go(amv, written, tmp_path):
    folder = shutil.copytree(written, tmp_path / "copy")
    own = folder / "paper/sections/outline.typ"
    own.parent.mkdir()
    own.write_bytes("Naïve\r\nwords.\r\n".encode("utf-16"))
    (own.parent / "._outline.typ").write_bytes(b"\0\5")
    done(amv, folder, "paper")
    assert pages(folder / PDF).say("Naïve words.")
    assert list(contents(folder / "paper/generated")) == ["numbers.tex"]
    before = contents(folder)
    own.write_text("{{ broken")
    assert "outline.typ, line 1" in refused(amv, folder, "paper")
    assert contents(folder) == before | {"paper/sections/outline.typ": b"{{ broken"}
    assert "outline.typ: has changed" in amv("verify", "--study", folder).out


@pytest.mark.parametrize("path", ["lock/labels.jsonl", "confirmatory/results.json"])
def test_changed_evidence_is_refused(amv, demo, path):
    with (demo / "analysis" / path).open("a") as stream:
        stream.write("\n")
    assert f"{path}: has changed" in refused(amv, demo, "paper")


def test_an_amendment_after_unblinding_shows_both_results(amv, study_at):
    folder = study_at("locked")
    for verb in ("detect", "confirmatory"):
        done(amv, folder, verb)
    edit(folder, hypotheses__0__above=0.99, hypotheses__0__claim="Bolder claim.")
    assert "amv amend" in refused(amv, folder, "paper")
    done(amv, folder, "amend", "--reason", "With #hindsight.")
    assert "amv detect" in refused(amv, folder, "paper")
    for verb in ("detect", "confirmatory"):
        done(amv, folder, verb)
    assert done(amv, folder, "paper").startswith("Draft")
    printed = pages(folder / PDF)
    assert printed.say("H1: Yes. 1 1 0 0") and printed.say("H1: Bolder claim. 1 0 1 0")
    assert printed.say("Amendment 1, after unblinding") and printed.say("With #hindsight.")
    assert printed.say("DRAFT: exploratory results are pending")


def test_the_root_study_has_a_draft_before_its_freeze(amv, tmp_path):
    folder = copied(ROOT, ["prereg/prompts", "codebook", "paper/sections"], tmp_path)
    shutil.copy(ROOT / "prereg/study.yaml", folder / "prereg")
    outcome = amv("paper", "--study", folder)
    assert (outcome.status, outcome.err) == (0, "") and not (folder / "analysis").exists()
    printed = pages(folder / PDF)
    assert all(page.startswith("DRAFT:resultsarepending") for page in printed)
    manifest = Study(folder).plan.manifest
    assert printed.say(f"a draw of {manifest.sampling.size} traces")
    assert all(printed.say(hypothesis.claim) for hypothesis in manifest.hypotheses)


def test_the_public_labels_paper_types_no_number_and_credits_everyone(amv, tmp_path):
    parts = ["prereg", "codebook", "corpus", "analysis", "paper/sections"]
    folder = copied(ROOT / "studies/public-labels", parts, tmp_path)
    outcome = amv("paper", "--study", folder)
    assert (outcome.status, outcome.err) == (0, "")
    printed = pages(folder / PDF)
    assert len(printed) <= 10 and all(page.startswith("REANALYSIS") for page in printed)
    for source in Study(folder).plan.manifest.sources:
        assert printed.say(source.credit) and printed.say(source.limits)
    rows = [row for row in results_of(folder)["results"] if row["board"] == "steps"]
    right = {row["detector"]: row["raw_agreement"]["estimate"] for row in rows}
    below = sum(right[r["detector"]] < right["always"] for r in rows if r["role"] == "detector")
    assert printed.say(f"{below} of them are right less often than a constant answer")


@pytest.mark.parametrize("has_typst", [True, False])
def test_the_demo_ends_by_naming_its_paper_or_the_way_to_it(amv, demo, monkeypatch, has_typst):
    results = Results.model_validate(results_of(demo))
    monkeypatch.setattr("agent_monitor_validity.study.setup.demo.rehearse", lambda folder: results)
    if not has_typst:
        monkeypatch.setitem(sys.modules, "typst", None)
        assert ".[paper]" in refused(amv, demo, "paper")
    outcome = amv("demo", demo)
    report, last = outcome.out.splitlines()[-2:]
    assert outcome.status == 0 and report.startswith("Report: ")
    assert (demo / PDF).exists() == has_typst
    assert last == f"Paper: {demo / PDF}" if has_typst else "amv paper --study" in last
