"""Simulated groups whose true densities are known."""

from dataclasses import dataclass

import numpy as np
from scipy import stats


@dataclass(frozen=True)
class Blend:
    """A finite mixture of frozen SciPy distributions."""

    weights: tuple
    laws: tuple

    def pdf(self, x):
        return sum(w * law.pdf(x) for w, law in zip(self.weights, self.laws, strict=True))

    def cdf(self, x):
        return sum(w * law.cdf(x) for w, law in zip(self.weights, self.laws, strict=True))

    def mean(self):
        return np.dot(self.weights, [law.mean() for law in self.laws])

    def std(self):
        squares = [law.std() ** 2 + (law.mean() - self.mean()) ** 2 for law in self.laws]
        return np.sqrt(np.dot(self.weights, squares))

    def rvs(self, size, random_state):
        counts = random_state.multinomial(size, self.weights)
        parts = zip(counts, self.laws, strict=True)
        return np.concatenate([law.rvs(size=n, random_state=random_state) for n, law in parts])


@dataclass(frozen=True)
class Moved:
    """The law of ``shift + stretch * value``."""

    law: object
    shift: float = 0
    stretch: float = 1

    def pdf(self, x):
        return self.law.pdf((x - self.shift) / self.stretch) / self.stretch

    def cdf(self, x):
        return self.law.cdf((x - self.shift) / self.stretch)

    def mean(self):
        return self.shift + self.stretch * self.law.mean()

    def rvs(self, size, random_state):
        return self.shift + self.stretch * self.law.rvs(size=size, random_state=random_state)


def normals(weights, means, sds):
    weights = np.broadcast_to(weights, len(means)).astype(float)
    sds = np.broadcast_to(sds, len(means))
    return Blend(tuple(weights / weights.sum()), tuple(map(stats.norm, means, sds)))


_TWO_THIRDS = (2 / 3) ** np.arange(8)
# The first ten are Marron and Wand's (1992).
SHAPES = {
    "normal": normals(1, [0], 1),
    "skewed": normals([1, 1, 3], [0, 1 / 2, 13 / 12], [1, 2 / 3, 5 / 9]),
    "strongly skewed": normals(1, 3 * (_TWO_THIRDS - 1), _TWO_THIRDS),
    "kurtotic": normals([2, 1], [0, 0], [1, 0.1]),
    "outlier": normals([1, 9], [0, 0], [1, 0.1]),
    "bimodal": normals(1, [-1, 1], 2 / 3),
    "separated": normals(1, [-1.5, 1.5], 0.5),
    "skewed bimodal": normals([3, 1], [0, 1.5], [1, 1 / 3]),
    "trimodal": normals([9, 9, 2], [-1.2, 1.2, 0], [0.6, 0.6, 0.25]),
    "claw": normals([5, 1, 1, 1, 1, 1], [0, -1, -0.5, 0, 0.5, 1], [1, *[0.1] * 5]),
    "gamma": stats.gamma(3, loc=-2, scale=0.6),
    "student": stats.t(4, scale=0.7),
}


def draw_groups(truths, sizes, rng):
    y = [truth.rvs(size=n, random_state=rng) for truth, n in zip(truths, sizes, strict=True)]
    return np.concatenate(y), np.repeat(np.arange(len(sizes)), sizes)


def random_sizes(rng):
    """Two to five groups of 30 to 1,000 rows."""
    return np.rint(np.exp(rng.uniform(np.log(30), np.log(1000), rng.integers(2, 6)))).astype(int)


def related_truths(shape, n_groups, rng):
    """One shape in every group. About half of the groups also have a bump of their own."""
    truths = []
    for _ in range(n_groups):
        own = rng.uniform(0.1, 0.4) * rng.integers(2)
        bump = stats.norm(rng.uniform(-3, 3), rng.uniform(0.2, 0.8))
        truths.append(Blend((1 - own, own), (shape, bump)))
    return truths


def similar_truths(shape, n_groups, rng):
    """One shape, whose proportions, level and spread all differ a little between the groups."""
    truths = []
    for _ in range(n_groups):
        law = shape
        if isinstance(shape, Blend):
            law = Blend(tuple(rng.dirichlet(100 * np.array(shape.weights))), shape.laws)
        truths.append(Moved(law, rng.normal(0, 0.15 * shape.std()), rng.lognormal(0, 0.1)))
    return truths


def reweighted_truths(n_clusters, n_groups, rng):
    """The same separate clusters in every group, in different proportions."""
    means, sds = 5.0 * np.arange(n_clusters), rng.uniform(0.6, 1.3, n_clusters)
    return [normals(w, means, sds) for w in rng.dirichlet(np.full(n_clusters, 4.0), n_groups)]


def unrelated_truths(n_groups, rng):
    """A different mixture of one to three normals in each group."""
    return [
        normals(rng.uniform(1, 3, k), rng.uniform(-3, 3, k), rng.uniform(0.2, 1, k))
        for k in rng.integers(1, 4, n_groups)
    ]


@dataclass(frozen=True)
class Populations:
    y: np.ndarray
    groups: np.ndarray
    truth: np.ndarray
    is_shared: np.ndarray  # for each population


def populations(n, d, n_groups, rng, *, n_shared=6, n_own=3, gap=7.0):
    """Normal populations of unrelated shapes, whose centres are at least `gap` sds apart.

    The last shared one holds 0.1% of the rows. Each of the first `n_own` groups has one of its own.
    """
    k = n_shared + n_own
    centres = np.empty((0, d))
    while len(centres) < k:
        centre = rng.normal(scale=gap * k ** (1 / d) / np.sqrt(d), size=d)
        if (np.linalg.norm(centres - centre, axis=1) > gap).all():
            centres = np.vstack([centres, centre])
    shared = np.append(0.999 * rng.dirichlet(np.full(n_shared - 1, 4.0)), 0.001)
    groups = rng.integers(n_groups, size=n)
    truth = rng.choice(n_shared, size=n, p=shared)
    is_own = (groups < n_own) & (rng.random(n) < rng.uniform(0.05, 0.3, n_groups)[groups])
    truth[is_own] = n_shared + groups[is_own]
    y = np.empty((n, d))
    for j, centre in enumerate(centres):
        axes = np.linalg.qr(rng.normal(size=(d, d))).Q * rng.uniform(0.5, 1.2, d)
        y[truth == j] = centre + rng.normal(size=(np.count_nonzero(truth == j), d)) @ axes.T
    return Populations(y, groups, truth, np.arange(k) < n_shared)


def skewed_populations(shares, n, d, rng, *, gap=7.0, drift=0.3):
    """Gamma populations that drift, with `n` rows a group and `shares` by (group, population).

    Returns the rows, their groups and their populations. Distances are in standard deviations.
    """
    (n_groups, k), centres = shares.shape, np.empty((0, d))
    while len(centres) < k:
        centre = rng.normal(scale=gap * k ** (1 / d) / np.sqrt(d), size=d)
        if (np.linalg.norm(centres - centre, axis=1) > gap).all():
            centres = np.vstack([centres, centre])
    groups = np.repeat(np.arange(n_groups), n)
    truth = np.concatenate([rng.choice(k, n, p=own / own.sum()) for own in shares])
    axes = np.linalg.qr(rng.normal(size=(k, d, d))).Q * rng.uniform(0.6, 1.2, (k, 1, d))
    noise = (rng.gamma(3, size=(len(truth), d)) - 3) / np.sqrt(3)
    noise += rng.normal(scale=drift, size=(n_groups, k, d))[groups, truth]
    return centres[truth] + np.einsum("nij,nj->ni", axes[truth], noise), groups, truth
