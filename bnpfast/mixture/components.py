"""The clusters of a point partition, seen as the components of a finite mixture."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnpfast import limits
from bnpfast._arrays import FloatArray
from bnpfast._caching import cached_property
from bnpfast.mixture.posterior import MixturePosterior
from bnpfast.mixture.row_functions import block_slices

_NEGLIGIBLE = 1e-300


class Moments(NamedTuple):
    weights: FloatArray  # (component,)
    means: FloatArray  # (component, column)
    covariances: FloatArray  # (component, column, column)


class Components:
    """The posterior is that of ``rows[:, kept]``.

    A partition can cost more than its fit, and scores need none, so it is found on first use.
    """

    def __init__(
        self, posterior: MixturePosterior, rows: FloatArray, kept: NDArray[np.bool_], groups: Any
    ) -> None:
        self._posterior, self._rows, self._kept = posterior, rows.copy(), kept
        self._roster = posterior._problem.roster
        self._positions = self._roster.positions(groups, len(rows))

    def probabilities(self, rows: FloatArray, groups: Any) -> FloatArray:
        """With shape (row, component), given that each row is in one of them."""
        return self._probabilities(rows, self._roster.positions(groups, len(rows)))

    def _probabilities(self, rows: FloatArray, positions: NDArray[np.uintp]) -> FloatArray:
        """A row that is too far from every component to tell gets their shares of the fit."""
        partition = self._posterior.partition()
        limits.NUMBERS.require(
            len(rows) * partition.n_clusters,
            f"the probabilities of {partition.n_clusters:,} components would be",
            "pass the rows in batches",
        )
        result = np.empty((len(rows), partition.n_clusters))
        for block in block_slices(len(rows), partition.n_clusters):
            labels = [self._roster.labels[position] for position in positions[block].tolist()]
            result[block] = partition.membership(rows[block, self._kept], labels)
        result += _NEGLIGIBLE * partition.clusters.rows.sum(axis=1)
        return np.asarray(result / result.sum(axis=1, keepdims=True))

    @cached_property
    def moments(self) -> Moments:
        """Of the fitted rows, weighted by their probabilities."""
        rows = self._rows
        shares = self._probabilities(rows, self._positions).T
        means = [np.average(rows, axis=0, weights=share) for share in shares]
        scatters = [np.atleast_2d(np.cov(rows.T, aweights=share, ddof=0)) for share in shares]
        return Moments(shares.mean(axis=1), np.array(means), np.array(scatters))
