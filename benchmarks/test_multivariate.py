"""Several measurements per row: speed, threads, memory, recovery and held-out scores."""

import itertools
import subprocess
import sys
import time
import warnings

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

import bnpfast as bnp
from benchmarks.designs import populations
from benchmarks.measuring import report, timed, timed_once
from bnpfast._core import native
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.results.records import Records
from tests.shared_files import read_data

N, N_GROUPS = 1_000_000, 12
PENGUIN_COLUMNS = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]


def seconds_per_sweep(chain, threads, n_sweeps=30):
    """By the wall clock, and the mean number of clusters."""
    chain.threads, start = threads, time.perf_counter()
    records = Records(*chain.advance(chain.sweeps + n_sweeps, np.inf, 1))
    return (time.perf_counter() - start) / n_sweeps, records.atom_counts.mean()


def seconds_per_iteration(y, n_components):
    """The difference between two fits leaves out the cost of starting."""

    def fit(iterations):
        peer = BayesianGaussianMixture(
            n_components=n_components, max_iter=iterations, tol=0, init_params="random_from_data"
        )
        with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
            return timed(peer.fit, y)[1]

    return (fit(4) - fit(1)) / 3


@pytest.mark.parametrize("d", [2, 8, 20])
def test_sweep(benchmark, d):
    data = populations(N, d, N_GROUPS, np.random.default_rng(100 + d))
    chain = MixtureProblem.of(bnp.Mixture(), data.y, data.groups).start_chain(0, 0)
    timed_once(benchmark, chain.advance, 10, np.inf, 0)
    rounds = [[seconds_per_sweep(chain, threads) for threads in (1, 2)] for _ in range(5)]
    (one, n_clusters), (two, _) = np.mean(rounds, axis=0)
    peer = seconds_per_iteration(data.y, round(n_clusters))
    figures = {"ms": 1000 * one, "times_faster": peer / one, "two_threads": one / two}
    report(benchmark, clusters=n_clusters, **figures)
    assert peer / one >= 10
    assert one / two >= 1.7


PEAK_MEMORY = """
import re, sys, numpy as np, bnpfast as bnp
def status(field):
    return 1024 * int(re.search(field + r":\\s+(\\d+)", open("/proc/self/status").read())[1])
before = status("VmRSS")
y, groups = np.load(sys.argv[1]), np.load(sys.argv[2])
bnp.Mixture().fit(y, groups, warmup=0, draws=20, rng=0).checks
print((status("VmHWM") - before) / (y.nbytes + groups.nbytes))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    "d", [pytest.param(2, marks=pytest.mark.xfail(reason="the labels weigh as much as y")), 8, 20]
)
def test_memory(benchmark, d, tmp_path):
    """Four chains, in a process of their own. The input itself is counted."""
    data = populations(N, d, N_GROUPS, np.random.default_rng(100 + d))
    paths = [tmp_path / "y.npy", tmp_path / "groups.npy"]
    for path, array in zip(paths, (data.y, data.groups), strict=True):
        np.save(path, array)
    command = [sys.executable, "-c", PEAK_MEMORY, *paths]
    output, _ = timed_once(benchmark, subprocess.check_output, command)
    report(benchmark, times_the_input=float(output))
    assert float(output) <= 3


@pytest.mark.parametrize(
    ("n", "d", "seed"), [(N, 10, 200), (200_000, 4, 201), (100_000, 10, 202), (100_000, 20, 203)]
)
def test_recovery(benchmark, n, d, seed):
    data = populations(n, d, N_GROUPS, np.random.default_rng(seed))
    post, seconds = timed_once(benchmark, bnp.Mixture().fit, data.y, data.groups, rng=0)
    partition, answering = timed(post.partition)
    index = adjusted_rand_score(data.truth, partition.labels)
    report(benchmark, seconds=seconds, partition=answering, index=index, converged=post.converged)
    truth = np.array([data.y[data.truth == j].mean(axis=0) for j in range(len(data.is_shared))])
    for records in post._run.by_chain():
        last = records[-1:]
        large = last.atom("size") >= 20
        centres = post._problem.restore(post._problem.kernel.means(last.parameters("atoms")))[large]
        nearest = np.linalg.norm(centres[:, None] - truth, axis=-1).argmin(axis=1)
        is_shared = last.atom("n_groups")[large] > 1
        assert sorted(nearest) == list(range(len(truth)))
        assert (is_shared == data.is_shared[nearest]).all()
    assert index >= 0.97


def test_split_and_merge(benchmark):
    """Two of three populations are drawn apart under a settled chain, and then put back."""
    rng, d = np.random.default_rng(0), 10
    together, truth = rng.normal(size=(N, d)), rng.choice(3, N, p=[0.5, 0.3, 0.2])
    together[truth == 2, 1] += 10
    apart = together + np.outer(truth == 1, 5 * np.eye(d)[0])
    problem = MixtureProblem.of(bnp.Mixture(z=bnp.Beta(1, 1)), apart)
    chain = native.Chain(
        problem.process,
        problem.base,
        np.array([N], np.uintp),
        problem.standardise(together).ravel(),
        seed=0,
        start_shared=True,
        start_fragmented=False,
        columns=problem.draw_columns,
        family=native.KERNEL_FAMILIES["multivariate"],
        dimension=d,
    )
    timed_once(benchmark, chain.advance, 1, np.inf, 0)
    sweeps = {}
    for name, values, n_clusters in (("to_split", apart, 3), ("to_merge", together, 2)):
        chain.set_values(problem.standardise(values).ravel())
        counts = Records(*chain.advance(chain.sweeps + 100, np.inf, 1)).atom_counts
        assert np.median(counts[-20:]) == n_clusters
        sweeps[name] = 1 + int(np.argmax(counts == n_clusters))
    report(benchmark, **sweeps)


def peers():
    shapes = ("full", "tied", "diag", "spherical")
    for shape, k in itertools.product(shapes, range(1, 9)):
        yield GaussianMixture(k, covariance_type=shape, n_init=3, random_state=0)
    for shape, k in itertools.product(shapes, (3, 5, 10)):
        yield BayesianGaussianMixture(
            n_components=k, covariance_type=shape, max_iter=1000, random_state=0
        )


def measurements(name):
    if name == "iris":
        return read_data("iris").iloc[:, :4].to_numpy()
    complete = read_data("penguins_raw").dropna()
    isotopes = ["delta15n", "delta13c"] if name == "penguins with isotopes" else []
    return complete[PENGUIN_COLUMNS + isotopes].to_numpy()


@pytest.mark.parametrize("name", ["iris", "penguins", "penguins with isotopes"])
def test_held_out_score(benchmark, name):
    """Ten folds, with no groups. The peer is the best of 44 settings, chosen on the test rows."""
    y = measurements(name)
    folds = list(KFold(10, shuffle=True, random_state=1).split(y))
    z, log_volume = y / y.std(axis=0), np.log(y.std(axis=0)).sum()

    def ours():
        fits = [(bnp.Mixture().fit(y[train], rng=0), y[test]) for train, test in folds]
        return sum(post.log_predictive(rows).sum() for post, rows in fits) / len(y)

    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        score, seconds = timed_once(benchmark, ours)
        best = max(
            sum(peer.fit(z[train]).score_samples(z[test]).sum() for train, test in folds) / len(y)
            for peer in peers()
        )
    report(benchmark, score=score, best_peer=best - log_volume, seconds_a_fit=seconds / len(folds))
    assert score >= best - log_volume
