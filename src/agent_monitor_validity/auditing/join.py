"""Joining a user's labels and predictions into a sheet for the scorer."""

from typing import Any

import pandas as pd

from ..boards.board_data import WHOLE_TRACE, trace_table
from ..errors import InputError, list_briefly
from ..tables.judgements import JudgementTable
from ..tables.layout import TRACE_COLUMNS
from ..tables.read import column_key, mapped
from ..tables.values import spellings

_NUMBERS = ("weight", "core_weight", "length")


def traces_of(sides: list[JudgementTable], ids: set[str], warnings: list[str]) -> pd.DataFrame:
    """One row for each id. What is known of a trace may stand in either table."""
    traces = pd.DataFrame({"trace_id": pd.Series(sorted(ids), dtype=object)})
    for column in TRACE_COLUMNS:
        for side in sides:
            if column in side.rows and len(known := _per_trace(side, column, ids)):
                traces[column] = _combined(traces, side, column, traces["trace_id"].map(known))
    if "task" in traces:
        if blank := int(traces["task"].isna().sum()):
            warnings.append(
                f"The task is empty for {blank:,} of the traces, so each counts as a task of its "
                "own. If the cells were merged, fill them down."
            )
        traces["task"] = traces["task"].fillna("\0" + traces["trace_id"])
    if "stratum" in traces:
        traces["group"] = traces["stratum"] = traces["stratum"].fillna("")
    traces = trace_table(traces.fillna({"origin": "natural", "core_weight": 0}))
    weights = traces["weight"]
    if weights.min() < weights.max() <= 1 < round(weights.sum(), 1):
        warnings.append(
            "No weight is above 1. If these are inclusion probabilities, give 1 / probability."
        )
    return traces


def _combined(
    traces: pd.DataFrame, side: JudgementTable, column: str, said: "pd.Series[Any]"
) -> "pd.Series[Any]":
    if column not in traces:
        return said
    earlier = traces[column]
    if column in _NUMBERS:
        # One table may have rounded them.
        same = (earlier - said).abs() <= 0.01 * earlier
    else:
        keys = [mapped(cells.fillna(""), column_key) for cells in (earlier, said)]
        same = keys[0] == keys[1]
    if (differs := earlier.notna() & said.notna() & ~same).any():
        raise side.error(
            side.rows["trace_id"].isin(traces["trace_id"][differs]),
            f"trace {{trace_id}} has another {column} in the labels. Keep the column in one table.",
        )
    return earlier.where(earlier.notna(), said)


def _per_trace(side: JudgementTable, column: str, ids: set[str]) -> "pd.Series[Any]":
    rows = side.rows
    cells: pd.Series[Any] = side.numbers(column) if column in _NUMBERS else rows[column]
    if column in ("stratum", "origin"):
        cells = mapped(cells, spellings(list(cells.unique())).get)
    if column == "origin":
        cells = mapped(cells, str.lower)
        if not cells.isin(["", "natural", "synthetic"]).any():
            return pd.Series()
        if (odd := ~cells.isin(["", "natural", "synthetic"])).any():
            raise side.error(odd, 'origin "{origin}" is not "natural" or "synthetic". Correct it.')
    given = rows["trace_id"].isin(ids) & cells.notna() & (cells != "")
    known = cells[given].groupby(rows["trace_id"][given]).first()
    expected = rows["trace_id"].map(known)
    if (differs := given & (cells != expected)).any():
        same_trace = rows["trace_id"] == rows["trace_id"][differs].iloc[0]
        earlier = rows["row"][given & same_trace].iloc[0]
        raise side.error(
            differs, f"trace {{trace_id}} has a second {column} (see row {earlier}). Keep one."
        )
    if column in _NUMBERS and len(known):
        allowed = expected > 0 if column == "weight" else ~(expected < 0)
        if (bad := rows["trace_id"].isin(ids) & ~allowed).any():
            raise side.error(
                bad, f'trace {{trace_id}} has the {column} "{{{column}}}". Give one above 0.'
            )
        if (extreme := (expected > 1e30) | ((expected > 0) & (expected < 1e-30))).any():
            raise side.error(extreme, f"the {column} is out of range. Rescale the column.")
    return known


def joined_ids(
    labels: JudgementTable,
    predictions: JudgementTable,
    intersection: bool,
    deployed: bool,
    warnings: list[str],
) -> set[str]:
    """The traces that the labels and every detector share. Others are an error unless allowed."""
    labelled = set(labels.rows["trace_id"].unique())
    rows = predictions.rows
    judged = {name: set(ids.unique()) for name, ids in rows["trace_id"].groupby(rows["author"])}
    predicted = set().union(*judged.values())
    shared = labelled.intersection(*judged.values())
    gaps = {
        f"are in {labels.table.name} only": labelled - predicted,
        f"are in {predictions.table.name} only": set() if deployed else predicted - labelled,
        **{
            f'have no row from "{name}"': labelled & predicted - ids for name, ids in judged.items()
        },
    }
    found = [
        f"{len(ids):,} ids {where} ({list_briefly(sorted(ids), 12)})"
        for where, ids in gaps.items()
        if ids
    ]
    if found and not (intersection and shared):
        remedy = "Correct the ids"
        if shared:
            remedy += f", or score the {len(shared):,} shared traces with --intersection"
        if _loosely(labelled - predicted) & _loosely(predicted - labelled):
            remedy += ". Some differ only in letter case or as numbers: ids are text"
        raise InputError(f"The tables do not join: {'; '.join(found)}. {remedy}.")
    warnings += [f"Left out: {gap}." for gap in found]
    return shared


def _loosely(ids: set[str]) -> set[str]:
    return {text.casefold().lstrip("0").removesuffix(".0") for text in ids}


def shared_labels(
    labels: JudgementTable, predictions: JudgementTable, warnings: list[str]
) -> list[str]:
    given, answered = (set(side.rows["label"].unique()) for side in (labels, predictions))
    if not given & answered:
        raise InputError(
            f"{predictions.table.name}: answers {list_briefly(sorted(answered))}, and "
            f"{labels.table.name} has {list_briefly(sorted(given))}. Use the same label names in "
            "both."
        )
    for side, alone in ((labels, given - answered), (predictions, answered - given)):
        if alone:
            warnings.append(
                f"Not scored, being in {side.table.name} only: {list_briefly(sorted(alone))}."
            )
    return sorted(given & answered)


def labels_by_unit(sides: list[JudgementTable], names: list[str]) -> dict[str, list[str]]:
    """A label is scored by step if its labels name steps, and by trace if they do not."""
    rows = sides[0].rows
    by_step = rows["step"] != WHOLE_TRACE
    units = {
        unit: [name for name in names if name in found]
        for unit, chosen in (("trace", ~by_step), ("step", by_step))
        if (found := set(rows["label"][chosen].unique()))
    }
    for side in sides[1:]:
        for unit, asked in units.items():
            at_unit = (side.rows["step"] != WHOLE_TRACE) == (unit == "step")
            for label in sorted(set(asked) - set(side.rows["label"][at_unit].unique())):
                raise InputError(
                    f'{side.table.name}: has no answer for "{label}" by {unit}, which is how '
                    f'{sides[0].table.name} labels it. Give "step" in both tables or in neither.'
                )
    return {unit: asked for unit, asked in units.items() if asked}
