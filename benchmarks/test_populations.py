"""Populations against manual gates and simulated truths. FlowSOM is used if it is installed."""

import warnings
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import BayesianGaussianMixture
from threadpoolctl import threadpool_limits

import bnpfast as bnp
from benchmarks.designs import skewed_populations
from benchmarks.measuring import report, timed, timed_once
from tests.shared_files import SHARED, read_data

BUDGET = 2e10
SHARES = np.array([0.4, 0.25, 0.15, 0.1, 0.07, 0.028, 0.002])


def fit(y, groups=None):
    with warnings.catch_warnings(action="ignore", category=bnp.ConvergenceWarning):
        return bnp.Mixture().fit(y, groups, budget=BUDGET, rng=0)


def cells(name):
    if not (path := SHARED / "data" / f"{name}.parquet").exists():
        pytest.skip(f"needs {path.name}")
    table = pd.read_parquet(path)
    return table.iloc[:, 2:].astype(float), table["sample"].to_numpy(), table["label"].to_numpy()


def index(gates, labels):
    return adjusted_rand_score(gates[gates != "Unlabeled"], labels[gates != "Unlabeled"])


def agreement(post):
    """Between the populations that each chain finds alone."""
    runs = (
        replace(post._run, records=own, n_chains=1, snapshots=(), ahead=())
        for own in post._run.by_chain()
    )
    labels = [type(post)(post._problem, run).populations().labels for run in runs]
    return np.mean([adjusted_rand_score(*pair) for pair in combinations(labels, 2)])


def error_of_proportions(gates, samples, labels, proportions=None):
    """The mean over samples and gates, once each gate is matched with one population."""
    truth, found = (
        pd.crosstab(samples, it, normalize="index").to_numpy() for it in (gates, labels)
    )
    rows, columns = linear_sum_assignment(-pd.crosstab(gates, labels).to_numpy())
    found = found if proportions is None else proportions[:, np.unique(labels)]
    return np.abs(truth[:, rows] - found[:, columns]).mean()


@pytest.mark.parametrize("name", ["hipc_yale", "hipc_labs", "flowsom_mouse"])
def test_gates(benchmark, name):
    """Every twentieth row is held out."""
    y, samples, gates = cells(name)
    kept, n_gates = np.arange(len(y)) % 20 > 0, len(set(gates) - {"Unlabeled"})
    held, held_samples = y[~kept], samples[~kept]
    y, samples, gates = y[kept], samples[kept], gates[kept]
    post, seconds = timed_once(benchmark, fit, y, samples)
    labels, answering = timed(lambda: post.populations().labels)
    told, n_components = post.populations(n_gates), round(post.draws["n_clusters_total"].mean())
    peer = BayesianGaussianMixture(n_components=n_components, max_iter=150, tol=0, random_state=0)
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        peer_seconds = timed(peer.fit, y / y.std())[1]
    peer_score = peer.score(held / y.std()) - np.log(y.std()).sum()
    figures = {
        "populations": labels.max() + 1,
        "components": n_components,
        "index": index(gates, labels),
        "index_told": index(gates, told.labels),
        "agreement": agreement(post),
        "rhat": post.checks[0].rhat,
        "gain_in_score": post.log_predictive(held, held_samples).mean() - peer_score,
    }
    if len(post.groups) > 1:
        figures["error"] = error_of_proportions(gates, samples, told.labels, told.proportions.mean)
        figures["index_pooled"] = index(gates, fit(y).populations().labels)
    report(benchmark, seconds=seconds, answering=answering, peer_seconds=peer_seconds, **figures)
    assert figures["gain_in_score"] > 0
    assert figures["index"] >= figures.get("index_pooled", 0) - 0.02


@pytest.mark.parametrize("name", ["hipc_yale", "hipc_labs", "flowsom_mouse"])
def test_flowsom(benchmark, name):
    """On the same rows, told the number of gates, with five seeds."""
    estimator = pytest.importorskip("flowsom.models").FlowSOMEstimator
    y, samples, gates = (it[np.arange(len(it)) % 20 > 0] for it in cells(name))
    peers = [estimator(n_clusters=len(set(gates) - {"Unlabeled"}), seed=seed) for seed in range(5)]
    found, _ = timed_once(benchmark, lambda: [peer.fit_predict(y.to_numpy()) for peer in peers])
    indices = [index(gates, labels) for labels in found]
    error = np.mean([error_of_proportions(gates, samples, labels) for labels in found])
    report(benchmark, worst=min(indices), best=max(indices), error=error)
    assert min(indices) > 0.5  # or the peer is being misused


def test_olive_oils(benchmark):
    table = read_data("olive")
    post, seconds = timed_once(benchmark, fit, table.iloc[:, 2:])
    found = adjusted_rand_score(table.Area, post.populations().labels)
    report(benchmark, seconds=seconds, index=found, converged=post.converged)
    assert found > adjusted_rand_score(table.Area, post.partition().labels)


@pytest.mark.parametrize("d", [2, 5, 12])
def test_skewed_populations_that_drift(benchmark, d):
    rng = np.random.default_rng(300 + d)
    y, groups, truth = skewed_populations(rng.gamma(20, SHARES, (8, len(SHARES))), 3000, d, rng)
    post, _ = timed_once(benchmark, bnp.Mixture().fit, y, groups, draws=250, rng=0)
    labels = post.populations().labels
    rarest = labels == np.bincount(labels[truth == len(SHARES) - 1]).argmax()
    overlap = (rarest & (truth == len(SHARES) - 1)).sum() / (
        rarest | (truth == len(SHARES) - 1)
    ).sum()
    found = adjusted_rand_score(truth, labels)
    report(benchmark, index=found, populations=labels.max() + 1, overlap_of_rarest=overlap)
    assert found >= 0.97


def covered(factor, paired, rng):
    """Whether each interval holds its log ratio. The third population is multiplied by `factor`."""
    shares, change = np.array([0.5, 0.3, 0.1, 0.09, 0.01]), np.array([1, 1, factor, 1, 1])

    def draw(count):
        donors = rng.normal(scale=0.3, size=(2 - paired, count, len(shares)))
        weights = shares * np.exp(donors + rng.normal(scale=0.15, size=(2, count, len(shares))))
        weights[0] *= change
        return weights / weights.sum(axis=-1, keepdims=True)

    target = np.subtract(*np.log(draw(50_000)).mean(axis=1))
    y, groups, truth = skewed_populations(draw(6).reshape(12, -1), 400, 3, rng)
    found = bnp.Mixture().fit(y, groups, chains=1, warmup=100, draws=200, rng=rng).populations()
    matches = pd.crosstab(truth, found.labels).idxmax(axis=1).to_numpy()
    ratios = found.compare(range(6), range(6, 12), paired)
    return (ratios.lower[matches] <= target) & (target <= ratios.upper[matches])


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("factor", [1, 2])
def test_coverage_of_abundance(benchmark, factor, paired):
    rng = np.random.default_rng([factor, paired])
    hits, _ = timed_once(benchmark, lambda: [covered(factor, paired, rng) for _ in range(50)])
    report(benchmark, coverage=np.mean(hits), of_the_third=np.mean(hits, axis=0)[2])
    assert np.mean(hits) >= 0.92
