"""The beacon's signature, against a round that drand's quicknet chain has published."""

import json
import shutil
from datetime import UTC, datetime

import pytest
from support.flow import BEACON, done, edit, facts, refused

from agent_monitor_validity.files import sha256
from agent_monitor_validity.prereg.beacon import CHAIN, Beacon
from agent_monitor_validity.study.design.freeze import freeze
from agent_monitor_validity.study.folder import Study

pytestmark = pytest.mark.slow

ROUND_1000 = "2023-08-23T15:59:24Z"
SIGNATURE = (
    "b44679b9a59af2ec876b1a6b1ad52ea9b1615fc3982b1957"
    "6350f93447cb1125e342b73a8dd2bacbe47e4b6b63ed5e39"
)
RANDOMNESS = "fe290beca10872ef2fb164d2aa4442de4566183ec51c56ff3cd603d930e54fdd"


def test_only_the_rounds_own_signature_gives_its_value():
    beacon = Beacon(at=ROUND_1000)
    assert (beacon.round, beacon.randomness(SIGNATURE)) == (1000, RANDOMNESS)
    assert Beacon(at="2023-08-23T15:59:27Z").randomness(SIGNATURE) is None
    negated, infinity, no_point = "9" + SIGNATURE[1:], "c" + "0" * 95, "0" * 96
    assert not any(map(beacon.randomness, (negated, infinity, no_point)))


def test_a_prospective_draw_takes_the_signature_and_nothing_else(amv, study_at):
    folder = study_at("pooled")
    signed = {"at": ROUND_1000, "signed": True}
    edit(folder, kind="prospective", pilot=None, boards__0__reference="human")
    edit(folder, sampling__beacon=signed)
    done(amv, folder, "scrub", "--sign", "Ola")
    frozen = freeze(Study(folder), datetime(2023, 8, 1, tzinfo=UTC))
    assert 'copy "signature"' in done(amv, folder, "status")
    for digits in (BEACON, CHAIN, RANDOMNESS):
        assert '96 hexadecimal digits of "signature"' in refused(
            amv, folder, "sample", "--beacon", digits
        )
    assert "not drand's signature" in refused(amv, folder, "sample", "--beacon", "ab" * 48)
    done(amv, folder, "sample", "--beacon", f'"{SIGNATURE}"')
    assert facts(folder, "sample")["seed"] == sha256(f"{frozen.digest}\n{RANDOMNESS}".encode())
    assert "signature of round 1000 proves it" in done(amv, folder, "verify")

    stored = json.loads((folder / "prereg/beacon.json").read_text())
    forged = {"round": 1000, "value": BEACON, "signature": stored["signature"]}
    Study(folder).write_sealed("prereg/beacon.json", "amv.beacon", forged)
    shutil.rmtree(folder / "analysis/sample")
    done(amv, folder, "sample")
    assert "does not hold drand's signature" in done(amv, folder, "verify", status=1)


def test_an_unsigned_beacon_refuses_the_chains_hash(amv, study_at):
    folder = study_at("piloted")
    done(amv, folder, "freeze")
    assert "64 hexadecimal digits" in refused(amv, folder, "sample", "--beacon", CHAIN)
