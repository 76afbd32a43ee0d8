"""Integrate the latent variables out of the joint law of a dependent mixture.

Group l has n_l members, a latent u_l and an urn of its own, of weight z_l = z; urn 0 is shared and
has weight z_0 = 1 - z. With r_l = t + u_l, r_0 = t + sum(u), psi(r) = (r^sigma - t^sigma) / sigma
and cluster j of size n_j in urn a(j), the prior law of partition, urns and u is

    prod_l u_l^(n_l - 1) / Gamma(n_l) * exp(-c sum_a z_a psi(r_a))
      * prod_j c z_a(j) (1 - sigma)_(n_j - 1) r_a(j)^(sigma - n_j).

This module integrates all of it but prod_j z_a(j) (1 - sigma)_(n_j - 1). If urn l holds m_l members
in k_l clusters and there are k clusters in all, the integrand over log u is one factor per group,

    (u_l / r_0)^n_l (r_l / r_0)^(k_l sigma - m_l) / Gamma(n_l),

times c^k r_0^(k sigma) exp(-c sum_a z_a psi(r_a)), which each process below supplies.
"""

from dataclasses import dataclass
from functools import cache, reduce
from itertools import permutations

import numpy as np
from scipy.special import exprel, gammaln, roots_legendre

NEGLIGIBLE = 20.0  # Tails are cut where their probability falls to about exp(-NEGLIGIBLE).
TAIL_MARGIN = 4.0  # u_l is a Gamma(n_l) variate over the total mass; this covers the variate.
SMALLEST_LOG = -120.0  # Products of smaller factors would be subnormal, which is slow.


@dataclass(frozen=True)
class Stable:
    """t = 0. The sum of u integrates in closed form, which leaves only its proportions."""

    sigma: float
    z: float

    def nodes(self, n_groups, order):
        gap_rule = _gap_rule(NEGLIGIBLE / self.sigma + TAIL_MARGIN, order)
        for ranks in permutations(range(n_groups)):
            heights, weights = _ladder([gap_rule] * (n_groups - 1))
            log_u = heights[list(ranks)]
            yield log_u, log_u, _log_sum(log_u), weights

    def log_factor(self, k, log_r, log_r0):
        d = 1 - self.z + self.z * np.exp(self.sigma * (log_r - log_r0)).sum(axis=0)
        return (k - 1) * np.log(self.sigma) + gammaln(k) - k * np.log(d)


@dataclass(frozen=True)
class GeneralizedGamma:
    """t = 1 and c = mass. At sigma = 0 this is the Dirichlet process."""

    sigma: float
    z: float
    mass: float

    def nodes(self, n_groups, order):
        psi = NEGLIGIBLE / self.mass
        log_r = np.log1p(self.sigma * psi) / self.sigma if self.sigma else psi
        return _tilted_nodes(n_groups, order, log_r, mean_total_mass=self.mass)

    def log_factor(self, k, log_r, log_r0):
        exponent = self.z * self._psi(log_r).sum(axis=0) + (1 - self.z) * self._psi(log_r0)
        return k * (np.log(self.mass) + self.sigma * log_r0) - self.mass * exponent

    def _psi(self, log_r):
        return log_r * exprel(self.sigma * log_r)


@dataclass(frozen=True)
class PitmanYor:
    """t = 1, with c ~ Gamma(strength / sigma, rate 1 / sigma) integrated in closed form."""

    sigma: float
    z: float
    strength: float

    def nodes(self, n_groups, order):
        log_r = NEGLIGIBLE / self.strength
        return _tilted_nodes(n_groups, order, log_r, mean_total_mass=self.strength)

    def log_factor(self, k, log_r, log_r0):
        sigma, z, shape = self.sigma, self.z, self.strength / self.sigma
        own = np.exp(sigma * (log_r - log_r0)).sum(axis=0)
        # 1 + sigma sum_a z_a psi(r_a), divided by r_0^sigma, which alone would overflow.
        d = 1 - z + z * (own - (len(log_r) - 1) * np.exp(-sigma * log_r0))
        moment = k * np.log(sigma) + gammaln(shape + k) - gammaln(shape)
        return moment - (shape + k) * np.log(d) - self.strength * log_r0


