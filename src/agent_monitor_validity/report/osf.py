"""Registration text, under the fields of OSF's preregistration form (version 3)."""

from collections.abc import Iterator

from .methods import Methods, counted, listed, settings
from .study_summary import StudySummary

Fields = dict[str, list[str]]


def registration(summary: StudySummary) -> str:
    """Plain text with Markdown headings, since each answer is pasted into a plain field."""
    methods = Methods(summary)
    pages = {
        "Study information": _information(summary, methods),
        "Design plan": _design(summary, methods),
        "Sampling plan": _sampling(summary, methods),
        "Variables": _variables(summary, methods),
        "Analysis plan": _analysis(summary, methods),
        "Other": {"Other": [*_record(summary)]},
    }
    blocks = [f"# {_line(summary.plan.manifest.title)}", *_notices(summary)]
    for page, fields in pages.items():
        blocks.append(f"## {page}")
        for name, paragraphs in fields.items():
            blocks += [f"### {name}", *(_line(text) for text in paragraphs if text)]
    return "\n\n".join(blocks)


def _notices(summary: StudySummary) -> Iterator[str]:
    if summary.stamp:
        yield f"{summary.stamp}. Do not register it."
    if not summary.freeze_digest:
        yield "DRAFT: the plan is not frozen, so it has no digest. Do not register it yet."


def _information(summary: StudySummary, methods: Methods) -> Fields:
    manifest = summary.plan.manifest
    questions = dict.fromkeys(board.question for board in manifest.boards)
    hypotheses = [f"{h.id}: {h.claim} {methods.test(h)}" for h in manifest.hypotheses]
    about = "An audit of failure detectors for LLM agents, corrected for chance."
    return {
        "Title": [manifest.title],
        "Description": [f"{about} {methods.kind} It asks:", *(f"- {q}" for q in questions)],
        "Hypotheses": hypotheses or ["None. The study estimates, and tests nothing."],
    }


def _design(summary: StudySummary, methods: Methods) -> Fields:
    manifest = summary.plan.manifest
    blinding = "No blinding is involved in this study."
    if manifest.roster:
        blinding = (
            "Personnel who interact directly with the study subjects (here, the raters who read "
            "the traces) will not be aware of the assigned treatments (here, injected faults)."
        )
    paired = "Every detector of a board is scored on the same traces, against the same reference."
    return {
        "Study type": ["Observational study."],
        "Blinding": [blinding],
        "Is there any additional blinding in this study?": [methods.blinding or "No."],
        "Study design": [
            paired,
            *(f"- Board {b.name}: {b.question} {methods.board(b)}" for b in manifest.boards),
            methods.pilot,
            methods.labelling,
        ],
        "Randomization": [methods.randomisation or "None: the sample is a census."],
    }


def _sampling(summary: StudySummary, methods: Methods) -> Fields:
    manifest = summary.plan.manifest
    existing = "Registration prior to creation of data. The sample has no labels yet."
    if manifest.kind == "reanalysis":
        existing = "Registration following analysis of the data. The labels were already public."
    elif not manifest.roster:
        existing = "Registration prior to analysis of the data. No new labels are made."
    sources = [
        f"- {source.name}: {source.credit} {source.limits} Terms of release: {source.terms}."
        for source in manifest.sources
    ]
    fixed = "The sample is fixed in advance, and no result can end or extend it."
    return {
        "Existing data": [existing],
        "Explanation of existing data": [manifest.prior_exposure],
        "Data collection procedures": [methods.pool, *sources],
        "Sample size": [methods.sample],
        "Sample size rationale": [_rationale(summary)],
        "Stopping rule": [fixed, methods.descope],
    }


def _rationale(summary: StudySummary) -> str:
    manifest = summary.plan.manifest
    if manifest.sampling.size is None:
        return "Every trace of the pool is used."
    if not (roster := manifest.roster):
        return "The plan fixes the size, and records no calculation of power."
    weeks = len(manifest.labelling_weeks)
    return (
        f"The size is bounded by the raters' time, and rests on no calculation of power: "
        f"{len(roster.raters)} raters have {roster.hours_per_week:g} hours a week each for "
        f"{counted(weeks, 'week')}, or {len(roster.raters) * roster.hours_per_week * weeks:g} "
        "hours in all."
    )


def _variables(summary: StudySummary, methods: Methods) -> Fields:
    codebook, detectors = summary.plan.rated, summary.plan.manifest.detectors
    return {
        "Manipulated variables": [
            "None in natural traces. Where a fault was injected into a synthetic trace, that trace "
            "is scored apart from the natural ones."
        ],
        "Measured variables": [
            f"The labels of the codebook, edition {codebook.edition}:",
            *(f"- {label.id} ({label.name}): {label.definition}" for label in codebook.labels),
            "The answers of these detectors:" if detectors else "",
            *(f"- {entry.name} ({settings(entry)})" for entry in detectors),
        ],
        "Indices": [
            "Unless it is given directly, any_failure is present when any class is, and absent "
            "when all are ruled out. The reference is the adjudicated value, or else the value "
            "that most raters gave. A fixed coin toss settles a tie that nobody adjudicated."
        ],
    }


def _analysis(summary: StudySummary, methods: Methods) -> Fields:
    manifest = summary.plan.manifest
    coarse = [f"{c.id} ({', '.join(c.members)})" for c in summary.plan.codebook.coarse]
    collapse = "have been collapsed" if summary.plan.collapsed else "are, if the gate fails, merged"
    others = [board.name for board in manifest.boards if not board.confirmatory]
    return {
        "Statistical models": [methods.estimates, methods.intervals, methods.baselines],
        "Transformations": [
            f"The classes {collapse} into {listed(coarse)}." if manifest.pilot else "None."
        ],
        "Inference criteria": [methods.confirmatory_labels, methods.inference],
        "Data exclusion": [
            "Traces are left out only before the draw, by these rules:",
            *(f"- {source.name}: {methods.inclusion(source)}" for source in manifest.sources),
        ],
        "Missing data": [methods.missing],
        "Exploratory analysis": [
            "Every label that is not named under inference criteria, every result on synthetic "
            "traces, and every breakdown by source.",
            f"These boards are wholly exploratory: {listed(others)}." if others else "",
        ],
    }


def _record(summary: StudySummary) -> Iterator[str]:
    for number, verdict in enumerate(summary.pilots, 1):
        yield f"Pilot {number} {verdict}."
    if not summary.freeze_digest:
        yield "Freeze digest: pending. `amv freeze` makes it."
        return
    yield f"Freeze digest (SHA-256): {summary.freeze_digest}"
    for amendment in summary.amendments:
        when = "after" if amendment.unblinded else "before"
        yield f"Amendment {amendment.number}, {when} unblinding: {amendment.reason}"
        yield f"Its digest: {amendment.digest}"
    yield from (f"Decision, {decision}" for decision in summary.decisions)
    yield f"Lock digest: {summary.lock_digest or 'to be posted when the labels are locked.'}"
    yield "`amv verify` checks these digests. The plan that is described above has these files:"
    yield from (f"- {path}: {digest}" for path, digest in summary.frozen_files.items())


def _line(text: str) -> str:
    """A paragraph of the user's cannot pass for a heading of ours."""
    line = " ".join(text.split())
    return f"\\{line}" if line.startswith("#") else line
