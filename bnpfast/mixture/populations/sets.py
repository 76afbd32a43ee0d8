"""Sets of components, and the valleys between them."""

import numpy as np

from bnpfast._base.arrays import FloatArray, IndexArray
from bnpfast.mixture.populations.components import Components


class Sets:
    """At first each component is a set. `moments` has those of each set's mixture."""

    def __init__(self, components: Components) -> None:
        self.labels = np.arange(len(components))
        self.moments, self._components = components[self.labels], components

    def merge(self, a: int, b: int) -> None:
        """The result has the number `a`."""
        sets = self.moments
        share, offset = sets.sizes[b] / sets.sizes[[a, b]].sum(), sets.means[b] - sets.means[a]
        spread = sets.covariances[b] + (1 - share) * sets.outer(offset)
        sets.covariances[a] += share * (spread - sets.covariances[a])
        sets.means[a] += share * offset
        sets.sizes[a] += sets.sizes[b]
        self.labels[self.labels == b] = a

    def directions(self, a: int, others: IndexArray) -> FloatArray:
        """Fisher's, which best tell each pair apart, scaled so that the means are 1 apart."""
        sets = self.moments
        offsets = sets.means[others] - sets.means[a]
        directions = sets.solve(sets.covariances[others] + sets.covariances[a], offsets)
        return np.asarray(directions / (directions * offsets).sum(axis=1, keepdims=True))

    def depths(
        self, a: int, others: IndexArray, directions: FloatArray, line: FloatArray
    ) -> FloatArray:
        """How far each pair's density lies below its lower peak, with shape (pair, point).

        The `line` runs along each direction, with the mean of `a` at 0.
        """
        components = self._components
        pairs, members = np.nonzero((self.labels == a) | (self.labels == others[:, None]))
        centres = (directions @ (components.means - self.moments.means[a]).T)[pairs, members, None]
        variances = components.variances_along(directions)[pairs, members, None]
        terms = np.exp(np.maximum(-((line - centres) ** 2) / (2 * variances), -50))
        terms *= components.sizes[members, None] / np.sqrt(variances)
        density = np.add.reduceat(terms, np.searchsorted(pairs, np.arange(len(others))))
        left, right = (np.maximum.accumulate(density[:, ::s], axis=1)[:, ::s] for s in (1, -1))
        return np.asarray(1 - density / np.minimum(left, right))
