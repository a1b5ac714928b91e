"""The padded bootstrap's engine: weighted cell totals under task-level multipliers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from .estimate import Estimate, Flags, Floats, Ints, bounded, point

TAIL = 0.025
LEAST_STRATUM_TASKS = 20
_BLOCK_VALUES = 4_000_000


class Design:
    """How n units were sampled: the weight, task and stratum of each, sorted by identifier.

    Units of one task and stratum share a multiplier, so they are summed into one of K groups.
    """

    def __init__(self, weights: ArrayLike, tasks: ArrayLike, strata: ArrayLike) -> None:
        self.weights: Floats = np.asarray(weights, dtype=float)
        self.tasks: Ints = np.unique(tasks, return_inverse=True)[1]
        self.task_count = int(self.tasks.max(initial=0)) + 1
        self.strata = self._pooled(np.unique(strata, return_inverse=True)[1])
        keys, self.groups = np.unique(
            self.strata * self.task_count + self.tasks, return_inverse=True
        )
        self.group_strata, self.group_tasks = np.divmod(keys, self.task_count)
        self.group_weights = np.bincount(self.groups, self.weights)
        self.stratum_weights = np.bincount(self.strata, self.weights)

    def _pooled(self, strata: Ints) -> Ints:
        """Thin strata are resampled as one, which errs on the wide side.

        Holding a stratum of m tasks at its total weight keeps only (m-1)/(m+1) of its variance.
        """
        sizes = np.bincount(np.unique(strata * self.task_count + self.tasks) // self.task_count)
        thin = sizes < LEAST_STRATUM_TASKS
        if thin.any() and len(np.unique(self.tasks[thin[strata]])) < LEAST_STRATUM_TASKS:
            thin[np.where(thin, self.task_count + 1, sizes).argmin()] = True
        return np.unique(np.where(thin[strata], -1, strata), return_inverse=True)[1]

    @classmethod
    def simple(cls, n: int) -> "Design":
        """Equal weights, one stratum, one unit per task."""
        return cls(np.ones(n), np.arange(n), np.zeros(n))


class Bootstrap:
    """Seeded draws that all labels and detectors of a design share.

    Totals are resampled in one pass when the first draws are read, so ask for all of them first.
    """

    def __init__(self, design: Design, draws: int = 10_000, seed: int = 0) -> None:
        self.design, self.draws, self.seed = design, draws, seed
        self._resampled: dict[bytes, Floats] = {
            np.zeros_like(design.group_weights).tobytes(): np.zeros(draws)
        }
        self._waiting: dict[bytes, None] = {}
        self._differences: dict[bytes, tuple[bytes, bytes]] = {}
        self._domains: dict[bytes, Domain] = {}
        self._gammas: dict[tuple[int, float], Floats] = {}

    def cell_totals(self, codes: ArrayLike, cells: int, paired: bool = False) -> "CellTotals":
        """Totals of the cells 0..cells-1, given each unit's cell. -1 leaves a unit out.

        `paired` says that other tallies share the sums of cells 0 and 1, 2 and 3, and so on.
        Only one cell of each pair is then resampled, which halves the work.
        """
        codes = np.asarray(codes, dtype=np.int64)
        inside = codes >= 0
        codes, weights = codes[inside], self.design.weights[inside]
        groups = len(self.design.group_weights)
        places = self.design.groups[inside]

        def by_group(cell: Ints, size: int) -> Floats:
            sums = np.bincount(cell * groups + places, weights, size * groups)
            return sums.astype(float, copy=False).reshape(size, groups)

        columns = by_group(codes, cells)
        if paired:
            for pair, whole in enumerate(by_group(codes // 2, cells // 2)):
                self._derive(columns[2 * pair + 1], whole, columns[2 * pair])
        return CellTotals(
            Totals(self, columns),
            self.domain(inside),
            np.bincount(codes, minlength=cells),
            np.bincount(codes, weights**2, cells).astype(float),
        )

    def totals(self, values: Floats) -> "Totals":
        """Weighted totals of C real-valued columns, given as a (C, n) array."""
        design = self.design
        rows = [np.bincount(design.groups, row * design.weights) for row in values]
        return Totals(self, np.array(rows))

    def domain(self, inside: Flags) -> "Domain":
        if (key := inside.tobytes()) not in self._domains:
            weights = self.design.weights[inside]
            tasks = int(np.count_nonzero(np.bincount(self.design.tasks[inside])))
            pad_weight = float((weights**2).sum() / weights.sum()) if len(weights) else 0.0
            self._domains[key] = Domain(self, len(weights), tasks, pad_weight)
        return self._domains[key]

    def gamma(self, index: int, shape: float = 0.5) -> Floats:
        """The index-th independent stream of Gamma draws."""
        if (index, shape) not in self._gammas:
            generator = np.random.default_rng([self.seed, 1, index, round(shape * 100)])
            self._gammas[index, shape] = generator.standard_gamma(shape, self.draws)
        return self._gammas[index, shape]

    def request(self, column: Floats) -> bytes:
        key = column.tobytes()
        if key not in self._resampled and key not in self._differences:
            self._waiting[key] = None
        return key

    def _derive(self, column: Floats, whole: Floats, part: Floats) -> None:
        parts, key = (self.request(whole), self.request(part)), column.tobytes()
        if not any(key in known for known in (self._resampled, self._waiting, self._differences)):
            self._differences[key] = parts

    def resampled(self, key: bytes) -> Floats:
        if key in self._differences:
            whole, part = map(self.resampled, self._differences[key])
            return whole - part
        if key in self._waiting:
            columns = np.array([np.frombuffer(waiting) for waiting in self._waiting])
            self._resampled.update(zip(self._waiting, self._resample(columns), strict=True))
            self._waiting.clear()
        return self._resampled[key]

    def _resample(self, columns: Floats) -> Floats:
        """(C, K) totals by group become (C, B) totals by draw."""
        design = self.design
        generator = np.random.default_rng([self.seed, 0])
        block = max(16, min(1000, _BLOCK_VALUES // columns.shape[1]))
        edges = np.searchsorted(design.group_strata, np.arange(len(design.stratum_weights) + 1))
        one_group_per_task = np.array_equal(design.group_tasks, np.arange(design.task_count))
        result = np.empty((len(columns), self.draws))
        buffer = np.empty((block, design.task_count))
        for first in range(0, self.draws, block):
            multipliers = generator.standard_exponential(out=buffer[: self.draws - first])
            if not one_group_per_task:
                multipliers = multipliers.take(design.group_tasks, axis=1)
            for total, start, end in zip(design.stratum_weights, edges, edges[1:], strict=False):
                stratum = multipliers[:, start:end]
                stratum *= (total / (stratum @ design.group_weights[start:end]))[:, None]
            np.matmul(columns, multipliers.T, out=result[:, first : first + len(multipliers)])
        return result


class Totals:
    """C weighted totals: `by_group` is (C, K), `point` is (C,), and `draws` is C arrays of B."""

    def __init__(self, bootstrap: Bootstrap, by_group: Floats) -> None:
        self._bootstrap = bootstrap
        by_group = by_group.astype(float, copy=False)
        self.point: Floats = by_group.sum(axis=1)
        self._keys = [bootstrap.request(column) for column in by_group]

    @property
    def by_group(self) -> list[Floats]:
        return [np.frombuffer(key) for key in self._keys]

    @property
    def draws(self) -> list[Floats]:
        return [self._bootstrap.resampled(key) for key in self._keys]

    def summed(self, cells: Sequence[int]) -> Floats:
        return reduce(np.add, (self._bootstrap.resampled(self._keys[cell]) for cell in cells))


@dataclass(frozen=True)
class Domain:
    """The units that enter one statistic: n of them, from `tasks` tasks."""

    bootstrap: Bootstrap
    n: int
    tasks: int
    pad_weight: float

    def padding(self, index: int, shape: float = 0.5) -> Floats:
        gamma = self.bootstrap.gamma(index, shape)
        return gamma if self.pad_weight == 1 else self.pad_weight * gamma

    @cached_property
    def few_tasks_factor(self) -> float:
        """Korn and Graubard's allowance for having fewer tasks than units."""
        return float((stdtrit(self.n - 1, TAIL) / stdtrit(self.tasks - 1, TAIL)) ** 2)

    @cached_property
    def tail(self) -> float:
        """The quantile that gives 2.5% once the small number of tasks is allowed for."""
        tasks = self.tasks
        return float(ndtr(math.sqrt(tasks / (tasks - 1)) * stdtrit(tasks - 1, TAIL)))


