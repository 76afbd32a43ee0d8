"""How far curves with covariates are from sums over every subject. Run it with ``pytest -s``."""

from dataclasses import replace

import numpy as np
import pytest

import bnpfast as bnp
from bnpfast.survival import breaks

RUN = {"chains": 1, "draws": 100, "warmup": 100, "rng": 0, "threads": 1}
# The subjects, the coefficients, the number of causes, and the covariates' distribution.
CASES = {
    "one strong": (500, [3.0], 1, "normal"),
    "two skewed": (500, [0.5, -0.5], 1, "lognormal"),
    "ten for 60 subjects": (60, [0.3] * 10, 1, "normal"),
    "fifty for 200 subjects": (200, [0.1] * 50, 1, "normal"),
    "three causes": (500, [1, 0.5, 0, -1, 0.3], 3, "normal"),
}


def fit(n, coefficients, n_causes, law, **model):
    rng = np.random.default_rng(0)
    x = getattr(rng, law)(size=(n, len(coefficients)))
    log_risks = [x @ np.roll(coefficients, k) * (-1) ** k for k in range(n_causes)]
    lifetimes, dropout = rng.exponential(np.exp(log_risks) ** -1), rng.exponential(3, n)
    time, event = np.minimum(lifetimes.min(axis=0), dropout), lifetimes.min(axis=0) < dropout
    given = {"covariates": x, "cause": lifetimes.argmin(axis=0)}
    post = bnp.HazardMixture(**model).fit(time, event, **given, **RUN)
    return post, np.quantile(time, [0.05, 0.25, 0.5, 0.75, 0.95])


def with_every_subject(post):
    exact = type(post)(post._problem, post._run)
    terms, population = post._problem.subjects.terms, exact._drawn._population
    log_risks = [
        (terms.T - cause.reference) @ cause.coefficients(records)
        for cause, records in population.causes
    ]
    shares, risks = np.full(terms.shape[1], 1 / terms.shape[1]), np.exp(np.stack(log_risks, 1))
    exact._drawn._population = replace(population, shares=shares, risks=risks)
    return exact


def answers(post, t):
    return {
        "survival": post.survival(t).draws,
        "incidence": post.incidence(t, 0).draws,
        "restricted mean / t": post.restricted_mean(t).draws / t,
        "log hazard": np.log(post.hazard(t).draws),
        "log median": np.log(post.median().draws),
    }


def largest_error_of_a_mean(title, found, exact):
    print(f"\n{title}: error of the posterior mean, and of the worst draw")
    errors = {name: found[name] - exact[name] for name in exact}
    of_means = {name: np.abs(error.mean(axis=(0, 1))).max() for name, error in errors.items()}
    for name, error in errors.items():
        print(f"  {name:20} {of_means[name]:.1e} {np.abs(error).max():.1e}")
    return max(of_means["survival"], of_means["incidence"], of_means["restricted mean / t"])


@pytest.mark.parametrize("name", CASES)
def test_profiles(name):
    post, t = fit(*CASES[name])
    exact = answers(with_every_subject(post), t)
    assert largest_error_of_a_mean(name, answers(post, t), exact) < 0.005


def test_steps_of_a_decaying_hazard(monkeypatch):
    post, t = fit(200, [0.5, -0.5], 2, "normal", kernel=bnp.hazards.OrnsteinUhlenbeck())
    found = answers(post, t)
    monkeypatch.setattr(breaks, "_STEPS_PER_DECAY", 400)
    assert largest_error_of_a_mean("decaying", found, answers(post, t)) < 1e-4
