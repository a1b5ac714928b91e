"""The plan in sentences, for the paper and the registration alike."""

from collections.abc import Iterable
from datetime import UTC

from ..boards.hypotheses import LEVEL
from ..prereg.boards import Board, Hypothesis
from ..prereg.detectors import DetectorEntry
from ..prereg.fields import Where
from ..prereg.sources import Source
from .study_summary import StudySummary
from .words import BASELINE_NAMES

REFERENCES = {
    "human": "people",
    "simulated": "simulated raters",
    "model": "a model",
    "checker": "an automatic check",
    "injector": "the injected fault",
}
_KINDS = {
    "prospective": (
        "This is a prospective audit: its plan is frozen before its sample is drawn or labelled."
    ),
    "reanalysis": (
        "This is a reanalysis of labels that were public before its plan was frozen, so it is "
        "no blind test."
    ),
    "rehearsal": (
        "This is a rehearsal with scripted agents and simulated raters. Nothing in it is a finding."
    ),
}


def listed(names: Iterable[object]) -> str:
    """
    >>> listed("abc"), listed("a"), listed("")
    ('a, b and c', 'a', 'none')
    """
    *others, last = [str(name) for name in names] or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class Methods:
    """Each property is a paragraph, and is empty where the plan has no such part."""

    def __init__(self, summary: StudySummary) -> None:
        self._summary, self._plan = summary, summary.plan
        self._manifest = summary.plan.manifest

    @property
    def kind(self) -> str:
        return _KINDS[self._manifest.kind]

    @property
    def pool(self) -> str:
        sources = counted(len(self._manifest.sources), "source")
        if not self._summary.pool:
            return f"The pool is still to be built, from {sources}."
        text = f"The pool holds {sum(self._summary.pool.values()):,} traces from {sources}."
        if excluded := self._summary.excluded:
            rules = listed(f"{count:,} by {rule}" for rule, count in excluded.items())
            text += f" The inclusion rules left out {rules}."
        return text

    @property
    def sample(self) -> str:
        design = self._manifest.sampling
        if design.size is None:
            return "The sample is a census of the pool, so all traces weigh the same."
        bands = ":".join(f"{weight:g}" for weight in design.length_bands)
        quotas = listed(f"{quota.name} ({quota.size:,})" for quota in design.quotas)
        return _sentences(
            f"The sample is a draw of {design.size:,} traces, stratified by source and by "
            f"{counted(len(design.length_bands), 'band')} of length, sampled at rates of {bands}.",
            design.quotas and f"Quotas are chosen by provenance, never by a detector: {quotas}.",
            design.max_per_task
            and f"A task gives at most {counted(design.max_per_task, 'trace')}.",
            design.min_natural_share
            and f"At least {_share(design.min_natural_share)} are natural.",
            "Each trace is weighted by the inverse of its inclusion probability.",
        )

    @property
    def randomisation(self) -> str:
        if not (beacon := self._manifest.sampling.beacon):
            return ""
        which = "a future round of the public randomness beacon drand"
        if beacon.at:
            when = f"{beacon.at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
            which = f"round {beacon.round} of the public randomness beacon drand ({when})"
        return _sentences(
            f"The seed derives from the freeze digest and {which}, so nobody can choose the "
            "sample.",
            self._manifest.kind == "rehearsal" and "In a rehearsal that value is made up.",
        )

    @property
    def labelling(self) -> str:
        if not (roster := self._manifest.roster):
            return ""
        core = self._manifest.sampling.core_share
        return _sentences(
            f"Each trace is read in full by one of {len(roster.raters)} "
            f"{'simulated ' * (self._manifest.kind == 'rehearsal')}raters, who marks each class "
            "present, absent or cannot tell.",
            core
            and f"A core of {_share(core)} of the sample is read by two, and a third person "
            "settles their disputes.",
            "The mentor neither labels nor adjudicates.",
        )

    @property
    def blinding(self) -> str:
        if not self._manifest.roster:
            return ""
        return (
            "Raters see each trace under an alias and in an order of their own, without its "
            "origin, its outcome, other raters' labels or any detector's output. Detectors run on "
            "the sample only after the labels are locked. Blinding prevents accidents: it cannot "
            "stop someone from looking up a public run, so exposures are logged."
        )

    @property
    def pilot(self) -> str:
        if not (pilot := self._manifest.pilot):
            return ""
        return (
            f"In a pilot of {pilot.size:,} traces, each read by {pilot.raters_per_trace} raters, "
            f"pooled Krippendorff's alpha must reach {pilot.gate.alpha:g} within "
            f"{counted(pilot.gate.revisions, 'revision')} of the codebook, each on fresh traces. "
            "Otherwise the codebook collapses to its coarse classes. Pilot and development tasks "
            "are left out of the sample."
        )

    @property
    def descope(self) -> str:
        rule, roster = self._manifest.descope, self._manifest.roster
        if not rule or not roster:
            return ""
        return _sentences(
            f"If less than {_share(rule.below)} of the reading is done by the end of week "
            f"{roster.schedule.checkpoint_week}{', or a rater drops out' * rule.on_dropout}, the "
            f"mentor may cut the sample to the first {rule.size:,} traces of the same draw.",
            rule.keep and f"These quotas stay whole: {listed(rule.keep)}.",
        )

    @property
    def estimates(self) -> str:
        return (
            "The main statistic is Cohen's kappa between a detector and the reference, with "
            "sensitivity and specificity beside it. Raw agreement is descriptive only. Agreement "
            "between raters is Krippendorff's alpha, before adjudication. Traces that are marked "
            "synthetic are scored apart from natural ones."
        )

    @property
    def baselines(self) -> str:
        return (
            "Detectors are set beside answers that ignore what happened in the trace: a constant, "
            "its length, and, where they apply, a spline on length, the position of a step and the "
            "source. Those that learn from labels are cross-validated by task."
        )

    @property
    def intervals(self) -> str:
        return (
            f"Intervals are 95%, from {self._manifest.intervals.draws:,} draws of a padded "
            "bootstrap: a Bayesian bootstrap over tasks that adds pseudo-counts against each "
            "limit, so that an empty cell cannot give false certainty. Proportions take the wider "
            "of its limits and Korn and Graubard's. The method is unpublished, and rests on this "
            "project's own simulations."
        )

    @property
    def missing(self) -> str:
        return (
            "A missing or cannot-tell label leaves the trace out of that class, and never counts "
            "as absent. A detector's non-answer counts as no alarm, or as a wrong category. A "
            "statistic with a zero denominator is reported as undefined."
        )

    @property
    def inference(self) -> str:
        if not self._manifest.hypotheses:
            return "No hypothesis is registered, so results are given as intervals."
        return (
            "All tests of the hypotheses form one family. They are one-sided, and adjusted "
            f"together by Holm's method at {LEVEL:g}. A test that cannot be made stays in the "
            "family, with p = 1."
        )

    @property
    def confirmatory_labels(self) -> str:
        return _sentences(*map(_claims, self._manifest.boards))

    def test(self, hypothesis: Hypothesis) -> str:
        """What is computed for a hypothesis."""
        statistic: str = hypothesis.statistic
        if versus := hypothesis.versus:
            statistic = f"kappa less that of {BASELINE_NAMES.get(versus, versus)}"
        detectors = listed(hypothesis.detectors) if hypothesis.detectors else "each detector"
        labels = listed(hypothesis.labels) if hypothesis.labels else "each confirmatory label"
        return (
            f"The test is {statistic} > {hypothesis.above:g}, for {detectors}, on {labels} of the "
            f"board {hypothesis.board}."
        )

    def board(self, board: Board) -> str:
        return (
            f"Reference: {REFERENCES[board.reference]}. Unit: {board.unit}. View: {board.view}. "
            f"Traces: {_chosen(board.where)}."
        )

    def inclusion(self, source: Source) -> str:
        rule = source.include
        keeps = rule.duplicates == "keep" or (
            rule.duplicates is None and self._manifest.kind == "reanalysis"
        )
        return _sentences(
            rule.subsets and f"Only the subsets {listed(rule.subsets)}.",
            rule.ids and f"Only the ids {listed(rule.ids)}.",
            rule.min_steps and f"At least {counted(rule.min_steps, 'step')}.",
            rule.max_words and f"At most {rule.max_words:,} words.",
            *(f"Without {name} ({reason})." for name, reason in rule.exclude.items()),
            f"Duplicates are {'kept' if keeps else 'removed'}.",
        )


