"""Strata of published flags: they shape the draw, and raters cannot read them before the lock."""

import json
import re
import shutil

import pytest
from support.flow import (
    BEACON,
    contents,
    done,
    edit,
    judgements,
    label,
    label_all,
    refused,
    table,
)

from agent_monitor_validity.study.labelling.packets import adjudicate

FLAGS = {
    "risky": {"label": "unsafe_tool_use", "author": "script"},
    "stopped": {"result": "Permission denied"},
}
QUOTAS = [
    {"name": "synthetic", "where": {"origin": ["synthetic"]}, "size": 8},
    {"name": "hidden-risky", "flag": "risky", "size": 16},
    {"name": "hidden-stopped", "flag": "stopped", "size": 5},
]


@pytest.fixture
def flagged(amv, study_at):
    folder = study_at("pooled")
    edit(folder, sources__0__flags=FLAGS, sampling__quotas=QUOTAS, pilot=None)
    edit(folder, boards__0__where={"quota": ["hidden-risky"]})
    for command in (["pool"], ["freeze"], ["sample", "--beacon", BEACON]):
        done(amv, folder, *command)
    return folder


@pytest.mark.slow
def test_a_flags_quota_is_met_and_weighted_but_shown_only_by_the_lock(amv, flagged):
    label_all(flagged)
    label(flagged, stage=adjudicate)
    shown = "".join(done(amv, flagged, verb) for verb in ("sample", "status"))
    for path, data in {**contents(flagged), "output": shown.encode()}.items():
        if not path.startswith((".amv/", "prereg/")):
            assert not re.search(rb"risky|probability", data), path
    done(amv, flagged, "lock")
    said = judgements(flagged / "corpus/runs/made.judgements.jsonl")
    said = said.query("author == 'script' and label == 'unsafe_tool_use' and value == 'present'")
    index = table(flagged / "corpus/index.csv").query("origin == 'natural' and task != 'runs:0'")
    is_risky = index["trace_id"].isin("runs:" + said["trace_id"])
    drawn = table(flagged / "analysis/lock/sample.csv")
    risky = drawn[drawn["trace_id"].isin(index["trace_id"][is_risky])]
    # No run was stopped, so that quota's places go to the rest.
    assert (len(drawn), len(risky)) == (40, 16)
    assert (1 / risky["probability"]).sum() == pytest.approx(is_risky.sum())
    done(amv, flagged, "detect")
    said = judgements(flagged / "analysis/detect/judgements.jsonl")
    assert set(said["trace_id"]) == set(risky["trace_id"])
    done(amv, flagged, "confirmatory")
    results = json.loads((flagged / "analysis/confirmatory/results.json").read_text())
    assert [board["traces"] for board in results["boards"]] == [16]


def test_a_clone_without_the_flags_has_a_status_and_rebuilds_them(amv, flagged):
    shutil.rmtree(flagged / ".amv")
    done(amv, flagged, "status")
    assert "was not redone" in done(amv, flagged, "verify")
    assert "`amv fetch` and `amv pool`" in refused(amv, flagged, "plan")
    assert "study-1" in done(amv, flagged, "packets")
    assert "was not redone" not in done(amv, flagged, "verify")


def test_edited_flags_are_rebuilt_and_other_flags_refused(amv, flagged):
    flags = flagged / ".amv/pool/flags.csv"
    flags.write_text("trace_id,flag\n")
    assert "Run `amv pool`" in refused(amv, flagged, "packets")
    done(amv, flagged, "pool")
    edit(flagged, sources__0__flags__risky__label="step_repetition")
    assert "once the draw is known" in refused(amv, flagged, "amend", "--reason", "Shopping.")


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ({"label": "unsafe_tool_use", "author": "oracle"}, "which this study audits"),
        ({"label": "unsafe_tool_use", "author": "scrpt"}, 'no unsafe_tool_use by "scrpt"'),
        ({"label": "unsafe_tool_use"}, 'give "label" with "author"'),
        ({"result": "("}, "result"),
        (None, "names the flag risky"),
    ],
)
def test_a_bad_flag_is_refused(amv, study_at, flag, cause):
    folder = study_at("pooled")
    flags = {"stopped": FLAGS["stopped"]} | ({"risky": flag} if flag else {})
    edit(folder, sources__0__flags=flags, sampling__quotas=QUOTAS)
    assert cause in refused(amv, folder, "pool")
