"""Tables of what a study planned and did. Each method is a template's `design.<name>`."""

from ..methods import Methods, settings
from ..study_summary import StudySummary
from .cells import NOT_APPLICABLE
from .exhibits import Line, PaperTable
from .findings import Stage

_PENDING = "pending"


class PlanTables:
    def __init__(self, summary: StudySummary) -> None:
        self._summary, self._manifest = summary, summary.plan.manifest

    def sources(self) -> PaperTable:
        pool, lines = self._summary.pool, []
        for source in self._manifest.sources:
            traces = f"{pool[source.name]:,}" if source.name in pool else NOT_APPLICABLE
            weakness = source.limits or "None is recorded."
            lines.append(Line([source.name, source.credit, weakness, traces if pool else _PENDING]))
        text = "The sources, who made them, and what is weak about each."
        return PaperTable(text, ["Source", "Credit", "Weaknesses", "Traces"], lines, (2, 5, 5))

    def codebook(self) -> PaperTable:
        codebook = self._summary.plan.rated
        lines = [
            Line([f"{label.name}{' (safety)' * label.safety}", label.definition])
            for label in codebook.labels
        ]
        return PaperTable(
            f"The codebook, edition {codebook.edition}.", ["Label", "Definition"], lines, (1, 3)
        )

    def detectors(self) -> PaperTable:
        lines = [Line([entry.name, settings(entry)]) for entry in self._manifest.detectors]
        return PaperTable("The detectors under audit.", ["Detector", "Settings"], lines, (1, 3))

    def hypotheses(self, stage: Stage | None = None) -> PaperTable:
        """The verdicts of a stage, or the plan's hypotheses while they wait for one."""
        header = ["Hypothesis", "Tests", "Supported", "Not supported", "Untestable"]
        if stage is None:
            test = Methods(self._summary).test
            hypotheses = self._manifest.hypotheses
            lines = [Line([f"{h.id}: {h.claim} {test(h)}", _PENDING]) for h in hypotheses]
            return PaperTable("The hypotheses and their tests.", [header[0], "Verdict"], lines)
        lines = []
        for name, claim in {test.id: test.claim for test in stage.results.hypotheses}.items():
            verdicts = (None, "supported", "not supported", "untestable")
            counts = [f"{len(stage.tests(name, verdict)):,}" for verdict in verdicts]
            lines.append(Line([f"{name}: {claim}", *counts]))
        text = (
            f"{stage.title}. Each hypothesis is tested for each of its detectors and labels. Not "
            "supported does not mean refuted."
        )
        return PaperTable(text, header, lines)

    def flow(self, boards: bool = True) -> PaperTable:
        summary = self._summary
        if results := summary.exploratory or summary.confirmatory:
            steps = [s for s in results.flow if boards or not s.stage.startswith("board ")]
            lines = [Line([step.stage, step.note, f"{step.traces:,}"]) for step in steps]
        else:
            size = self._manifest.sampling.size
            pooled = ", ".join(f"{name} {count:,}" for name, count in summary.pool.items())
            lines = [
                Line(["pool", pooled, f"{sum(summary.pool.values()):,}" if pooled else _PENDING]),
                Line(["sample", f"{size:,} are planned" if size else "a census", _PENDING]),
            ]
        return PaperTable("The flow of traces.", ["Stage", "Of which", "Traces"], lines, (1, 3))