def own_urn_states(size):
    """The (members, clusters) that the own urn of a group of this size can hold."""
    return [(0, 0)] + [(m, k) for m in range(1, size + 1) for k in range(1, m + 1)]


def integrate(process, sizes, order):
    """Every integral, indexed by each group's place in `own_urn_states` and then by k - 1.

    `order` is the number of quadrature nodes per dimension.
    """
    k = np.arange(1, sum(sizes) + 1)[:, None]
    table = 0.0
    for log_u, log_r, log_r0, weights in process.nodes(len(sizes), order):
        factors = [
            _group_factor(process.sigma, size, u - log_r0, r - log_r0)
            for size, u, r in zip(sizes, log_u, log_r, strict=True)
        ]
        factors.append(weights * _exp(process.log_factor(k, log_r, log_r0)))
        table = table + _sum_of_outer_products(factors)
    return table


def _group_factor(sigma, size, log_u_share, log_r_share):
    members, clusters = np.array(own_urn_states(size)).T
    log_factor = np.outer(clusters * sigma - members, log_r_share)
    log_factor += size * log_u_share - gammaln(size)
    return _exp(log_factor)


def _sum_of_outer_products(factors):
    """Contract arrays of shape (state, node) over their nodes, with one matrix product."""

    def combine(first, second):
        return (first[:, None] * second).reshape(-1, first.shape[-1])

    half = len(factors) // 2
    product = reduce(combine, factors[:half]) @ reduce(combine, factors[half:]).T
    return product.reshape([len(factor) for factor in factors])


def _tilted_nodes(n_groups, order, largest_log_r, mean_total_mass):
    """Yield (log u, log r, log r_0, weights) for each ordering of the u_l and t = 1.

    The integrand bends sharply wherever two of these are close, yet its tails in log u can be
    thousands of units long. Within one ordering, every bend is where a gap between neighbours is
    near zero, so a rule that is dense there and sparse far away resolves both.
    """
    gap_above = _gap_rule(largest_log_r + TAIL_MARGIN, order)
    gap_below = _gap_rule(NEGLIGIBLE + np.log1p(mean_total_mass), 3 * order // 4)
    for n_below in range(n_groups + 1):
        heights, weights = _ladder([gap_below] * n_below + [gap_above] * (n_groups - n_below))
        heights -= heights[n_below]
        log_u = np.delete(heights, n_below, axis=0)
        log_r, log_r0 = np.logaddexp(0, log_u), _log_sum(heights)
        for ranks in map(list, permutations(range(n_groups))):
            yield log_u[ranks], log_r[ranks], log_r0, weights


def _ladder(gap_rules):
    """Product rule for ascending heights that start at zero, shaped (height, node)."""
    heights, weights = np.zeros((1, 1)), np.ones(1)
    for gaps, gap_weights in gap_rules:
        top = np.add.outer(heights[-1], gaps).ravel()
        heights = np.vstack([np.repeat(heights, len(gaps), axis=1), top])
        weights = np.outer(weights, gap_weights).ravel()
    return heights, weights


def _gap_rule(longest, order):
    """Gauss-Legendre rule on (0, longest), in the variable log(1 + gap)."""
    nodes, weights = _legendre(order)
    half_range = np.log1p(longest) / 2
    gaps = np.expm1(half_range * (nodes + 1))
    return gaps, half_range * weights * (1 + gaps)


_legendre = cache(roots_legendre)


def _log_sum(logs):
    return np.logaddexp.reduce(logs, axis=0)


def _exp(logs):
    return np.exp(np.maximum(logs, SMALLEST_LOG))
