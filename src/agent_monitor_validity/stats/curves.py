"""Trace what a score catches at every threshold: ROC, precision and recall."""

import math
from bisect import bisect_left
from functools import lru_cache

import numpy as np
from scipy.special import bdtr

from .binary import FN, FP, TN, TP, Confusion
from .bootstrap import TAIL, Bootstrap
from .estimate import Estimate, Flags, Floats, Ints, bounded, point, undefined
from .proportions import clopper_pearson
from .ranking import ONE_CLASS


class Curve:
    """Hold the weight of each class at or above each distinct score, from the highest down.

    Ties are never split. A score of minus infinity is a non-answer, and no threshold reaches it.
    """

    def __init__(self, bootstrap: Bootstrap, truth: Flags, scores: Floats, inside: Flags) -> None:
        self._bootstrap, self._truth, self._scores, self._inside = bootstrap, truth, scores, inside
        levels, self._levels = np.unique(-scores[inside], return_inverse=True)
        weights, failed = bootstrap.design.weights[inside], truth[inside]
        self.thresholds = -levels
        self._positives = np.bincount(self._levels, weights * failed, len(levels))
        self._caught = self._positives.cumsum()
        self._false = np.bincount(self._levels, weights * ~failed, len(levels)).cumsum()
        self.is_defined = bool(failed.any() and not failed.all())
        self._reachable = int(np.count_nonzero(self.thresholds > -np.inf))

    @property
    def recall(self) -> Floats:
        return np.asarray(self._caught / self._caught[-1])

    @property
    def false_alarms(self) -> Floats:
        return np.asarray(self._false / self._false[-1])

    @property
    def precision(self) -> Floats:
        return np.asarray(self._caught / (self._caught + self._false))

    def landmarks(self, most: int) -> Ints:
        """Return the places of up to `most` thresholds, spread evenly along the ROC curve."""
        if self._reachable <= most:
            return np.arange(self._reachable)
        length = (self.recall + self.false_alarms)[: self._reachable]
        return np.unique(np.searchsorted(length, np.linspace(length[0], length[-1], most)))

    def best_at(self, rate: float) -> tuple[float | None, float]:
        """Return the highest recall with false alarms at or under `rate`, after its threshold."""
        allowed = np.searchsorted(self._false, (rate + 1e-12) * self._false[-1], side="right")
        if not (allowed := min(allowed, self._reachable)) or not self._caught[allowed - 1]:
            return None, 0.0
        first = np.searchsorted(self._caught, self._caught[allowed - 1])
        return float(self.thresholds[first]), float(self._caught[first] / self._caught[-1])

    def cells_at(self, threshold: float | None) -> Confusion:
        alarm = self._scores >= (np.nan if threshold is None else threshold)
        return Confusion(self._bootstrap, self._truth, alarm, self._inside)

    def average_precision(self) -> Estimate:
        """Return the mean precision at each failure's score, with an interval by task.

        The interval is Clopper and Pearson's, at the sample size that gives the variance of each
        task's influence, and at no more than the failures that were seen.
        """
        if not self.is_defined:
            return undefined(ONE_CLASS)
        design, domain = self._bootstrap.design, self._bootstrap.domain(self._inside)
        total, failed, precision = self._caught[-1], self._truth[self._inside], self.precision
        value = min(float((self._positives * precision).sum() / total), 1.0)
        if domain.tasks < 2:
            return point(value, "").model_copy(update={"reason": "an interval needs two tasks"})
        pull = self._positives / (self._caught + self._false)
        up, down = (np.cumsum((pull * part)[::-1])[::-1] for part in (1 - precision, precision))
        influence = np.where(failed, (precision - value + up)[self._levels], -down[self._levels])
        by_task = np.bincount(design.tasks[self._inside], influence * design.weights[self._inside])
        variance = (by_task**2).sum() / total**2 * domain.tasks / (domain.tasks - 1)
        n = total / domain.unseen_weight(self._truth, self._truth)
        if variance > 1e-24:
            n = min(n, value * (1 - value) / variance)
        n *= domain.few_tasks_factor
        return bounded(value, *clopper_pearson(value * n, n))


class RecallAt:
    """Estimate the recall at a false-alarm rate.

    The interval joins two errors in quadrature: that of recall at a fixed threshold, and that of
    where the threshold belongs.
    """

    def __init__(self, curve: Curve, rate: float) -> None:
        self._curve, self.rate = curve, rate
        self.threshold, self._value = curve.best_at(rate) if curve.is_defined else (None, math.nan)
        self._cells = curve.cells_at(self.threshold)

    def estimate(self) -> Estimate:
        fixed = self._cells.share([TP], [FN], ONE_CLASS).estimate()
        if not self._curve.is_defined or fixed.low is None or fixed.high is None:
            return fixed if self._curve.is_defined else undefined(ONE_CLASS)
        value, rate, n = self._value, self.rate, self._sound_traces()
        fewest, most = (_binomial_quantile(tail, n, rate) for tail in (TAIL, 1 - TAIL))
        stricter, looser = (self._curve.best_at(count / n)[1] for count in (fewest - 1, most))
        high = min(value + math.hypot(fixed.high - value, max(looser - value, 0)), 1)
        if fewest:
            return bounded(
                value, max(value - math.hypot(value - fixed.low, value - stricter), 0), high
            )
        needed = math.ceil(math.log(TAIL) / math.log(1 - rate))
        reason = (
            f"too few sound traces to place a threshold at {100 * rate:g}% false alarms: they are "
            f"worth {n:,} independent ones, and it takes {needed:,}"
        )
        return bounded(value, 0, high).model_copy(update={"reason": reason})

    def _sound_traces(self) -> int:
        totals, sound = self._cells.cell_totals, self._cells.share([TN], [FP], "")
        if totals.domain.bootstrap.design.is_simple:
            return sound.count
        at_heaviest = totals.totals.point[[FP, TN]].sum() / totals.unseen_weight(FP)
        return max(1, int(min(sound.effective_n(), at_heaviest)))


@lru_cache
def _binomial_quantile(share: float, n: int, rate: float) -> int:
    return bisect_left(range(n), share, key=lambda count: bdtr(count, n, rate))
