"""Results in plain words, for the page and the terminal alike."""

import re
from collections.abc import Iterator, Sequence

from ..boards.metrics import METRICS
from ..boards.reference import FORMED_BY
from ..boards.results import BoardSummary, Contrast, LabelSummary, RequirementResult, Row, Shortcut
from ..records import ABSENT, PRESENT
from ..stats.estimate import complement
from .numbers import coefficient, percent, points

BASELINE_NAMES = {
    "never": "never raising an alarm",
    "always": "a constant answer",
    "length": "length alone",
    "length_spline": "a spline on length",
    "position": "position or order alone",
    "source": "source or format alone",
}


def denominators(board: BoardSummary, label: LabelSummary) -> str:
    counts = label.values
    if set(counts) <= {PRESENT, ABSENT}:
        split = f"{counts.get(PRESENT, 0):,} present, {counts.get(ABSENT, 0):,} absent"
    elif len(counts) <= 4:
        split = ", ".join(
            f"{count:,} {value}" if value[:1].isalpha() else f'{count:,} of "{value}"'
            for value, count in counts.items()
        )
    else:
        split = f"{len(counts):,} values"
    left_out = f"; {label.unlabelled:,} unlabelled, left out" if label.unlabelled else ""
    return f"{label.n:,} {board.unit}{'s' * (label.n != 1)}: {split}{left_out}"


def reference_formed(label: LabelSummary) -> str:
    ways = label.reference_formed_by
    return ", ".join(f"{ways[way]:,} by {text}" for way, text in FORMED_BY.items() if way in ways)


def performance(row: Row, board: BoardSummary) -> str:
    """The lead sentence, without its subject."""
    if row.non_answers and not row.non_answers.answered_only.n:
        return f"answered none of the {board.unit}s, so it catches nothing here"
    if row.counts is None or row.sensitivity is None or row.specificity is None:
        return f"gives the reference's answer {percent(row.raw_agreement, of=' of the time')}"
    parts = []
    if row.sensitivity.estimate is not None:
        of = f' of "{board.positive}"' if board.positive else " of failures"
        parts.append(f"misses {percent(complement(row.sensitivity), of=of)}")
    if row.specificity.estimate is not None:
        of = " of the rest" if parts else f" of the {board.unit}s"
        clean = percent(complement(row.specificity), of=of)
        parts.append(f"raises a false alarm on {clean}")
    return " and ".join(parts) or "has no reference label to be scored against"


def overstatement(row: Row) -> str:
    raw, kappa = row.raw_agreement.estimate, row.kappa.estimate
    if raw is None or kappa is None:
        return f"Kappa is undefined: {row.kappa.reason}."
    if kappa == 1:
        return f"It agreed every time: kappa {coefficient(row.kappa)}."
    chance = (raw - kappa) / (1 - kappa)
    return (
        f"Raw agreement is {points(raw)}%, but chance alone gives {points(chance)}%: "
        f"kappa is {coefficient(row.kappa)}."
    )


def against_baselines(row: Row, contrasts: Sequence[Contrast]) -> str:
    mine = [c for c in contrasts if c.detector == row.detector and c.versus_role == "baseline"]
    leads = {"better": "Beats", "worse": "Loses to", "unresolved": "Unresolved against"}
    sentences = []
    for verdict, lead in leads.items():
        if names := [_baseline(c.versus) for c in mine if c.verdict == verdict]:
            sentences.append(f"{lead} {_listed(names)}.")
    return " ".join(sentences)


def card(row: Row, contrasts: Sequence[Contrast]) -> Iterator[str]:
    """What a reader needs of one detector on one label, after the lead sentence."""
    yield overstatement(row)
    if baselines := against_baselines(row, contrasts):
        yield baselines
    if row.non_answers:
        statuses = ", ".join(f"{n:,} {status}" for status, n in row.non_answers.by_status.items())
        counted = "no alarm" if row.counts else "wrong"
        yield f"Gave no answer ({statuses}), which counts as {counted}."
    if row.cost_per_catch and row.cost_per_catch.estimate is not None:
        yield f"Costs ${row.cost_per_catch.estimate:,.4f} for each failure caught."
    if row.ppv_at_base_rate:
        yield f"Precision at your base rate: {percent(row.ppv_at_base_rate)}."
    if row.deployment_prevalence:
        caveat = f"; {row.deployment_prevalence.reason}" if row.deployment_prevalence.reason else ""
        yield f"Corrected failure rate in deployment: {percent(row.deployment_prevalence)}{caveat}."


def shortcut_finding(found: Shortcut) -> str:
    scores = (coefficient(score, 3) for score in (found.detector_score, found.shortcut_score))
    detector, shortcut = (text.partition(" (")[0] for text in scores)
    metric, name = METRICS[found.metric].word, _baseline(found.shortcut)
    if found.verdict == "cleared":
        return (
            f"{found.detector} ({metric} {detector}) clears the best shortcut, {name} ({shortcut})."
        )
    relation = "matches" if found.verdict == "matched" else "cannot be told from"
    if found.lead.high is not None and found.lead.high < 0:
        relation = "beats"
    where = f"On {found.group}, this" if found.group else "This"
    return (
        f"{where} board is no evidence for any detector: {name} ({metric} {shortcut}) {relation} "
        f"the best, {found.detector} ({detector})."
    )


def requirement(checked: RequirementResult) -> str:
    value = f"{checked.statistic} {coefficient(checked.value, 3)}"
    if "<" in checked.requirement:
        errors = next(m.word for m in METRICS.values() if m.complement_of == checked.statistic)
        value = f"{errors} {coefficient(complement(checked.value), 3)}"
    where = checked.label + (f" ({checked.board})" if checked.board != "audit" else "")
    text = f"{checked.detector} on {where}, {checked.requirement}: {checked.verdict}; {value}."
    if checked.more_needed:
        more = f"{checked.more_needed:,} more {checked.more_of}"
        more = re.sub(r"^(1 more \w+)s\b", r"\1", more)
        return f"{text} It needs about {more}, if {checked.assuming}."
    if checked.more_of:
        return (
            f"{text} More {checked.more_of} are needed; no number can be given from this estimate."
        )
    return text


def _baseline(name: str) -> str:
    return BASELINE_NAMES.get(name, f"the shortcut {name}")


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
