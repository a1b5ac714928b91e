"""`amv audit` and `amv agreement` as functions. The package exports these names and no others."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from .auditing import run
from .auditing.run import AuditOptions, TableOptions
from .errors import InputError
from .report.outcome import Report
from .tables.cells import cell_text
from .tables.layout import ROLES, Layout
from .tables.read import Table, frame_table, read_table

TableLike = pd.DataFrame | str | os.PathLike[str]
Names = str | Sequence[str]


def audit(
    labels: TableLike,
    predictions: TableLike,
    *,
    require: Names = (),
    base_rate: float | None = None,
    deployment: Literal["same", "different"] | None = None,
    intersection: bool = False,
    only_detectors: Names = (),
    only_labels: Names = (),
    columns: Mapping[str, Names] | None = None,
    wide_columns: Names = (),
    wide_by_rater: bool = False,
    positive: Names = (),
    missing: Names = (),
    draws: int = 10_000,
    seed: int = 0,
) -> Report:
    """Score each detector against people's labels. Tables are DataFrames or paths.

    The arguments are the flags of `amv audit`. `columns` maps a role to the table's own names,
    as in `{"trace_id": ["benchmark", "task_id"], "rater": "annotator"}`.
    """
    layout = _layout(columns, wide_columns, wide_by_rater)
    table_options = TableOptions(
        layout, _listed(positive), _listed(missing), _listed(only_labels), draws, seed
    )
    options = AuditOptions(
        _listed(require), _listed(only_detectors), intersection, base_rate, deployment
    )
    tables = _table(labels, "labels", layout), _table(predictions, "predictions", layout)
    return Report(run.audit(*tables, table_options, options))


def agreement(
    labels: TableLike,
    *,
    level: Literal["nominal", "ordinal", "interval", "ratio"] = "nominal",
    only_labels: Names = (),
    columns: Mapping[str, Names] | None = None,
    wide_columns: Names = (),
    wide_by_rater: bool = False,
    positive: Names = (),
    missing: Names = (),
    draws: int = 10_000,
    seed: int = 0,
) -> Report:
    """Krippendorff's alpha among the raters, for each label and pooled."""
    layout = _layout(columns, wide_columns, wide_by_rater)
    table_options = TableOptions(
        layout, _listed(positive), _listed(missing), _listed(only_labels), draws, seed
    )
    results = run.agreement(_table(labels, "labels", layout), table_options, level)
    return Report(results, about_raters=True)


def _layout(columns: Mapping[str, Names] | None, wide: Names, by_rater: bool) -> Layout:
    named = {role: _listed(names) for role, names in (columns or {}).items()}
    named = {role: names for role, names in named.items() if any(names)}
    if unknown := [role for role in named if role not in ROLES]:
        raise InputError(
            f'columns: unknown role "{unknown[0]}". A role is what a column holds: '
            f"{', '.join(ROLES)}."
        )
    return Layout(named, _listed(wide), by_rater)


def _listed(names: Any) -> list[str]:
    if names is None:
        return []
    several = isinstance(names, Iterable) and not isinstance(names, str)
    return [cell_text(name) for name in (names if several else [names])]


def _table(source: TableLike, name: str, layout: Layout) -> Table:
    if isinstance(source, pd.DataFrame):
        return frame_table(source, name)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"{name}: is a {type(source).__name__}. Give a path, or a DataFrame with the columns "
            "trace_id and value."
        )
    return read_table(Path(source), layout.expected, sheet=name)
