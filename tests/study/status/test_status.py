"""status, the hours of a plan, and init."""

import math
import shutil
from datetime import date, timedelta

import pytest
import yaml
from support.flow import contents, done, edit, facts, label, table, write_runs
from support.root_study import before_kickoff

from agent_monitor_validity.study.folder import Study
from agent_monitor_validity.study.labelling.checkpoint import checkpoint
from agent_monitor_validity.study.labelling.phases import current_phase
from agent_monitor_validity.study.planning.workload import expected_samples, hours_needed
from agent_monitor_validity.study.setup.init import TEMPLATES, init
from agent_monitor_validity.study.status.next_step import next_step, status

pytestmark = pytest.mark.flow


END_OF_WEEK_4, END_OF_WEEK_6 = date(2024, 1, 28), date(2024, 2, 11)


@pytest.mark.parametrize(
    ("stage", "line"),
    [
        ("piloted", "Next (kim): amv freeze"),
        ("drawn", "Next (ola): amv packets"),
        ("labelled", "Next (ola): amv adjudicate"),
        ("locked", "Next (lee): amv detect"),
    ],
)
def test_status_names_the_next_command_and_its_owner(amv, study_at, stage, line):
    shown = done(amv, study_at(stage), "status")
    assert line in shown and "oracle" not in shown


def test_the_finish_is_projected_from_the_pace_and_from_the_cap(study_at):
    folder = study_at("drawn")
    tally = label(folder, share=0.5)
    forecast = status(Study(folder), END_OF_WEEK_4).forecast
    # Labelling runs from the beacon's week 4 to week 8, so 7 days have passed.
    assert (forecast.cap_so_far, forecast.cap, forecast.deadline) == (4, 20, date(2024, 2, 25))
    days = 7 * (tally.minutes / tally.minutes_done - 1)
    assert forecast.finish_at_pace == END_OF_WEEK_4 + timedelta(days=math.ceil(days))
    days = 7 * (tally.minutes - tally.minutes_done) / 3 / 240
    assert forecast.finish_at_cap == END_OF_WEEK_4 + timedelta(days=math.ceil(days))


def test_the_checkpoint_is_a_preview_until_its_day_and_then_stands(study_at):
    folder = study_at("drawn")
    label(folder, share=0.3)
    study, eve = Study(folder), END_OF_WEEK_6 - timedelta(days=1)
    phase, before = current_phase(study, "gate"), contents(folder)
    assert checkpoint(study, phase, eve).outcome is None and contents(folder) == before
    assert next_step(study, eve)[0].command == "collect"
    assert next_step(study, END_OF_WEEK_6)[0].command == "gate"
    found = checkpoint(study, phase, END_OF_WEEK_6)
    label(folder)
    assert found.outcome == "undecided" and checkpoint(study, phase, END_OF_WEEK_6) == found


def test_hours_are_words_at_the_pace_of_the_pilot(amv, study_at):
    folder = study_at("drawn")
    drawn = table(folder / "analysis/sample/sample.csv").merge(table(folder / "corpus/index.csv"))
    minutes = ((1 + drawn["words"] / 200) * (1 + (drawn["core_probability"] > 0))).sum()
    study, pace = Study(folder), facts(folder, "labelling-pilot-1")["pace"]
    hours = hours_needed(study, expected_samples(study, 1))
    assert hours.needed == pytest.approx(minutes / 60 * pace, abs=0.05)
    assert (hours.available, hours.warning) == (60, None)
    edit(folder, roster__hours_per_week=0.05)
    done(amv, folder, "amend", "--reason", "Busy.")
    assert "raters have 1 under the cap" in amv("status", "--study", folder).err
    assert "the cap is 0.25" in amv("packets", "--study", folder).err
    assert "over the cap" in done(amv, folder, "status")


def test_a_new_study_reaches_its_pilot_packets_with_a_secret_key(amv, tmp_path):
    keys = []
    for folder in (tmp_path / "no: a $study", tmp_path / "other"):
        assert amv("init", folder).status == 0
        write_runs(folder)
        for verb in ("fetch", "pool", "sample", "packets"):
            done(amv, folder, verb)
        assert Study(folder).plan.manifest.title == folder.name
        keys.append(facts(folder, "labelling-pilot-1")["key"])
    assert keys[0] != keys[1]
    before = contents(folder)
    assert amv("init", folder).status == 2 and contents(folder) == before


def test_init_keeps_what_is_there_and_starts_on_a_monday(tmp_path):
    (tmp_path / ".gitattributes").write_text("mine")
    init(tmp_path, date(2031, 5, 7))
    assert (tmp_path / ".gitattributes").read_text() == "mine"
    assert Study(tmp_path).plan.manifest.roster.schedule.starts == date(2031, 5, 12)


def test_a_new_study_gets_the_first_edition_of_the_root_codebook(pytestconfig):
    root, new = (p / "codebook/v0.yaml" for p in (pytestconfig.rootpath, TEMPLATES / "new"))
    assert yaml.safe_load(new.read_bytes()) == yaml.safe_load(root.read_bytes())


@before_kickoff
def test_the_root_study_draws_its_pilot_from_committed_files_alone(amv, tmp_path, pytestconfig):
    later = shutil.ignore_patterns("freeze.json", "amendments", "beacon.json")
    for name in ("prereg", "codebook", "corpus", "analysis/fetch", "analysis/pool"):
        shutil.copytree(pytestconfig.rootpath / name, tmp_path / name, ignore=later)
    shown = amv("status", "--study", tmp_path)
    assert "amv kickoff" in shown.out and "prereg/study.yaml" not in shown.err
    people = ["--rater=kim", "--rater=lee", "--rater=ola", "--mentor=max"]
    assert "amv sample" in done(amv, tmp_path, "kickoff", "--start=2031-05-05", *people)
    assert "Pilot 1 has" in done(amv, tmp_path, "sample")
    done(amv, tmp_path, "verify")


def test_a_damaged_sample_is_named_and_drawn_again(amv, study_at):
    folder = study_at("drawn")
    before = contents(folder)
    (folder / "analysis/sample/sample.csv").write_text("oops")
    shown = done(amv, folder, "status")
    assert "sample.csv has changed" in shown and "amv sample --study" in shown
    done(amv, folder, "sample")
    assert contents(folder) == before
