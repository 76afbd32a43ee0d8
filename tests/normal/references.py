"""Answers found without the package: SciPy's densities, integrated by brute force."""

import numpy as np
from scipy import stats

from bnpfast import NormalInverseGamma, SemiConjugateNormal

Y = np.array([4.1, 5.2, 6.0, 5.5, 4.8, 7.3, 3.9, 5.0, 5.6, 6.4, 4.4, 5.9])
CONJUGATE = NormalInverseGamma(mean=3, kappa=0.7, shape=2.5, scale=1.5)
SEMI_CONJUGATE = SemiConjugateNormal(mean=3, sd=1.3, shape=2.5, scale=1.5)
# Its posterior after Y has one mode near the prior's mean and one near the data's.
CONFLICTING = SemiConjugateNormal(mean=-11.5, sd=2, shape=1, scale=0.1)


def gauss_rule(edges, order=12):
    """Points and weights that integrate between consecutive edges."""
    points, weights = np.polynomial.legendre.leggauss(order)
    starts, halves = np.asarray(edges)[:-1, None], np.diff(edges)[:, None] / 2
    return (starts + halves * (points + 1)).ravel(), (halves * weights).ravel()


def prior_density(prior, mean, variance):
    if prior == NormalInverseGamma.noninformative():
        return 1 / variance
    sd = prior.sd if isinstance(prior, SemiConjugateNormal) else np.sqrt(variance / prior.kappa)
    of_variance = stats.invgamma.pdf(variance, prior.shape, scale=prior.scale)
    return stats.norm.pdf(mean, prior.mean, sd) * of_variance


class BruteForce:
    """Prior times likelihood of `Y`, on a grid of means (rows) and variances (columns)."""

    # A cut is an edge of the grid, so that probabilities up to it are smooth integrals.
    MEAN_CUTS = np.array([-1.0, 2.0, 4.5, 5.0, 6.0])
    VARIANCE_CUTS = np.exp([-0.5, 0.0, 1.0, 3.0])

    def __init__(self, prior):
        self.prior = prior
        mean_edges = np.r_[-75:-20:5, -20:15:0.5, 15:90:5]
        means, self.mean_weights = gauss_rule(mean_edges)
        logs, log_weights = gauss_rule(np.r_[-4:12:0.5])
        self.mean, self.variance = means[:, None], np.exp(logs)
        self.variance_weights = log_weights * self.variance
        mass = self.product(self.mean, self.variance)
        mass *= np.outer(self.mean_weights, self.variance_weights)
        self.evidence = mass.sum()
        self.mass = mass / self.evidence

    def product(self, mean, variance):
        likelihood = np.prod([stats.norm.pdf(y, mean, np.sqrt(variance)) for y in Y], axis=0)
        return prior_density(self.prior, mean, variance) * likelihood

    def expect(self, values):
        return np.sum(self.mass * values)

    def mean_pdf(self, mean):
        return self.product(mean, self.variance) @ self.variance_weights / self.evidence

    def variance_pdf(self, variance):
        return self.product(self.mean[:, 0], variance) @ self.mean_weights / self.evidence


def assert_draws_follow(draws, cdf):
    """A Kolmogorov-Smirnov test that raises a false alarm once in a million runs."""
    assert stats.kstest(draws, cdf).pvalue > 1e-6