@dataclass(frozen=True)
class CellTotals:
    totals: Totals
    domain: Domain
    counts: Ints
    squared_weights: Floats


@dataclass(frozen=True)
class Padded:
    """A statistic, with its draws from the copies padded against it and in its favour."""

    value: float
    lower: Floats
    upper: Floats
    domain: Domain
    if_undefined: str

    def estimate(self) -> Estimate:
        reason = "an interval needs two or more tasks"
        if math.isfinite(self.value) and self.domain.tasks > 1:
            tail, reason = self.domain.tail, "too many draws are undefined"
            low, high = quantile(self.lower, tail), quantile(self.upper, 1 - tail)
            if math.isfinite(low + high):
                return bounded(self.value, low, high)
        alone = point(self.value, self.if_undefined)
        return alone if alone.reason else Estimate(estimate=alone.estimate, reason=reason)

    def p_above(self, threshold: float) -> float:
        """One-sided p for `statistic > threshold`; 1 when it cannot be tested."""
        return self._p_value(~(self.lower > threshold))

    def p_differs(self) -> float:
        """Two-sided p for `statistic != 0`.

        Where no draw reaches zero, a normal tail stands in for the floor of 1/(B+1), which would
        leave every member of a large family unresolved.
        """
        near = self.lower if self.value > 0 else -self.upper
        against = ~(near > 0)
        spread = 0.0 if against.any() else float(near.std())
        return min(1.0, 2 * self._p_value(against, near.mean() / spread if spread else -math.inf))

    def _p_value(self, against: Any, least_z: float = -math.inf) -> float:
        tasks = self.domain.tasks
        if not math.isfinite(self.value) or tasks < 2:
            return 1.0
        z = min(ndtri((1 + np.count_nonzero(against)) / (len(against) + 1)), -least_z)
        return float(stdtr(tasks - 1, z * math.sqrt((tasks - 1) / tasks)))


def quantile(draws: Floats, share: float) -> float:
    """NumPy's default quantile from one partition. Undefined draws count as beyond the limit.

    >>> quantile(np.arange(11.0), 0.25)
    2.5
    """
    sign = -1.0 if share < 0.5 else 1.0
    position = max(share, 1 - share) * (len(draws) - 1)
    below = min(int(position), len(draws) - 2)
    parted = sign * draws
    parted.partition(below)
    above = np.fmin.reduce(parted[below + 1 :])
    return sign * float(parted[below] + (position - below) * (above - parted[below]))
