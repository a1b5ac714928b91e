"""Resample weighted totals by task, and turn a statistic's padded draws into an interval."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any, Literal, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from . import resampling
from .design import Design
from .estimate import Estimate, Flags, Floats, Ints, bounded, point
from .resampling import Column

TAIL = 0.025
Method = Literal["padded_bootstrap", "guarded_bootstrap"]
_REMEMBERED_VALUES = 640_000


class Padding(NamedTuple):
    """Stand for what a sample may have missed: `weight` times a stream of Gamma(`shape`) draws."""

    stream: int
    shape: float
    weight: float


class Bootstrap:
    """Make the seeded draws that all labels and detectors of a design share.

    Totals are resampled in one pass when the first draws are read, so ask for all of them first.
    """

    def __init__(
        self,
        design: Design,
        draws: int = 10_000,
        seed: int = 0,
        method: Method = "guarded_bootstrap",
    ) -> None:
        self.design, self.draws, self.seed = design, draws, seed
        self._method = method
        self.is_guarded = method == "guarded_bootstrap"
        self._dtype = resampling.dtype_of(design) if self.is_guarded else np.float64
        self._resampled: dict[Column, Floats] = {
            Column.of(np.zeros_like(design.group_weights)): np.zeros(draws, self._dtype)
        }
        self._waiting: dict[Column, None] = {}
        self._differences: dict[Column, tuple[Column, Column]] = {}
        self._columns: dict[Column, Column] = {}
        # Held weakly, since a cycle would keep all the draws in memory until the next collection.
        self._domains = WeakValueDictionary[bytes, Domain]()
        self._gammas: dict[tuple[int, float], Floats] = {}
        self._remembered: dict[Hashable, Floats] = {}

    @cached_property
    def rough(self) -> "Bootstrap":
        """Return the same with at most 2,000 draws, for statistics of many totals."""
        return Bootstrap(self.design, min(self.draws, 2000), self.seed, self._method)

    def cell_totals(self, codes: ArrayLike, cells: int, paired: bool = False) -> "CellTotals":
        """Ask for the totals of the cells 0..cells-1, given each unit's cell. -1 leaves a unit out.

        `paired` says that other tallies share the sums of cells 0 and 1, 2 and 3, and so on.
        Only one cell of each pair is then resampled, which halves the work.
        """
        given = np.asarray(codes, dtype=np.int64)
        inside = given >= 0
        codes, weights = given[inside], self.design.weights[inside]
        groups = len(self.design.group_weights)
        places = self.design.groups[inside]

        def by_group(cell: Ints, size: int) -> Floats:
            sums = np.bincount(cell * groups + places, weights, size * groups)
            return sums.astype(float, copy=False).reshape(size, groups)

        columns = by_group(codes, cells)
        keys = list(map(self._kept, columns))
        if paired:
            for pair, whole in enumerate(by_group(codes // 2, cells // 2)):
                self._derive(keys[2 * pair + 1], self._kept(whole), keys[2 * pair])
        return CellTotals(
            Totals(self, tuple(map(self._request, keys)), columns.sum(axis=1)),
            self.domain(inside),
            np.bincount(codes, minlength=cells),
            np.bincount(codes, weights**2, cells).astype(float),
            given.astype(np.int32),
            paired,
        )

    def totals(self, values: Iterable[Floats]) -> "Totals":
        """Ask for the weighted totals of C real-valued columns, each of n units."""
        keys, sums = [], []
        for row in values:
            column = np.bincount(self.design.groups, row * self.design.weights)
            keys.append(self._request(self._kept(column.astype(float, copy=False))))
            sums.append(column.sum())
        return Totals(self, tuple(keys), np.array(sums, dtype=float))

    def domain(self, inside: Flags) -> "Domain":
        if not (domain := self._domains.get(key := inside.tobytes())):
            weights = self.design.weights[inside]
            tasks = int(np.count_nonzero(np.bincount(self.design.tasks[inside])))
            pad_weight = float((weights**2).sum() / weights.sum()) if len(weights) else 0.0
            domain = self._domains[key] = Domain(self, inside, len(weights), tasks, pad_weight)
        return domain

    def gamma(self, index: int, shape: float = 0.5) -> Floats:
        """Return the index-th independent stream of Gamma draws."""
        if (index, shape) not in self._gammas:
            generator = np.random.default_rng([self.seed, 1, index, round(shape * 100)])
            self._gammas[index, shape] = generator.standard_gamma(shape, self.draws).astype(
                self._dtype
            )
        return self._gammas[index, shape]

    def drawn(self, padding: Padding) -> Floats:
        gamma = self.gamma(padding.stream, padding.shape)
        if padding.weight == 1:
            return gamma
        return self.remembered(padding, lambda: padding.weight * gamma)

    def remembered(self, key: Hashable, derive: Callable[[], Floats]) -> Floats:
        """Derive draws, unless that was done lately: neighbouring statistics share many."""
        if self._waiting:
            self._resample_waiting()
        if (draws := self._remembered.pop(key, None)) is None:
            draws = derive()
            draws.setflags(write=False)
            if len(self._remembered) * self.draws > _REMEMBERED_VALUES:
                del self._remembered[next(iter(self._remembered))]
        self._remembered[key] = draws
        return draws

    def _request(self, key: Column) -> Column:
        if key not in self._resampled and key not in self._differences:
            self._waiting[key] = None
        return key

    def _kept(self, totals: Floats) -> Column:
        """Return the one copy that is kept of these totals."""
        column = Column.of(totals)
        return self._columns.setdefault(column, column)

    def _derive(self, key: Column, whole: Column, part: Column) -> None:
        parts = self._request(whole), self._request(part)
        if key not in self._resampled and key not in self._waiting:
            self._differences.setdefault(key, parts)

    def resampled(self, key: Column) -> Floats:
        if parts := self._differences.get(key):
            return self.remembered(key, lambda: np.subtract(*map(self.resampled, parts)))
        if self._waiting:
            self._resample_waiting()
        return self._resampled[key]

    def _resample_waiting(self) -> None:
        keys = list(self._waiting)
        if self.is_guarded and resampling.shares_multipliers(self.design):
            # Which groups are alike depends on the columns, so earlier draws no longer match.
            keys = [*self._resampled, *keys]
        draw = resampling.guarded_draws if self.is_guarded else resampling.padded_draws
        draws = draw(self.design, keys, self.draws, self.seed)
        self._resampled.update(zip(keys, draws, strict=True))
        self._waiting.clear()
        self._remembered.clear()


@dataclass(frozen=True, eq=False)
class Totals:
    """C weighted totals: `by_group` is (C, K), `point` is (C,), and `draws` is C arrays of B."""

    bootstrap: Bootstrap
    keys: tuple[Column, ...]
    point: Floats

    @property
    def by_group(self) -> Floats:
        return resampling.unpacked(self.keys)

    @property
    def draws(self) -> list[Floats]:
        return list(map(self.bootstrap.resampled, self.keys))

    def summed(self, cells: Sequence[int]) -> Floats:
        return reduce(np.add, [self.bootstrap.resampled(self.keys[cell]) for cell in cells])


@dataclass(frozen=True, eq=False)
class Domain:
    """The units that enter one statistic: n of them, from `tasks` tasks."""

    bootstrap: Bootstrap
    inside: Flags
    n: int
    tasks: int
    pad_weight: float

    def padding(self, index: int, shape: float = 0.5) -> Floats:
        return self.bootstrap.drawn(Padding(index, shape, self.pad_weight))

    def unseen_weight(self, members: Flags, seen: Flags, drawn_with: Flags | None = None) -> float:
        """Return the weight of one more task of some cell, which the sample may have missed.

        It is the heaviest unit that could be in the cell (any, or any of `drawn_with`), times the
        units that one task brings. That is taken from the cell's own units, `seen`, together with
        one task in which all `members` of its class are in the cell.
        """
        design = self.bootstrap.design
        if not self.bootstrap.is_guarded or not self.n:
            return self.pad_weight
        weight = self._heaviest if drawn_with is None else design.weights[drawn_with].max()
        if not design.is_clustered:
            return float(weight)
        of_class, of_cell = (np.bincount(design.tasks[self.inside & f]) for f in (members, seen))
        whole = max((of_class**2).sum(), 1) / max(of_class.sum(), 1)
        return float(weight * ((of_cell**2).sum() + whole**2) / (of_cell.sum() + whole))

    @cached_property
    def _heaviest(self) -> float:
        return float(self.bootstrap.design.weights[self.inside].max())

    @cached_property
    def few_tasks_factor(self) -> float:
        """Return Korn and Graubard's allowance for having fewer tasks than units."""
        return float((stdtrit(self.n - 1, TAIL) / stdtrit(self.tasks - 1, TAIL)) ** 2)

    @cached_property
    def tail(self) -> float:
        """Return the quantile that gives 2.5% once the small number of tasks is allowed for."""
        tasks = self.tasks
        return float(ndtr(math.sqrt(tasks / (tasks - 1)) * stdtrit(tasks - 1, TAIL)))


