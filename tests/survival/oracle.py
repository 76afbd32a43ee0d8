"""Exact posteriors of tiny data sets, by a sum over partitions that shares no code with the core.

The mean of S(t) is the evidence of the data with one more subject, censored at t, over the evidence
without. Two such subjects give the mean of its square. Parameters are numbers or SciPy laws.
"""

from dataclasses import dataclass
from itertools import product
from numbers import Real

import numpy as np
from scipy.special import gammaln, roots_legendre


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


def adaptive(times, narrowest, widest, bend):
    bent = np.log(1 + times / bend) / np.log(1 + 1 / bend)
    u, shares = roots_legendre(20)
    parts = []
    for width, share in zip(narrowest * (widest / narrowest) ** ((u + 1) / 2), shares, strict=True):
        kinks = [*(bent - width / 2), *(bent + width / 2)]
        x, weights = uniform_rule(-width / 2, 1 + width / 2, kinks, n=5)
        parts.append([weights * share / 2, x - width / 2, x + width / 2])
    weights, *ends = np.hstack(parts)
    start, end = (bend * ((1 + 1 / bend) ** side - 1) for side in ends)
    return boxes(weights, start, end, 1 / (end - start))


def partitions(items):
    if not items:
        yield []
        return
    for rest in partitions(items[1:]):
        yield [(items[0],), *rest]
        for i, block in enumerate(rest):
            yield [*rest[:i], (items[0], *block), *rest[i + 1 :]]


def prior_rule(parameter):
    if isinstance(parameter, Real):
        return np.array([parameter], float), np.ones(1)
    u, weights = unit_rule(16)
    return parameter.ppf(u), weights


class Oracle:
    """Arrays have the axes (sigma, tilt, z, mass), or else (sigma, tilt, site)."""

    def __init__(self, time, event, group, entry, sites, *, sigma, tilt, z, mass):
        rules = [prior_rule(parameter) for parameter in (sigma, tilt, z, mass)]
        self.sigma, self.tilt, self.z, self.mass = np.ix_(*(nodes for nodes, _ in rules))
        self.prior = np.einsum("a,b,c,d->abcd", *(weights for _, weights in rules))
        self.sites, self.time, self.group = sites, time, np.asarray(group)
        self.events = list(np.flatnonzero(event))
        self.exposures = np.zeros((max(group) + 1, len(sites.weights)))
        for exit_time, entry_time, label in zip(time, entry, group, strict=True):
            self.exposures[label] += sites.integral(exit_time) - sites.integral(entry_time)

    def moments(self, times):
        evidence = self._evidence(self.exposures)
        total = evidence.sum()
        survival = np.empty((2, len(self.exposures), len(times)))
        for power, label, point in np.ndindex(survival.shape):
            exposures = self.exposures.copy()
            exposures[label] += (power + 1) * self.sites.integral(times[point])
            survival[power, label, point] = self._evidence(exposures).sum() / total
        step = 1e-6  # the derivative of a generating function gives a mean count
        counts = {"n_shared_atoms": (1 + step, 1), "n_own_atoms": (1, 1 + step)}
        return {
            "survival": survival[0],
            "square": survival[1],
            **{
                name: (self._evidence(self.exposures, *marks).sum() / total - 1) / step
                for name, marks in counts.items()
            },
            **{
                name: (evidence * getattr(self, name)).sum() / total
                for name in ("sigma", "tilt", "z", "mass")
            },
        }

    def log_evidence(self):
        return np.log(self._evidence(self.exposures).sum())

    def _evidence(self, exposures, shared_mark=1, own_mark=1):
        """The prior times the likelihood, at each node of the parameters."""
        measures = {None: exposures.sum(axis=0)} | dict(enumerate(exposures))
        sigma, tilt = self.sigma[..., 0], self.tilt[..., 0]
        exponent, blocks = 0, {}
        for label, exposure in measures.items():
            weight = self.mass * (1 - self.z if label is None else self.z)
            mark = shared_mark if label is None else own_mark
            rate = tilt + exposure
            psi = (rate**sigma - tilt**sigma) / sigma if sigma.any() else np.log(rate / tilt)
            exponent = exponent + weight * (psi @ self.sites.weights)[..., None, None]
            for block, integral in self._block_integrals(label, rate):
                blocks[block] = blocks.get(block, 0) + mark * weight * integral[..., None, None]
        total = sum(
            np.prod([blocks[block] for block in partition], axis=0)
            for partition in partitions(self.events)
        )
        return self.prior * np.exp(-exponent) * total

    def _block_integrals(self, label, rate):
        sigma = self.sigma[..., 0]
        allowed = [i for i in self.events if label in (None, self.group[i])]
        rate = np.maximum(rate, 1e-30)  # an atom with no exposure covers no event
        jump_integrals = {
            n: np.exp(gammaln(n - sigma) - gammaln(1 - sigma) + (sigma - n) * np.log(rate))
            for n in range(1, len(allowed) + 1)
        }
        for chosen in product([False, True], repeat=len(allowed)):
            if block := tuple(i for i, is_in in zip(allowed, chosen, strict=True) if is_in):
                kernels = np.prod([self.sites.value(self.time[i]) for i in block], axis=0)
                yield block, jump_integrals[len(block)] @ (kernels * self.sites.weights)
