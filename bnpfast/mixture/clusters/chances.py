"""The probability that a row is in each cluster of a point partition, through its atom.

Where groups have atoms of their own, the clusters grow with the groups, and a row could be in any
of them by way of a shared atom. So each group has a short list of clusters: those that are tied to
its own atoms, and those that shared atoms could give a probability above the tolerance.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bnpfast._base.arrays import FloatArray, IndexArray
from bnpfast.data.entries import Entries
from bnpfast.data.input.table import distinct
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.mixture.row_functions import Blocks, Leaders, RowFunction, owners_of_atoms
from bnpfast.results.records import Records

_TOLERANCE = 1e-3  # of a probability that is interpolated, or left off a list
_FEWEST_LISTED = 64  # cost so little that they are listed whatever their probability


class Ties(NamedTuple):
    """The share of an atom's rows that are in a cluster, which is -1 if it is not asked about."""

    atoms: IndexArray
    clusters: IndexArray
    shares: FloatArray


class Chances:
    def __init__(
        self,
        problem: MixtureProblem,
        records: Records,
        ties: Ties,
        n_clusters: int,
        *,
        of_all: bool,
    ) -> None:
        self._kernel, self._records = problem.kernel, records
        self._measures, owners = problem.measures(records), owners_of_atoms(records)[ties.atoms]
        common = np.arange(n_clusters)
        if not of_all:
            common = _within_reach(ties, owners, n_clusters, len(records))
        self._lists, places = _short_lists(ties, owners, common, n_clusters, len(problem.roster))
        self._n_places = self._lists.shape[1] + 1  # the last is for all that are not listed
        pairs, shares = distinct(ties.atoms * self._n_places + places % self._n_places, ties.shares)
        atoms, places = np.divmod(pairs, self._n_places)
        starts = np.searchsorted(atoms, np.arange(len(records.atoms) + 1))
        self._affinity = starts.astype(np.uintp), places.astype(np.uintp), shares.clip(max=1)

    def probabilities(self, entries: Entries) -> Blocks:
        """In blocks of shape (place, entry). With `of_all`, a cluster's place is its number."""
        for rows, values in self._function().evaluate(entries):
            block = np.maximum(values[:-1], 0)
            block /= np.maximum(block.sum(axis=0), 1)
            yield rows, block

    def likeliest(self, entries: Entries) -> Iterator[Leaders]:
        """Each entry's likeliest cluster. The last value is the chance of a new one."""
        for best in self._function().leaders(entries):
            yield best._replace(quantities=self._lists[entries.groups[best.rows], best.quantities])

    def certainties(self, entries: Entries, clusters: IndexArray) -> FloatArray:
        """Each entry's probability of its own cluster, and of a new one: (2, entry)."""
        result = np.empty((2, len(entries)))
        for rows, block in self._function().evaluate(entries):
            is_own = clusters[rows] == self._lists[entries.groups[rows]].T
            result[:, rows] = block[:-1].sum(axis=0, where=is_own), block[-1]
        return result

    def _function(self) -> RowFunction:
        def in_places(block: Entries) -> FloatArray:
            found = self._measures.membership(*block.query, self._n_places, *self._affinity)
            found[-1] = 1 - found.sum(axis=0)
            return found

        width = 4 * (self._n_places + self._kernel.dimension)
        return RowFunction(in_places, self._kernel, self._records, width, _TOLERANCE)


def _within_reach(ties: Ties, owners: IndexArray, n_clusters: int, n_draws: int) -> IndexArray:
    """Shared atoms give a row no more of a cluster than the sum of their shares in it."""
    is_shared = (owners == 0) & (ties.clusters >= 0)
    reach = np.bincount(ties.clusters[is_shared], ties.shares[is_shared], n_clusters) / n_draws
    count = max(_FEWEST_LISTED, np.count_nonzero(reach > _TOLERANCE))
    return np.sort(np.argsort(-reach, kind="stable")[:count])


def _short_lists(
    ties: Ties, owners: IndexArray, common: IndexArray, n_clusters: int, n_groups: int
) -> tuple[IndexArray, IndexArray]:
    """The clusters on each group's list, and each tie's place there, or -1.

    The common ones come first. A list is filled out with the first of them, where no tie leads.
    """
    place_of = np.full(n_clusters + 1, -1)
    place_of[common] = np.arange(len(common))
    places = place_of[ties.clusters]
    is_own = (places < 0) & (owners > 0) & (ties.clusters >= 0)
    pairs = (owners[is_own] - 1) * n_clusters + ties.clusters[is_own]
    pairs, pair_of = np.unique(pairs, return_inverse=True)
    groups, clusters = np.divmod(pairs, n_clusters)
    own_places = len(common) + np.arange(len(pairs)) - np.searchsorted(groups, groups)
    places[is_own] = own_places[pair_of]
    if len(pairs) == 0:
        return np.broadcast_to(common, (n_groups, len(common))), places
    lists = np.full((n_groups, own_places.max() + 1), common[0])
    lists[:, : len(common)], lists[groups, own_places] = common, clusters
    return lists, places
