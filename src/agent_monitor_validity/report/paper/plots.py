"""What each figure shows. Each function is a template's `plots.<name>`."""

from collections.abc import Iterable, Sequence

from ...boards.baselines import CONSTANTS
from ...boards.results import Row
from ...stats.estimate import Estimate
from ..words import BASELINE_NAMES
from .exhibits import FigurePanel, Plot, caption, stamps_of
from .findings import LabelResults

_KAPPA = "Kappa, with its 95% interval"


def agreement(*findings: LabelResults) -> Plot:
    """Raw agreement beside kappa, with a panel for each finding."""
    best = [s.shortcut for f in findings for s in f.shortcuts if s.group is None]
    baselines = [_shown(name) for name in dict.fromkeys(best) if name not in CONSTANTS]
    panels = [
        FigurePanel(
            f"{finding.name}\n{finding.label.n:,} {finding.board.unit}s",
            {
                _KAPPA: {_shown(row.detector): row.kappa for row in finding.rows},
                "Raw agreement": {_shown(r.detector): _bare(r.raw_agreement) for r in finding.rows},
            },
            finding.constant.raw_agreement.estimate,
        )
        for finding in findings
    ]
    text = (
        "Raw agreement with the reference, and the kappa that is left once chance is allowed for. "
        "Rows are in order of the first panel's kappa, which is no ranking where intervals "
        "overlap. Baselines, in italics, ignore what happened in the trace."
    )
    detectors = _names(row for f in findings for row in (*f.ranked, *f.detectors))
    if any(len(finding.detectors) < len(detectors) for finding in findings):
        text += " A row is blank where the detector does not answer the label."
    return Plot(
        caption(findings, text),
        [*detectors, *baselines],
        panels,
        baselines,
        rule_name="Raw agreement of a constant answer",
        stamps=stamps_of(findings),
    )


def groups(finding: LabelResults, names: Sequence[str] = ()) -> Plot:
    """Kappa within each group of an exploratory finding, or within those that are named."""
    rows = [row for row in finding.by_group if row.role == "detector"]
    panels = [
        FigurePanel(
            group.rpartition("/")[2],
            {_KAPPA: {row.detector: row.kappa for row in rows if row.group == group}},
        )
        for group in names or finding.groups
    ]
    text = f"{finding.name}: each detector's kappa within each group of traces."
    return Plot(caption([finding], text), _names(rows), panels, stamps=stamps_of([finding]))


def _names(rows: Iterable[Row]) -> list[str]:
    return list(dict.fromkeys(row.detector for row in rows))


def _shown(name: str) -> str:
    return BASELINE_NAMES.get(name, name)


def _bare(estimate: Estimate) -> Estimate:
    return Estimate(estimate=estimate.estimate)
