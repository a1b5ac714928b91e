"""Intervals and the audit command against their peers, side by side, in CPU seconds."""

import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import krippendorff
import numpy as np
from scipy.stats import bootstrap
from sklearn.metrics import cohen_kappa_score
from threadpoolctl import threadpool_limits

from agent_monitor_validity.stats.alpha import Alpha
from agent_monitor_validity.stats.binary import Confusion
from agent_monitor_validity.stats.bootstrap import Bootstrap, Design

LABELS, DETECTORS, DRAWS = 20, 6, 10_000
LOOP_SLICE = 100
AMV = Path(sys.executable).with_name("amv")


def check(what, value, least=None, most=None):
    met = value >= least if least else value <= most
    target = f"at least {least:,}" if least else f"at most {most:,}"
    print(f"{what}: {value:,.2f} (target: {target}){'' if met else ' MISSED'}")
    return met


def cpu(work, *arguments):
    times = []
    for _ in range(3):
        start = time.process_time()
        work(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def answers(n, labels, detectors):
    """For each label: two raters, then the detectors."""
    rng = np.random.default_rng(0)
    truth = rng.random((labels, 1, n)) < 0.2
    slips = np.array([0, 0.04, *np.linspace(0.05, 0.2, detectors)])[:, None]
    return truth ^ (rng.random((labels, 2 + detectors, n)) < slips)


def ours(said):
    n = said.shape[2]
    boot, everything = Bootstrap(Design.simple(n), DRAWS), np.ones(n, dtype=bool)
    alphas = [Alpha(boot, np.tile(np.arange(n), 2), 1.0 * s[:2].ravel(), "nominal") for s in said]
    cells = [Confusion(boot, s[0], alarm, everything) for s in said for alarm in s[2:]]
    found = [alpha.padded().estimate() for alpha in alphas]
    return found + [each.kappa().estimate() for each in cells]


def looped(one_label):
    """CPU seconds for all 140 intervals, from a slice of the draws of one alpha and one kappa."""
    n = one_label.shape[1]
    picks = np.random.default_rng(0).integers(n, size=(LOOP_SLICE, n))
    ratings, (truth, alarm) = one_label[:2] * 1, one_label[[0, 2]] * 1
    alpha = cpu(
        lambda: [krippendorff.alpha(ratings[:, p], level_of_measurement="nominal") for p in picks]
    )
    kappa = cpu(lambda: [cohen_kappa_score(truth[p], alarm[p]) for p in picks])
    return LABELS * (alpha + DETECTORS * kappa) * DRAWS / LOOP_SLICE


def vectorised(one_label):
    """The same, from one whole alpha and one whole kappa by scipy.stats.bootstrap."""

    def kappa(a, b, axis):
        p, q = a.mean(axis), b.mean(axis)
        return 1 - (a != b).mean(axis) / (p + q - 2 * p * q)

    def alpha(a, b, axis):
        p, values = (a.mean(axis) + b.mean(axis)) / 2, 2 * a.shape[axis]
        return 1 - (a != b).mean(axis) / (2 * p * (1 - p) * values / (values - 1))

    def interval(statistic, other):
        options = {"paired": True, "n_resamples": DRAWS, "batch": 1000, "method": "percentile"}
        bootstrap((one_label[0], one_label[other]), statistic, rng=0, **options)

    return LABELS * (cpu(interval, alpha, 1) + DETECTORS * cpu(interval, kappa, 2))


def process(*command):
    """CPU seconds and peak megabytes of a whole process, with one BLAS thread."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen(command, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}, **quiet)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (
        2**20 if sys.platform == "darwin" else 1024
    )


def audit_command(folder, n, labels, detectors, raters):
    said = answers(n, labels, detectors)
    paths = [folder / f"{name}-{n}-{raters}.csv" for name in ("labels", "predictions")]
    authors = {"rater": range(raters), "detector": range(2, 2 + detectors)}
    for path, (role, who) in zip(paths, authors.items(), strict=True):
        with path.open("w", newline="") as stream:
            writer = csv.writer(stream)
            writer.writerow(["trace_id", "label", role, "value"])
            for label in range(labels):
                for author in who:
                    values = enumerate(said[label, author].tolist())
                    writer.writerows(
                        (f"t{i}", f"c{label}", f"a{author}", int(v)) for i, v in values
                    )
    return AMV, "audit", *paths, "--json"


def intervals():
    print("140 intervals of 10,000 draws, on one thread. Both peers are timed on a slice.")
    for n in (300, 3000):
        said = answers(n, LABELS, DETECTORS)
        with threadpool_limits(1):
            mine, loop, scipy = cpu(ours, said), looped(said[0]), vectorised(said[0])
        print(f"n = {n}: ours {mine:.2f} s, loop {loop:,.0f} s, vectorised SciPy {scipy:.1f} s")
        yield check(f"n = {n}: times faster than the loop", loop / mine, least=1000)
        yield check(f"n = {n}: times faster than scipy.stats.bootstrap", scipy / mine, least=20)


def processes(folder):
    commands = [
        (sys.executable, "-c", "import pandas, scipy.stats"),
        *(audit_command(folder, 300, LABELS, DETECTORS, raters) for raters in (1, 2)),
        (sys.executable, "-c", "import pandas"),
        (AMV, "--help"),
    ]
    rounds = [[process(*command)[0] for command in commands] for _ in range(3)]
    imports, one, two, pandas, helping = np.min(rounds, axis=0)
    yield check("audit, 300 x 20 x 6, over importing pandas and SciPy", one / imports, most=2.5)
    yield check("the same with two raters", two / imports, most=2.5)
    yield check("amv --help over importing pandas", helping / pandas, most=1)
    small, large = (process(*audit_command(folder, n, 5, 2, 1)) for n in (10_000, 100_000))
    print(f"audit, 5 labels x 2 detectors: {small[0]:.1f} s and {large[0]:.1f} s")
    yield check("100,000 traces over 10,000, time", large[0] / small[0], most=11)
    yield check("100,000 traces, peak MB", large[1], most=2000)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not all([*intervals(), *processes(Path(scratch))]))
