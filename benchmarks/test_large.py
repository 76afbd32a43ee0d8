"""Whole default fits of large samples, in CPU time and in BNPmix sweeps of a million rows."""

import tracemalloc
from itertools import product

import numpy as np
import pytest
from scipy import stats

import bnpfast as bnp
from benchmarks.bnpmix import seconds_per_sweep, seconds_per_sweep_of_a_million
from benchmarks.designs import SHAPES, draw_groups, related_truths, reweighted_truths
from benchmarks.measuring import report, timed, timed_once, worst_ess, worst_rhat
from examples.paper_design import simulate
from tests.shared_files import read_data

pytestmark = pytest.mark.filterwarnings("ignore::bnpfast.ConvergenceWarning")

SKEWED = [stats.gamma(2.5), stats.t(5, loc=2)]
REAL_DATA = {
    "diamonds": ("price", "cut"),
    "cps1988_wages": ("wage", "region"),
    "flights_air_time_by_origin": ("value", "group"),
    "flights_dep_delay_by_origin": ("value", "group"),
    "flights_arr_delay_by_carrier": ("value", "group"),
    "cpp": ("dde", "hosp"),
}


def fit(*data, **options):
    return bnp.Mixture().fit(*data, rng=0, **options)


def mixing(posterior, x):
    """Judged by ArviZ, at other points than the ones that the fit itself checked."""
    draws = posterior.density(x).draws
    return {"converged": posterior.converged, "rhat": worst_rhat(draws), "ess": worst_ess(draws)}


def check_the_papers_design(benchmark, posterior, sweeps, **figures):
    shared = [np.bincount(chain).argmax() for chain in posterior.draws["n_shared"]]
    figures |= mixing(posterior, np.linspace(-7.9, 7.7, 40))
    report(benchmark, bnpmix_sweeps=sweeps, **figures)
    assert shared == [2] * 4
    assert figures["rhat"] <= 1.01
    assert figures["ess"] >= 400


@pytest.mark.parametrize("sample", range(40, 46))
def test_papers_design_with_a_million_rows(benchmark, sample):
    y, groups = simulate(10**6, rng=sample)
    sweep = seconds_per_sweep(y, groups)
    posterior, seconds = timed_once(benchmark, fit, y, groups)
    check_the_papers_design(benchmark, posterior, seconds / sweep, seconds=seconds)
    assert seconds / sweep <= 15


def test_papers_design_with_a_hundred_million_rows(benchmark):
    sweep = seconds_per_sweep_of_a_million()
    y, groups = simulate(10**8, rng=20)
    groups = groups.astype(np.int8)
    tracemalloc.start()  # sees NumPy's arrays; the core's own memory goes with the cells
    posterior, seconds = timed_once(benchmark, fit, y, groups)
    peak = 1 + tracemalloc.get_traced_memory()[1] / (y.nbytes + groups.nbytes)
    tracemalloc.stop()
    check_the_papers_design(benchmark, posterior, seconds / sweep, seconds=seconds, memory=peak)
    assert seconds / sweep <= 100
    assert peak <= 2


@pytest.mark.parametrize("sample", range(50, 58))
def test_skewed_groups_with_a_million_rows(benchmark, sample):
    y, groups = draw_groups(SKEWED, [600_000, 400_000], np.random.default_rng(sample))
    sweep = seconds_per_sweep(y, groups)
    posterior, seconds = timed_once(benchmark, fit, y, groups)
    covered = []
    for group, truth in enumerate(SKEWED):
        x = np.linspace(*truth.ppf([0.005, 0.995]), 100)
        band = posterior.density(x)
        covered += list((band.lower[group] <= truth.pdf(x)) & (truth.pdf(x) <= band.upper[group]))
    figures = mixing(posterior, np.linspace(0.15, 7, 40))
    report(
        benchmark,
        seconds=seconds,
        bnpmix_sweeps=seconds / sweep,
        coverage=np.mean(covered),
        **figures,
    )
    assert figures["rhat"] <= 1.01
    assert figures["ess"] >= 100
    assert np.mean(covered) >= 0.8
    assert seconds / sweep <= 100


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


@pytest.mark.parametrize("name", REAL_DATA)
def test_real_data(benchmark, request, name):
    if name == "flights_air_time_by_origin":
        request.applymarker(pytest.mark.xfail(reason="a chain can keep one airport from sharing"))
    value, group = REAL_DATA[name]
    frame = read_data(name).dropna(subset=value)
    counts = frame.get("count")
    posterior, seconds = timed_once(benchmark, fit, frame[value], frame[group], counts=counts)
    rows = np.repeat(frame[value], 1 if counts is None else counts)
    figures = mixing(posterior, np.quantile(rows, np.linspace(0.02, 0.98, 25)))
    report(benchmark, seconds=seconds, **figures)
    assert figures["rhat"] <= 1.05


def groups_of_fifty(n_groups):
    rng = np.random.default_rng(20)
    return draw_groups(
        related_truths(SHAPES["skewed bimodal"], n_groups, rng), [50] * n_groups, rng
    )


def test_a_thousand_groups(benchmark):
    posterior, seconds = timed_once(benchmark, fit, *groups_of_fifty(1000))
    density, counts = posterior.checks
    report(benchmark, seconds=seconds, rhat=density.rhat, ess=density.ess, counts_rhat=counts.rhat)
    assert posterior.converged


def test_a_sweep_grows_linearly_with_the_groups(benchmark):
    def microseconds_per_group(n_groups):
        data = groups_of_fifty(n_groups)
        short, long = (timed(fit, *data, chains=1, draws=1, thin=thin)[1] for thin in (1, 1001))
        return 1e3 * (long - short) / n_groups

    costs = benchmark.pedantic(
        lambda: {f"with_{n}": microseconds_per_group(n) for n in (100, 300, 1000, 3000)}, rounds=1
    )
    report(benchmark, **costs)
    assert max(costs.values()) <= 2.5 * min(costs.values())
