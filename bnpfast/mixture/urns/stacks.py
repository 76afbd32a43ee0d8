"""Finds the atoms of each draw that are copies of one population.

Shared atoms have the same relative weights in every group. So a group with more of a population
than that allows gets an own atom on top of the shared one, or each group gets an own atom there.
Such a pair is a stack if the groups use the two in different proportions, and the data cannot tell
them apart by centre or by shape. docs/shared-clusters.md states the rule.
"""

from collections.abc import Iterator

import numpy as np

from bnpfast._base.arrays import FloatArray, IndexArray
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.mixture.row_functions import block_slices
from bnpfast.results.records import Records

_FEWEST_ROWS = 10  # in each atom of a stack
_LEAST_IMBALANCE = 10  # Pearson's chi-squared, for the table of groups by the two atoms
# The chance that a draw of two copies fails the test of centres, or that of shapes. It halves each
# time their rows double, so that false splits die out as samples grow.
_FIRST_TAIL, _ROWS_AT_FIRST_TAIL = 0.05, 128
_WIDEST_GAP = 1  # beyond noise: the divergence of centres that are one standard deviation apart
_FEWEST_HOSTS, _COMPARED_VALUES = 32, 2e7


def roots_of_stacks(problem: MixtureProblem, records: Records) -> IndexArray:
    """For each atom, the largest one of its stack, which may be itself.

    An atom joins only the nearest of the larger ones, so a small vague atom never bridges two.
    """
    parents = np.arange(len(records.atoms))
    if problem.sharing != "urns" or len(problem.roster) == 1 or problem.model.z == 1:
        return parents
    atoms, least = _Atoms(problem, records), np.full(len(parents), np.inf)
    for guests, hosts in atoms.pairs():
        gaps = atoms.gaps(guests, hosts)
        np.minimum.at(least, guests, gaps)
        closest = np.flatnonzero((gaps == least[guests]) & np.isfinite(gaps))
        nearest = closest[np.unique(guests[closest], return_index=True)[1]]
        parents[guests[nearest]] = hosts[nearest]
    while (parents[parents] != parents).any():
        parents = parents[parents]
    return parents


class _Atoms:
    def __init__(self, problem: MixtureProblem, records: Records) -> None:
        from scipy.special import chdtri

        self._d, self._kernel = problem.dimension, problem.kernel
        self._draws = records.draw_of_atoms
        self._urns = records.atom("urn").astype(np.intp)
        self._sizes = records.atom("size")
        self._parameters = records.parameters("atoms")
        self._means, self._variances = problem.kernel.moments(self._parameters)
        shares = records.group("share")
        self._shares = shares / shares.sum(axis=1, keepdims=True)
        n_shape = self._kernel.n_covariance_parameters
        tails = _FIRST_TAIL / 2.0 ** np.arange(1 + int(_doublings(2 * self._sizes.max(initial=1))))
        self._critical = 2 * chdtri([[self._d], [n_shape]], tails)
        self._widest_limit = _WIDEST_GAP + self._critical[0, -1] / (_FEWEST_ROWS / 2)

    def pairs(self) -> Iterator[tuple[IndexArray, IndexArray]]:
        """Atoms (guests) and larger ones in other urns of their draw (hosts), guest by guest.

        With very many atoms in a draw, only the largest are tried as hosts.
        """
        ranked = np.flatnonzero(self._sizes >= _FEWEST_ROWS)
        ranked = ranked[np.lexsort((-self._sizes[ranked], self._draws[ranked]))]
        firsts = np.searchsorted(self._draws[ranked], self._draws[ranked])
        most = max(_FEWEST_HOSTS, int(_COMPARED_VALUES / (1 + len(ranked) * self._d)))
        n_hosts = np.minimum(np.arange(len(ranked)) - firsts, most)
        for block in block_slices(len(ranked), 4 * self._d * (1 + int(n_hosts.max(initial=0)))):
            places, ranks = np.nonzero(np.arange(n_hosts[block].max()) < n_hosts[block, None])
            guests, hosts = ranked[block][places], ranked[firsts[block][places] + ranks]
            are_apart = self._urns[guests] != self._urns[hosts]
            yield guests[are_apart], hosts[are_apart]

    def gaps(self, a: IndexArray, b: IndexArray) -> FloatArray:
        """The symmetric Kullback-Leibler divergence of each pair that is a stack, or infinity."""
        # One column at a time gives a cheap lower bound, which rules out most pairs.
        offsets = self._means.take(a, axis=0) - self._means.take(b, axis=0)
        bounds = _gaps_of_centres(offsets, *self._variances.take([a, b], axis=0)).max(axis=1)
        near, gaps = np.flatnonzero(bounds < self._widest_limit), np.full(len(a), np.inf)
        limits = self._limits(a[near], b[near])
        is_near = bounds[near] < limits[0]
        near, limits = near[is_near], limits[:, is_near]
        for block in block_slices(len(near), 8 * self._parameters.shape[1]):
            chosen = near[block]
            parts = self._kernel.divergences(*self._parameters[[a[chosen], b[chosen]]])
            gaps[chosen] = np.where((parts < limits[:, block]).all(axis=0), sum(parts), np.inf)
        return gaps

    def _limits(self, a: IndexArray, b: IndexArray) -> FloatArray:
        """On the divergences of centres and of shapes, with shape (2, pair).

        Times the rows that inform it, each would be chi-squared for estimates of two copies, and
        is twice that for posterior draws. Rows inform it only as far as their group tells which of
        the two they are in: `informed` is the sum of squares of that label between groups.
        """
        total = self._sizes[a] + self._sizes[b]
        labelled = self._sizes[a] * self._sizes[b] / total
        informed = labelled - self._within_group(a, b)
        is_uneven = total * informed > _LEAST_IMBALANCE * labelled
        critical = self._critical[:, _doublings(total)]
        noise = np.divide(critical, informed, out=np.zeros((2, len(a))), where=is_uneven)
        return np.asarray(np.minimum(noise, _WIDEST_GAP + critical / labelled))

    def _within_group(self, a: IndexArray, b: IndexArray) -> FloatArray:
        """The label's sum of squares in the one group that can have rows in both atoms."""
        own, other = np.where(self._urns[a] > 0, [a, b], [b, a])
        share = self._shares[self._draws[own], self._urns[own] - 1] * (self._urns[other] == 0)
        beneath = share * self._sizes[other]
        return np.asarray(self._sizes[own] * beneath / (self._sizes[own] + beneath))


def _doublings(rows: FloatArray) -> IndexArray:
    return np.asarray(np.log2(rows / _ROWS_AT_FIRST_TAIL).clip(0), np.intp)


def _gaps_of_centres(offsets: FloatArray, first: FloatArray, second: FloatArray) -> FloatArray:
    """In each column, given the two atoms' variances."""
    return np.asarray(offsets**2 * (1 / first + 1 / second) / 2)
