"""One tree for the posterior, from the trees of some of its draws.

Components do not last from draw to draw, so those of a few draws serve as *leaves*. Each draw votes
on whether the places of two leaves are in one population, and average linkage joins the leaves by
those votes. Any other component goes with the leaf that is likeliest at its mean.
"""

from typing import Literal

import numpy as np

from bnpfast._base.arrays import FloatArray, IndexArray
from bnpfast._core.threads import interruptible
from bnpfast.mixture.populations.components import Components, rows_of_group, usual_maps
from bnpfast.mixture.populations.merging import merging_heights
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.results.records import Records

_VOTING_DRAWS, _VOTERS_PER_LEAF_DRAW = 32, 4
_FEWEST_ROWS, _LEAST_SHARE = 10, 0.02  # a smaller component than both is taken for strays
_MOST_COMPONENTS, _MOST_GROUPS = 150, 100  # the largest that are merged, and that show imbalance
_SHARPNESS = 4  # of a vote, which is all but yes or no, and yet keeps the order of the heights
_SPARE_CUTS = 50  # tried beyond the number that is asked for, as some branches hold no rows


class Tree:
    def __init__(self, problem: MixtureProblem, records: Records) -> None:
        from scipy.cluster.hierarchy import linkage
        from scipy.spatial.distance import squareform

        self._problem, records = problem, records.spread_over(_VOTING_DRAWS)
        sizes, draws = records.atom("size"), records.draw_of_atoms
        self._fewest_rows = min(_FEWEST_ROWS, _LEAST_SHARE * sizes.sum() / len(records))
        ranks = np.argsort(np.lexsort((-sizes, draws))) - records.first_atoms[draws]
        is_large = (sizes >= self._fewest_rows) & (ranks < _MOST_COMPONENTS)
        atoms = np.flatnonzero(is_large | (ranks == 0))
        components, draws = Components.of(problem, records, atoms), draws[atoms]
        groups = np.argsort(-problem.roster.sizes, kind="stable")[:_MOST_GROUPS]
        rows = np.column_stack([rows_of_group(problem, records, g)[atoms] for g in groups])
        is_leaf = draws % _VOTERS_PER_LEAF_DRAW == 0
        self.leaves, self.draw_of_leaves = components[is_leaf], draws[is_leaf]
        self._rows = self.leaves.sizes * (self.draw_of_leaves == np.unique(draws[is_leaf])[:, None])
        voters = (draws == draw for draw in range(len(records)))
        votes = sum(self._votes(components[own], rows[own]) for own in voters) / len(records)
        pairs = squareform(np.asarray(votes, float), checks=False)
        self._merges = linkage(pairs, "average") if len(pairs) else None
        self._chances = self.leaves.chances(self.leaves.means)

    @interruptible
    def _votes(self, components: Components, rows: FloatArray) -> FloatArray:
        """For each pair of leaves, from 0 for together to 1 for apart."""
        hosts = components.likeliest(self.leaves.means)
        odds = merging_heights(components, rows) ** _SHARPNESS
        return np.asarray((odds / (1 + odds))[np.ix_(hosts, hosts)])

    def cut(self, n: int | None) -> IndexArray:
        """Each leaf's population, numbered from the largest."""
        if n is None:
            return self._settled(self._branches(0.5, "distance"))
        for count in range(n, min(n + _SPARE_CUTS, len(self.leaves)) + 1):
            found = self._settled(self._branches(count, "maxclust"), n)
            if found.max() + 1 == n:
                return found
        raise ValueError(
            f"n is {n:,}, but the fit's components do not make so many populations; give fewer"
        )

    def _branches(self, threshold: float, criterion: Literal["distance", "maxclust"]) -> IndexArray:
        from scipy.cluster.hierarchy import fcluster

        if self._merges is None:
            return np.zeros(1, np.intp)
        return np.asarray(fcluster(self._merges, threshold, criterion) - 1, np.intp)

    def _settled(self, branches: IndexArray, most: int | None = None) -> IndexArray:
        """Moves each leaf to the branch that is densest there, and drops those that draws lack."""
        densities = self._chances @ np.eye(branches.max() + 1)[branches]
        likeliest = densities.argmax(axis=1)
        rows = np.median(self._rows @ np.eye(likeliest.max() + 1)[likeliest], axis=0)
        found = np.argsort(np.lexsort((-np.bincount(likeliest), -rows)))[likeliest]
        is_stray = found >= np.clip(np.sum(rows >= self._fewest_rows), 1, most)
        if is_stray.any():
            hosts = self.leaves[~is_stray].likeliest(self.leaves.means[is_stray])
            found[is_stray] = found[~is_stray][hosts]
        return np.asarray(found)

    @interruptible
    def leaves_of(self, records: Records) -> IndexArray:
        """For each atom of any of the posterior's draws."""
        shifts, stretches = usual_maps(self._problem, records)[:, records.draw_of_atoms]
        means = self._problem.kernel.means(records.parameters("atoms"))
        return self.leaves.likeliest(shifts + stretches * means)
