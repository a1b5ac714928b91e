"""Find how labelled traces were picked from a larger table, so that they can be weighted to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np
from scipy.special import chdtri, xlogy

from .estimate import Flags, Floats, Ints, ratio

# The chance that a fair sample is taken for a biased one, in each tier of features.
_LEVEL = 0.002
# Neighbouring cuts of a score are nearly the same test, so many count as this few.
_MOST_CUTS = 20
_MOST_PARTS = 40

# A feature is anything known of every trace, as numbers whose order means something.
Name = TypeVar("Name")


@dataclass(frozen=True)
class Cut(Generic[Name]):
    """The traces whose `feature` is at most `value`, or above it."""

    feature: Name
    value: float
    above: bool


@dataclass(frozen=True)
class Part(Generic[Name]):
    cuts: tuple[Cut[Name], ...]
    members: Ints = field(repr=False)


def parts_by_selection(
    tiers: Sequence[Mapping[Name, Floats]], labelled: Flags, worth: float = 1
) -> list[Part[Name]]:
    """Split the traces until, within each part, being labelled looks like chance.

    A later tier is tried only where no earlier one explains anything. `worth` is the share of an
    independent trace that each counts for, which is under 1 when whole tasks were picked.
    """
    waiting, parts = [Part[Name]((), np.arange(len(labelled)))], list[Part[Name]]()
    while waiting:
        part = waiting.pop()
        picked = labelled[part.members]
        cut = None
        if picked.any() and not picked.all() and len(parts) + len(waiting) < _MOST_PARTS:
            cuts = (
                clearest_cut(
                    {k: v[part.members] for k, v in tier.items()}, picked * worth, ~picked * worth
                )
                for tier in tiers
            )
            cut = next(filter(None, cuts), None)
        if cut is None:
            parts.append(part)
            continue
        name, value = cut
        is_above = next(tier[name] for tier in tiers if name in tier)[part.members] > value
        for side in (False, True):
            waiting.append(
                Part((*part.cuts, Cut(name, value, side)), part.members[is_above == side])
            )
    return parts


def clearest_cut(
    features: Mapping[Name, Floats], first: Floats, second: Floats
) -> tuple[Name, float] | None:
    """Return the feature and value at which two samples of the traces differ beyond chance.

    `first` and `second` give each trace's count in each sample. The test is the G-test.
    """
    best, found = 0.0, None
    for name, values in features.items():
        levels, places = np.unique(values, return_inverse=True)
        if len(levels) < 2:
            continue
        below = np.array([np.bincount(places, counts).cumsum() for counts in (first, second)])
        table = np.array([below[:, :-1], np.maximum(below[:, -1:] - below[:, :-1], 0)])
        expected = table.sum(axis=0) * table.sum(axis=1, keepdims=True) / below[:, -1].sum()
        g = 2 * np.nan_to_num(xlogy(table, ratio(table, expected))).sum(axis=(0, 1))
        tests = len(features) * min(len(levels) - 1, _MOST_CUTS)
        if g.max() > max(best, chdtri(1, _LEVEL / tests)):
            best, found = g.max(), (name, float(levels[g.argmax()]))
    return found


def weighted_up(weights: Floats, labelled: Flags, parts: Ints) -> Floats:
    """Return weights under which each part's labelled traces stand for all of that part."""
    growth = ratio(np.bincount(parts, weights), np.bincount(parts, weights * labelled))
    return np.where(labelled, weights * growth[parts], weights)