def _claims(board: Board) -> str:
    if not (rule := board.confirmatory):
        return ""
    labels = list(rule.labels)
    if rule.top_classes:
        labels.append(
            f"the commonest classes by the reference alone (up to {rule.top_classes}, each with at "
            f"least {rule.min_positives} positive traces, fixed at the lock)"
        )
    return _sentences(
        f"On the board {board.name}, claims are made about {listed(labels)}.",
        rule.intervals_only and f"Intervals are registered for {listed(rule.intervals_only)}.",
    )


def _chosen(where: Where) -> str:
    return "; ".join(f"{key} {' or '.join(values)}" for key, values in where if values) or "all"


def _share(share: float) -> str:
    return f"{100 * share:g}%"


def _sentences(*parts: object) -> str:
    """A part whose condition failed is empty, None or 0, and is dropped."""
    return " ".join(str(part) for part in parts if part)


def settings(entry: DetectorEntry) -> str:
    parts = [f"a rerun of {entry.repeats}" if entry.repeats else entry.use]
    for key, value in entry.options.items():
        if isinstance(value, dict):
            value = value.get("name") or ", ".join(f"{k} {v}" for k, v in value.items())
        elif isinstance(value, list):
            value = ", ".join(map(str, value))
        parts.append(f"{key}: {value}")
    return "; ".join(filter(None, parts)) or "defaults"
