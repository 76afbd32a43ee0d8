"""Marginal likelihood of every subset of a tiny sample under a conjugate base measure.

V ~ InverseGamma(shape, scale), M | V ~ N(mean, V / kappa) and y | M, V ~ N(M, V). For rows of
several values, that holds in each column on its own, or else V ~ InverseWishart(df, scale).
Results are indexed by bit mask: y[i] belongs to subset s if bit i of s is set.
"""

from itertools import product

import numpy as np
from scipy.special import gammainccinv, gammaincinv, gammaln, log_ndtr, logsumexp, multigammaln

TAIL_PROBABILITY = 1e-12
TAIL_DEVIATIONS = 8.0
BOX_NODES = 8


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


def log_interval_marginals(lower, upper, *, mean, kappa, shape, scale):
    """Log probability that each value of a subset lies in its interval, whose ends may be infinite.

    A value with equal ends is exact, and contributes its density. Given the exact values, the
    integrand is Gaussian in M and log-Gamma in log V. Mixing over them keeps it that smooth, so
    evenly spaced nodes converge geometrically.
    """
    members, ends = membership(len(lower)), np.array([lower, upper]) - mean
    landmarks = np.where(np.isfinite(ends), ends, 0)
    terms = []
    for variance, log_weight in _variance_rule(landmarks, shape, scale):
        centres, log_weights = _centre_rule(landmarks, kappa, variance)
        log_chances = log_normal_likelihood(*ends[..., None], centres, np.sqrt(variance))
        terms.append(log_weight + logsumexp(members @ log_chances + log_weights, axis=1))
    log_probabilities = logsumexp(terms, axis=0)
    log_probabilities[0] = 0.0  # Exactly, as every partition is padded with empty clusters.
    return log_probabilities


def log_wishart_marginals(y, *, mean, kappa, df, scale):
    """Log density of each subset of y[..., row, column], with shape (..., subset).

    Given V, the rows are matrix normal with row covariance I + 1 / kappa, so they are matrix t.
    """
    deviations = np.asarray(y) - np.asarray(mean)[..., None, :]
    kappa, (n_rows, d) = np.asarray(kappa)[..., None, None], deviations.shape[-2:]
    terms = []
    for members in membership(n_rows).astype(bool):
        n, rows = members.sum(), deviations[..., members, :]
        among_rows = np.eye(n) + 1 / kappa
        given_scale = among_rows + rows @ np.linalg.inv(scale) @ rows.swapaxes(-1, -2)
        terms.append(
            multigammaln((df + n) / 2, d)
            - multigammaln(df / 2, d)
            - n * (d * np.log(np.pi) + _log_determinant(scale)) / 2
            + (df + n - d) / 2 * _log_determinant(among_rows)
            - (df + n) / 2 * _log_determinant(given_scale)
        )
    return np.stack(terms, axis=-1)


def log_box_marginals(lower, upper, **kernel):
    """As `log_interval_marginals`, for ends of shape (row, column).

    Under a Wishart law, Gauss-Legendre rules cover the intervals: keep them few, and finite.
    """
    if "shape" in kernel:
        return sum(map(log_column_marginals, lower.T, upper.T, _by_column(kernel, len(lower.T))))
    widths, is_rounded = upper - lower, lower < upper
    nodes, weights = np.polynomial.legendre.leggauss(BOX_NODES)
    grid = np.array(list(product(range(BOX_NODES), repeat=is_rounded.sum())), dtype=int)
    y = np.repeat(lower[None], len(grid), axis=0)
    y[:, is_rounded] += widths[is_rounded] * (1 + nodes[grid]) / 2
    log_weights = np.log(weights[grid] / 2).sum(axis=1, keepdims=True)
    log_volumes = membership(len(lower)) @ np.log(np.where(is_rounded, widths, 1)).sum(axis=1)
    return logsumexp(log_wishart_marginals(y, **kernel) + log_weights, axis=0) + log_volumes


def _by_column(kernel, d):
    return [{name: np.broadcast_to(v, d)[c] for name, v in kernel.items()} for c in range(d)]


def log_column_marginals(lower, upper, kernel):
    """In closed form if every value is exact."""
    if (lower == upper).all():
        return log_marginals(lower, **kernel)
    return log_interval_marginals(lower, upper, **kernel)


def _log_determinant(matrices):
    return np.linalg.slogdet(matrices)[1]


def log_normal_likelihood(lower, upper, centre, deviation):
    """Log probability of an interval, or log density where its ends are equal."""
    low, high = (lower - centre) / deviation, (upper - centre) / deviation
    # Reflecting each interval into the lower tail avoids subtracting two numbers near one.
    near, far = log_ndtr(np.minimum(high, -low)), log_ndtr(np.minimum(low, -high))
    with np.errstate(divide="ignore"):  # Exact values have probability zero.
        log_probability = near + np.log(-np.expm1(far - near))
    log_density = -(low**2 + np.log(2 * np.pi * deviation**2)) / 2
    return np.where(lower == upper, log_density, log_probability)


def _variance_rule(landmarks, shape, scale):
    """Pairs (V, log weight) that cover the prior of V, and its posterior given any subset."""
    largest_shape = shape + landmarks.shape[1] / 2
    largest_scale = scale + np.sum(np.max(landmarks**2, axis=0)) / 2
    lowest = scale / gammainccinv(largest_shape, TAIL_PROBABILITY)
    highest = largest_scale / gammaincinv(shape, TAIL_PROBABILITY)
    step = 0.5 / np.sqrt(largest_shape + 1)
    variances = np.exp(np.arange(np.log(lowest), np.log(highest), step))
    log_prior = shape * np.log(scale / variances) - scale / variances - gammaln(shape)
    return zip(variances, log_prior + np.log(step), strict=True)


def _centre_rule(landmarks, kappa, variance):
    """Nodes M - mean, and log weights, that cover the prior of M given V, and any posterior."""
    margin = TAIL_DEVIATIONS * np.sqrt(variance / kappa)
    step = 0.8 * np.sqrt(variance / (kappa + landmarks.shape[1]))
    centres = np.arange(landmarks.min(initial=0) - margin, landmarks.max(initial=0) + margin, step)
    log_prior = -(kappa * centres**2 / variance + np.log(2 * np.pi * variance / kappa)) / 2
    return centres, log_prior + np.log(step)
