"""`amv plan` on a study: its family, its hours, the pilot's figures, and the freeze's record."""

import json
import shutil

import pytest
from support.flow import done, edit, facts, judgements, refused, table

pytestmark = pytest.mark.slow

EXPECTED = {
    "step_repetition": {
        "prevalence": 0.05,
        "detectors": {"oracle": {"sensitivity": 0.9, "specificity": 0.9}},
        "because": "It was so elsewhere.",
    }
}


def planned(amv, folder):
    return json.loads(done(amv, folder, "plan", "--prevalence", 0.3, "--json"))


def test_the_pilots_figures_replace_the_guesses(amv, study_at, tmp_path):
    folder = study_at("piloted")
    edit(folder, expectations=EXPECTED)
    found = planned(amv, folder)
    folder = shutil.move(folder, tmp_path / "piloted")
    locked = study_at("locked")
    said = judgements(locked / "analysis/lock/pilot-labels.jsonl")
    disputed = (said.groupby(["trace_id", "label"])["value"].nunique() > 1).groupby("trace_id")
    assert facts(folder, "plan")["pilot"]["disputed"] == disputed.any().mean()
    natural = table(folder / "analysis/pilot-1/sample.csv").query("origin == 'natural'")
    marks = said.merge(natural, on="trace_id").query("label == 'step_repetition'")["value"]
    seen = ((marks == "present").sum() / 2 + 0.5) / (len(natural) + 1)
    (full,), (descoped,) = (found["hypotheses"][name] for name in ("as planned", "descoped"))
    assert full["prevalence"] == pytest.approx(seen, abs=0.006) and seen > 0.1
    assert descoped["power"] < full["power"]
    hours = found["hours"]
    assert hours["descoped"] < hours["needed"] + hours["adjudication"]


def test_adjudication_counts_against_the_cap(amv, study_at):
    folder = study_at("pooled")
    hours = planned(amv, folder)["hours"]
    # A third of the readings are second ones, and four fifths of those end in a dispute.
    assert hours["adjudication"] == pytest.approx(0.8 * hours["needed"] / 3, abs=0.15)
    edit(folder, roster__hours_per_week=(hours["needed"] + 0.2) / 15)
    assert any("for adjudication" in warning for warning in planned(amv, folder)["warnings"])


def test_the_freeze_holds_the_power_of_the_plan_as_it_stands(amv, study_at):
    folder = study_at("piloted")
    edit(folder, expectations=EXPECTED)
    assert "amv plan" in done(amv, folder, "status")
    planned(amv, folder)
    edit(folder, hypotheses__0__above=0.7)
    assert "`amv plan` is due" in refused(amv, folder, "freeze")
    assert any("H1 has under 80% power" in warning for warning in planned(amv, folder)["warnings"])
    recorded = facts(folder, "plan")
    # The statistician's clone has no private/, and takes the pilot's figures from the record.
    shutil.rmtree(folder / "private")
    planned(amv, folder)
    done(amv, folder, "freeze")
    planned(amv, folder)
    assert facts(folder, "plan") == recorded
    done(amv, folder, "verify")
