"""Tables of clusters: the posterior of their number, and those of a point partition."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bnpfast._base import limits
from bnpfast._base.arrays import AnyArray, FloatArray
from bnpfast._base.frames import DataFrame, Draws, frame, labelled_columns
from bnpfast._base.text import (
    MORE_IN_PANDAS,
    MOST_LISTED,
    MOST_LISTED_GROUPS,
    Readable,
    TextTable,
    digits_to_resolve,
    printable,
)
from bnpfast.data.input.groups import Roster
from bnpfast.mixture.checks import check_all_counts
from bnpfast.results.diagnostics import Check
from bnpfast.results.summary import aside

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SMALLEST_SHOWN = 0.005


@dataclass(frozen=True, repr=False, eq=False)
class ClusterCounts(Readable):
    """The posterior of the number of clusters. Entry k of each array is the probability of k.

    Attributes
    ----------
    total, shared : ndarray of shape (k,)
        For all clusters, and for those with members from two or more groups.
    by_group : ndarray of shape (group, k)
        For the clusters with members from each group.
    groups : list
        The labels along the group axis.
    check : Check
        Whether the chains agree on these counts. `converged` covers only those of the clusters
        that hold 1% or more of some group.
    """

    groups: list[Hashable]
    total: FloatArray
    shared: FloatArray
    by_group: FloatArray
    group_name: str | None
    check: Check

    @classmethod
    def of(cls, roster: Roster, draws: Draws) -> Self:
        def law(counts: AnyArray) -> FloatArray:
            return np.bincount(counts.ravel(), minlength=length) / counts.size

        length = int(draws["n_clusters_total"].max()) + 1
        subject = "the table of counts by groups would hold"
        limits.NUMBERS.require(len(roster) * length, subject, 'use draws["n_clusters"]')
        by_group = np.empty((len(roster), length))
        for group, row in enumerate(by_group):
            row[:] = law(draws["n_clusters"][..., group])
        total, shared = law(draws["n_clusters_total"]), law(draws["n_shared"])
        check = check_all_counts(roster, draws)
        return cls(list(roster.labels), total, shared, by_group, roster.name, check)

    def plot(self, *, groups: list[Hashable] | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw a row of bars for the total, the shared clusters and each of up to 36 `groups`.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> post.n_clusters().plot().get_xlabel()
        'number of clusters'
        """
        from bnpfast.plots.cluster_counts import plot_cluster_counts

        by_group = dict(zip(self.groups, self.by_group, strict=True))
        return plot_cluster_counts(self.total, self.shared, by_group, self.group_name, groups, ax)

    def to_pandas(self) -> DataFrame:
        """A row for each number of clusters."""
        columns = {"total": self.total, "shared": self.shared}
        columns |= labelled_columns("group", self.groups, self.by_group)
        return frame({"clusters": np.arange(len(self.total)), **columns}).set_index("clusters")

    def _sections(self) -> Sequence[str | TextTable]:
        shown = self.groups[:MOST_LISTED_GROUPS]
        laws = np.vstack([self.total, self.shared, self.by_group[: len(shown)]])
        counts = np.flatnonzero(laws.max(axis=0) >= min(_SMALLEST_SHOWN, laws.max()))
        rows = [[str(k), *(f"{p:.2f}" for p in laws[:, k])] for k in counts[:MOST_LISTED]]
        is_cut = len(counts) > MOST_LISTED or len(self.groups) > len(shown)
        headings = ["clusters", "total", "shared", *map(printable, shown)]
        return [TextTable([headings, *rows], MORE_IN_PANDAS if is_cut else ""), aside(self.check)]


@dataclass(frozen=True, repr=False, eq=False)
class ClusterTable(Readable):
    """A row for each cluster, in the order of their labels, which is by size.

    Attributes
    ----------
    location, spread : ndarray of shape (cluster,) or (cluster, column)
        The mean and standard deviation of the components that its members are in, as posterior
        medians. In a hierarchy each member counts with its group's version, so `spread` includes
        the differences between groups. With a `support`, both are taken on the transformed scale
        and mapped back.
    rows, weights : ndarray of shape (cluster, group)
        Its rows in each group, as counts and as shares of the group.
    probability_shared : ndarray of shape (cluster,)
        The probability that a random member's component has rows from two or more groups, or is
        in a stack.
    groups, columns : list
        The labels along those axes. `columns` is None for one measurement.
    """

    groups: list[Hashable]
    columns: list[Hashable] | None  # None for one measurement per row
    location: FloatArray
    spread: FloatArray
    rows: FloatArray
    probability_shared: FloatArray

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def weights(self) -> FloatArray:
        return np.asarray(self.rows / self.rows.sum(axis=0))

    def to_pandas(self) -> DataFrame:
        """A row for each cluster, with its weight in every group."""
        columns: dict[str, Any] = {
            "cluster": np.arange(len(self)),
            "rows": self.rows.sum(axis=1).astype(np.int64),
        }
        for name, values in (("location", self.location), ("spread", self.spread)):
            labels = [name] if self.columns is None else [f"{name}[{c}]" for c in self.columns]
            columns |= dict(zip(labels, values.reshape(len(self), -1).T, strict=True))
        columns["probability_shared"] = self.probability_shared
        columns |= labelled_columns("weight", self.groups, self.weights.T)
        return frame(columns).set_index("cluster")

    def _sections(self) -> Sequence[str | TextTable]:
        shown = self.groups[:MOST_LISTED_GROUPS]
        headings = ["cluster", "rows", *self._place_headings(), "P(shared)", *map(printable, shown)]
        counts = self.rows[:, : len(shown)]
        weights = counts / counts.sum(axis=0)
        rows = [
            [
                str(k),
                f"{self.rows[k].sum():,.0f}",
                *self._place(k),
                f"{self.probability_shared[k]:.2f}",
                *(f"{weight:.1%}" if weight else "-" for weight in weights[k]),
            ]
            for k in range(min(len(self), MOST_LISTED))
        ]
        is_cut = len(self) > MOST_LISTED or len(self.groups) > len(shown)
        return [TextTable([headings, *rows], MORE_IN_PANDAS if is_cut else "")]

    def _place_headings(self) -> list[str]:
        if self.columns is None:
            return ["location", "spread"]
        return [f"at {printable(column)}" for column in self.columns]

    def _place(self, k: int) -> list[str]:
        if self.columns is None:
            return list(_to_precision(self.location[k], self.spread[k]))
        both = map(_to_precision, self.location[k], self.spread[k])
        return [location for location, _ in both]


def _to_precision(location: float, spread: float) -> tuple[str, str]:
    return f"{location:.{digits_to_resolve(location, spread)}g}", f"{spread:.3g}"
