"""Give a share its interval.

The padded method takes the outer limits of its draws and of Korn and Graubard's. The guarded one
pads with a whole task, which in a simple random sample is Clopper and Pearson's interval.
"""

from collections.abc import Sequence
from functools import reduce
from operator import add

import numpy as np
from scipy.special import betainc, betaincinv

from .bootstrap import TAIL, CellTotals, Padded, quantile
from .estimate import Estimate, Floats, bounded, ratio


def clopper_pearson(successes: float, n: float, tail: float = TAIL) -> tuple[float, float]:
    """Return a share's exact limits. Counts may be fractional.

    >>> round(clopper_pearson(8, 8)[0], 2)
    0.63
    """
    low = betaincinv(successes, n - successes + 1, tail) if successes > 0 else 0.0
    high = betaincinv(successes + 1, n - successes, 1 - tail) if successes < n else 1.0
    return float(low), float(high)


class Share:
    """The weight in the cells `hits` over the weight in `hits` and `misses` together."""

    def __init__(
        self, cell_totals: CellTotals, hits: Sequence[int], misses: Sequence[int], if_undefined: str
    ) -> None:
        self._cell_totals, self._if_undefined = cell_totals, if_undefined
        self._hits, self._misses, self._both = list(hits), list(misses), [*hits, *misses]
        weights, counts = cell_totals.totals.point.tolist(), cell_totals.counts.tolist()
        # Not `sum`, which rounds floats differently from Python 3.12 on.
        hit, miss = (reduce(add, [weights[c] for c in side], 0.0) for side in (hits, misses))
        self._total = hit + miss
        self.value = hit / self._total if self._total else np.nan
        self._hit_count = sum([counts[cell] for cell in hits])
        bootstrap = cell_totals.domain.bootstrap
        self._is_simple = bootstrap.is_guarded and bootstrap.design.is_simple
        self.count = sum([counts[cell] for cell in self._both])

    def padded(self) -> Padded:
        (hit, more_misses), (more_hits, miss) = self._copies()
        lower, upper = ratio(hit, hit + more_misses), ratio(more_hits, more_hits + miss)
        return Padded(self.value, lower, upper, self._cell_totals.domain, self._if_undefined)

    def estimate(self) -> Estimate:
        domain = self._cell_totals.domain
        if not self._total or domain.tasks < 2:
            return self.padded().estimate()
        if self._is_simple:
            return bounded(self.value, *clopper_pearson(self._hit_count, self.count))
        if domain.bootstrap.is_guarded:
            return self.padded().estimate()
        n = self.effective_n()
        low, high = clopper_pearson(self.value * n, n)
        # Korn and Graubard's limit is mostly the outer one, which a count shows without a sort.
        (hit, more_misses), (more_hits, miss) = self._copies()
        allowed = int(domain.tail * (len(hit) - 1))
        if low > 0 and np.count_nonzero(hit < low / (1 - low) * more_misses) > allowed:
            low = min(low, quantile(hit / (hit + more_misses), domain.tail))
        if high < 1 and np.count_nonzero(more_hits > high / (1 - high) * miss) > allowed:
            high = max(high, quantile(more_hits / (more_hits + miss), 1 - domain.tail))
        return bounded(self.value, low, high)

    def _copies(self) -> tuple[tuple[Floats, Floats], tuple[Floats, Floats]]:
        """Return draws of the hits and the misses, in the lower copy and in the upper."""
        totals, domain = self._cell_totals.totals, self._cell_totals.domain
        hit, miss = totals.summed(self._hits), totals.summed(self._misses)
        if domain.bootstrap.is_guarded:
            cells = self._cell_totals
            more_hit, more_miss = (
                domain.bootstrap.drawn(cells.padding(max(side, key=cells.unseen_weight), 1))
                for side in (self._hits, self._misses)
            )
            return (hit, miss + more_miss), (hit + more_hit, miss)
        more_hits = reduce(np.add, map(domain.padding, self._hits), hit)
        more_misses = reduce(np.add, map(domain.padding, self._misses), miss)
        return (hit, more_misses), (more_hits, miss)

    def p_above(self, threshold: float) -> float:
        """Return the one-sided p that goes with the interval."""
        padded = self.padded().p_above(threshold)
        if padded == 1 or self.value == 0:
            return 1.0
        if self._is_simple:
            hits = self._hit_count
            return float(betainc(hits, self.count - hits + 1, max(threshold, 0)))
        if self._cell_totals.domain.bootstrap.is_guarded:
            return padded
        n = self.effective_n()
        exact = betainc(self.value * n, n - self.value * n + 1, max(threshold, 0))
        return max(padded, float(exact))

    def effective_n(self) -> float:
        """Return Korn and Graubard's sample size, given the weights, strata and tasks."""
        cell_totals, share = self._cell_totals, self.value
        domain, design = cell_totals.domain, cell_totals.domain.bootstrap.design
        by_group, total = cell_totals.totals.by_group, self._total
        residuals = sum(by_group[c] * (((c in self._hits) - share) / total) for c in self._both)
        stratum_means = np.bincount(design.group_strata, residuals) / design.stratum_weights
        centred = residuals - design.group_weights * stratum_means[design.group_strata]
        by_task = np.bincount(design.group_tasks, centred)
        variance = domain.tasks / (domain.tasks - 1) * (by_task**2).sum()
        if variance > 1e-24:
            n = min(share * (1 - share) / variance, self.count)
        else:
            n = total**2 / cell_totals.squared_weights[self._both].sum()
        return float(n * domain.few_tasks_factor)
