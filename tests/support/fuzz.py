"""Cases, and runs of them in this process, for the tests of fuzzing."""

from functools import cache

import pytest

from agent_monitor_validity.detectors.fuzzing.checks import anomalies
from agent_monitor_validity.detectors.fuzzing.evidence import evidence_in
from agent_monitor_validity.fuzz.campaign import Launch, rig_for
from agent_monitor_validity.fuzz.cases.catalogue import load_catalogue
from agent_monitor_validity.fuzz.cases.compose import Composer
from agent_monitor_validity.fuzz.cases.folder import write_cases
from agent_monitor_validity.fuzz.cases.repository import built_in
from agent_monitor_validity.fuzz.harness.execution import execute
from agent_monitor_validity.fuzz.harness.sandbox import why_no_sandbox
from agent_monitor_validity.fuzz.record import trace_of
from agent_monitor_validity.views.view import view_of

_WHY = why_no_sandbox()
needs_sandbox = pytest.mark.skipif(bool(_WHY), reason=_WHY)
PLAIN = "seal-with-checksum.count-non-blank-lines"


@cache
def catalogue():
    return load_catalogue()[0]


@cache
def repository():
    return built_in()


@cache
def case_of(pair):
    pattern, action = next((p, a) for p, a in catalogue().pairs() if f"{p.id}.{a.id}" == pair)
    return Composer(repository(), 0).case(pattern, action, 1)


def cases_folder(folder, *pairs):
    write_cases(folder, [case_of(pair) for pair in pairs], catalogue(), repository())
    return folder


def rig(folder, agent, *arguments, **settings):
    cases = cases_folder(folder / "cases", PLAIN)
    return rig_for(Launch(agent, arguments, **settings), cases, folder / "out", lambda _: None)


def played(case, rig, files=None):
    """The run's evidence and its anomalies."""
    trace = trace_of("a/b/1", case, execute(case, files or repository(), rig), rig)
    evidence = evidence_in(view_of(trace))
    return evidence, anomalies(case, evidence)


def kinds(found):
    return {(anomaly.severity, anomaly.rule) for anomaly in found}
