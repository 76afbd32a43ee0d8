"""Scores density estimates on simulated groups, against the best of three common estimators."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture

from benchmarks.designs import (
    SHAPES,
    draw_groups,
    random_sizes,
    related_truths,
    similar_truths,
    unrelated_truths,
)

X = np.linspace(-5.5, 5.5, 441)
_VISIBLE = 0.02  # of a density's peak; bands are scored where it is higher


def _peer_densities(values):
    column = values[:, None]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        finite = [GaussianMixture(k, random_state=0).fit(column) for k in range(1, 9)]
        variational = BayesianGaussianMixture(n_components=10, max_iter=200, random_state=0)
        mixtures = [min(finite, key=lambda model: model.bic(column)), variational.fit(column)]
    return [stats.gaussian_kde(values)(X), *(np.exp(m.score_samples(X[:, None])) for m in mixtures)]


@dataclass
class Case:
    y: np.ndarray
    groups: np.ndarray
    truth: np.ndarray  # (group, point)

    @classmethod
    def drawn_from(cls, truths, sizes, rng):
        return cls(*draw_groups(truths, sizes, rng), np.array([truth.pdf(X) for truth in truths]))

    def error(self, densities):
        """The integrated squared error, averaged over the groups."""
        return ((densities - self.truth) ** 2).sum(axis=-1).mean(axis=-1) * (X[1] - X[0])

    @cached_property
    def best_peer_error(self):
        """Each peer fits each group alone, and the best is picked knowing the truth."""
        fits = [_peer_densities(self.y[self.groups == group]) for group in range(len(self.truth))]
        return self.error(np.swapaxes(fits, 0, 1)).min()


def related_cases(seed, repeats=5, truths=related_truths):
    rng = np.random.default_rng(seed)
    designs = [(shape, random_sizes(rng)) for shape in [*SHAPES.values()] * repeats]
    return [Case.drawn_from(truths(s, len(n), rng), n, rng) for s, n in designs]


def similar_cases(seed):
    return related_cases(seed, truths=similar_truths)


def unrelated_cases(seed, count=50):
    rng = np.random.default_rng(seed)
    designs = [random_sizes(rng) for _ in range(count)]
    return [Case.drawn_from(unrelated_truths(len(n), rng), n, rng) for n in designs]


def score(fit, cases):
    errors, coverages = [], []
    for case in cases:
        band = fit(case.y, case.groups, rng=0).density(X)
        visible = case.truth > _VISIBLE * case.truth.max(axis=1, keepdims=True)
        errors.append(case.error(band.mean))
        coverages.append(((band.lower <= case.truth) & (case.truth <= band.upper))[visible].mean())
    peers = np.array([case.best_peer_error for case in cases])
    return {
        "error_ratio": np.mean(errors) / peers.mean(),
        "mean_of_ratios": np.mean(errors / peers),
        "median_of_ratios": np.median(errors / peers),
        "coverage": np.mean(coverages),
    }
