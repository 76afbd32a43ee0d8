"""Whole default fits of large samples, in CPU time and in BNPmix sweeps of a million rows."""

import signal
import tracemalloc
from itertools import product

import numpy as np
import pytest

import bnpfast as bnp
from benchmarks.bnpmix import seconds_per_sweep_of_a_million
from benchmarks.designs import draw_groups, reweighted_truths
from benchmarks.large_designs import DESIGNS, SKEWED, groups_of_fifty
from benchmarks.measuring import report, timed, timed_once, worst_ess, worst_rhat
from examples.paper_design import simulate

pytestmark = pytest.mark.filterwarnings("ignore::bnpfast.ConvergenceWarning")

MOST_SWEEPS = 60  # after which a fit is interrupted


def fit(*data, **options):
    return bnp.Mixture().fit(*data, rng=0, **options)


def mixing(posterior, x):
    """Judged by ArviZ, at other points than the ones that the fit itself checked."""
    draws = posterior.density(x).draws
    draws = draws[..., draws.any(axis=(0, 1, 2))]  # a point mass has no density
    return {"converged": posterior.converged, "rhat": worst_rhat(draws), "ess": worst_ess(draws)}


def fit_within(seconds, y, groups, counts):
    """A smaller `budget` would also change when the default fit checks itself."""
    signal.signal(signal.SIGPROF, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        return fit(y, groups, counts=counts)
    except bnp.Interrupted as stop:
        return stop.posterior
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


@pytest.mark.parametrize("name", DESIGNS)
def test_time_to_converge(benchmark, name):
    make, target = DESIGNS[name]
    (y, groups, counts), sweep = make(), seconds_per_sweep_of_a_million()
    posterior, seconds = timed_once(benchmark, fit_within, MOST_SWEEPS * sweep, y, groups, counts)
    figures = {"converged": False}
    if posterior is not None:
        rows = y if counts is None else np.repeat(y, counts)
        levels = np.linspace(0.02, 0.98, np.clip(500 // len(posterior.groups), 2, 25) + 2)[1:-1]
        figures = mixing(posterior, np.quantile(rows, levels, method="nearest"))
        density, clusters = posterior.checks
        figures |= {"checked_rhat": density.rhat, "clusters_rhat": clusters.rhat}
    if name.startswith("skewed"):
        figures["coverage"] = coverage(posterior, SKEWED)
        assert figures["coverage"] >= 0.8
    report(benchmark, seconds=seconds, bnpmix_sweeps=seconds / sweep, **figures)
    if not (figures["converged"] and figures["rhat"] <= 1.01 and seconds / sweep <= target):
        pytest.xfail(f"misses the target of {target}; docs/performance.md lists those that do")


def coverage(posterior, truths):
    covered = []
    for group, truth in enumerate(truths):
        x = np.linspace(*truth.ppf([0.005, 0.995]), 100)
        band = posterior.density(x)
        covered += list((band.lower[group] <= truth.pdf(x)) & (truth.pdf(x) <= band.upper[group]))
    return np.mean(covered)


def test_papers_design_with_a_hundred_million_rows(benchmark):
    sweep = seconds_per_sweep_of_a_million()
    y, groups = simulate(10**8, rng=20)
    groups = groups.astype(np.int8)
    tracemalloc.start()  # sees NumPy's arrays; the core's own memory goes with the cells
    posterior, seconds = timed_once(benchmark, fit, y, groups)
    peak = 1 + tracemalloc.get_traced_memory()[1] / (y.nbytes + groups.nbytes)
    tracemalloc.stop()
    figures = mixing(posterior, np.linspace(-7.9, 7.7, 40))
    report(benchmark, seconds=seconds, bnpmix_sweeps=seconds / sweep, memory=peak, **figures)
    assert figures["rhat"] <= 1.01
    assert seconds / sweep <= 100
    assert peak <= 2


@pytest.mark.parametrize("rows", [10**3, 10**4, 10**5, 10**6])
def test_the_same_clusters_in_different_proportions(benchmark, rows):
    """Nine designs, each with a tenth of the default budget."""

    def converge(n_clusters, n_groups):
        rng = np.random.default_rng([40, n_clusters, n_groups])
        truths = reweighted_truths(n_clusters, n_groups, rng)
        data = draw_groups(truths, [rows // n_groups] * n_groups, rng)
        posterior, seconds = timed(fit, *data, budget=1e10)
        return seconds if posterior.converged else np.inf

    designs = list(product([2, 3, 5], [2, 3, 6]))
    seconds = benchmark.pedantic(lambda: [converge(*design) for design in designs], rounds=1)
    report(benchmark, converged=np.isfinite(seconds).sum(), median_seconds=np.median(seconds))
    assert np.isfinite(np.median(seconds))


def test_a_sweep_grows_linearly_with_the_groups(benchmark):
    def microseconds_per_group(n_groups):
        data = groups_of_fifty(n_groups)[:2]
        short, long = (timed(fit, *data, chains=1, draws=1, thin=thin)[1] for thin in (1, 1001))
        return 1e3 * (long - short) / n_groups

    costs = benchmark.pedantic(
        lambda: {f"with_{n}": microseconds_per_group(n) for n in (100, 300, 1000, 3000)}, rounds=1
    )
    report(benchmark, **costs)
    assert max(costs.values()) <= 2.5 * min(costs.values())
