"""Statistics of scores and of ranked answers."""

from typing import Any

import numpy as np

from .bootstrap import Bootstrap, Padded
from .estimate import Flags, Floats, ratio

ONE_CLASS = "the reference has one class"


class Mean:
    """The weighted mean of a value between 0 and 1, padded with a 0 below and a 1 above."""

    def __init__(self, bootstrap: Bootstrap, values: Floats, inside: Flags) -> None:
        self.totals = bootstrap.totals(np.array([np.where(inside, values, 0), inside]))
        self.domain = bootstrap.domain(inside)

    def padded(self) -> Padded:
        (total, weight), padding = self.totals.draws, self.domain.padding
        return Padded(
            float(ratio(*self.totals.point)),
            ratio(total, weight + padding(1)),
            ratio(total + padding(0), weight + padding(0)),
            self.domain,
            "nothing has a reference label",
        )


class MeanContrast:
    """Mean A less mean B on identical units, padded with units that only one gets right."""

    def __init__(self, a: Mean, b: Mean) -> None:
        self._a, self._b = a, b

    def padded(self) -> Padded:
        a, b, padding = self._a.totals, self._b.totals, self._a.domain.padding
        lead, weight = a.draws[0] - b.draws[0], a.draws[1]
        return Padded(
            float(ratio(a.point[0] - b.point[0], a.point[1])),
            ratio(lead - padding(1), weight + padding(1)),
            ratio(lead + padding(0), weight + padding(0)),
            self._a.domain,
            "nothing has a reference label",
        )


def placements(truth: Flags, scores: Floats, weights: Floats) -> Floats:
    """Return the weighted share of the other class that each unit is rightly ordered against."""
    levels, codes = np.unique(scores, return_inverse=True)
    positive = np.bincount(codes, weights * truth, len(levels))
    negative = np.bincount(codes, weights * ~truth, len(levels))
    below = ratio(np.cumsum(negative) - negative / 2, negative.sum())
    above = 1 - ratio(np.cumsum(positive) - positive / 2, positive.sum())
    placed: Floats = np.where(truth, below[codes], above[codes])
    return placed


class Auc:
    """The weighted area under the ROC curve.

    Its draws resample each unit's placement, as DeLong's method does, but by task and with
    weights. They are padded with units of each class that are ordered wrongly, or rightly.
    """

    def __init__(self, bootstrap: Bootstrap, truth: Flags, scores: Floats, inside: Flags) -> None:
        weights = bootstrap.design.weights * inside
        placed = np.nan_to_num(placements(truth, np.where(inside, scores, 0), weights))
        classes = inside & truth, inside & ~truth
        self._totals = bootstrap.totals(
            column for members in classes for column in (placed * members, 1.0 * members)
        )
        self.domain = bootstrap.domain(inside)
        self._unseen = [self.domain.unseen_weight(members, members) for members in classes]
        self._both_classes = all(members.any() for members in classes)

    @property
    def value(self) -> float:
        return float(ratio(*self._totals.point[:2])) if self._both_classes else np.nan

    def draws(self, first: int, second: int, placed: float) -> Any:
        """Return draws with one padding stream added to each class, at the placement `placed`."""
        high, positives, low, negatives = self._totals.draws
        gamma = self.domain.bootstrap.gamma
        one, other = self._unseen[0] * gamma(first), self._unseen[1] * gamma(second)
        means = ratio(high + placed * one, positives + one)
        return means + ratio(low + placed * other, negatives + other) - self.value

    def padded(self) -> Padded:
        lower, upper = np.clip([self.draws(1, 2, 0), self.draws(0, 3, 1)], 0, 1)
        return Padded(self.value, lower, upper, self.domain, ONE_CLASS)


class AucContrast:
    def __init__(self, a: Auc, b: Auc) -> None:
        self._a, self._b = a, b

    def padded(self) -> Padded:
        a, b = self._a, self._b
        lower, upper = a.draws(1, 2, 0) - b.draws(1, 2, 1), a.draws(0, 3, 1) - b.draws(0, 3, 0)
        return Padded(a.value - b.value, lower, upper, a.domain, ONE_CLASS)
