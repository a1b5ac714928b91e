"""Krippendorff's alpha for any number of raters, weighted, alone or pooled over labels."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from .bootstrap import Bootstrap, Padded
from .estimate import Floats, Ints, ratio

Level = Literal["nominal", "ordinal", "interval", "ratio"]
NO_PAIRS = "nothing was rated twice"
NO_VARIATION = "every rating is the same"


class Alpha:
    """One label's ratings: `values[i]` was given to `units[i]`. Units rated once are dropped.

    Ordinal distances are those of the whole sample, and stay fixed in the draws.
    """

    def __init__(self, bootstrap: Bootstrap, units: Ints, values: Floats, level: Level) -> None:
        n = len(bootstrap.design.weights)
        sizes = np.bincount(units, minlength=n)
        self.inside = sizes > 1
        order = np.lexsort((values, units))
        order = order[self.inside[units[order]]]
        units = units[order]
        scale, codes = np.unique(values[order], return_inverse=True)
        self._varies, self._level, self._values = len(scale) > 1, level, len(units)
        if level == "ordinal":
            margins = np.bincount(codes, bootstrap.design.weights[units])
            scale = np.cumsum(margins) - margins / 2
        if not self._varies:
            scale = np.arange(2.0)
        self._scale = scale if level == "ratio" else (scale - scale.mean()) / scale.std()

        disagreement = np.zeros(n)
        for shift in range(1, sizes.max(initial=0)):
            paired = units[shift:] == units[:-shift]
            distance = self._distance(codes[shift:][paired], codes[:-shift][paired])
            disagreement += 2 * np.bincount(units[shift:][paired], distance, n)
        self._features = self._margin_features()
        margins_by_unit = [np.bincount(units, row[codes], n) for row in self._features]
        self._totals = bootstrap.totals(
            np.array([disagreement / np.maximum(sizes - 1, 1), *margins_by_unit])
        )
        self.domain = bootstrap.domain(self.inside)

    def padded(self) -> Padded:
        return pooled([self])

    def disagreements(self, copy: str, padding: Sequence[Floats] = ()) -> tuple[Any, Any]:
        """Return observed and expected disagreement. `padding` is two draws of two ratings."""
        if copy == "point":
            observed, margins = self._totals.point[0], self._totals.point[1:]
        else:
            observed, *rows = self._totals.draws
            even, categories = self._features.mean(axis=1), len(self._scale)
            if copy == "upper" and categories == 2:
                margins = np.array(rows) + 2 * self._features @ np.array(padding)
            else:
                margins = np.array(rows) + 2 * np.outer(even, sum(padding))
            if copy == "lower":
                apart = self._spread(even) * categories / (categories - 1)
                observed = observed + 2 * apart * sum(padding)
        total = margins[0] if self._by_moments else margins.sum(axis=0)
        expected = ratio(self._spread(margins), total**2) * self._values / (self._values - 1)
        return ratio(observed, total), expected if self._varies or copy != "point" else 0.0

    @property
    def _by_moments(self) -> bool:
        return self._level in ("ordinal", "interval")

    def _margin_features(self) -> Floats:
        """Return what each of K values adds to the margins. Squared gaps need only moments."""
        if self._by_moments:
            return np.array([self._scale**power for power in range(3)])
        return np.eye(len(self._scale))

    def _spread(self, margins: Any) -> Any:
        """Sum the distances between all pairs of values."""
        if self._by_moments:
            return 2 * (margins[0] * margins[2] - margins[1] ** 2)
        codes = np.arange(len(self._scale))
        return (margins * (self._distance(codes[:, None], codes) @ margins)).sum(axis=0)

    def _distance(self, a: Ints, b: Ints) -> Any:
        if self._level == "nominal":
            return (a != b).astype(float)
        gap = self._scale[a] - self._scale[b]
        if self._level == "ratio":
            return np.where(a == b, 0, ratio(gap, self._scale[a] + self._scale[b])) ** 2
        return gap**2


def pooled(labels: Sequence[Alpha]) -> Padded:
    """Return one less the summed observed disagreement over the summed expected."""
    rated = [label for label in labels if label.domain.n]
    domain = labels[0].domain.bootstrap.domain(np.any([label.inside for label in labels], axis=0))
    if not rated:
        return Padded(np.nan, np.empty(0), np.empty(0), domain, NO_PAIRS)

    def alpha(copy: str, *cells: int) -> Any:
        padding = [domain.padding(cell) / len(rated) for cell in cells]
        observed, expected = zip(
            *(each.disagreements(copy, padding) for each in rated), strict=True
        )
        return 1 - ratio(sum(observed), sum(expected))

    return Padded(
        float(alpha("point")), alpha("lower", 1, 2), alpha("upper", 0, 3), domain, NO_VARIATION
    )
