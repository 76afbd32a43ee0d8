"""Exact normal inference, timed against NumPy and SciPy in the same run.

Run ``python -m pytest benchmarks/test_normal.py -s`` to see the ratios.
"""

import time
import timeit

import numpy as np
import pytest
from scipy import stats

from bnpfast import NormalInverseGamma, SampleSummary, SemiConjugateNormal

SEMI_CONJUGATE_DATA = {
    "n = 1": [1.8],
    "n = 9": np.linspace(1.6, 2.0, 9),
    "n = 1e9": SampleSummary(n=10**9, mean=1.8, variance=0.02),
    "two modes": np.linspace(9.9, 10.3, 9),
}


def cpu_time_ratio(ours, baseline, calls):
    """Compare the best CPU times of alternating rounds, which other processes barely disturb."""
    timers = [timeit.Timer(function, timer=time.process_time) for function in (ours, baseline)]
    best = np.min([[timer.timeit(calls) for timer in timers] for _ in range(7)], axis=0)
    return best[0] / best[1]


def report(benchmark, ours, baseline, *, calls, target):
    ratio = benchmark.extra_info["ratio"] = cpu_time_ratio(ours, baseline, calls)
    print(f"\n{benchmark.name}: {ratio:.2f} times the baseline (target: at most {target})")
    benchmark(ours)
    assert ratio <= target


@pytest.mark.parametrize("shape", [(10**7,), (10**6, 10)], ids=["one sample", "a million samples"])
def test_update_against_numpy_mean_and_variance(benchmark, shape):
    y = np.random.default_rng(0).normal(size=shape)
    prior = NormalInverseGamma(mean=0, kappa=1, shape=2, scale=2)
    report(
        benchmark,
        lambda: prior.update(y),
        lambda: (y.mean(axis=-1), y.var(axis=-1, ddof=1)),
        calls=2,
        target=1.5,
    )


@pytest.mark.parametrize("case", SEMI_CONJUGATE_DATA)
def test_semi_conjugate_interval_against_scipy_t(benchmark, case):
    prior = SemiConjugateNormal(mean=1.9, sd=0.95, shape=0.5, scale=0.005)
    report(
        benchmark,
        lambda: prior.update(SEMI_CONJUGATE_DATA[case]).marginal_mean().interval(0.95),
        lambda: stats.t(8, 1.8, 0.04).interval(0.95),
        calls=50,
        target=20,
    )
