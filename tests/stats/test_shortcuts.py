"""What saves time in the bootstrap must not change its draws."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_monitor_validity.stats import bootstrap, resampling
from agent_monitor_validity.stats.binary import Confusion, contrast
from agent_monitor_validity.stats.bootstrap import Bootstrap, quantile
from agent_monitor_validity.stats.design import Design

generators = st.integers(0, 2**32).map(np.random.default_rng)
N = 120


def two_detectors(weights, tasks=N, draws=400):
    rng = np.random.default_rng(0)
    truth = rng.random(N) < 0.3
    design = Design(np.resize(weights, N), np.arange(N) % tasks, np.arange(N) % len(weights))
    shared = Bootstrap(design, draws)
    alarms = truth ^ (rng.random((2, N)) < 0.15)
    return [Confusion(shared, truth, alarm, np.ones(N, bool)) for alarm in alarms]


@given(generators, st.floats(0.001, 0.999), st.integers(2, 3000), st.sampled_from([0, 1, 9]))
def test_quantiles_of_tied_and_ordered_draws(rng, share, size, decimals):
    draws = rng.normal(size=size).round(decimals)
    for order in (draws, np.sort(draws), np.sort(draws)[::-1]):
        assert quantile(order, share) == pytest.approx(np.quantile(draws, share), abs=1e-9)


@given(generators, st.integers(0, 40))
def test_undefined_draws_count_as_beyond_either_limit(rng, undefined):
    draws = rng.random(1000)
    draws[rng.permutation(1000)[:undefined]] = np.nan
    for share, beyond in ((0.025, -9), (0.975, 9)):
        expected = np.quantile(np.nan_to_num(draws, nan=beyond), share)
        assert quantile(draws, share) == pytest.approx(
            expected if undefined < 25 else np.nan, nan_ok=True
        )


@pytest.mark.parametrize("tasks", [N, 30])
@pytest.mark.parametrize("weights", [[1, 2, 3], [0.013, 0.4], [7.3], [1, 60.5], [900, 9000]])
def test_single_precision_gives_the_limits_of_double(weights, tasks, monkeypatch):
    def limits(precision):
        first, second = two_detectors(weights, tasks)
        assert first.kappa().lower.dtype == precision
        found = first.kappa(), first.share([0], [1], ""), contrast(first, second)
        return [limit for e in (f.estimate() for f in found) for limit in (e.low, e.high)]

    single = limits(np.float32)
    monkeypatch.setattr(resampling, "dtype_of", lambda design: np.float64)
    assert single == pytest.approx(limits(np.float64), abs=2e-4)


def test_a_light_cell_survives_being_taken_from_a_heavy_total():
    weights = np.r_[1, np.full(N - 1, 33.3)]
    shared = Bootstrap(Design(weights, np.arange(N), np.zeros(N)), 4000)
    codes = 1 * (weights == 1)
    by_difference = shared.cell_totals(codes, 2, paired=True).totals.draws[1]
    direct = Bootstrap(shared.design, 4000).cell_totals(codes, 2).totals.draws[1]
    assert direct.dtype == np.float32 and direct.min() > 0
    assert np.array_equal(by_difference, direct)


@pytest.mark.parametrize("weights", [[1, 1000], [1e-20, 2e-20], [1e20, 2e20]])
def test_extreme_weights_keep_double_precision(weights):
    padded = two_detectors(weights)[0].kappa()
    assert padded.lower.dtype == np.float64 and np.isfinite(padded.lower).all()


@pytest.mark.parametrize("weights", [[1], [1, 2, 3]])
def test_remembered_draws_equal_fresh_ones(weights, monkeypatch):
    def estimates():
        first, second = two_detectors(weights)
        found = first.kappa(), contrast(first, second), contrast(second, first), second.kappa()
        return [each.estimate() for each in found]

    remembered = estimates()
    monkeypatch.setattr(bootstrap, "_REMEMBERED_VALUES", 0)
    assert estimates() == remembered
    monkeypatch.setattr(Bootstrap, "remembered", lambda self, key, derive: derive())
    assert estimates() == remembered
