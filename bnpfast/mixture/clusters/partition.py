"""One partition of the rows that stands for the posterior, and how sure it is."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from bnpfast._base import limits
from bnpfast._base.arrays import BoolArray, FloatArray, IndexArray, LabelArray
from bnpfast._base.caching import cached_property
from bnpfast._base.checks import credible_level
from bnpfast._base.frames import DataFrame, frame
from bnpfast._base.text import Readable, TextTable, counted
from bnpfast._core import clustering
from bnpfast._core.threads import interruptible
from bnpfast.data.entries import NewRows
from bnpfast.data.input.columns import Values
from bnpfast.mixture.clusters.anchors import Anchors
from bnpfast.mixture.clusters.chances import Chances
from bnpfast.mixture.clusters.overlaps import Overlaps
from bnpfast.mixture.clusters.tables import ClusterTable
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.mixture.queries import rows_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Loss: TypeAlias = Literal["vi", "binder"]


@dataclass(frozen=True, eq=False)
class CredibleBall:
    """The smallest ball around a partition that holds `level` of the posterior.

    Attributes
    ----------
    level : float
        The posterior probability that was asked for.
    radius : float
        The greatest distance from the partition within the ball, in the units of the loss.
    rows : ndarray
        The input rows that the bounds label: all of them, or the subsample of a large fit.
    coarsest, finest, farthest : ndarray
        Wade and Ghahramani's (2018) bounds: the draws in the ball with the fewest clusters, with
        the most, and at the greatest distance.
    """

    level: float
    radius: float
    rows: IndexArray
    coarsest: IndexArray
    finest: IndexArray
    farthest: IndexArray


class Partition(Readable):
    """The partition with the least expected loss. Clusters are numbered from 0, largest first.

    Attributes
    ----------
    labels : ndarray of shape (row,)
        Each input row's cluster, or -1 for a row with a count of 0.
    certainty : ndarray of shape (row,)
        Each row's `membership` of that cluster.
    clusters : ClusterTable
        The place and size of each cluster, and whether it is shared.
    n_clusters : int
        The number of clusters.
    loss : "vi" or "binder"
        The loss that the search minimised.
    expected_loss : float
        Variation of information in bits, or Binder's loss as the share of pairs that are wrong.
    """

    def __init__(self, problem: MixtureProblem, anchors: Anchors, loss: Loss) -> None:
        self._problem, self._anchors, self.loss = problem, anchors, loss
        labels, weights, code = anchors.labels, anchors.weights, clustering.LOSSES[loss]
        found = clustering.search(labels, weights, loss=code, seed=0)
        self._distances = clustering.distances(labels, weights, found, loss=code)
        self.expected_loss = float(self._distances.mean())
        self._overlaps = Overlaps(problem, anchors, found)
        chosen, self._certainty = self._label_entries(found)
        self._renumber(chosen)

    def _label_entries(self, found: LabelArray) -> tuple[IndexArray, FloatArray]:
        """If the search saw only a subsample, every entry goes to its likeliest cluster."""
        anchors, entries = self._anchors, self._problem.data.entries()
        chosen, chances = np.empty(len(entries), np.intp), np.empty((2, len(entries)))
        of_clusters = self._overlaps.chances(np.arange(self._overlaps.n_clusters))
        if anchors.weights is None:
            chosen[anchors.entries] = found
            chances = of_clusters.certainties(entries, chosen)
        else:
            for best in of_clusters.likeliest(entries):
                chosen[best.rows] = best.quantities
                chances[:, best.rows] = best.values, best.last_values
        is_lone = np.bincount(found, anchors.weights) < 1.5
        return chosen, (chances[0] + is_lone[chosen] * chances[1]).clip(0, 1)

    def _renumber(self, chosen: IndexArray) -> None:
        """Renumber the clusters by their final sizes, and leave out any that got no row."""
        sizes = np.bincount(chosen, self._problem.data.entries().weights, self._overlaps.n_clusters)
        self._kept = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        self.n_clusters = len(self._kept)
        numbers = np.empty(len(sizes), np.intp)
        numbers[self._kept] = np.arange(self.n_clusters)
        self._labels = numbers[chosen]

    def _rows_by_group(self) -> FloatArray:
        entries, n_groups = self._problem.data.entries(), len(self._problem.roster)
        size = self.n_clusters * n_groups
        subject = "the table of clusters by groups would hold"
        limits.NUMBERS.require(size, subject, "use the partition's labels, or merge some groups")
        pairs = self._labels * n_groups + entries.groups.astype(np.intp)
        return np.asarray(np.bincount(pairs, entries.weights, size), float).reshape(-1, n_groups)

    @cached_property
    def _entry_of_rows(self) -> IndexArray:
        return self._problem.data.entry_of_rows()

    @cached_property
    def _all_chances(self) -> Chances:
        return self._overlaps.chances(self._kept, of_all=True)

    @cached_property
    def _best_chances(self) -> Chances:
        return self._overlaps.chances(self._kept)

    @property
    def labels(self) -> IndexArray:
        return np.append(self._labels, -1)[self._entry_of_rows]

    @property
    def certainty(self) -> FloatArray:
        return np.append(self._certainty, np.nan)[self._entry_of_rows]

    @cached_property
    def clusters(self) -> ClusterTable:
        problem = self._problem
        centre, spread = self._overlaps.centres_and_spreads()[:, self._kept]
        spreads = [
            column.scaling.widths(centre[:, c] - spread[:, c], centre[:, c] + spread[:, c]) / 2
            for c, column in enumerate(problem.columns)
        ]
        return ClusterTable(
            groups=list(problem.roster.labels),
            columns=problem.column_labels if problem.kernel.has_column_axis else None,
            location=problem.restore(centre),
            spread=np.stack(spreads, axis=-1) if problem.kernel.has_column_axis else spreads[0],
            rows=self._rows_by_group(),
            probability_shared=self._overlaps.shared_probabilities()[self._kept],
        )

    def credible_ball(self, level: float = 0.95) -> CredibleBall:
        """How far from this partition the posterior reaches."""
        level, distances = credible_level(level), self._distances
        radius = float(np.quantile(distances, level, method="inverted_cdf"))
        inside = np.flatnonzero(distances <= radius)
        inside = inside[np.argsort(-distances[inside], kind="stable")]
        ordered = np.sort(self._anchors.labels[inside], axis=1)
        sizes = 1 + ((np.diff(ordered) != 0) | (ordered[:, 1:] < 0)).sum(axis=1)
        rows, anchors = self._anchor_rows()
        bounds = self._anchors.labels[inside[[sizes.argmin(), sizes.argmax(), 0]]][:, anchors]
        return CredibleBall(level, radius, rows, *map(_numbered_from_zero, bounds))

    def _anchor_rows(self) -> tuple[IndexArray, IndexArray]:
        """Pairs off each entry's anchors with its input rows, in order, while both last."""
        anchored = self._anchors.entries
        rows = np.flatnonzero(np.isin(self._entry_of_rows, anchored, kind="table"))
        rows = rows[np.argsort(self._entry_of_rows[rows], kind="stable")]
        entries = self._entry_of_rows[rows]
        turns = np.arange(len(rows)) - np.searchsorted(entries, entries)
        anchors = np.searchsorted(anchored, entries) + turns
        is_paired = anchors < np.searchsorted(anchored, entries, side="right")
        order = np.argsort(rows[is_paired])
        return rows[is_paired][order], anchors[is_paired][order]

    def membership(self, y: Values, groups: Any = None) -> FloatArray:
        """The probability that each new row belongs to each cluster, with shape (row, cluster).

        What a row lacks of 1 is the probability that it belongs to none of them.
        """
        new = rows_for(self._problem, y, groups, as_recorded=True)
        limits.NUMBERS.require(
            len(new.order) * self.n_clusters,
            f"the probabilities of {self.n_clusters:,} clusters would be",
            "pass the rows in batches, or use predict()",
        )
        return self._membership_of(new)

    @interruptible
    def _membership_of(self, new: NewRows) -> FloatArray:
        result = np.empty((len(new.order), self.n_clusters))
        for rows, block in self._all_chances.probabilities(new.entries):
            result[new.order[rows]] = block.T
        return result

    def predict(self, y: Values, groups: Any = None) -> IndexArray:
        """Each new row's likeliest cluster, or -1 if it more likely belongs to none of them."""
        clusters, is_in_none = self._likeliest(y, groups)
        return np.where(is_in_none, -1, clusters)

    def _likeliest(self, y: Values, groups: Any) -> tuple[IndexArray, BoolArray]:
        """Each new row's likeliest cluster, and whether none of them is likelier still."""
        return self._likeliest_of(rows_for(self._problem, y, groups, as_recorded=True))

    @interruptible
    def _likeliest_of(self, new: NewRows) -> tuple[IndexArray, BoolArray]:
        clusters, is_in_none = np.empty(len(new.order), np.intp), np.empty(len(new.order), bool)
        for best in self._best_chances.likeliest(new.entries):
            rows = new.order[best.rows]
            clusters[rows], is_in_none[rows] = best.quantities, best.last_values > best.values
        return clusters, is_in_none

    def plot(self, *, groups: list[Hashable] | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw the share of each of up to 36 `groups` in each cluster, and whether it is shared.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> post.partition().plot().get_xlabel()
        'group'
        """
        from bnpfast.plots.sharing import plot_sharing

        group_name, value_name = self._problem.roster.name, self._problem.columns[0].name
        return plot_sharing(self.clusters, groups, ax, group_name=group_name, value_name=value_name)

    def to_pandas(self) -> DataFrame:
        """A row for each row of the input."""
        return frame({"cluster": self.labels, "certainty": self.certainty})

    def _sections(self) -> Sequence[str | TextTable]:
        loss = "variation of information" if self.loss == "vi" else "Binder loss"
        title = f"{counted(self.n_clusters, 'cluster')}, expected {loss} {self.expected_loss:.3g}."
        return [title, *self.clusters._sections()]


def _numbered_from_zero(labels: LabelArray) -> IndexArray:
    distinct = np.where(labels < 0, -1 - np.arange(len(labels)), labels)
    return np.unique(distinct, return_inverse=True)[1]
