"""Merges one draw's components, two sets at a time, the least distinct first.

Along the direction that best tells them apart, two sets stay distinct if

    distance * (1 + valley * (1 + weight * imbalance)) > cut.

The distance is in their standard deviations, the valley's depth is a share of the lower peak, and
the imbalance is how differently the groups hold them. The last two are less what chance would give.
"""

import numpy as np

from bnpfast._base.arrays import FloatArray, IndexArray
from bnpfast.mixture.populations.components import Components
from bnpfast.mixture.populations.sets import Sets

_CUT = 5.6  # two equal normals reach it when they are 3.6 standard deviations apart
_WEIGHT_OF_IMBALANCE = 200  # so any real valley counts, if the groups differ across it
_LINE = np.linspace(-0.25, 1.25, 25)  # on which the two sets' means are at 0 and 1


def merging_heights(components: Components, rows: FloatArray) -> FloatArray:
    """For each pair of components, the height at which they meet. Above 1, they are distinct.

    `rows` has shape (component, group).
    """
    count, sets, rows = len(components), Sets(components), rows.copy()
    gaps, heights, height = np.full((count, count), np.inf), np.zeros((count, count)), 0.0
    for a in range(count - 1):
        gaps[a, a + 1 :] = gaps[a + 1 :, a] = _gaps(sets, rows, a, np.arange(a + 1, count))
    for _ in range(count - 1):
        a, b = divmod(int(gaps.argmin()), count)
        height = heights[np.ix_(sets.labels == a, sets.labels == b)] = max(height, gaps[a, b])
        sets.merge(a, b)
        rows[a] += rows[b]
        gaps[b] = gaps[:, b] = np.inf
        if len(others := np.flatnonzero(np.isfinite(gaps[a]))):
            gaps[a, others] = gaps[others, a] = _gaps(sets, rows, a, others)
    return heights + heights.T


def _gaps(sets: Sets, rows: FloatArray, a: int, others: IndexArray) -> FloatArray:
    directions, sizes = sets.directions(a, others), sets.moments.sizes
    widths = np.sqrt(sets.moments.variances_along(directions))
    distances = 2 / (widths[:, a] + widths[np.arange(len(others)), others])
    chance = 1 / np.sqrt(np.minimum(sizes[others], sizes[a]))
    valleys = np.maximum(sets.depths(a, others, directions, _LINE).max(axis=1) - chance, 0)
    evidence = 1 + _WEIGHT_OF_IMBALANCE * _imbalances(rows, a, others)
    return np.asarray(distances * (1 + valleys * evidence) / _CUT)


def _imbalances(rows: FloatArray, a: int, others: IndexArray) -> FloatArray:
    """The Hellinger distance between two sets' rows by group, less what chance would give."""
    totals = rows.sum(axis=1).clip(1)
    roots = np.sqrt(rows / totals[:, None])
    chance = (rows.shape[1] - 1) / 8 * (1 / totals[a] + 1 / totals[others])
    squares = np.square(roots[others] - roots[a]).sum(axis=1) / 2
    return np.asarray(np.sqrt(np.maximum(squares - chance, 0)))
