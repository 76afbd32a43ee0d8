"""One cut of the tree, and all that can be asked of it."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from bnpfast._base import limits
from bnpfast._base.arrays import AnyArray, FloatArray, IndexArray
from bnpfast._base.caching import cached_property
from bnpfast._base.checks import credible_level, true_or_false
from bnpfast._base.frames import AxesOption, DataFrame, frame, labelled_columns
from bnpfast._base.text import (
    MOST_LISTED,
    Readable,
    TextTable,
    counted,
    printable,
    unlisted_note,
)
from bnpfast._core.threads import interruptible
from bnpfast.data.entries import Entries
from bnpfast.data.input.columns import Values
from bnpfast.mixture.clusters.chances import Chances, Ties
from bnpfast.mixture.populations.abundance import Abundance, log_ratios, two_sets
from bnpfast.mixture.populations.borders import Borders
from bnpfast.mixture.populations.components import aligning_maps, rows_of_group
from bnpfast.mixture.populations.tree import Tree
from bnpfast.mixture.populations.unseen import label_unseen
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.mixture.queries import rows_for
from bnpfast.results.estimate import Curves, Estimate
from bnpfast.results.records import Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LABELLING_DRAWS = 100
_MOST_DOTS = 6000
_FARTHEST = 1e30  # in spreads, so that squares stay finite


class Populations(Readable):
    """Sets of components that stand for whole populations. They are numbered from 0, largest first.

    Attributes
    ----------
    labels : ndarray of shape (row,)
        Each input row's likeliest population, or -1 for a row with a count of 0.
    proportions : Estimate of shape (group, population)
        Each group's share in each population.
    location : ndarray of shape (population,) or (population, column)
        Each population's mean in a typical group.
    n_populations : int
        The number of populations.
    groups, columns : list
        The labels along those axes.
    """

    def __init__(
        self, problem: MixtureProblem, run: Run, tree: Tree, n: int | None, level: float
    ) -> None:
        self._problem, self._run, self._tree, self._cut = problem, run, tree, tree.cut(n)
        self._level, self.n_populations = credible_level(level), int(self._cut.max()) + 1
        self.groups, self.columns = list(problem.roster.labels), problem.column_labels
        self._borders = Borders(tree.leaves, self._cut)
        self._of_leaves = self._borders.shares()
        sizes = self._of_leaves.T * tree.leaves.sizes
        self._shares = sizes.sum(axis=1) / sizes.sum()
        self.location = problem.restore(sizes @ tree.leaves.means / sizes.sum(axis=1)[:, None])

    # ---- Rows ----

    @property
    def labels(self) -> IndexArray:
        return np.append(self._of_entries, -1)[self._problem.data.entry_of_rows()]

    @cached_property
    def _of_entries(self) -> IndexArray:
        if not self._problem.has_data:
            raise ValueError("this posterior has no rows to label; pass them to predict()")
        return self._likeliest(self._problem.data.entries())

    @interruptible
    def _likeliest(self, entries: Entries) -> IndexArray:
        records = self._run.records.spread_over(_LABELLING_DRAWS)
        found = self._cut[self._tree.leaves_of(records)]
        ties = Ties(np.arange(len(found)), found, np.ones(len(found)))
        chances = Chances(self._problem, records, ties, self.n_populations, of_all=True)
        shifts, stretches = aligning_maps(self._problem, records)
        labels = np.empty(len(entries), np.intp)
        for rows, block in chances.probabilities(entries):
            some = entries[rows]
            x = shifts[some.groups] + stretches[some.groups] * _middles(some, np.nan)
            labels[rows] = self._borders.labels(x, block.T)
        return labels

    def predict(self, y: Values, groups: Any = None) -> IndexArray:
        """Each new row's likeliest population.

        Without `groups`, the rows are taken for one group that was not in the fit, and show how it
        differs from the others. So pass all of its rows together.
        """
        problem = self._problem
        is_unseen = groups is None and len(self.groups) > 1
        new = rows_for(problem, y, self.groups[0] if is_unseen else groups, as_recorded=True)
        if not is_unseen:
            return new.in_given_order(self._likeliest(new.entries))
        points = _middles(new.entries)
        return label_unseen(problem, self._run.records, self._tree, self._cut, points)

    # ---- Groups ----

    @cached_property
    def _leaves(self) -> IndexArray:
        return self._tree.leaves_of(self._run.records)

    def _totals(self, of_atoms: FloatArray) -> FloatArray:
        """With shape (population, draw)."""
        from scipy.sparse import csr_array

        starts = np.append(self._run.records.first_atoms, len(of_atoms))
        shape = len(starts) - 1, len(self._cut)
        return np.asarray(csr_array((of_atoms, self._leaves, starts), shape) @ self._of_leaves).T

    def _proportions(self, groups: slice, populations: slice) -> FloatArray:
        problem, records = self._problem, self._run.records
        weights = np.array(
            [
                self._totals(problem.in_group(records, group).atom("weight"))
                for group in range(len(self.groups))[groups]
            ]
        )
        return np.asarray(weights[:, populations] / weights.sum(axis=1, keepdims=True))

    @cached_property
    def proportions(self) -> Estimate:
        numbers: AnyArray = np.arange(self.n_populations)
        curves = Curves(self._proportions, *self._run.shape, self.groups, numbers, "population")
        named = replace(curves, name="proportion", group_name=self._problem.roster.name)
        return Estimate(named, self._level)

    def compare(
        self, a: Iterable[Hashable], b: Iterable[Hashable], paired: bool = False
    ) -> Abundance:
        """Each population's log ratio of proportions, in the groups `a` over the groups `b`.

        The groups are the replicates, so each list needs two or more. If they are `paired`, list
        them in matching order.
        """
        problem, records, paired = self._problem, self._run.records, true_or_false(paired, "paired")
        sides = two_sets(problem.roster, a, b, paired)
        size = sum(map(len, sides)) * self.n_populations * len(records)
        limits.NUMBERS.require(size, "the groups' draws would hold", "compare fewer groups")
        first, second = (
            np.array([self._totals(rows_of_group(problem, records, group)) for group in side])
            for side in sides
        )
        draws = log_ratios(first, second, paired).reshape(-1, *self._run.shape)
        curves = Curves.of_numbers(draws, range(self.n_populations))
        named = replace(curves, name="log ratio of proportions", group_name="population")
        return Abundance(named, self._level)

    # ---- Display ----

    def to_pandas(self) -> DataFrame:
        """A row for each population, with its location and its proportion of every group."""
        places = self.location.reshape(self.n_populations, -1).T
        columns = labelled_columns("location", self.columns, places)
        columns |= labelled_columns("proportion", self.groups, self.proportions.mean)
        return frame({"population": range(self.n_populations), **columns}).set_index("population")

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw a heatmap of the populations' locations in each column."""
        from bnpfast.plots.populations import plot_locations

        places = self.location.reshape(self.n_populations, -1)
        return plot_locations(places, self._shares, self._problem.columns, ax)

    def plot_rows(
        self, columns: list[Hashable] | None = None, *, ax: AxesOption = None
    ) -> AnyArray:
        """Draw some rows, coloured by population, for each pair of up to 8 `columns`."""
        from bnpfast.plots.pairs import choose_columns
        from bnpfast.plots.populations import plot_rows

        problem, labels = self._problem, self._of_entries
        shown = choose_columns(columns, problem.dimension, problem.position_of_column)
        entries = problem.data.entries()
        chosen = np.random.default_rng(0).permutation(len(entries))[:_MOST_DOTS]
        values = problem.restore(_middles(entries[chosen])).reshape(len(chosen), -1)
        return plot_rows(
            values, entries.weights[chosen], labels[chosen], problem.columns, shown, ax
        )

    def _sections(self) -> Sequence[str | TextTable]:
        names = [f"at {printable(column)}" for column in self.columns]
        if not self._problem.kernel.has_column_axis:
            names = ["location"]
        places = self.location.reshape(self.n_populations, -1)
        widths = [np.ptp(column.plot_range) for column in self._problem.columns]
        decimals = (2 - np.floor(np.log10(widths))).astype(int).tolist()
        rows = [
            [str(k), f"{self._shares[k]:.2%}", *(f"{x + 0:.12g}" for x in map(round, at, decimals))]
            for k, at in enumerate(places[:MOST_LISTED].tolist())
        ]
        note = unlisted_note(self.n_populations, ", in to_pandas()")
        table = TextTable([["population", "share", *names], *rows], note)
        return [f"{counted(self.n_populations, 'population')}.", table]


def _middles(entries: Entries, of_censored: float | None = None) -> FloatArray:
    """With shape (entry, column). By default, a censored value is put at its limit."""
    lower = entries.lower
    ends = np.stack([lower, lower if entries.upper is None else entries.upper.reshape(lower.shape)])
    other = np.nan_to_num(ends[::-1], posinf=0, neginf=0) if of_censored is None else of_censored
    return np.asarray(np.where(np.isinf(ends), other, ends.clip(-_FARTHEST, _FARTHEST)).mean(0).T)
