"""How the protocol went, in sentences for a report: pilots, decisions, labelling and blinding."""

from ...report.numbers import coefficient
from ...stats.estimate import Estimate
from ..folder import Study
from ..stage_records import StageRecord, load_record, series


def describe_protocol(study: Study) -> dict[str, str]:
    """Of a locked study. A decision made since the lock changes none of them."""
    lock, facts = load_record(study, "lock"), {}
    for gate in series(study, "gate"):
        facts[f"Pilot {gate.facts['attempt']}"] = describe_gate(gate)
    for number, decision in enumerate(series(study, "decision"), 1):
        if decision.facts["choice"] != "target":
            facts[f"Decision {number}"] = describe_decision(decision)
    if ruled := lock.facts.get("adjudicated"):
        facts["Labelling"] = (
            f"{lock.facts['readings']:,} readings; a third person ruled on {ruled['labels']:,} "
            f"labels of {ruled['traces']:,} traces."
        )
    return facts | ({"Blinding": guesses} if (guesses := describe_blinding(lock)) else {})


def describe_decision(decision: StageRecord) -> str:
    facts = decision.facts
    about = {"dropout": f" of {facts['rater']}", "descope": f" to {facts.get('traces')} traces"}
    return f"{facts['choice']}{about.get(facts['choice'], '')}: {facts['reason']}"


def describe_gate(gate: StageRecord) -> str:
    alpha = coefficient(Estimate.model_validate(gate.facts["pooled_alpha"]))
    verdict = "passed" if gate.facts["outcome"] == "pass" else "failed"
    return f"{verdict} with codebook {gate.facts['edition']}, pooled alpha {alpha}"


def describe_blinding(lock: StageRecord) -> str | None:
    if not (guesses := lock.facts.get("origin_guesses")):
        return None
    called = [
        f"{counts.get('synthetic', 0)} of {made} readings of {origin} traces"
        for origin, counts in sorted(guesses["counts"].items(), reverse=True)
        if (made := sum(counts.values()) - counts.get("none", 0))
    ]
    if not called:
        return "No rater guessed at the origin of a trace."
    kappa = coefficient(Estimate.model_validate(guesses["kappa"]))
    return f'Raters guessed "synthetic" in {" and ".join(called)}: kappa {kappa}.'
