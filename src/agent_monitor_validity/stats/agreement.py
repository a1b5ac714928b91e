"""Descriptive coefficients of agreement among raters. Alpha is the one that carries claims."""

import numpy as np

from .estimate import Floats, Ints, ratio


def cohen_kappa(table: Floats, linear_weights: bool = False) -> float:
    """Return Cohen's kappa of a (K, K) table, with the first rater in the rows."""
    positions = np.arange(len(table))
    gaps = np.abs(positions[:, None] - positions)
    distance = gaps if linear_weights else gaps > 0
    expected = np.outer(table.sum(axis=1), table.sum(axis=0))
    return float(1 - ratio((distance * table).sum() * table.sum(), (distance * expected).sum()))


def agreeing_pairs(units: Ints, codes: Ints, n: int) -> Floats:
    """Return each of n units' share of agreeing pairs, where `units[i]` was given `codes[i]`."""
    kinds, alike = np.unique(codes * n + units, return_counts=True)
    sizes = np.bincount(units, minlength=n)
    shares: Floats = ratio(np.bincount(kinds % n, alike * (alike - 1), n), sizes * (sizes - 1))
    return shares


def pair_agreement(counts: Floats, weights: Floats) -> float:
    """Return the mean share of agreeing pairs. `counts` is (units, K): who chose each value."""
    sizes = counts.sum(axis=1)
    shares, paired = ratio((counts * (counts - 1)).sum(axis=1), sizes * (sizes - 1)), sizes > 1
    return float(ratio(shares[paired] @ weights[paired], weights[paired].sum()))


def fleiss_kappa(counts: Floats, weights: Floats) -> float:
    shares = _category_shares(counts, weights)
    chance = 1.0 if np.count_nonzero(shares) < 2 else (shares**2).sum()
    return float(ratio(pair_agreement(counts, weights) - chance, 1 - chance))


def gwet_ac1(counts: Floats, weights: Floats) -> float:
    shares = _category_shares(counts, weights)
    chance = ratio((shares * (1 - shares)).sum(), len(shares) - 1)
    return float(ratio(pair_agreement(counts, weights) - chance, 1 - chance))


def _category_shares(counts: Floats, weights: Floats) -> Floats:
    sizes = counts.sum(axis=1)
    rated = sizes > 0
    shares: Floats = ratio(
        weights[rated] @ (counts[rated] / sizes[rated, None]), weights[rated].sum()
    )
    return shares
