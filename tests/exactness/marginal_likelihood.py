"""Marginal likelihood of every subset of a tiny sample under a Normal-Inverse-Gamma base measure.

V ~ InverseGamma(shape, scale), M | V ~ N(mean, V / kappa) and y | M, V ~ N(M, V).
Results are indexed by bit mask: y[i] belongs to subset s if bit i of s is set.
"""

import numpy as np
from scipy.special import gammainccinv, gammaincinv, gammaln, log_ndtr, logsumexp

TAIL_PROBABILITY = 1e-12
TAIL_DEVIATIONS = 8.0


def membership(n):
    """A (subset, observation) array of zeros and ones."""
    return (np.arange(2**n)[:, None] >> np.arange(n)) & 1


def log_marginals(y, *, mean, kappa, shape, scale):
    """Log density of each subset, in closed form."""
    members, deviations = membership(len(y)), np.asarray(y) - mean
    n = members.sum(axis=1)
    squares = members @ deviations**2 - (members @ deviations) ** 2 / (kappa + n)
    return (
        gammaln(shape + n / 2)
        - gammaln(shape)
        + shape * np.log(scale)
        - (shape + n / 2) * np.log(scale + squares / 2)
        + np.log(kappa / (kappa + n)) / 2
        - n * np.log(2 * np.pi) / 2
    )


def log_rounded_marginals(y, resolution, *, mean, kappa, shape, scale):
    """Log probability that each value of a subset lies within resolution / 2 of its y.

    Given the unrounded values, the integrand is Gaussian in M and log-Gamma in log V. Mixing over
    them keeps it that smooth, so evenly spaced nodes converge geometrically.
    """
    members, deviations = membership(len(y)), np.asarray(y) - mean
    terms = []
    for variance, log_weight in _variance_rule(deviations, resolution, shape, scale):
        centres, log_weights = _centre_rule(deviations, resolution, kappa, variance)
        distances = np.abs(deviations[:, None] - centres)
        log_intervals = _log_interval_probability(distances, resolution, np.sqrt(variance))
        terms.append(log_weight + logsumexp(members @ log_intervals + log_weights, axis=1))
    log_probabilities = logsumexp(terms, axis=0)
    log_probabilities[0] = 0.0  # The nodes cover only the posteriors of nonempty subsets.
    return log_probabilities


def _variance_rule(deviations, resolution, shape, scale):
    """Pairs (V, log weight) that cover the posterior of V given any subset."""
    largest_shape = shape + len(deviations) / 2
    largest_scale = scale + np.sum((np.abs(deviations) + resolution / 2) ** 2) / 2
    lowest = scale / gammainccinv(largest_shape, TAIL_PROBABILITY)
    highest = largest_scale / gammaincinv(shape + 1 / 2, TAIL_PROBABILITY)
    step = 0.5 / np.sqrt(largest_shape + 1)
    variances = np.exp(np.arange(np.log(lowest), np.log(highest), step))
    log_prior = shape * np.log(scale / variances) - scale / variances - gammaln(shape)
    return zip(variances, log_prior + np.log(step), strict=True)


def _centre_rule(deviations, resolution, kappa, variance):
    """Nodes M - mean, and log weights, that cover the posterior of M given V and any subset."""
    margin = resolution / 2 + TAIL_DEVIATIONS * np.sqrt(variance / (kappa + 1))
    step = 0.8 * np.sqrt(variance / (kappa + len(deviations)))
    centres = np.arange(min(deviations.min(), 0) - margin, max(deviations.max(), 0) + margin, step)
    log_prior = -(kappa * centres**2 / variance + np.log(2 * np.pi * variance / kappa)) / 2
    return centres, log_prior + np.log(step)


def _log_interval_probability(distances, width, deviation):
    # Reflecting each interval into the lower tail avoids subtracting two numbers near one.
    near = log_ndtr((width / 2 - distances) / deviation)
    far = log_ndtr((-width / 2 - distances) / deviation)
    return near + np.log(-np.expm1(far - near))
