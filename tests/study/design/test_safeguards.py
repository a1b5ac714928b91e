"""What the freeze refuses or warns of, and which later changes can move a result."""

import json

import pytest
from pypdf import PdfReader
from support.flow import (
    BEACON,
    done,
    edit,
    facts,
    label,
    label_all,
    raters,
    refused,
)

from agent_monitor_validity.stats.estimate import Estimate
from agent_monitor_validity.study.design.pilot import collapse_caution
from agent_monitor_validity.study.folder import Study
from agent_monitor_validity.study.labelling.packets import adjudicate
from agent_monitor_validity.study.publication.paper import PDF
from agent_monitor_validity.study.stage_records import gate_results

pytestmark = pytest.mark.flow


WHAT_IS_TESTED = ("oracle", "step_repetition")


def confirmed(amv, folder):
    for verb in ("lock", "detect", "confirmatory", "verify"):
        done(amv, folder, verb)
    return json.loads((folder / "analysis/confirmatory/results.json").read_text())


def test_a_line_to_confirm_stops_the_freeze(amv, study_at):
    folder = study_at("piloted")
    manifest = folder / "prereg/study.yaml"
    text = manifest.read_text()
    manifest.write_text(f"# Settle each CONFIRM.\n  # CONFIRM: the price.\n{text}")
    assert "study.yaml, line 2: is marked CONFIRM" in refused(amv, folder, "freeze")
    manifest.write_text(f"# Settle each CONFIRM.\n{text}")
    done(amv, folder, "freeze")


@pytest.mark.parametrize(
    ("coarse", "words"),
    [(0.30, "below the full codebook's 0.39"), (0.5, "short of the bar of 0.6."), (0.6, None)],
)
def test_a_collapse_is_judged_by_its_own_alpha(study_at, coarse, words):
    alphas = {"pooled_alpha": 0.39, "coarse_alpha": coarse}
    update = {name: Estimate(estimate=value, low=0, high=1) for name, value in alphas.items()}
    (passed,) = gate_results(Study(study_at("piloted")))
    caution = collapse_caution([passed.model_copy(update=update | {"outcome": "collapse"})])
    assert words in caution if words else caution is None
    assert collapse_caution([passed.model_copy(update=update)]) is None


def test_a_collapse_that_mends_nothing_is_never_passed_in_silence(amv, study_at):
    folder = study_at("pooled")
    edit(folder, pilot__gate={"revisions": 0})
    done(amv, folder, "sample")
    label(folder, raters(0.5, 0.5))
    for command in (["gate"], ["status"], ["decide", "collapse", "--reason=Due."], ["freeze"]):
        assert "not shown to make the labels reliable" in amv(*command, "--study", folder).err
    assert "not shown to make the labels reliable" in done(amv, folder, "osf")


@pytest.mark.slow
def test_only_a_change_that_can_move_a_result_doubles_it(amv, study_at):
    folder = study_at("locked")
    registered = confirmed(amv, folder)
    edit(folder, sources__0__licence="MIT", sources__0__credit="Kim's runs.", title="Smaller")
    edit(folder, sources__0__terms="full", detectors__0__title="Oracle")
    assert "can move no result" in done(amv, folder, "amend", "--reason", "The licence came.")
    results = confirmed(amv, folder)
    assert not results.get("amended") and results["results"] == registered["results"]
    assert results["title"] == "Smaller" and "Kim's runs." in results["facts"]["Source runs"]
    assert results["facts"]["Amendment 1, after unblinding"] == "The licence came."
    done(amv, folder, "paper")
    text = " ".join(" ".join(p.extract_text() for p in PdfReader(folder / PDF).pages).split())
    assert "The licence came." in text and "as amended" not in text.lower()
    assert "match" in done(amv, folder, "reproduce")

    edit(folder, intervals__seed=1)
    assert "and the amended one" in done(amv, folder, "amend", "--reason", "Another seed.")
    edit(folder, sources__0__licence="CC0-1.0")
    done(amv, folder, "amend", "--reason", "Another licence.")
    results = confirmed(amv, folder)
    assert results["amended"] and results["results"] == registered["results"]


@pytest.mark.slow
@pytest.mark.parametrize("was_frozen_earlier", [False, True])
def test_a_label_kept_to_intervals_is_not_tested_however_common(amv, study_at, was_frozen_earlier):
    folder = study_at("piloted")
    rule = {"top_classes": 4, "min_positives": 1, "intervals_only": ["unsafe_tool_use"]}
    edit(folder, boards__0__confirmatory=rule, hypotheses__0__labels=None)
    done(amv, folder, "freeze")
    if was_frozen_earlier:
        study = Study(folder)
        frozen = study.read_sealed("prereg/freeze.json", "amv.freeze")
        later = ("digest", "estimates_stay_untested")
        kept = {key: value for key, value in frozen.items() if key not in later}
        study.write_sealed("prereg/freeze.json", "amv.freeze", kept)
    done(amv, folder, "sample", "--beacon", BEACON)
    edit(folder, title="Amended")
    done(amv, folder, "amend", "--reason", "An amendment keeps the registered rule.")
    label_all(folder)
    label(folder, stage=adjudicate)
    results = confirmed(amv, folder)
    assert ("unsafe_tool_use" in {t["label"] for t in results["hypotheses"]}) == was_frozen_earlier
    assert "unsafe_tool_use" in {row["label"] for row in results["results"]}
    assert len(facts(folder, "lock")["confirmatory"]["validity"]) == 4 + was_frozen_earlier


@pytest.mark.slow
def test_misses_are_tested_as_one_less_sensitivity(amv, study_at):
    folder = study_at("labelled")
    edit(folder, hypotheses__0__statistic="misses", hypotheses__0__above=0.5)
    done(amv, folder, "amend", "--reason", "Misses.")
    label(folder, stage=adjudicate)
    results = confirmed(amv, folder)
    (test,) = results["hypotheses"]
    row = next(r for r in results["results"] if (r["detector"], r["label"]) == WHAT_IS_TESTED)
    caught = row["sensitivity"]
    assert test["value"]["estimate"] == pytest.approx(1 - caught["estimate"])
    assert test["value"]["low"] == pytest.approx(1 - caught["high"], abs=0.05)
    assert test["p"] > 0.5
