"""Where two populations meet, a flat border along the floor of the valley between them.

A component that bridges a valley belongs to one side. Without a border it would carry that side
across, by an amount that differs from chain to chain.
"""

import numpy as np

from bnpfast._base.arrays import FloatArray, IndexArray
from bnpfast.mixture.populations.components import Components
from bnpfast.mixture.populations.sets import Sets
from bnpfast.mixture.row_functions import block_slices

_LINE = np.linspace(-0.25, 1.25, 61)
_LEAST_DEPTH = 0.05
_LEAST_CHANCE = 1e-4  # of a population that a row may cross into, so that curved ones stay whole
_LEAST_LEAK = 1e-4


class Borders:
    """`cut` has the components' populations."""

    def __init__(self, components: Components, cut: IndexArray) -> None:
        self._components, self._cut, sets = components, cut, Sets(components)
        firsts = np.unique(cut, return_index=True)[1]
        for member in np.setdiff1d(sets.labels, firsts):
            sets.merge(firsts[cut[member]], member)
        # A point x of population a is across its border with b if slopes[a, b] @ x > limits[a, b].
        self._slopes = np.zeros((len(firsts), len(firsts), components.means.shape[1]))
        self._limits = np.full((len(firsts), len(firsts)), np.inf)
        for a, first in enumerate(firsts[:-1]):
            slopes = sets.directions(first, firsts[a + 1 :])
            depths = sets.depths(first, firsts[a + 1 :], slopes, _LINE) * (abs(_LINE - 0.5) < 0.5)
            floors = slopes @ sets.moments.means[first] + _LINE[depths.argmax(axis=1)]
            limits = np.where(depths.max(axis=1) > _LEAST_DEPTH, [floors, -floors], np.inf)
            self._slopes[a, a + 1 :], self._slopes[a + 1 :, a] = slopes, -slopes
            self._limits[a, a + 1 :], self._limits[a + 1 :, a] = limits

    def labels(self, x: FloatArray, chances: FloatArray) -> IndexArray:
        """Of points with these chances of each population. One that is NaN crosses no border."""
        labels = chances.argmax(axis=1)
        points, rivals = np.nonzero(chances > _LEAST_CHANCE)
        pairs, margins = (labels[points], rivals), np.zeros_like(chances)
        across = (self._slopes[pairs] * x[points]).sum(axis=1) - self._limits[pairs]
        margins[points, rivals] = np.fmax(across, 0)
        return np.asarray(np.where(margins.any(axis=1), margins.argmax(axis=1), labels))

    def chances(self, x: FloatArray) -> FloatArray:
        """Of each population, under the components that the borders were drawn for."""
        members = np.eye(len(self._limits))[self._cut]
        blocks = block_slices(len(x), len(members) + self._components.covariances.shape[1])
        found = [self._components.chances(x[block]) @ members for block in blocks]
        return np.vstack([members[:0], *found])

    def shares(self) -> FloatArray:
        """Each component's mass in each population."""
        from scipy.special import ndtr

        components, cut = self._components, self._cut
        shares = np.zeros((len(cut), len(self._limits)))
        for b, leaks in enumerate(shares.T):
            slopes = self._slopes[cut, b]
            steps = components.times(slopes)
            variances = np.maximum((steps * slopes).sum(axis=1), np.finfo(float).tiny)
            gaps = self._limits[cut, b] - (components.means * slopes).sum(axis=1)
            near = np.flatnonzero(ndtr(-gaps / np.sqrt(variances)) > _LEAST_LEAK)
            # The densest point that each has across the border stands for all that it has there.
            x = (
                components.means[near]
                + steps[near] * (gaps[near].clip(0) / variances[near])[:, None]
            )
            near = near[self.chances(x)[:, b] > _LEAST_CHANCE]
            leaks[near] = ndtr(-gaps[near] / np.sqrt(variances[near]))
        shares[np.arange(len(cut)), cut] = np.maximum(1 - shares.sum(axis=1), 0)
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))
