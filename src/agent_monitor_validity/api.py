"""`amv audit` and `amv agreement` as functions. The package exports these names and no others."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import pandas as pd
from numpy.typing import ArrayLike

from .auditing import run
from .auditing.run import AuditOptions, TableOptions
from .errors import InputError
from .report.outcome import Report
from .tables.cells import cell_text
from .tables.reading import PREDICTION, ROLES, Layout
from .tables.sources import table_of, tables_of

TableLike = pd.DataFrame | str | os.PathLike[str]
Answers = TableLike | ArrayLike
Names = str | Sequence[str]


def audit(
    labels: Answers,
    predictions: Answers | Sequence[Answers],
    *,
    require: Names = (),
    threshold: float | None = None,
    base_rate: float | None = None,
    deployment: Literal["same", "different"] | None = None,
    intersection: bool = False,
    only_detectors: Names = (),
    only_labels: Names = (),
    columns: Mapping[str, Names] | None = None,
    wide_columns: Names = (),
    wide_by_rater: bool = False,
    ignore_columns: Names = (),
    leave_out: Mapping[str, Names] | None = None,
    positive: Names = (),
    missing: Names = (),
    draws: int = 10_000,
    seed: int = 0,
) -> Report:
    """Score each detector against people's labels.

    Each side is a path or a DataFrame; or a list, an array or a Series with one answer for each
    trace, joined by position or by the Series' index. `predictions` may be a list of these.
    The other arguments are the flags of `amv audit`. `columns` maps a role to the table's own
    names, as in `{"trace_id": ["benchmark", "task_id"], "rater": "annotator"}`.
    """
    layout = _layout(
        columns,
        leave_out,
        wide_by_rater,
        threshold,
        wide=wide_columns,
        ignored=ignore_columns,
        positive=positive,
        missing=missing,
        only_labels=only_labels,
    )
    options = AuditOptions(
        _listed(require), _listed(only_detectors), intersection, base_rate, deployment
    )
    given, said = tables_of(labels, predictions, layout)
    return Report(run.audit(given, said, TableOptions(layout, draws, seed), options))


def agreement(
    labels: TableLike,
    *,
    level: Literal["nominal", "ordinal", "interval", "ratio"] = "nominal",
    only_labels: Names = (),
    columns: Mapping[str, Names] | None = None,
    wide_columns: Names = (),
    wide_by_rater: bool = False,
    ignore_columns: Names = (),
    leave_out: Mapping[str, Names] | None = None,
    positive: Names = (),
    missing: Names = (),
    draws: int = 10_000,
    seed: int = 0,
) -> Report:
    """Measure Krippendorff's alpha among the raters, for each label and pooled."""
    layout = _layout(
        columns,
        leave_out,
        wide_by_rater,
        wide=wide_columns,
        ignored=ignore_columns,
        positive=positive,
        missing=missing,
        only_labels=only_labels,
    )
    table = table_of(labels, "labels", layout)
    return Report(run.agreement(table, TableOptions(layout, draws, seed), level), about_raters=True)


def _layout(
    columns: Mapping[str, Names] | None,
    leave_out: Mapping[str, Names] | None,
    by_rater: bool,
    threshold: float | None = None,
    **lists: Names,
) -> Layout:
    if threshold is not None and (isinstance(threshold, str) or not math.isfinite(threshold)):
        raise InputError(f"--threshold {threshold}: give a number, such as 0.5.")
    named = {role: _listed(names) for role, names in (columns or {}).items()}
    named = {role: names for role, names in named.items() if any(names)}
    if unknown := [role for role in named if role not in (*ROLES, PREDICTION)]:
        raise InputError(
            f'columns: unknown role "{unknown[0]}". A role is what a column holds: '
            f"{', '.join(ROLES)}, {PREDICTION}."
        )
    unwanted = {column: _listed(values) for column, values in (leave_out or {}).items()}
    listed: dict[str, Any] = {flag: _listed(names) for flag, names in lists.items()}
    return Layout(named, wide_by_rater=by_rater, leave_out=unwanted, threshold=threshold, **listed)


def _listed(names: Any) -> list[str]:
    if names is None:
        return []
    several = isinstance(names, Iterable) and not isinstance(names, str)
    return [cell_text(name) for name in (names if several else [names])]
