"""One command sets the start, the roster and the beacon's time."""

import re
import shutil
import unicodedata
from datetime import UTC, date, datetime

import pytest
from support import ROOT
from support.flow import BEACON, done, edit, label, label_all, raters, refused
from support.root_study import before_kickoff

from agent_monitor_validity.study.folder import Study
from agent_monitor_validity.study.labelling.packets import adjudicate

PEOPLE = ("--rater=Zoë:data", "--rater=no", "--rater=李明", "--lead=no", "--mentor=max")


@pytest.fixture
def root(tmp_path):
    for name in ("prereg", "codebook"):
        shutil.copytree(ROOT / name, tmp_path / name)
    return tmp_path


@before_kickoff
def test_it_sets_names_and_dates_and_keeps_every_comment(amv, root):
    before = Study(root).plan
    assert "needs each --rater" in refused(amv, root, "kickoff", "--start=2031-05-05")
    assert "Freeze by 2031-05-25" in done(amv, root, "kickoff", "--start=2031-05-05", *PEOPLE)
    manifest = Study(root).plan.manifest
    assert manifest.roster.names == ("Zoë", "no", "李明") and manifest.roster.raters[1].lead
    assert manifest.sampling.beacon.at == datetime(2031, 5, 26, 17, tzinfo=UTC)
    assert manifest.labelling_weeks == before.manifest.labelling_weeks

    done(amv, root, "kickoff", "--start=2031-05-12", "--beacon-at=2031-06-03T09:30")
    after = Study(root).plan
    assert after.manifest.roster.schedule.starts == date(2031, 5, 12)
    assert after.manifest.sampling.beacon.at == datetime(2031, 6, 3, 9, 30, tzinfo=UTC)
    assert after.manifest.roster.raters == manifest.roster.raters
    old, new = (re.findall("#.*", plan.texts["prereg/study.yaml"]) for plan in (before, after))
    assert old == new and after.manifest.boards == before.manifest.boards


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--rater=Ana María", "in place of spaces"),
        ("--rater=../up", "letters and digits"),
        ("--rater=MAX", "the mentor never labels"),
        ("--rater=kim:cooking", "statistics"),
        ("--lead=nobody", "not among the raters"),
        ("--beacon-at=2030-01-01T00:00", "before the start"),
    ],
)
def test_a_bad_kickoff_changes_nothing(amv, root, flag, cause):
    assert cause in refused(amv, root, "kickoff", "--start=2031-05-05", *PEOPLE, flag)


@before_kickoff
def test_the_charter_and_the_manifest_fix_no_date():
    dates = r"\b\d{1,2} (?:Jan|Feb|Mar|Dec)|\b20\d\d-\d\d-\d\d"
    for name in ("CHARTER.md", "prereg/study.yaml"):
        assert not re.search(dates, (ROOT / name).read_text(encoding="utf-8")), name


def test_a_study_without_dates_is_not_frozen(amv, study_at):
    folder = study_at("piloted")
    edit(folder, roster__schedule={}, sampling__beacon={"signed": True})
    assert "amv kickoff" in done(amv, folder, "status")
    assert "kickoff" in refused(amv, folder, "freeze")


@pytest.mark.slow
def test_a_name_with_an_accent_goes_from_kickoff_to_lock(amv, study_at):
    folder, names = study_at("pooled"), ("José", "Zoë", "李明", "kim")
    edit(folder, pilot=None)
    # macOS gives a letter and its accent apart.
    typed = [unicodedata.normalize("NFD", name) for name in names]
    done(amv, folder, "kickoff", "--start=2024-01-01", *(f"--rater={name}" for name in typed))
    done(amv, folder, "freeze")
    assert "amv amend" in refused(amv, folder, "kickoff", "--start=2024-01-08")
    done(amv, folder, "sample", "--beacon", BEACON)
    done(amv, folder, "decide", "dropout", "--rater", typed[1], "--reason", "Ill.")
    label_all(folder, raters(names=names))
    label(folder, raters(names=names), stage=adjudicate)
    assert "José" in done(amv, folder, "status")
    done(amv, folder, "lock")
    done(amv, folder, "verify")
