"""Ties each draw's atoms to the clusters of a point partition, and through them any row."""

from collections.abc import Iterator

import numpy as np

from bnpfast._base.arrays import FloatArray, IndexArray, LabelArray, SizeArray
from bnpfast._base.caching import cached_property
from bnpfast.data.entries import Entries
from bnpfast.data.input.table import distinct
from bnpfast.mixture.clusters.anchors import Anchors
from bnpfast.mixture.hierarchy.versions import blended, member_moments
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.mixture.row_functions import Leaders, RowFunction

_TOLERANCE = 1e-3  # of an interpolated probability


class Overlaps:
    """The rows that each occupied atom of each draw has in common with each cluster."""

    def __init__(self, problem: MixtureProblem, anchors: Anchors, clusters: LabelArray) -> None:
        self._records, self._measures = anchors.records, problem.measures(anchors.records)
        self._problem, self._kernel = problem, problem.kernel
        self.n_clusters, labels = int(clusters.max()) + 1, anchors.atoms
        is_occupied = (labels >= 0) & (labels < self._records.atom_counts[:, None])
        pairs = (self._records.first_atoms[:, None] + labels) * self.n_clusters + clusters
        weights = anchors.weights
        if weights is not None:
            weights = np.broadcast_to(weights, labels.shape)[is_occupied]
        pairs, self._rows = distinct(pairs[is_occupied], weights)
        self._atoms, self._clusters = np.divmod(pairs, self.n_clusters)
        self._sizes, self._is_shared = np.bincount(clusters, anchors.weights), anchors.is_shared

    def probabilities(
        self, entries: Entries, among: IndexArray
    ) -> Iterator[tuple[IndexArray, FloatArray]]:
        """That each entry is in each cluster of `among`, in blocks of shape (cluster, entry)."""
        for rows, values in self._chances(among).evaluate(entries):
            block = np.maximum(values[:-1], 0)
            block /= np.maximum(block.sum(axis=0), 1)
            yield rows, block

    def likeliest(self, entries: Entries, among: IndexArray) -> Iterator[Leaders]:
        """Each entry's likeliest cluster of `among`. The last value is the chance of a new one."""
        return self._chances(among).leaders(entries)

    def _chances(self, among: IndexArray) -> RowFunction:
        def in_clusters(block: Entries) -> FloatArray:
            found = self._measures.membership(*block.query, self.n_clusters, *self._affinity)
            return np.vstack([found[among], 1 - found.sum(axis=0)])

        width = 4 * (self.n_clusters + self._kernel.dimension)
        return RowFunction(in_clusters, self._kernel, self._records, width, _TOLERANCE)

    @cached_property
    def _affinity(self) -> tuple[SizeArray, SizeArray, FloatArray]:
        shares = self._rows / np.bincount(self._atoms, self._rows)[self._atoms]
        starts = np.searchsorted(self._atoms, np.arange(len(self._records.atoms) + 1))
        return starts.astype(np.uintp), self._clusters.astype(np.uintp), shares

    def certainties(self, entries: Entries, clusters: IndexArray) -> FloatArray:
        """Each entry's probability of its own cluster, and of one not in the list: (2, entry)."""
        result = np.empty((2, len(entries)))
        for rows, block in self._chances(np.arange(self.n_clusters)).evaluate(entries):
            result[:, rows] = block[clusters[rows], np.arange(len(rows))], block[-1]
        return result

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