@dataclass(frozen=True)
class CellTotals:
    totals: Totals
    domain: Domain
    counts: Ints
    squared_weights: Floats
    codes: Ints
    paired: bool
    # The cells whose units were sampled at rates of their own, such as a detector's alarms.
    drawn_apart: tuple[int, ...] = ()
    _unseen: dict[int, float] = field(default_factory=dict, init=False)

    def padding(self, cell: int, shape: float = 0.5) -> Padding:
        """Return what the sample may have missed in a cell: `shape` of one task.

        Where alarms were sampled apart, one cell outweighs the other, and gets a whole task.
        """
        return Padding(cell, 1 if self.drawn_apart else shape, self.unseen_weight(cell))

    def unseen_weight(self, cell: int) -> float:
        domain, design = self.domain, self.domain.bootstrap.design
        if design.is_simple:
            return domain.pad_weight
        if not (design.is_clustered or self.drawn_apart):
            return domain.unseen_weight(domain.inside, domain.inside)
        if cell not in self._unseen:
            codes, side = self.codes, None
            if self.drawn_apart:
                side = (codes >= 0) & (
                    np.isin(codes, self.drawn_apart) == (cell in self.drawn_apart)
                )
            members = codes // 2 == cell // 2 if self.paired else codes >= 0
            self._unseen[cell] = domain.unseen_weight(members, codes == cell, side)
        return self._unseen[cell]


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
        """Return the one-sided p for `statistic > threshold`; 1 when it cannot be tested."""
        return self._p_value(~(self.lower > threshold))

    def p_differs(self) -> float:
        """Return the two-sided p for `statistic != 0`.

        Where no draw reaches zero, a normal tail stands in for the floor of 1/(B+1), which would
        leave every member of a large family unresolved.
        """
        near = self.lower if self.value > 0 else -self.upper
        against = ~(near > 0)
        spread = 0.0 if against.any() else float(near.std(dtype=float))
        return min(
            1.0,
            2
            * self._p_value(
                against, float(near.mean(dtype=float)) / spread if spread else -math.inf
            ),
        )

    def _p_value(self, against: Any, least_z: float = -math.inf) -> float:
        tasks = self.domain.tasks
        if not math.isfinite(self.value) or tasks < 2:
            return 1.0
        z = min(ndtri((1 + np.count_nonzero(against)) / (len(against) + 1)), -least_z)
        return float(stdtr(tasks - 1, z * math.sqrt((tasks - 1) / tasks)))


def quantile(draws: Floats, share: float) -> float:
    """Return NumPy's default quantile, with undefined draws counted as beyond the limit.

    >>> quantile(np.arange(11.0), 0.25)
    2.5
    """
    sign = -1.0 if share < 0.5 else 1.0
    position = max(share, 1 - share) * (len(draws) - 1)
    below = min(int(position), len(draws) - 2)
    inner, outer = _largest(sign * draws, len(draws) - below)[:2]
    return sign * float(inner + (position - below) * (outer - inner))


def _largest(values: Floats, count: int) -> Floats:
    """Return the `count` largest in rising order, with NaN above all.

    Screening first takes a fifth of the time of `np.partition` on some processors.
    """
    batches = min(2 * count, len(values))
    peaks = np.maximum.reduce(values[len(values) % batches :].reshape(-1, batches))
    peaks.sort()
    # At least `count` values reach this peak, one from each batch.
    largest = values.compress(~(values < peaks[-count]))
    largest.sort()
    return largest[-count:]
