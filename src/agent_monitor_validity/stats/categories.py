"""A detector's answers against a reference with more than two categories."""

from typing import Any

import numpy as np

from .binary import NO_UNITS, ONE_CLASS
from .bootstrap import Bootstrap, Padded
from .estimate import Flags, Ints, ratio
from .proportions import Share

# The padding streams of each copy: as much in all as a two-by-two table gets.
_LOWER, _UPPER = (1, 2), (0, 3)


class CategoryConfusion:
    """Categories are 0..K-1. An answer of K is "no label": a category that is never right."""

    def __init__(
        self, bootstrap: Bootstrap, truth: Ints, answer: Ints, categories: int, inside: Flags
    ) -> None:
        self._categories = categories
        self._padded: dict[tuple[tuple[int, ...], ...], Any] = {}
        wrong = truth != answer
        self.cell_totals = bootstrap.cell_totals(np.where(inside, wrong, -1), 2)
        self._by_truth = bootstrap.cell_totals(
            np.where(inside, 2 * truth + wrong, -1), 2 * categories
        )
        self._by_answer = bootstrap.cell_totals(np.where(inside, answer, -1), categories + 1)

    def agreement(self) -> Share:
        return Share(self.cell_totals, [0], [1], NO_UNITS)

    def recall(self, category: int) -> Share:
        reason = "the reference never gives this category"
        return Share(self._by_truth, [2 * category], [2 * category + 1], reason)

    def kappa(self) -> Padded:
        reason = ONE_CLASS if self.cell_totals.domain.n else NO_UNITS
        lower, upper = self._draws(wrong=_LOWER), self._draws(right=_UPPER)
        return Padded(self.kappa_value, lower, upper, self.cell_totals.domain, reason)

    def lead_over(self, other: "CategoryConfusion") -> Padded:
        """Return this kappa less the other's, padded with units that only one gets right."""
        return Padded(
            self.kappa_value - other.kappa_value,
            self._draws(wrong=_LOWER) - other._draws(right=_LOWER),
            self._draws(right=_UPPER) - other._draws(wrong=_UPPER),
            self.cell_totals.domain,
            "one of the two values of kappa is undefined",
        )

    @property
    def kappa_value(self) -> float:
        return float(self._kappa(self._by_truth.totals.point, self._by_answer.totals.point, 0, 0))

    def _draws(self, right: tuple[int, ...] = (), wrong: tuple[int, ...] = ()) -> Any:
        if (right, wrong) not in self._padded:
            gamma = self.cell_totals.domain.bootstrap.gamma
            truths, answers = self._by_truth.totals.draws, self._by_answer.totals.draws
            padding = (
                self.cell_totals.unseen_weight(cell) * sum(map(gamma, streams))
                for cell, streams in enumerate((right, wrong))
            )
            self._padded[right, wrong] = self._kappa(np.array(truths), np.array(answers), *padding)
        return self._padded[right, wrong]

    def _kappa(self, by_truth: Any, by_answer: Any, diagonal: Any, off_diagonal: Any) -> Any:
        """Return kappa with padding, which is spread evenly and so adds to each margin alike."""
        each = (diagonal + off_diagonal) / self._categories
        rows, columns = by_truth[::2] + by_truth[1::2] + each, by_answer[:-1] + each
        total = rows.sum(axis=0)
        # Summing the answers outside each row keeps a one-category table at exactly zero.
        elsewhere = columns.sum(axis=0) + by_answer[-1] - columns
        expected = (rows * elsewhere).sum(axis=0)
        return 1 - ratio((by_truth[1::2].sum(axis=0) + off_diagonal) * total, expected)
