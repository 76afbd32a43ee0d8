"""Merges one draw's components, two sets at a time, the least distinct first."""

import numpy as np

from bnpfast._base.arrays import FloatArray, IndexArray
from bnpfast.mixture.populations.components import Components

# docs/performance.md says on which data these two were settled.
_CUT = 5.6  # two equal normals reach it when they are 3.6 standard deviations apart
_WEIGHT_OF_IMBALANCE = 200  # so any real valley counts, if the groups differ across it
_LINE = np.linspace(-0.25, 1.25, 25)  # on which the two sets' means are at 0 and 1


def merging_heights(components: Components, rows: FloatArray) -> FloatArray:
    """For each pair of components, the height at which they meet. Above 1, they are distinct.

    `rows` has shape (component, group).
    """
    count, sets = len(components), _Sets(components, rows)
    gaps, heights, height = np.full((count, count), np.inf), np.zeros((count, count)), 0.0
    for a in range(count - 1):
        gaps[a, a + 1 :] = gaps[a + 1 :, a] = sets.gaps(a, np.arange(a + 1, count))
    for _ in range(count - 1):
        a, b = divmod(int(gaps.argmin()), count)
        height = heights[np.ix_(sets.labels == a, sets.labels == b)] = max(height, gaps[a, b])
        sets.merge(a, b)
        gaps[b] = gaps[:, b] = np.inf
        if len(others := np.flatnonzero(np.isfinite(gaps[a]))):
            gaps[a, others] = gaps[others, a] = sets.gaps(a, others)
    return heights + heights.T


class _Sets:
    """Each has the number of its first component, and the moments of their mixture."""

    def __init__(self, components: Components, rows: FloatArray) -> None:
        self.labels = np.arange(len(components))
        self._components, self._sets, self._rows = components, components[self.labels], rows.copy()

    def merge(self, a: int, b: int) -> None:
        sets = self._sets
        share, offset = sets.sizes[b] / sets.sizes[[a, b]].sum(), sets.means[b] - sets.means[a]
        spread = sets.covariances[b] + (1 - share) * sets.outer(offset)
        sets.covariances[a] += share * (spread - sets.covariances[a])
        sets.means[a] += share * offset
        sets.sizes[a] += sets.sizes[b]
        self._rows[a] += self._rows[b]
        self.labels[self.labels == b] = a

    def gaps(self, a: int, others: IndexArray) -> FloatArray:
        """Along the direction that best tells each pair apart, which is Fisher's."""
        sets = self._sets
        offsets = sets.means[others] - sets.means[a]
        directions = sets.solve(sets.covariances[others] + sets.covariances[a], offsets)
        directions /= (directions * offsets).sum(axis=1, keepdims=True)
        squares = sets.outer(directions)
        widths = np.sqrt(
            [squares @ sets.covariances[a], (squares * sets.covariances[others]).sum(1)]
        )
        noise = 1 / np.sqrt(np.minimum(sets.sizes[others], sets.sizes[a]))
        depths = np.maximum(self._depths(a, others, directions, squares) - noise, 0)
        evidence = 1 + _WEIGHT_OF_IMBALANCE * self._imbalances(a, others)
        return np.asarray((1 + depths * evidence) / (_CUT * widths.mean(axis=0)))

    def _depths(
        self, a: int, others: IndexArray, directions: FloatArray, squares: FloatArray
    ) -> FloatArray:
        """Of the deepest valley in each pair's density on its line, over the lower peak."""
        components = self._components
        pairs, members = np.nonzero((self.labels == a) | (self.labels == others[:, None]))
        centres = (directions @ (components.means - self._sets.means[a]).T)[pairs, members, None]
        variances = (squares @ components.covariances.T)[pairs, members, None]
        terms = np.exp(np.maximum(-((_LINE - centres) ** 2) / (2 * variances), -50))
        terms *= components.sizes[members, None] / np.sqrt(variances)
        density = np.add.reduceat(terms, np.searchsorted(pairs, np.arange(len(others))))
        left, right = (np.maximum.accumulate(density[:, ::s], axis=1)[:, ::s] for s in (1, -1))
        return np.asarray(1 - (density / np.minimum(left, right)).min(axis=1))

    def _imbalances(self, a: int, others: IndexArray) -> FloatArray:
        """The Hellinger distance between two sets' rows by group, less what chance would give."""
        totals = self._rows.sum(axis=1).clip(1)
        roots = np.sqrt(self._rows / totals[:, None])
        chance = (roots.shape[1] - 1) / 8 * (1 / totals[a] + 1 / totals[others])
        squares = np.square(roots[others] - roots[a]).sum(axis=1) / 2
        return np.asarray(np.sqrt(np.maximum(squares - chance, 0)))
