"""Exact posteriors of tiny data sets, by a sum over partitions that shares no code with the core.

The mean of S(t) is the evidence of the data with one more subject, censored at t, over the evidence
without. Two such subjects give the mean of its square. Parameters are numbers or SciPy laws.

An event within an interval is the difference of two censorings, one at each end. If causes compete,
cause k has the chance H_k (1 - exp(-H)) / H there, which is the integral of H_k exp(-s H) over s.
"""

from dataclasses import dataclass
from functools import cache
from itertools import combinations
from math import prod
from numbers import Real

import numpy as np
from numpy.polynomial import Polynomial
from scipy import stats
from scipy.special import gammaln, ndtr, roots_hermitenorm, roots_legendre


def unit_rule(n):
    """Gauss's rule on (0, 1), crowded at the ends so that it copes with singularities there."""
    u, weights = roots_legendre(n)
    u, weights = (u + 1) / 2, weights / 2
    return u**2 * (3 - 2 * u), weights * 6 * u * (1 - u)


def uniform_rule(low, high, kinks, n=16):
    edges = np.unique(np.clip([low, *kinks, high], low, high))
    u, weights = unit_rule(n)
    lengths = np.diff(edges)[:, None]
    return (edges[:-1, None] + lengths * u).ravel(), (lengths * weights).ravel() / (high - low)


@dataclass
class Sites:
    """A quadrature rule for the base measure, with the kernel and its integral at each node."""

    weights: np.ndarray
    value: object
    integral: object


def boxes(weights, start, end, height):
    return Sites(
        weights,
        lambda t: height * ((start <= t) & (t <= end)),
        lambda t: height * (np.minimum(t, end) - np.maximum(start, 0)).clip(0),
    )


def increasing(times, low, high):
    x, weights = uniform_rule(low, high, times)
    return boxes(weights, x, np.inf, 1.0)


def decreasing(times, low, high):
    x, weights = uniform_rule(low, high, times)
    return boxes(weights, -np.inf, x, 1.0)


def box(times, low, high, width):
    x, weights = uniform_rule(low, high, [*(times - width / 2), *(times + width / 2)])
    return boxes(weights, x - width / 2, x + width / 2, 1.0)


def decaying(times, low, high, rate):
    x, weights = uniform_rule(low, high, times)
    return Sites(
        weights,
        lambda t: rate * np.exp(-rate * (t - x)) * (x <= t),
        lambda t: (np.exp(-rate * (-x).clip(0)) - np.exp(-rate * (t - x))).clip(0),
    )


def many_widths(places, width_at):
    """Weights, and the ends of boxes on a scale from 0 to 1. `width_at` is a quantile function."""
    u, shares = roots_legendre(20)
    parts = []
    for width, share in zip(width_at((u + 1) / 2), shares, strict=True):
        first, weights = uniform_rule(-width, 1, [*(places - width), *places], n=5)
        parts.append([weights * share / 2, first, first + width])
    return np.hstack(parts)


def adaptive(times, narrowest, widest, bend):
    bent = np.log(1 + times / bend) / np.log(1 + 1 / bend)
    weights, *ends = many_widths(bent, lambda u: narrowest * (widest / narrowest) ** u)
    start, end = (bend * ((1 + 1 / bend) ** side - 1) for side in ends)
    return boxes(weights, start, end, 1 / (end - start))


def tabulated(times, narrowest, widest, corners):
    """Each corner is a place, with its time and its length. Straight lines join them."""
    places, knots, lengths = np.array([(-9, -9, -9), *corners, (9, 9, 9)]).T
    kinks = np.interp([*times, *knots[1:-1]], knots, places)
    weights, *ends = many_widths(kinks, lambda u: narrowest + (widest - narrowest) * u)
    first, last = np.interp(ends, places, lengths)
    return boxes(weights, *np.interp(ends, places, knots), 1 / (last - first))


def trend_steps(pivot):
    """The knots of a trend, and the logarithm of the time that stands for each step."""
    logs = np.linspace(np.log(pivot / 32), np.log(1 + pivot / 32), 25)
    return np.exp(logs) - pivot / 32, (logs[:-1] + logs[1:]) / 2 - np.log(pivot * 33 / 32)


