"""Draw totals under random multipliers: (C, K) totals by group become (C, B) totals by draw."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from .design import Design
from .estimate import Flags, Floats, Ints

# Above this many groups, those that are alike share one multiplier.
MOST_GROUPS_APART = 4000
_BLOCK_VALUES = 4_000_000
_STEPS = 128


class Column(NamedTuple):
    """Hold one total for each group. Equal columns share their draws.

    With many groups, only the totals at `places` are held, and the rest are zero.
    """

    groups: int
    places: bytes
    values: bytes

    @classmethod
    def of(cls, totals: Floats) -> "Column":
        if len(totals) <= MOST_GROUPS_APART:
            return cls(len(totals), b"", totals.tobytes())
        filled = totals != 0
        return cls(len(totals), np.packbits(filled).tobytes(), totals[filled].tobytes())

    def filled(self) -> Flags:
        return np.unpackbits(np.frombuffer(self.places, np.uint8), count=self.groups).view(bool)


def unpacked(columns: Sequence[Column]) -> Floats:
    """Return the (C, K) totals of C columns."""
    totals = np.zeros((len(columns), columns[0].groups))
    for row, column in zip(totals, columns, strict=True):
        row[column.filled() if column.places else ...] = np.frombuffer(column.values)
    return totals


def padded_draws(design: Design, asked: list[Column], draws: int, seed: int) -> list[Floats]:
    """Give each task an Exponential(1) multiplier, and hold each stratum at its total weight."""
    generator = np.random.default_rng([seed, 0])
    columns = unpacked(asked)
    result = np.empty((len(columns), draws))
    sizes = np.broadcast_to(design.stratum_weights, (draws, len(design.stratum_weights)))
    for block in _blocks(draws, columns.shape[1]):
        by_task = generator.standard_exponential((block.stop - block.start, design.task_count))
        multipliers = _by_group(design, by_task)
        _rescale(multipliers, design.group_strata, design.group_weights, sizes[block])
        np.matmul(columns, multipliers.T, out=result[:, block])
    return list(result)


def guarded_draws(design: Design, asked: list[Column], draws: int, seed: int) -> list[Floats]:
    """Draw as `padded_draws` does, but let the strata's sizes vary as a new pool's would.

    With equal weights that is the same as having no strata.
    """
    generator = np.random.default_rng([seed, 0])
    strata, weights, counts = design.group_strata, design.group_weights, None
    if shares_multipliers(design):
        columns, strata, weights, counts = _merged(design, asked)
    else:
        columns = unpacked(asked)
    group_sizes = np.bincount(design.groups)
    # A stratum grows or shrinks by whole tasks, each of this weight.
    unit = min(1.0, design.weights.min()) * group_sizes[design.groups].mean()
    result = np.empty((len(columns), draws), dtype_of(design))
    is_whole, unit_weights = np.zeros(len(columns), dtype=bool), None
    if result.dtype == np.float32:
        # With the weights moved to the multipliers, most columns are counts. Those add up exactly
        # in single precision, so no BLAS kernel can change them.
        unit_weights = weights / group_sizes
        columns /= unit_weights
        is_whole[:] = (np.abs(columns - columns.round()) <= 1e-12 * columns).all(axis=1)
    whole, rest = columns[is_whole].astype(np.float32), columns[~is_whole]
    is_weighted = (design.weights != 1).any()
    for block in _blocks(draws, columns.shape[1]):
        size = block.stop - block.start
        if counts is None:
            multipliers = _by_group(design, _exponentials(generator, size, design.task_count))
        else:
            multipliers = generator.standard_gamma(counts, (size, len(counts)))
        if not design.is_even:
            multipliers = multipliers.astype(result.dtype, copy=False)
            sizes = generator.standard_gamma(design.stratum_weights / unit, (size, strata[-1] + 1))
            _rescale(multipliers, strata, weights, unit * sizes)
        if unit_weights is not None and is_weighted:
            _weigh_in_steps(multipliers, unit_weights, weights.sum())
        np.matmul(whole, multipliers.T, out=result[: len(whole), block])
        if len(rest):
            np.matmul(rest, multipliers.T, out=result[len(whole) :, block])
    return [result[row] for row in np.argsort(np.argsort(~is_whole, kind="stable"))]


def shares_multipliers(design: Design) -> bool:
    return design.task_count == len(design.group_tasks) > MOST_GROUPS_APART


def dtype_of(design: Design) -> type[np.floating]:
    """Return single precision, which halves the time, if it has the range for these weights."""
    lightest = design.weights.min() if len(design.weights) else 1.0
    fits = 1e-4 <= lightest <= 1e4 and design.weights.sum() <= MOST_GROUPS_APART * lightest
    return np.float32 if fits else np.float64


def _weigh_in_steps(multipliers: Floats, unit_weights: Floats, total: float) -> None:
    """Weigh the multipliers, and round them so that sums up to 16 times `total` fit in 24 bits."""
    step = 2.0 ** (math.ceil(math.log2(16 * total)) - 24)
    multipliers *= (unit_weights / step).astype(np.float32)
    np.rint(multipliers, out=multipliers)
    np.maximum(multipliers, 1, out=multipliers)  # No task ever drops out of a draw.
    multipliers *= step


def _blocks(draws: int, groups: int) -> Iterator[slice]:
    size = max(16, min(1000, _BLOCK_VALUES // groups))
    return (slice(first, min(first + size, draws)) for first in range(0, draws, size))


def _by_group(design: Design, by_task: Floats) -> Floats:
    is_same = np.array_equal(design.group_tasks, np.arange(design.task_count))
    return by_task if is_same else by_task.take(design.group_tasks, axis=1)


def _rescale(multipliers: Floats, strata: Ints, weights: Floats, sizes: Floats) -> None:
    edges = np.searchsorted(strata, np.arange(sizes.shape[1] + 1))
    for total, start, end in zip(sizes.T, edges, edges[1:], strict=False):
        stratum = multipliers[:, start:end]
        stratum *= (total / (stratum @ weights[start:end])).astype(stratum.dtype)[:, None]


def _exponentials(generator: np.random.Generator, draws: int, tasks: int) -> Floats:
    words = generator.bit_generator.random_raw(-(-draws * tasks // 4))
    places = np.asarray(words, "<u8").view("<u2")[: draws * tasks]
    return _exponential_table().take(places, mode="wrap").reshape(draws, tasks)


@cache
def _exponential_table() -> Floats:
    """Return the distribution's quantiles, rounded to steps that single precision adds exactly."""
    quantiles = -np.log((np.arange(2**16) + 0.5) / 2**16)
    table: Floats = ((np.floor(quantiles * _STEPS) + 0.5) / _STEPS).astype(np.float32)
    return table


def _merged(design: Design, asked: list[Column]) -> tuple[Floats, Ints, Floats, Ints]:
    """Return the mean columns, stratum, weight and size of each set of groups that are alike.

    The m multipliers of such a set add up to one Gamma(m) draw. Values count as alike within a
    quarter of their standard deviation, which loses half a percent of the variance at most.
    """
    kinds, count = design.group_strata.copy(), len(design.stratum_weights)
    columns = [Column.of(design.group_weights), *asked]
    for column in columns:
        present, values = column.filled(), np.frombuffer(column.values)
        levels = present.astype(np.int64)
        if len(values) and values.min() < values.max():
            levels[present] += ((values - values.min()) * (4 / values.std())).astype(np.int64)
        width = int(levels.max()) + 1
        if count * width > 2**62:
            distinct, kinds = np.unique(kinds, return_inverse=True)
            count = len(distinct)
        kinds, count = kinds * width + levels, count * width
    _, kinds, counts = np.unique(kinds, return_inverse=True, return_counts=True)
    strata = np.zeros(len(counts), dtype=np.int64)
    strata[kinds] = design.group_strata
    weights, *means = (np.bincount(kinds, unpacked([column])[0]) / counts for column in columns)
    return np.array(means), strata, weights, counts
