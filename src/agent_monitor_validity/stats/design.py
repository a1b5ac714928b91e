"""Describe how a sample was drawn."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .estimate import Flags, Floats, Ints

LEAST_STRATUM_TASKS = 20
_LEAST_CLASS_UNITS = 5


class Design:
    """Hold the weight, task and stratum of each of n units, sorted by identifier.

    Units of one task and stratum share a multiplier, so they are summed into one of K groups.
    """

    def __init__(self, weights: ArrayLike, tasks: ArrayLike, strata: ArrayLike) -> None:
        self.weights: Floats = np.asarray(weights, dtype=float)
        self.tasks = dense_codes(tasks)
        self.task_count = int(self.tasks.max(initial=0)) + 1
        self._given_strata = dense_codes(strata)
        self.strata = self._pooled(self._given_strata)
        keys, self.groups = np.unique(
            self.strata * self.task_count + self.tasks, return_inverse=True
        )
        self.group_strata, self.group_tasks = np.divmod(keys, self.task_count)
        self.group_weights: Floats = np.bincount(self.groups, self.weights).astype(float)
        self.stratum_weights: Floats = np.bincount(self.strata, self.weights).astype(float)

    def _pooled(self, strata: Ints) -> Ints:
        """Merge thin strata, which errs on the wide side.

        Holding a stratum of m tasks at its total weight keeps only (m-1)/(m+1) of its variance.
        """
        if not strata.any():
            return strata
        sizes = np.bincount(np.unique(strata * self.task_count + self.tasks) // self.task_count)
        thin = sizes < LEAST_STRATUM_TASKS
        if thin.any() and len(np.unique(self.tasks[thin[strata]])) < LEAST_STRATUM_TASKS:
            thin[np.where(thin, self.task_count + 1, sizes).argmin()] = True
        return dense_codes(np.where(thin[strata], -1, strata))

    @classmethod
    def simple(cls, n: int) -> "Design":
        """Return equal weights, one stratum, one unit per task."""
        return cls(np.ones(n), np.arange(n), np.zeros(n))

    @cached_property
    def is_even(self) -> bool:
        return not len(self.weights) or self.weights.min() == self.weights.max()

    @cached_property
    def is_clustered(self) -> bool:
        return self.task_count < len(self.weights)

    @cached_property
    def is_simple(self) -> bool:
        return self.is_even and not self.is_clustered

    def follows(self, alarm: Flags, inside: Flags) -> bool:
        """Say whether the sample was drawn by this alarm, so that no weight is on both sides."""
        if self.is_even:
            return False
        classes = self._weight_classes[inside]
        sizes, alarms = np.bincount(classes), np.bincount(classes, alarm[inside])
        is_pure = ((alarms == 0) | (alarms == sizes)).all() and 0 < alarms.sum() < sizes.sum()
        # With many small classes, such as a weight for each unit, purity shows nothing.
        return bool(is_pure and np.median(sizes[sizes > 0]) >= _LEAST_CLASS_UNITS)

    @cached_property
    def _weight_classes(self) -> Ints:
        return dense_codes(self._given_strata * len(self.weights) + dense_codes(self.weights))


def dense_codes(values: ArrayLike) -> Ints:
    """Return each value's rank among the distinct values.

    >>> dense_codes([7, 3, 7]).tolist()
    [1, 0, 1]
    """
    codes: Ints = np.unique(values, return_inverse=True)[1]
    return codes
