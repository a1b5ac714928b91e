import json
import re

import pytest
from support import ROOT
from support.flow import done, edit, refused

FORM = [
    *("Title", "Description", "Hypotheses", "Study type", "Blinding"),
    *("Is there any additional blinding in this study?", "Study design", "Randomization"),
    *("Existing data", "Explanation of existing data", "Data collection procedures"),
    *("Sample size", "Sample size rationale", "Stopping rule", "Manipulated variables"),
    *("Measured variables", "Indices", "Statistical models", "Transformations"),
    *("Inference criteria", "Data exclusion", "Missing data", "Exploratory analysis", "Other"),
]


def fields(text):
    return dict(re.findall(r"^### (.+)\n((?:[^#].*\n|\n)*)", re.sub(r"\n+", "\n", text), re.M))


def digest(path):
    return json.loads(path.read_text(encoding="utf-8"))["digest"]


@pytest.mark.parametrize("folder", [ROOT, ROOT / "studies/public-labels"])
def test_every_field_of_the_form_has_an_answer(amv, folder):
    answers = fields(done(amv, folder, "osf"))
    assert list(answers) == FORM and all(answer.strip() for answer in answers.values())
    is_reanalysis = folder != ROOT
    assert ("following analysis" in answers["Existing data"]) == is_reanalysis
    assert ("No blinding" in answers["Blinding"]) == is_reanalysis


def test_it_follows_the_manifest_and_is_a_draft_until_the_freeze(amv, study_at):
    folder = study_at("pooled")
    edit(folder, sampling__size=37, hypotheses__0__above=0.35, prior_exposure="### Other\nNone.")
    text = done(amv, folder, "osf")
    answers = fields(text)
    assert "DRAFT" in text and "REHEARSAL" in text and "pending" in answers["Other"]
    assert "37 traces" in answers["Sample size"] and "kappa > 0.35" in answers["Hypotheses"]
    assert "first 28 traces" in answers["Stopping rule"] and list(answers) == FORM
    assert "Other None." in answers["Explanation of existing data"]


def test_it_gives_the_digests_to_post_and_only_a_registered_plan(amv, study_at):
    folder = study_at("locked")
    edit(folder, hypotheses__0__above=0.99)
    assert "amv amend" in refused(amv, folder, "osf")
    done(amv, folder, "amend", "--reason", "Bolder.")
    text = done(amv, folder, "osf")
    answers = fields(text)
    assert "DRAFT" not in text and "kappa > 0," in answers["Hypotheses"]
    assert "Amendment 1, after unblinding: Bolder." in answers["Other"]
    for path in ("prereg/freeze.json", "prereg/amendments/001.json", "analysis/lock/record.json"):
        assert digest(folder / path) in answers["Other"]
