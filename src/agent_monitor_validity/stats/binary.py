"""A detector's alarms against a binary reference."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .bootstrap import TAIL, Bootstrap, Padded, Padding, quantile
from .estimate import Estimate, Flags, Floats, Ints, bounded, point, ratio
from .proportions import Share

TP, FN, FP, TN = range(4)
ONE_CLASS = "the reference and the detector give one and the same answer throughout"
NO_POSITIVES = "the reference has no positives"
NO_UNITS = "nothing has a reference label"

# A statistic of the four cells, for numbers or arrays.
Formula = Callable[[Any, Any, Any, Any], Any]


def kappa(tp: Any, fn: Any, fp: Any, tn: Any) -> Any:
    """Return Cohen's kappa, for numbers or arrays.

    >>> round(float(kappa(2, 6, 1, 15)), 4)
    0.2222
    """
    beyond_chance = 2 * (tp * tn - fn * fp)
    return ratio(beyond_chance, beyond_chance + (fn + fp) * (tp + fn + fp + tn))


def cell_codes(truth: Flags, alarm: Flags) -> Ints:
    return 2 * ~truth + ~alarm


class Confusion:
    """The four weighted cells, over the units that are `inside`."""

    def __init__(self, bootstrap: Bootstrap, truth: Flags, alarm: Flags, inside: Flags) -> None:
        self.cell_totals = bootstrap.cell_totals(
            np.where(inside, cell_codes(truth, alarm), -1), 4, paired=True
        )
        if bootstrap.is_guarded and bootstrap.design.follows(alarm, inside):
            self.cell_totals = replace(self.cell_totals, drawn_apart=(TP, FP))

    def share(self, hits: Sequence[int], misses: Sequence[int], if_undefined: str) -> Share:
        reason = if_undefined if self.cell_totals.domain.n else NO_UNITS
        return Share(self.cell_totals, hits, misses, reason)

    def kappa(self) -> Padded:
        return self.padded(kappa, ONE_CLASS)

    def percentile_kappa(self) -> Estimate:
        """Return the plain percentile interval, for comparison only."""
        value, draws = (
            float(kappa(*self.cell_totals.totals.point)),
            kappa(*self.cell_totals.totals.draws),
        )
        defined = draws[np.isfinite(draws)]
        if len(defined) < 2 or not np.isfinite(value):
            return point(value, ONE_CLASS)
        estimate = bounded(value, quantile(defined, TAIL), quantile(defined, 1 - TAIL))
        if dropped := len(draws) - len(defined):
            return estimate.model_copy(update={"reason": f"{dropped} draws were undefined"})
        return estimate

    def padded(self, formula: Formula, if_undefined: str) -> Padded:
        """Draw any statistic of the cells that errors lower and right answers raise."""
        domain, padding = self.cell_totals.domain, self.cell_totals.padding
        return Padded(
            float(formula(*self.cell_totals.totals.point)),
            self.drawn(formula, (None, padding(FN), padding(FP), None)),
            self.drawn(formula, (padding(TP), None, None, padding(TN))),
            domain,
            if_undefined if domain.n else NO_UNITS,
        )

    def drawn(self, formula: Formula, added: tuple[Padding | None, ...]) -> Floats:
        """Return a statistic's draws, with each padding added to its cell."""
        totals = self.cell_totals.totals

        def derive() -> Any:
            cells = zip(totals.draws, added, strict=True)
            return formula(*[n + totals.bootstrap.drawn(more) if more else n for n, more in cells])

        return totals.bootstrap.remembered((totals.keys, formula, added), derive)


def contrast(a: Confusion, b: Confusion, formula: Formula = kappa, name: str = "kappa") -> Padded:
    """Return a coefficient of detector A less that of detector B, on identical units."""
    domain = a.cell_totals.domain
    first, second = a.cell_totals.totals, b.cell_totals.totals

    def padding(cell: int) -> Padding:
        """Take the heavier padding, since the sample may follow either detector's alarms."""
        heavier = max(a.cell_totals, b.cell_totals, key=lambda cells: cells.unseen_weight(cell))
        is_apart = a.cell_totals.drawn_apart or b.cell_totals.drawn_apart
        return heavier.padding(cell, 1 if is_apart else 0.5)

    def lead(ahead: Confusion, behind: Confusion, positive: Padding, negative: Padding) -> Floats:
        """Return the lead, with added units of each class that only `ahead` gets right."""
        right = ahead.drawn(formula, (positive, None, None, negative))
        return right - behind.drawn(formula, (None, positive, negative, None))

    return Padded(
        float(formula(*first.point) - formula(*second.point)),
        -lead(b, a, padding(FN), padding(FP)),
        lead(a, b, padding(TP), padding(TN)),
        domain,
        f"one of the two values of {name} is undefined",
    )