def under_trend(sites, slopes, pivot):
    if not slopes.any():
        return sites
    knots, scores = trend_steps(pivot)
    speeds = np.exp(slopes * scores)
    return Sites(
        sites.weights,
        lambda t: speeds[..., [np.searchsorted(knots[1:-1], t)]] * sites.value(t),
        lambda t: speeds @ np.diff(sites.integral(knots.clip(0, t)[:, None]), axis=0),
    )


def partitions(items):
    if not items:
        yield []
        return
    for rest in partitions(items[1:]):
        yield [(items[0],), *rest]
        for i, block in enumerate(rest):
            yield [*rest[:i], (items[0], *block), *rest[i + 1 :]]


def prior_rule(parameter, n):
    """Gauss's rule in the normal scores."""
    if isinstance(parameter, Real):
        return np.array([parameter], float), np.ones(1)
    scores, weights = roots_hermitenorm(n)
    return parameter.ppf(ndtr(scores)), weights / weights.sum()


def share_rule(is_competing):
    """For the share of an interval through which its subject is at risk."""
    u, weights = roots_legendre(5)
    return ((u + 1) / 2, weights / 2) if is_competing else (np.array([0, 1]), np.array([1, -1]))


class Grid:
    """Each variable takes a new first axis. The last axis is kept for the sites."""

    def __init__(self):
        self.weights = np.ones(1)

    def add(self, nodes, weights):
        shape = -1, *[1] * self.weights.ndim
        self.weights = weights.reshape(shape) * self.weights
        return nodes.reshape(shape)


@cache
def rising_factorials(counts):
    """The coefficients of the product of x (x + 1) ... (x + n - 1), over the counts n."""
    return Polynomial.fromroots([-i for n in counts for i in range(n)]).coef


