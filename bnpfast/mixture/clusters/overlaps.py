"""Ties each draw's atoms to the clusters of a point partition."""

import numpy as np

from bnpfast._base.arrays import FloatArray, IndexArray, LabelArray
from bnpfast.data.input.table import distinct
from bnpfast.mixture.clusters.anchors import Anchors
from bnpfast.mixture.clusters.chances import Chances, Ties
from bnpfast.mixture.hierarchy.versions import blended, member_moments
from bnpfast.mixture.problem import MixtureProblem


class Overlaps:
    """The rows that each occupied atom of each draw has in common with each cluster."""

    def __init__(self, problem: MixtureProblem, anchors: Anchors, clusters: LabelArray) -> None:
        self._problem, self._records = problem, anchors.records
        self.n_clusters, labels = int(clusters.max()) + 1, anchors.atoms
        is_occupied = (labels >= 0) & (labels < self._records.atom_counts[:, None])
        pairs = (self._records.first_atoms[:, None] + labels) * self.n_clusters + clusters
        weights = anchors.weights
        if weights is not None:
            weights = np.broadcast_to(weights, labels.shape)[is_occupied]
        pairs, self._rows = distinct(pairs[is_occupied], weights)
        self._atoms, self._clusters = np.divmod(pairs, self.n_clusters)
        self._sizes, self._is_shared = np.bincount(clusters, anchors.weights), anchors.is_shared

    def chances(self, among: IndexArray, *, of_all: bool = False) -> Chances:
        """Of the clusters in `among`: all of them, or only those that a row's group may join."""
        numbers = np.full(self.n_clusters, -1)
        numbers[among] = np.arange(len(among))
        shares = self._rows / np.bincount(self._atoms, self._rows)[self._atoms]
        ties = Ties(self._atoms, numbers[self._clusters], shares)
        return Chances(self._problem, self._records, ties, len(among), of_all=of_all)

    def shared_probabilities(self) -> FloatArray:
        """That a random member of each cluster is in an atom or a stack of two or more groups."""
        is_shared = self._is_shared[self._atoms]
        shared_rows = np.bincount(self._clusters, self._rows * is_shared, self.n_clusters)
        return np.minimum(shared_rows / (self._sizes * len(self._records)), 1)

    def centres_and_spreads(self) -> FloatArray:
        """Of the blend of each cluster's atoms, as medians over draws: (2, cluster, dimension)."""
        draws = self._records.draw_of_atoms[self._atoms]
        pairs, pair_of = np.unique(self._clusters * len(self._records) + draws, return_inverse=True)
        shares = self._rows / np.bincount(pair_of, self._rows)[pair_of]
        moments = member_moments(self._problem, self._records)[:, self._atoms]
        centres, variances = blended(moments, shares, pair_of)
        starts = np.searchsorted(pairs // len(self._records), np.arange(1, self.n_clusters))
        by_cluster = np.split(np.stack([centres, np.sqrt(variances)]), starts, axis=1)
        return np.stack([_median_or_nan(values) for values in by_cluster], axis=1)


def _median_or_nan(values: FloatArray) -> FloatArray:
    if values.shape[1] == 0:  # a lone row that no draw happened to put in an occupied atom
        return np.full((2, values.shape[2]), np.nan)
    return np.asarray(np.median(values, axis=1))
