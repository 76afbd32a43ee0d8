"""Everything that can be asked of a posterior, at its default arguments."""

import copy
import io
import tempfile
from functools import cache
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import bnpfast as bnp
from benchmarks.surface import samples
from benchmarks.surface.costs import cost_of

N_POINTS = 100


def grid(sample, n_points=N_POINTS):
    return np.linspace(*np.quantile(sample.y, [0.01, 0.99], axis=0), n_points)


def _save_and_load(post, **options):
    with tempfile.TemporaryDirectory() as folder:
        post.save(Path(folder, "fit.npz"), **options)
        return bnp.load(Path(folder, "fit.npz"))


def _column(sample):
    return 0 if sample.y.ndim > 1 else None


ANY_MODEL = {
    "convergence check": lambda post, s: post._check_convergence(),
    "summary": lambda post, s: repr(post.summary()),
    "summary.to_pandas": lambda post, s: post.summary().to_pandas(),
    "to_pandas": lambda post, s: post.to_pandas(),
    "to_arviz": lambda post, s: post.to_arviz(),
    "save and load": lambda post, s: _save_and_load(post),
    "... without data": lambda post, s: _save_and_load(post, data=False),
    "resume(10)": lambda post, s: post.resume(10, threads=1, progress=False),
}
MIXTURE = {
    "density": lambda post, s: post.density(grid(s)).lower,
    "... simultaneous": lambda post, s: post.density(grid(s), simultaneous=True).lower,
    "log_predictive": lambda post, s: post.log_predictive(s.y, s.groups),
    "sample": lambda post, s: post.sample(len(s.y), 0, rng=0),
    "n_clusters": lambda post, s: repr(post.n_clusters()),
    "partition": lambda post, s: (repr(post.partition()), post.partition().to_pandas()),
    "... binder": lambda post, s: post.partition("binder").labels,
    "populations": lambda post, s: (
        (found := post.populations()).labels.max() + found.proportions.lower
    ),
    "credible_ball": lambda post, s: post.partition().credible_ball(),
    "predict": lambda post, s: post.predict(s.y, s.groups),
    "membership": lambda post, s: post.membership(s.y, s.groups),
    "coclustering": lambda post, s: post.coclustering(rows=slice(1000)),
    "loo": lambda post, s: post.loo().pointwise,
    "waic": lambda post, s: post.waic().pointwise,
    "predictive_check": lambda post, s: post.predictive_check(np.std, 0, column=_column(s), rng=0),
}
LINE = {
    "cdf": lambda post, s: post.cdf(grid(s)).lower,
    "quantile": lambda post, s: post.quantile(np.linspace(0.1, 0.9, 9)).lower,
    "mean": lambda post, s: post.mean().lower,
    "sd": lambda post, s: post.sd().lower,
    "compare": lambda post, s: repr(post.compare(0, 1)),
}
CLOUD = {"marginal_density": lambda post, s: post.marginal_density(grid(s)[:, 0], 0).lower}
SURVIVAL = {
    "survival": lambda post, s: post.survival(grid(s)).lower,
    "... simultaneous": lambda post, s: post.survival(grid(s), simultaneous=True).lower,
    "hazard": lambda post, s: post.hazard(grid(s)).lower,
    "cumulative_hazard": lambda post, s: post.cumulative_hazard(grid(s)).lower,
    "restricted_mean": lambda post, s: post.restricted_mean(grid(s)).lower,
    "median": lambda post, s: post.median().lower,
    "compare": lambda post, s: repr(post.compare(0, 1)),
}
# These are asked of the partition once it is found, so its search is not counted again.
_OF_PARTITION = ("credible_ball", "predict", "membership")


def answers_for(sample):
    if sample.event is not None:
        return ANY_MODEL | SURVIVAL
    return ANY_MODEL | MIXTURE | (LINE if sample.y.ndim == 1 else CLOUD)


def plots_for(sample):
    plots = {
        "plot": lambda post, s: post.plot(groups=post.groups[:4]),
        "plot_traces": lambda post, s: post.plot_traces(),
    }
    if sample.event is None:
        plots["n_clusters.plot"] = lambda post, s: post.n_clusters().plot(groups=post.groups[:4])
        plots["partition.plot"] = lambda post, s: post.partition().plot(groups=post.groups[:4])
    if sample.event is None and sample.y.ndim == 1:
        plots["compare.plot"] = lambda post, s: post.compare(0, 1).plot()
    return {name: _drawn(plot) for name, plot in plots.items()}


def _drawn(plot):
    def draw(post, sample):
        plot(post, sample)
        plt.savefig(io.BytesIO(), format="svg")
        plt.close()

    return draw


def costs_of(answers, post, sample):
    """A copy of a posterior has none of its cached answers, so each pays for all that it needs."""
    _import_what_answers_use()
    assert post.checks  # a default fit comes with them
    costs, with_partition = {}, copy.copy(post)
    for name, answer in answers.items():
        if name in _OF_PARTITION:
            with_partition.partition()
            costs[name] = cost_of(answer, with_partition, sample)
        else:
            costs[name] = cost_of(lambda ask: ask(copy.copy(post), sample), answer)
    return costs


@cache
def _import_what_answers_use():
    for sample in (samples.bumps(5000), samples.cloud(100), samples.lifetimes(100)):
        post = sample.fit(draws=10, warmup=10)
        for answer in [*answers_for(sample).values(), plots_for(sample)["plot"]]:
            answer(post, sample)