class Oracle:
    """Of one cause. It has a hierarchy if `z` is left out, and otherwise urns.

    `lower` begins each subject's interval, and `covariates` has a row for each coefficient. Causes
    that compete are each given all the intervals, and `moments` takes the other as its `rival`.
    """

    def __init__(
        self, time, event, group, entry, sites, *,
        lower=None, covariates=(), is_competing=False, pivot=1, n_nodes=12, **laws,
    ):  # fmt: skip
        self.sites, self.group, grid = sites, np.asarray(group), Grid()
        self.n_groups, lower = max(group) + 1, time if lower is None else lower
        within = np.flatnonzero(np.less(lower, time))
        shares = {i: grid.add(*share_rule(is_competing)) for i in within}
        self.share_weights, self.counts_atoms = grid.weights, is_competing or not shares
        self.at = {
            name: grid.add(*prior_rule(law, 16 if name in ("z", "mass") else n_nodes))
            for name, law in laws.items()
        }
        normal = prior_rule(stats.norm, n_nodes)
        self.coefficients = [grid.add(*normal) for _ in covariates]
        self.log_factors, self.slopes = (
            [
                self.at[sd] * grid.add(*normal) if laws.get(sd) else np.zeros(1)
                for _ in range(self.n_groups)
            ]
            for sd in ("shift", "stretch")
        )
        self.trended = [under_trend(sites, slopes, pivot) for slopes in self.slopes]
        self.prior, self.exposures, self.kernels = grid.weights, [0] * self.n_groups, {}
        for i, label in enumerate(group):
            risk = np.exp(sum(b * x[i] for b, x in zip(self.coefficients, covariates, strict=True)))
            own = self.trended[label]
            first, begun, ended = (own.integral(t[i]) for t in (entry, lower, time))
            exposure = begun - first + shares.get(i, 0) * (ended - begun)
            self.exposures[label] = self.exposures[label] + risk * exposure
            if event[i] and (is_competing or i not in shares):
                self.kernels[i] = ended - begun if i in shares else own.value(time[i])
                self.prior = self.prior * risk

    def moments(self, times, rival=None):
        """Survival is that where the covariates are 0."""
        others = 1 if rival is None else rival.evidence_given_shares()
        evidence = others * self._evidence(self.exposures)
        total = evidence.sum()

        def ratio(*arguments):
            return (others * self._evidence(*arguments)).sum() / total

        def mean(values):
            return (evidence * values).sum() / total

        survival = np.empty((2, self.n_groups, len(times)))
        for power, label, point in np.ndindex(survival.shape):
            exposures = self.exposures.copy()
            added = self.trended[label].integral(times[point])
            exposures[label] = exposures[label] + (power + 1) * added
            survival[power, label, point] = ratio(exposures)
        found = {"survival": survival[0], "square": survival[1]}
        found |= {name: mean(np.log1p(nodes)) for name, nodes in self.at.items()}
        normals = self.coefficients, self.log_factors, self.slopes
        for name, terms in zip(("coefficient", "log_factor", "slope"), normals, strict=True):
            if np.any([term.any() for term in terms]):
                found[name] = np.array([[mean(term), mean(term**2)] for term in terms])
        if self.counts_atoms:
            step = 1e-6  # the derivative of a generating function gives a mean count
            found["n_shared_atoms"] = (ratio(self.exposures, 1 + step) - 1) / step
            found["n_own_atoms"] = (ratio(self.exposures, 1, 1 + step) - 1) / step
        return found

    def log_evidence(self):
        return np.log(self._evidence(self.exposures).sum())

    def evidence_given_shares(self):
        evidence = self._evidence(self.exposures)
        return evidence.reshape(-1, *self.share_weights.shape).sum(axis=0) / self.share_weights

    def _evidence(self, exposures, shared_mark=1, own_mark=1):
        """The prior times the likelihood, at each node of the grid."""
        sigma, tilt, z = self.at["sigma"], self.at["tilt"], self.at.get("z", 0)
        measures = [(range(self.n_groups), 1 - z, shared_mark)]
        measures += [([label], z, own_mark) for label in range(self.n_groups) if "z" in self.at]
        exponent, blocks = 0, {}
        for labels, share, mark in measures:
            mass = self.at["mass"] * share
            load, integral_over_jumps = self._atoms(exposures, labels)
            rate = tilt + load
            psi = (rate**sigma - tilt**sigma) / sigma if sigma.any() else np.log(rate / tilt)
            exponent = exponent + mass * (psi @ self.sites.weights)[..., None]
            allowed = [i for i in self.kernels if self.group[i] in labels]
            for size in range(1, len(allowed) + 1):
                for block in combinations(allowed, size):
                    counts = np.bincount(self.group[list(block)], minlength=self.n_groups)
                    kernels = self.sites.weights * prod(self.kernels[i] for i in block)
                    jumps = integral_over_jumps(tuple(counts))
                    integral = np.einsum("...i,...i", jumps, kernels)[..., None]
                    blocks[block] = blocks.get(block, 0) + mark * mass * integral
        total = sum(prod(blocks[b] for b in parts) for parts in partitions(list(self.kernels)))
        return self.prior * np.exp(-exponent) * total

    def _atoms(self, exposures, labels):
        """L, where an atom with the jump J has no event with the chance exp(-L J), and a function
        that gives the integral of E prod(w^n exp(-w K)) over J, for counts n."""
        sigma, c = self.at["sigma"], self.at.get("concentration")
        if c is None:
            load = sum(exposures[label] for label in labels)
        else:
            priors = [c * np.exp(-a) for a in self.log_factors]
            rates = [r + k for r, k in zip(priors, exposures, strict=True)]
            load = c * sum(np.log(rate / r) for rate, r in zip(rates, priors, strict=True))
        # An atom with no exposure covers no event.
        log_rate = np.log(np.maximum(self.at["tilt"] + load, 1e-30))

        @cache
        def moment(n):
            return np.exp(gammaln(n - sigma) - gammaln(1 - sigma) + (sigma - n) * log_rate)

        @cache
        def integral(counts):
            if c is None:
                return moment(sum(counts))
            terms = enumerate(rising_factorials(counts)[1:], start=1)
            powers = prod(rate**n for rate, n in zip(rates, counts, strict=True))
            return sum(weight * c**n * moment(n) for n, weight in terms if weight) / powers

        return load, integral
