"""The posterior of the number of clusters."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from bnpfast._base import limits
from bnpfast._base.arrays import FloatArray
from bnpfast._base.frames import frame, labelled_columns
from bnpfast._base.text import (
    MORE_IN_PANDAS,
    MOST_LISTED,
    MOST_LISTED_GROUPS,
    Readable,
    TextTable,
    printable,
)
from bnpfast.data.input.groups import Roster

if TYPE_CHECKING:
    import pandas as pd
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
    """

    groups: list[Hashable]
    total: FloatArray
    shared: FloatArray
    by_group: FloatArray
    group_name: str | None

    @classmethod
    def of(cls, roster: Roster, draws: Mapping[str, NDArray[Any]]) -> Self:
        def law(counts: NDArray[Any]) -> FloatArray:
            return np.bincount(counts.ravel(), minlength=length) / counts.size

        length = int(draws["n_clusters_total"].max()) + 1
        subject = "the table of counts by groups would hold"
        limits.NUMBERS.require(len(roster) * length, subject, 'use draws["n_clusters"]')
        by_group = np.empty((len(roster), length))
        for group, row in enumerate(by_group):
            row[:] = law(draws["n_clusters"][..., group])
        total, shared = law(draws["n_clusters_total"]), law(draws["n_shared"])
        return cls(list(roster.labels), total, shared, by_group, roster.name)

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

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each number of clusters."""
        columns = {
            "clusters": np.arange(len(self.total)),
            "total": self.total,
            "shared": self.shared,
        }
        columns |= labelled_columns("group", self.groups, self.by_group)
        return frame(columns).set_index("clusters")

    def _sections(self) -> Sequence[str | TextTable]:
        shown = self.groups[:MOST_LISTED_GROUPS]
        laws = np.vstack([self.total, self.shared, self.by_group[: len(shown)]])
        counts = np.flatnonzero(laws.max(axis=0) >= min(_SMALLEST_SHOWN, laws.max()))
        rows = [[str(k), *(f"{p:.2f}" for p in laws[:, k])] for k in counts[:MOST_LISTED]]
        is_cut = len(counts) > MOST_LISTED or len(self.groups) > len(shown)
        headings = ["clusters", "total", "shared", *map(printable, shown)]
        return [TextTable([headings, *rows], MORE_IN_PANDAS if is_cut else "")]
