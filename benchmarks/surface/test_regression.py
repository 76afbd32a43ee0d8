"""Fits with covariates: tenfold growth by each way in, and each answer against its fit."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd
import pytest

from benchmarks.surface import answers, test_processes
from benchmarks.surface.costs import cost_of, measured, require_linear_growth, show
from benchmarks.surface.samples import Sample
from benchmarks.surface.test_against_fit import BUDGET
from benchmarks.surface.test_growth import RUN
from bnpfast.sklearn import BayesianMixtureRegressor

pytestmark = pytest.mark.filterwarnings("ignore::bnpfast.ConvergenceWarning")


@dataclass(frozen=True)
class Regression(Sample):
    x: np.ndarray = field(kw_only=True)

    def fit(self, **run):
        return super().fit(covariates=self.x, **run)


def curved(n, n_groups=2, n_columns=3, gap=0):
    """With a `gap`, two modes trade their weights along the last column."""
    rng, groups = np.random.default_rng(1), np.arange(n) % n_groups
    x = rng.normal(size=(n, n_columns))
    y = np.sin(2 * x[:, 0]) + x[:, 1] + groups % 3 + rng.normal(size=n) / 2
    return Regression(y + gap * (rng.logistic(size=n) < 2 * x[:, -1]), groups, x=x)


SHARED = ["density", "... simultaneous", "sample", "loo", "waic"]
ANSWERS = {
    **answers.ANY_MODEL,
    **{name: answers.MIXTURE[name] for name in SHARED},
    **answers.LINE,
    "predictive_check": lambda post, s: post.predictive_check(np.std, 0, rng=0),
    "coefficients": lambda post, s: post.coefficients().lower,
    "at(row).density": lambda post, s: post.at(s.x[0]).density(answers.grid(s)).lower,
    "log_predictive": lambda post, s: post.log_predictive(s.y, s.groups, covariates=s.x),
    "plot": answers.plots_for(curved(2))["plot"],
}
AXES = {
    "rows": (3000, curved),
    "rows_in_regimes": (1000, lambda size: curved(size, gap=6)),
    "groups": (20, lambda size: curved(50 * size, n_groups=size)),
    "covariates": (5, lambda size: curved(2000, n_columns=size)),
}
SAMPLES = {
    "30_rows": lambda: curved(30),
    "300_rows": lambda: curved(300),
    "300_in_regimes": lambda: curved(300, gap=6),
    "20000_rows": lambda: curved(20_000),
    "30_groups": lambda: curved(1500, n_groups=30),
    "20_covariates": lambda: curved(1000, n_columns=20),
}


@cache
def _import_what_it_uses():
    curved(100).fit(draws=10, warmup=10)


def costs(sample, **run):
    _import_what_it_uses()
    post, fit = measured(sample.fit, **run)
    return {"fit": fit} | answers.costs_of(ANSWERS, post, sample)


@pytest.mark.parametrize("axis", AXES)
def test_answers_as_the_data_grow(axis):
    size, sample_of = AXES[axis]
    small, large = (costs(sample_of(n), **RUN) for n in (size, 10 * size))
    require_linear_growth(f"{size:,} {axis}", small, large)


@pytest.mark.parametrize("name", SAMPLES)
def test_answers_cost_less_than_their_fit(name):
    found = costs(SAMPLES[name](), budget=BUDGET)
    shares = {call: cost.seconds / found["fit"].seconds for call, cost in found.items()}
    rows = [[call, f"{1000 * found[call].seconds:,.1f}", f"{shares[call]:.2f}"] for call in found]
    show([[name, "ms", "over the fit"], *rows])
    # Drawing a figure has a fixed cost, which a small fit is below.
    assert not [call for call, share in shares.items() if share > 1 and call != "plot"]


def test_the_command(tmp_path):
    def cost(sample):
        table = pd.DataFrame(sample.x).add_prefix("x")
        words = f"{test_processes.MIXTURE} {test_processes.SHORT} --seed 0 --overwrite --quiet"
        words += "".join(f" --covariate {name}" for name in table)
        table.assign(y=sample.y, g=sample.groups).to_csv(path := tmp_path / "data.csv", index=False)
        arguments = *words.split(), path, "--out", tmp_path / "out"
        return test_processes.cost_of_script(test_processes.COMMAND, *arguments)

    small, large = (
        {f"{axis}, {size:,}": cost(make(factor * size)) for axis, (size, make) in AXES.items()}
        for factor in (1, 10)
    )
    require_linear_growth("the command", small, large)


@pytest.mark.parametrize("axis", AXES)
def test_scikit_learn(axis):
    def costs(sample):
        X, y, groups = sample.x, sample.y, {"groups": sample.groups}
        model, fit = measured(BayesianMixtureRegressor(random_state=0, **RUN).fit, X, y, **groups)
        return {
            "fit": fit,
            "predict": cost_of(model.predict, X, **groups),
            "predict_quantiles": cost_of(model.predict_quantiles, X, [0.05, 0.95], **groups),
            "log_density": cost_of(model.log_density, X, y, **groups),
        }

    _import_what_it_uses()
    size, sample_of = AXES[axis]
    require_linear_growth(f"{size:,} {axis}", *(costs(sample_of(n)) for n in (size, 10 * size)))
