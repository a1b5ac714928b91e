"""Gathering a study's records for its paper and its registration."""

from dataclasses import replace

from ...boards.results import Results
from ...files import load_document
from ...report.osf import registration
from ...report.study_summary import Amendment, StudySummary
from ..analysis.protocol_text import describe_gate
from ..analysis.score import results_path
from ..folder import Study
from ..registration import as_registered, require_registered
from ..stage_facts import DecisionFacts, PoolFacts
from ..stage_records import (
    changed,
    decisions,
    gate_results,
    is_done,
    load_record,
    protocol_decisions,
    require,
)

ANALYSES = ("confirmatory", "exploratory")


def protocol_summary(study: Study, verb: str) -> StudySummary:
    """The plan and what has been done under it, without any result."""
    summary = _registered(study, verb) if is_done(study, "freeze") else _unregistered(study)
    if is_done(study, "pool"):
        pool = load_record(study, "pool")
        if not any(changed(study, pool.inputs)):
            counts = pool.facts(PoolFacts)
            summary = replace(summary, pool=counts.traces, excluded=counts.excluded)
    made = [record.facts(DecisionFacts) for record in protocol_decisions(study)]
    return replace(
        summary,
        pilots=[describe_gate(gate) for gate in gate_results(study)],
        # Raters are published under pseudonyms, so one who dropped out is not named.
        decisions=[f"{decision.choice}: {decision.reason}" for decision in made],
        lock_digest=load_record(study, "lock").digest if is_done(study, "lock") else "",
    )


def full_summary(study: Study, verb: str) -> StudySummary:
    """With the results that exist. Results that are out of date are refused."""
    summary = protocol_summary(study, verb)
    if not is_done(study, "confirmatory"):
        return summary
    for stage in ("lock", "detect"):
        require(study, stage, verb)
    confirmatory, exploratory = (_results(study, stage, verb) for stage in ANALYSES)
    return replace(summary, confirmatory=confirmatory, exploratory=exploratory)


def osf(study: Study) -> str:
    """It reads no result, and stores nothing."""
    return registration(protocol_summary(study, "osf"))


def _unregistered(study: Study) -> StudySummary:
    return StudySummary(study.plan.collapse() if decisions(study, "collapse") else study.plan)


def _registered(study: Study, verb: str) -> StudySummary:
    links = require_registered(study, verb)
    at_lock = as_registered(links)
    amendments = [
        Amendment(n, link.digest, link.document["reason"], link.document["changed"], link.unblinded)
        for n, link in enumerate(links[1:], 1)
    ]
    return StudySummary(
        at_lock.plan,
        freeze_digest=links[0].digest,
        frozen_files=at_lock.files,
        amendments=amendments,
    )


def _results(study: Study, stage: str, verb: str) -> Results | None:
    if not is_done(study, stage):
        return None
    require(study, stage, verb)
    path = results_path(stage)
    return load_document(study.read(path), Results, "amv.results", path, "Restore it from git.")
