"""Weight the labelled traces to all those in the predictions, or say why that cannot be done.

People label the alarms first, and leave rows blank. Either makes a detector look better than it is.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..records import ABSENT, PRESENT
from ..stats.design import dense_codes
from ..stats.estimate import Flags, Floats, Ints
from ..stats.selection import Cut, Part, clearest_cut, parts_by_selection, weighted_up
from ..tables.judgement_table import JudgementTable
from .join import mentioned

# Weights that move by less than this change no verdict.
_LEAST_SHIFT = 1.1
_ALARM, _SILENT, _SCORE, _CATEGORY = "alarm", "silent", "score", "category"
_STRATUM, _WEIGHT = ("stratum", ""), ("weight", "")


class Feature(NamedTuple):
    kind: str
    detector: str


@dataclass(frozen=True)
class _Frame:
    """Hold the traces that the labelled ones should stand for. `joined` marks the scored ones."""

    traces: pd.DataFrame
    joined: Flags
    labelled: Flags
    weights: Floats
    features: dict[Feature, Floats]

    def reweighted(self, parts: Ints) -> pd.DataFrame:
        own = self.joined
        strata = dense_codes(
            pd.factorize(self.traces["stratum"], sort=True)[0] * len(own) + parts[own]
        )
        weights = weighted_up(self.weights, self.labelled, parts)[own]
        return self.traces.assign(weight=weights, stratum=strata)


@dataclass(frozen=True)
class Weighting:
    """Hold the traces as they are to be scored for one label. With a `flaw`, no bar can be met."""

    traces: pd.DataFrame
    note: str = ""
    flaw: str = ""
    # Whether the flaw lies among the alarms or the passes, and so spoils a deployed failure rate.
    spoils_deployment: bool = False
    _frame: _Frame | None = field(default=None, repr=False)
    _parts: Ints | None = field(default=None, repr=False)

    def by_answer_of(self, detector: str) -> pd.DataFrame | None:
        """Return the traces weighted to this detector's alarms, if that moves them.

        A lean too slight to be seen can still tip a verdict, so a pass must hold this way too.
        """
        if self._frame is None or self._parts is None:
            return None
        parts, frame = self._parts, self._frame
        for key in (_STRATUM, (_ALARM, detector), (_SILENT, detector)):
            if (values := frame.features.get(Feature(*key))) is not None:
                parts = dense_codes(parts * len(parts) + dense_codes(values))
        traces = frame.reweighted(parts)
        shifts = (traces["weight"] / self.traces["weight"])[frame.labelled[frame.joined]]
        return traces if shifts.max() > _LEAST_SHIFT * shifts.min() else None


def weighting(
    label: str,
    given: JudgementTable,
    said: JudgementTable,
    joined: Flags,
    traces: pd.DataFrame,
    others_are_alike: bool,
) -> Weighting:
    """Compare the traces that have `label` with all that were predicted.

    Unless `others_are_alike`, traces outside the labels' table come from elsewhere.
    """
    ours, answered = said.about(label), given.about(label)
    answered[answered] = pd.notna(given.rows["value"].to_numpy()[answered])
    scored = joined.copy()
    scored[joined] = traces["origin"] == "natural"
    labelled = mentioned(given, answered) & scored
    outside = mentioned(said, ours) & ~mentioned(given) & others_are_alike
    if not labelled.any() or ((scored == labelled).all() and not outside.any()):
        return Weighting(traces)
    features, weights = _features(said, ours), np.ones(len(joined))
    if "weight" in said.rows:
        weights[said.rows["trace"].to_numpy()] = said.numbers("weight")
    elif "weight" in given.rows:
        weights[:] = np.nan
    weights[joined] = traces["weight"]
    inside = joined | (outside & (weights > 0))
    # A synthetic trace is scored apart, and keeps its weight.
    is_synthetic = (joined & ~scored)[inside]
    frame = _Frame(
        traces,
        joined[inside],
        labelled[inside] | is_synthetic,
        weights[inside],
        {key: values[inside] for key, values in features.items()},
    )
    frame.features[Feature(*_WEIGHT)] = frame.weights
    if frame.joined.all():
        strata = pd.Series(frame.labelled).groupby(traces["stratum"].to_numpy())
        frame.features[Feature(*_STRATUM)] = strata.transform("mean").to_numpy()
    worth = traces["task"][labelled[joined]].nunique() / labelled.sum()
    found = _weighted(label, frame, is_synthetic, worth)
    if not found.flaw and (outside & ~inside).any():
        weights[joined] = found.traces["weight"]
        weights, among = np.where(labelled, weights, 0), scored | outside
        if flaw := _mismatch(features, weights, _counted(said, among, weights.sum()), among, worth):
            note = f"The labels for {label} do not stand for the predictions: {flaw}."
            return Weighting(found.traces, note, flaw)
    return found


def _features(said: JudgementTable, ours: Flags) -> dict[Feature, Floats]:
    features = {}
    for detector, rows in said.rows[ours].groupby("author"):
        values = rows["value"]
        columns = {_ALARM: values == PRESENT, _SILENT: rows["status"] != "answered"}
        if not values.dropna().isin([PRESENT, ABSENT]).all():
            columns[_CATEGORY] = values.map(values.value_counts().rank(method="first"))
        if rows["score"].notna().any():
            columns[_SCORE] = rows["score"]
        for kind, column in columns.items():
            # A trace that is judged step by step takes its highest.
            by_trace = np.full(len(said.ids), -np.inf if kind == _SCORE else 0.0)
            np.fmax.at(by_trace, rows["trace"].to_numpy(), column.to_numpy(dtype=float))
            features[Feature(kind, str(detector))] = by_trace
    return features


def _weighted(label: str, frame: _Frame, is_synthetic: Flags, worth: float) -> Weighting:
    natural = np.flatnonzero(~is_synthetic)
    tiers = [
        {key: values[natural] for key, values in frame.features.items() if key.kind in kinds}
        for kinds in (("stratum", "weight", _ALARM, _SILENT, _CATEGORY), (_SCORE,))
    ]
    parts = parts_by_selection(tiers, frame.labelled[natural], worth)
    codes, has_labels = np.full(len(is_synthetic), len(parts)), []
    for code, part in enumerate(parts):
        codes[natural[part.members]] = code
        has_labels.append(int(frame.labelled[natural[part.members]].sum()))
    if len(parts) == 1:
        return Weighting(frame.traces, _frame=frame, _parts=codes)
    traces = frame.reweighted(codes)
    if empty := [part for part, count in zip(parts, has_labels, strict=True) if not count]:
        gap = max(empty, key=lambda part: len(part.members))
        flaw = (
            f"none of the {len(gap.members):,} traces {_described(gap)} has a label. Label some "
            "of those, picked at random, or let `amv check` draw the traces"
        )
        note = f"No bar can pass on {label}, whose labels cover only part of the traces: {flaw}."
        spoils = any(
            all(cut.feature.kind != _SILENT or not cut.above for cut in p.cuts) for p in empty
        )
        return Weighting(traces, note, flaw, spoils)
    rates = sorted(zip(parts, has_labels, strict=True), key=lambda p: p[1] / len(p[0].members))
    most, least = (
        f"{n:,} of the {len(p.members):,} traces {_described(p)}" for p, n in (rates[-1], rates[0])
    )
    note = (
        f"The labels for {label} were reweighted to the predictions, since they cover {most}, but "
        f"{least}. That is right if those were picked at random within each kind."
    )
    return Weighting(traces, note, _frame=frame, _parts=codes)


def _counted(said: JudgementTable, among: Flags, total_weight: float) -> Floats:
    """Return what each trace counts for: 1, or its share of a task if the weights count tasks."""
    if "task" in said.rows:
        tasks = np.full(len(among), -1)
        tasks[said.rows["trace"].to_numpy()] = pd.factorize(said.rows["task"])[0]
        _, places, runs = np.unique(tasks[among], return_inverse=True, return_counts=True)
        if math.isclose(len(runs), total_weight, rel_tol=0.02):
            return 1 / runs[places]
    return np.ones(among.sum())


def _mismatch(
    features: dict[Feature, Floats], weights: Floats, counted: Floats, among: Flags, worth: float
) -> str:
    """Say where the weighted labels differ from the predictions beyond chance, if anywhere."""
    counts = weights[among] * worth * weights.sum() / (weights**2).sum()
    cut = clearest_cut({k: v[among] for k, v in features.items()}, counts, counted)
    if cut is None:
        return ""
    above = features[cut[0]][among] > cut[1]
    share = np.average(above, weights=counted)
    return (
        f"by their weights, {counts[above].sum() / counts.sum():.1%} of the traces are ones "
        f"{_phrase(Cut(*cut, above=True))}, and in the predictions {share:.1%} are. Correct "
        "the weights (1 / the chance of being drawn), or remove them"
    )


def _described(part: Part[Feature]) -> str:
    last_of_each = {(cut.feature, cut.above): cut for cut in part.cuts}
    return " and ".join(dict.fromkeys(map(_phrase, last_of_each.values())))


def _phrase(cut: Cut[Feature]) -> str:
    kind, detector = cut.feature
    below, above = {
        _ALARM: (f"with no alarm from {detector}", f"with an alarm from {detector}"),
        _SILENT: (f"that {detector} answered", f"that {detector} did not answer"),
        _SCORE: (
            f"that {detector} scored up to {cut.value:g}",
            f"that {detector} scored above {cut.value:g}",
        ),
        _CATEGORY: (
            f"with a rarer answer from {detector}",
            f"with a commoner answer from {detector}",
        ),
        "stratum": ("in the strata with most blanks", "in the other strata"),
        "weight": (f"of weight up to {cut.value:g}", f"of weight above {cut.value:g}"),
    }[kind]
    return above if cut.above else below
