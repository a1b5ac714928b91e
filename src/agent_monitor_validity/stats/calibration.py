"""Measure whether scores that are probabilities can be taken at their word."""

import numpy as np

from .bootstrap import TAIL, Bootstrap, quantile
from .estimate import Estimate, Flags, Floats, Ints, bounded, ratio
from .ranking import Mean

BINS = 10


def bins_of(probabilities: Floats) -> Ints:
    """Return each probability's bin, of ten equal ones that hold their upper ends.

    >>> bins_of(np.array([0, 0.1, 0.11, 0.3, 1])).tolist()
    [0, 0, 1, 2, 9]
    """
    return np.maximum(np.ceil(np.round(probabilities * BINS, 9)).astype(np.int64) - 1, 0)


def calibration_error(probabilities: Floats, truth: Flags, weights: Floats) -> float:
    """Return the mean gap between probability and rate over the bins: the ECE."""
    gaps = np.bincount(bins_of(probabilities), weights * (probabilities - truth))
    return float(ratio(np.abs(gaps).sum(), weights.sum()))


class CalibrationErrors:
    """Estimate the Brier score and the expected calibration error of the units `inside`."""

    def __init__(self, bootstrap: Bootstrap, truth: Flags, scores: Floats, inside: Flags) -> None:
        scores = np.where(inside, scores, 0)
        gaps, bins = (scores - truth) * inside, bins_of(scores)
        self._brier = Mean(bootstrap, gaps**2, inside)
        self._gaps = bootstrap.totals(gaps * (bins == each) for each in np.unique(bins[inside]))
        self._unseen = self._brier.domain.unseen_weight(inside, inside)

    def brier(self) -> Estimate:
        return self._brier.padded().estimate()

    def ece(self) -> Estimate:
        """Return the error, with limits that allow for the noise in every bin at once."""
        domain, totals = self._brier.domain, self._brier.totals
        gaps = self._gaps.point / totals.point[1]
        value, weight = float(np.abs(gaps).sum()), totals.draws[1]
        if domain.tasks < 2:
            return Estimate(estimate=round(value, 10), reason="an interval needs two tasks")
        noise = self._unseen * domain.bootstrap.gamma(0, 1) / weight
        for gap, draws in zip(gaps.tolist(), self._gaps.draws, strict=True):
            noise = noise + np.abs(draws / weight - gap)
        margin = quantile(noise, 1 - 2 * TAIL)
        return bounded(value, max(value - margin, 0), min(value + margin, 1))
