"""`amv audit` and `amv agreement`: the study's scorer on a user's own tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from ..boards import cautions
from ..boards.board_data import REFERENCE_STAMPS, WHOLE_TRACE, BoardData, judgement_table
from ..boards.detector_score import DetectorScore
from ..boards.requirements import Requirement
from ..boards.results import Results, Row, merged
from ..boards.scorer import BoardScorer
from ..errors import InputError, list_briefly
from ..prereg.boards import Board, Intervals
from ..records import ANY_FAILURE, PRESENT
from ..stats.binary import Confusion
from ..stats.deployment import Population, corrected_prevalence, ppv_at
from ..tables.judgement_table import JudgementTable
from ..tables.judgements import Judgements, read_judgements
from ..tables.read import Table, column_key, mapped, number
from ..tables.reading import Layout
from .join import joined_ids, labels_by_unit, mentioned, shared_labels, traces_of
from .warnings import decided_by_stratum, misreading_warnings

LEVELS = ("nominal", "ordinal", "interval", "ratio")


@dataclass(frozen=True)
class TableOptions:
    """How to read the tables, and how to draw the intervals."""

    layout: Layout = field(default_factory=Layout)
    draws: int = 10_000
    seed: int = 0

    @property
    def intervals(self) -> Intervals:
        if not 200 <= self.draws <= 1_000_000 or self.seed < 0:
            raise InputError("Give --draws from 200 to 1,000,000, and a --seed of 0 or more.")
        return Intervals(method="padded_bootstrap", draws=self.draws, seed=self.seed)


@dataclass(frozen=True)
class AuditOptions:
    """What an audit is asked beyond validity."""

    require: Sequence[str] = ()
    only_detectors: Sequence[str] = ()
    intersection: bool = False
    base_rate: float | None = None
    deployment: Population | None = None

    def __post_init__(self) -> None:
        rate = self.base_rate
        if rate is not None and (isinstance(rate, str) or not 0 < rate < 1):
            raise InputError(f"--base-rate {rate}: give a share, such as 0.02.")
        if self.deployment not in (None, "same", "different"):
            raise InputError(f'--deployment {self.deployment}: give "same" or "different".')


def audit(
    labels: Table, predictions: Sequence[Table], table_options: TableOptions, options: AuditOptions
) -> Results:
    """Score the detectors in each table of predictions against the labels."""
    requirements, warnings = [Requirement.parse(text) for text in options.require], list[str]()
    read = _read(labels, predictions, table_options.layout, warnings)
    given, said = read.sides
    said = _only(said, "author", options.only_detectors, "--detector")
    if said.score_only.any():
        raise said.error(
            said.score_only,
            '"{author}" gives scores and no alarms. Give --threshold X, to raise an alarm at a '
            "score of X or more.",
        )
    names = shared_labels(given, said, warnings)
    deployed = options.deployment is not None
    joined = joined_ids(given, said, options.intersection, deployed, warnings)
    warnings += misreading_warnings(given, said)
    traces = traces_of([given, said], joined, warnings)
    if sampled_by := decided_by_stratum(traces, said.rows):
        # As a shortcut, such a stratum would be the detector itself.
        traces = traces.assign(provenance="")
        warnings.append(
            f"The stratum decides the answer of {list_briefly(sampled_by)}, so it is not tried as "
            "a shortcut. Unless you sampled by alarm, the detector may only tell the strata apart."
        )
    labelled = mentioned(given, given.rows["status"].to_numpy() != "empty")
    unlabelled = said.rows[~labelled[said.rows["trace"].to_numpy()]]
    parts = []
    for data in _sheets([given, said], traces, names, "nominal"):
        scorer = BoardScorer(data, table_options.intervals)
        part = merged([scorer.results(), scorer.breakdown()])
        part.shortcuts = [s for s in part.shortcuts if s.group is None or not sampled_by]
        if (options.base_rate or options.deployment) and (
            plain := [question.label for question in scorer.questions if not question.binary]
        ):
            warnings.append(
                f"--base-rate and --deployment need --positive for {list_briefly(plain)}."
            )
        detector_scores = [scored for label in scorer.detector_scores.values() for scored in label]
        for scored, row in zip(detector_scores, part.results, strict=True):
            if row.role == "detector":
                _add_particulars(row, scored, data, options, unlabelled)
                part.requirements += [each.check(row.board, scored) for each in requirements]
        parts.append(part)
    return _with_context("Audit", merged(parts), table_options, read, warnings)


def agreement(labels: Table, table_options: TableOptions, level: str) -> Results:
    """Measure how well the raters in a table agree, for each label."""
    if level not in LEVELS:
        raise InputError(f"--level {level}: give one of {', '.join(LEVELS)}.")
    warnings: list[str] = []
    read = _read(labels, [], replace(table_options.layout, on_a_scale=level != "nominal"), warnings)
    (given,) = read.sides
    names = sorted(given.rows["label"].unique())
    if level != "nominal":
        _refuse_doubtful_numbers(given)
    parts = []
    for data in _sheets([given], traces_of([given], mentioned(given), warnings), names, level):
        scorer = BoardScorer(data, table_options.intervals)
        found = [*cautions.rater_cautions(data), *scorer.reliability.cautions()]
        parts.append(
            Results(
                boards=[scorer.summary()],
                agreement=[scorer.reliability.agreement(label) for label in data.board.labels],
                warnings=[f"{data.board.name}: {doubt}." for doubt in found],
            )
        )
    if given.rows["author"].nunique() < 2:
        warnings.append(
            f"{labels.name}: names one rater, and agreement needs two. Give --rater-column NAME, "
            "or --wide-by-rater if each rater has a column."
        )
    return _with_context("Agreement among raters", merged(parts), table_options, read, warnings)


def _refuse_doubtful_numbers(side: JudgementTable) -> None:
    """Refuse a number such as 1,250, since on a scale it matters whether it is above 950."""
    cells = mapped(side.rows["cell"], lambda cell: "" if number(cell) is None else cell)
    for _, rows in side.rows.assign(value=cells).groupby("label"):
        replace(side, rows=rows).numbers("value")


def _read(
    labels: Table, predictions: Sequence[Table], layout: Layout, warnings: list[str]
) -> Judgements:
    read = read_judgements(labels, predictions, layout, warnings)
    sides = [_only(side, "label", layout.only_labels, "--label") for side in read.sides]
    return replace(read, sides=sides)


def _only(side: JudgementTable, column: str, names: Sequence[str], flag: str) -> JudgementTable:
    if not names:
        return side
    known = {column_key(name): name for name in side.rows[column].unique()}
    if unknown := [name for name in names if column_key(name) not in known]:
        raise InputError(
            f"{side.name}: has no {list_briefly(unknown)}. Give {flag} one of "
            f"{list_briefly(sorted(known.values()), 20)}."
        )
    chosen = side.rows[column].isin([known[column_key(name)] for name in names])
    return replace(side, rows=side.rows[chosen])


def _sheets(
    sides: list[JudgementTable], traces: pd.DataFrame, names: list[str], level: str
) -> Iterator[BoardData]:
    given = sides[0].rows
    said = sides[1].rows if sides[1:] else judgement_table([])
    kinds = {kind.lower() for kind in given["kind"].unique()} if "kind" in given else set()
    stamps = tuple(stamp for kind, stamp in REFERENCE_STAMPS.items() if kind in kinds)
    unions = (ANY_FAILURE,) if len(names) > 1 else ()
    for position, (unit, labels) in enumerate(labels_by_unit(sides, names).items()):
        entry: dict[str, Any] = {
            "name": ("audit" if sides[1:] else "agreement") + ("-steps" if position else ""),
            "question": "",
            "unit": unit,
            "labels": tuple(labels),
            "reference": next((kind for kind in REFERENCE_STAMPS if kind in kinds), "human"),
            "detectors": tuple(sorted(said["author"].unique())),
            "level": level,
        }
        # A user's own label names need not be valid ids of a codebook.
        board = Board.model_construct(**entry)
        yield from BoardData(board, traces, given, said, stamps, unions).by_origin()


def _add_particulars(
    row: Row,
    scored: DetectorScore,
    data: BoardData,
    options: AuditOptions,
    unlabelled: pd.DataFrame,
) -> None:
    units, truth, codes = data.units, scored.question.truth, scored.answers.codes
    kinds = {"wrong": (truth >= 0) & (truth != codes)}
    if isinstance(scored.cells, Confusion):
        kinds = {"missed": (truth == 1) & (codes != 1), "false alarms": (truth == 0) & (codes == 1)}
        if options.base_rate is not None:
            row.ppv_at_base_rate = ppv_at(scored.cells, options.base_rate)
        if options.deployment:
            alarms = _deployed_alarms(row, data, unlabelled)
            row.deployment_prevalence = corrected_prevalence(
                scored.cells, int(alarms.sum()), len(alarms), options.deployment
            )
    ids = units["trace_id"].to_numpy()
    if data.board.unit == "step":
        ids = ids + " step " + units["step"].astype(str).to_numpy()
    row.wrong = {kind: ids[chosen].tolist() for kind, chosen in kinds.items()}


def _deployed_alarms(row: Row, data: BoardData, unlabelled: pd.DataFrame) -> "pd.Series[bool]":
    mine = (unlabelled["author"] == row.detector) & (unlabelled["label"] == row.label)
    mine &= (unlabelled["step"] == WHOLE_TRACE) == (data.board.unit == "trace")
    if not mine.any():
        raise InputError(
            f'--deployment: "{row.detector}" has no "{row.label}" predictions for unlabelled '
            "traces. Add its deployed traces to the predictions."
        )
    return unlabelled["value"][mine] == PRESENT


def _with_context(
    title: str, results: Results, table_options: TableOptions, read: Judgements, warnings: list[str]
) -> Results:
    intervals = table_options.intervals
    results.title, results.warnings = title, [*warnings, *results.warnings]
    results.facts = {
        **read.facts,
        "Intervals": f"{intervals.describe()}, seed {intervals.seed}",
        "Registration": "None. This was not planned in advance, so read it as exploratory.",
    }
    return results
