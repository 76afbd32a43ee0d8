"""The clusters of a point partition, seen as the components of a finite mixture."""

from typing import Any, NamedTuple

import numpy as np

from bnpfast._base.arrays import BoolArray, FloatArray, IndexArray
from bnpfast._base.caching import cached_property
from bnpfast.mixture.posterior import MixturePosterior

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
        self, posterior: MixturePosterior, rows: FloatArray, kept: BoolArray, groups: Any
    ) -> None:
        self._posterior, self._rows, self._kept = posterior, rows.copy(), kept
        self._roster = posterior._problem.roster
        self._positions = self._roster.positions(groups, len(rows))

    def likeliest(self, rows: FloatArray, groups: Any) -> IndexArray:
        return self._posterior.partition()._likeliest(rows[:, self._kept], groups)[0]

    def probabilities(self, rows: FloatArray, groups: Any) -> FloatArray:
        """With shape (row, component), given that each row is in one of them.

        A row that is too far from every component to tell gets their shares of the fit.
        """
        partition = self._posterior.partition()
        result = partition.membership(rows[:, self._kept], groups)
        result += _NEGLIGIBLE * partition.clusters.rows.sum(axis=1)
        result /= result.sum(axis=1, keepdims=True)
        return result

    @cached_property
    def moments(self) -> Moments:
        """Of the fitted rows, weighted by their probabilities."""
        rows, labels = self._rows, self._roster.labels
        shares = self.probabilities(rows, [labels[k] for k in self._positions.tolist()]).T
        means = [np.average(rows, axis=0, weights=share) for share in shares]
        scatters = [np.atleast_2d(np.cov(rows.T, aweights=share, ddof=0)) for share in shares]
        return Moments(shares.mean(axis=1), np.array(means), np.array(scatters))
