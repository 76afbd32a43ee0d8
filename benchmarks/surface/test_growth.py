"""Ten times the size costs about ten times the time and memory, or less, for a fit of a fixed
number of sweeps and for each of its answers."""

from functools import partial

import numpy as np
import pytest

from benchmarks.surface import samples
from benchmarks.surface.answers import answers_for, costs_of, grid, plots_for
from benchmarks.surface.costs import cost_of, measured, require_linear_growth

RUN = {"chains": 2, "warmup": 150, "draws": 100}

# What grows: its smaller size, and the sample of a size.
AXES = {
    "rows": (1000, samples.bumps),
    "skewed_rows": (100_000, samples.skewed),
    "heavy_tailed_rows": (10_000, samples.heavy_tailed),
    "tied_rows": (100_000, samples.tied),
    "zero_inflated_rows": (10_000, samples.zero_inflated),
    "counted_rows": (10_000, samples.counted),
    "rows_at_sigma_0.9": (500, samples.fragmented),
    "groups": (30, lambda size: samples.bumps(50 * size, n_groups=size)),
    "clusters": (10, lambda size: samples.bumps(5000, n_bumps=size, gap=10)),
    "multivariate_rows": (3000, samples.cloud),
    "multivariate_groups": (10, lambda size: samples.cloud(50 * size, n_groups=size)),
    "dimensions": (3, lambda size: samples.cloud(2000, d=size)),
    "survival_rows": (10_000, samples.lifetimes),
    "survival_tied_rows": (10_000, partial(samples.lifetimes, step=0.1)),
    "survival_adjusted_rows": (3000, samples.adjusted_lifetimes),
    "survival_terms": (5, partial(samples.adjusted_lifetimes, 3000)),
    "survival_rows_with_causes": (3000, samples.competing_lifetimes),
    "survival_groups": (10, lambda size: samples.lifetimes(50 * size, n_groups=size)),
}
MODELS = {"line": samples.bumps, "multivariate": samples.cloud, "survival": samples.lifetimes}


def costs(sample, answers, **run):
    post, fit = measured(sample.fit, **RUN | run)
    return {"fit": fit} | costs_of(answers(sample), post, sample)


def require_of_axis(axis, answers):
    size, sample_of = AXES[axis]
    small, large = (costs(sample_of(n), answers) for n in (size, 10 * size))
    limits = {"fit": 20} if axis == "dimensions" else {}  # covariances grow as the square
    require_linear_growth(f"{size:,} {axis}", small, large, **limits)


@pytest.mark.parametrize("axis", AXES)
def test_answers_as_the_data_grow(axis):
    require_of_axis(axis, answers_for)


@pytest.mark.parametrize("axis", ["skewed_rows", "groups", "multivariate_rows", "survival_rows"])
def test_plots_as_the_data_grow(axis):
    require_of_axis(axis, plots_for)


def test_partitions_as_the_urns_grow():
    """Each group has atoms of its own, so a table of groups by clusters cannot be linear."""

    def partitions(sample):
        return {name: answers_for(sample)[name] for name in ("partition", "... binder")}

    small, large = (
        costs(samples.with_urns(samples.bumps(50 * n, n)), partitions) for n in (300, 3000)
    )
    require_linear_growth("300 groups with urns", small, large)


@pytest.mark.parametrize("model", MODELS)
def test_answers_as_the_draws_grow(model):
    small, large = (costs(MODELS[model](300), answers_for, draws=n) for n in (500, 5000))
    require_linear_growth(f"1,000 draws, {model}", small, large)


def test_curves_as_the_points_grow():
    line, cloud, trial = (sample_of(300) for sample_of in MODELS.values())
    of_line, of_cloud, of_trial = (s.fit(**RUN | {"draws": 500}) for s in (line, cloud, trial))
    curves = {
        "density": lambda n: of_line.density(grid(line, n)).lower,
        "... simultaneous": lambda n: of_line.density(grid(line, n), simultaneous=True).lower,
        "... multivariate": lambda n: of_cloud.density(grid(cloud, n)).lower,
        "cdf": lambda n: of_line.cdf(grid(line, n)).lower,
        "quantile": lambda n: of_line.quantile(np.linspace(0.01, 0.99, n // 10)).lower,
        "survival": lambda n: of_trial.survival(grid(trial, n)).lower,
        "hazard": lambda n: of_trial.hazard(grid(trial, n)).lower,
        "restricted_mean": lambda n: of_trial.restricted_mean(grid(trial, n)).lower,
    }
    small, large = ({name: cost_of(f, n) for name, f in curves.items()} for n in (1000, 10_000))
    # All quantiles take as many steps as the slowest of them.
    require_linear_growth("1,000 points", small, large, quantile=15)
