"""Tenfold growth of the calls that are not a fit or one of its answers."""

import numpy as np
import pytest

import bnpfast as bnp
from benchmarks.surface import samples
from benchmarks.surface.costs import cost_of, require_linear_growth
from bnpfast.sklearn import BayesianMixture

CONJUGATE = bnp.NormalInverseGamma(mean=0, kappa=1, shape=2, scale=2)
SEMI_CONJUGATE = bnp.SemiConjugateNormal(mean=0, sd=1, shape=2, scale=2)
ROUGH = bnp.Stable(sigma=0.9)


def require_of_calls(title, calls):
    """`calls` holds the smaller size of each, and a function of the size."""
    for size, call in calls.values():
        call(max(size // 10, 2))  # pays for the imports
    small, large = (
        {f"{name}, {size:,}": cost_of(call, factor * size) for name, (size, call) in calls.items()}
        for factor in (1, 10)
    )
    require_linear_growth(title, small, large)


def values(*shape):
    return np.random.default_rng(1).normal(size=shape)


def test_prior():
    prior, model, rough = bnp.prior, bnp.Mixture(), bnp.Mixture(process=ROUGH)
    calls = {
        "simulate: rows": (10**5, lambda n: prior.simulate(model, [n, n], rng=0)),
        "... at sigma 0.9": (10**5, lambda n: prior.simulate(rough, [n, n], rng=0)),
        "simulate: groups": (300, lambda n: prior.simulate(model, [50] * n, rng=0)),
        "simulate: points": (1000, lambda n: prior.simulate(rough, [9, 9], x=values(n), rng=0)),
        "simulate_counts: rows": (500, lambda n: prior.simulate_counts(model, [n, n], rng=0)),
        "simulate_counts: groups": (20, lambda n: prior.simulate_counts(model, [50] * n, rng=0)),
        "n_clusters: rows": (10**4, lambda n: prior.n_clusters(bnp.Stable(), n)),
        "... at sigma 0.9 ": (10**5, lambda n: prior.n_clusters(ROUGH, n)),
        "... Pitman-Yor": (1000, lambda n: prior.n_clusters(bnp.PitmanYor(), n)),
        "... generalized gamma": (1000, lambda n: prior.n_clusters(bnp.GeneralizedGamma(), n)),
        "calibrate: rows": (10**4, lambda n: prior.calibrate(bnp.Stable, n=n, clusters=20)),
        "correlation: z": (100, lambda n: prior.correlation(bnp.Stable(), np.linspace(0, 1, n))),
    }
    require_of_calls("bnp.prior", calls)


@pytest.mark.parametrize("prior", [CONJUGATE, SEMI_CONJUGATE], ids=["conjugate", "semi"])
def test_normal(prior):
    y, post = values(10**7), prior.update(values(9))
    law = post.predictive()
    calls = {
        "update: rows": (10**6, lambda n: prior.update(y[:n]).marginal_mean().interval(0.95)),
        "log_evidence: rows": (10**6, lambda n: prior.log_evidence(y[:n])),
        "pdf: points": (10**4, lambda n: law.pdf(y[:n])),
        "cdf: points": (10**4, lambda n: law.cdf(y[:n])),
        "ppf: points": (1000, lambda n: law.ppf(np.linspace(0.01, 0.99, n))),
        "sample: draws": (10**5, lambda n: post.sample(n, rng=0)),
        "sample_future: draws": (10**4, lambda n: post.sample_future(10, n, rng=0)),
        "predictive_check: rows": (300, lambda n: bnp.predictive_check(post, y[:n], np.std, rng=0)),
        "average_models: priors": (
            10,
            lambda n: bnp.average_models([prior] * n, y[:9]).predictive().interval(0.95),
        ),
    }
    require_of_calls(type(prior).__name__, calls)


def test_batches_and_steps():
    def fit_many(n):
        run = {"draws": 10, "warmup": 10, "rng": 0, "workers": 1, "progress": False}
        return bnp.fit_many(bnp.Mixture(), values(n, 50), **run)

    def step(sample):
        sampler = sample.model.sampler(sample.y, sample.groups, rng=0)
        for _ in range(100):
            sampler.step(sample.y, keep=True)
            _ = sampler.means, sampler.variances
        return sampler.posterior()

    calls = {
        "fit_many: data sets": (30, fit_many),
        "100 steps: rows": (3000, lambda n: step(samples.bumps(n))),
        "100 steps: groups": (20, lambda n: step(samples.bumps(50 * n, n_groups=n))),
        "100 steps: rows of 3": (1000, lambda n: step(samples.cloud(n))),
    }
    require_of_calls("batches and steps", calls)


@pytest.mark.parametrize("sample_of", [samples.bumps, samples.cloud], ids=["line", "multivariate"])
def test_scikit_learn(sample_of):
    sample = sample_of(200_000)
    X, groups = sample.y.reshape(len(sample.y), -1), sample.groups

    def fit(n, **run):
        return BayesianMixture(random_state=0, **run).fit(X[:n], groups=groups[:n])

    short = {"chains": 2, "warmup": 150, "draws": 100}
    model = fit(300, draws=250)
    calls = {
        "fit": (3000, lambda n: fit(n, **short)),
        "fit and means_": (3000, lambda n: fit(n, **short).means_),
        "predict": (20_000, lambda n: model.predict(X[:n], groups=groups[:n])),
        "score_samples": (20_000, lambda n: model.score_samples(X[:n], groups=groups[:n])),
        "sample": (20_000, lambda n: model.sample(n, group=0)),
    }
    require_of_calls("scikit-learn, rows", calls)
