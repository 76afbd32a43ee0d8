"""At a million rows, no answer takes longer than the fit did, or a gigabyte."""

import copy
import tracemalloc
from functools import cache

import numpy as np
import pytest

from benchmarks.designs import draw_groups
from benchmarks.measuring import report, timed, timed_once
from benchmarks.test_large import SKEWED, fit
from examples.paper_design import simulate

pytestmark = pytest.mark.filterwarnings("ignore::bnpfast.ConvergenceWarning")

DESIGNS = {
    "paper": lambda: simulate(10**6, rng=20),
    "skewed": lambda: draw_groups(SKEWED, [600_000, 400_000], np.random.default_rng(20)),
}
X, P = np.linspace(-8, 8, 200), np.linspace(0.05, 0.95, 19)
ANSWERS = {
    "summary": lambda post, y, groups: post.summary(),
    "density": lambda post, y, groups: post.density(X).lower,
    "simultaneous": lambda post, y, groups: post.density(X, simultaneous=True).lower,
    "cdf": lambda post, y, groups: post.cdf(X).lower,
    "quantile": lambda post, y, groups: post.quantile(P).lower,
    "compare": lambda post, y, groups: repr(post.compare(*post.groups)),
    "log_predictive": lambda post, y, groups: post.log_predictive(y, groups),
    "sample": lambda post, y, groups: post.sample(len(y), post.groups[0], rng=0),
    "n_clusters": lambda post, y, groups: post.n_clusters(),
    "partition": lambda post, y, groups: (post.partition().labels, post.partition().clusters),
    "binder": lambda post, y, groups: post.partition("binder").labels,
    "credible_ball": lambda post, y, groups: post.partition().credible_ball(),
    "predict": lambda post, y, groups: post.predict(y, groups),
    "membership": lambda post, y, groups: post.membership(y, groups),
    "coclustering": lambda post, y, groups: post.coclustering(rows=slice(None, None, 1000)),
    "loo": lambda post, y, groups: post.loo().pointwise,
    "waic": lambda post, y, groups: post.waic().pointwise,
    "predictive_check": lambda post, y, groups: post.predictive_check(
        np.std, post.groups[0], rng=0
    ),
}


@cache
def fitted(design):
    y, groups = DESIGNS[design]()
    return (y, groups, *timed(fit, y, groups))


def peak_bytes(function, *arguments):
    """Sees NumPy's arrays. The core's own go with the points or the anchors, not with the rows."""
    tracemalloc.start()
    function(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@pytest.mark.parametrize("answer", ANSWERS)
@pytest.mark.parametrize("design", DESIGNS)
def test_an_answer_costs_less_than_its_fit(benchmark, design, answer):
    y, groups, posterior, fit_seconds = fitted(design)
    # A copy has none of the cached answers, so each pays for all that it needs.
    peak = peak_bytes(ANSWERS[answer], copy.copy(posterior), y, groups)
    _, seconds = timed_once(benchmark, ANSWERS[answer], copy.copy(posterior), y, groups)
    report(benchmark, seconds=seconds, fit_seconds=fit_seconds, megabytes=peak / 1e6)
    assert seconds <= fit_seconds
    assert peak <= 1e9
