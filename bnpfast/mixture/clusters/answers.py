"""The methods of `MixturePosterior` that are about clusters."""

from typing import Any

from numpy.typing import ArrayLike

from bnpfast._base.arrays import FloatArray, IndexArray
from bnpfast._base.caching import cached_property
from bnpfast._base.checks import true_or_false, whole_number
from bnpfast._core.clustering import LOSSES
from bnpfast._core.threads import interruptible
from bnpfast.data.input.columns import Values
from bnpfast.mixture.clusters.anchors import Anchors, draw_anchors, with_stacks_merged
from bnpfast.mixture.clusters.coclustering import coclustering
from bnpfast.mixture.clusters.partition import Loss, Partition
from bnpfast.mixture.clusters.tables import ClusterCounts
from bnpfast.mixture.populations.populations import Populations
from bnpfast.mixture.populations.tree import Tree
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.running.posterior import Posterior


class ClusterAnswers(Posterior[MixtureProblem]):
    def n_clusters(self) -> ClusterCounts:
        """The posterior of the number of clusters: in all, shared, and in each group.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> round(float(post.n_clusters().total.sum()), 9)
        1.0
        """
        return ClusterCounts.of(self._problem.roster, self.draws)

    def populations(self, n: int | None = None, *, level: float = 0.95) -> Populations:
        """Whole populations, which may be skewed: the components, merged until they are distinct.

        Parameters
        ----------
        n : int, optional
            The number of populations. By default, as many as the data suggest.
        level : float
            The probability of the intervals of their proportions and comparisons.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> post.populations(n=2).labels
        array([0, 0, 0, 1, 1, 0])
        """
        n = None if n is None else whole_number(n, "n", least=1)
        return Populations(self._problem, self._run, self._tree, n, level)

    @cached_property
    def _tree(self) -> Tree:
        return Tree(self._problem, self._run.records)

    def partition(self, loss: Loss = "vi", *, merge_stacks: bool = True) -> Partition:
        """The partition of the rows with the least expected loss, and a table of its clusters.

        Parameters
        ----------
        loss : "vi" or "binder"
            Variation of information, or Binder's loss, which tends to split off doubtful rows.
        merge_stacks : bool
            Under the paper's prior, a population that the groups have in unequal proportions takes
            several components, one on top of another. In each draw, count those of one of the
            `populations` as one cluster. If False, and always in a hierarchy, every component is a
            cluster, as in `coclustering` and `n_clusters`.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> post.partition().labels[:5]
        array([0, 0, 0, 1, 1])
        """
        if not isinstance(loss, str) or loss not in LOSSES:
            raise ValueError(f'loss is {loss!r:.60}; give "vi" or "binder"')
        merge_stacks = true_or_false(merge_stacks, "merge_stacks")
        if (loss, merge_stacks) not in self._partitions:
            self._partitions[loss, merge_stacks] = self._find_partition(loss, merge_stacks)
        return self._partitions[loss, merge_stacks]

    @interruptible
    def _find_partition(self, loss: Loss, merge_stacks: bool) -> Partition:
        problem, anchors = self._problem, self._anchors
        may_stack = problem.sharing == "urns" and len(problem.roster) > 1 and problem.model.z != 1
        if merge_stacks and may_stack:
            anchors = with_stacks_merged(problem, anchors, self._tree)
        return Partition(problem, anchors, loss)

    @cached_property
    def _partitions(self) -> dict[tuple[Loss, bool], Partition]:
        return {}

    @cached_property
    def _anchors(self) -> Anchors:
        self._require_data("a partition")
        return draw_anchors(self._problem, self._run.records)

    def predict(self, y: Values, groups: Any = None) -> IndexArray:
        """Each new row's likeliest cluster of `partition()`, or -1 for none of them.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> post.predict([0.8, 9.1], ["a", "b"])
        array([0, 1])
        """
        return self.partition().predict(y, groups)

    def membership(self, y: Values, groups: Any = None) -> FloatArray:
        """The probability that each new row is in each cluster of `partition()`.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> bool(post.membership(9.1, "b")[0, 1] > 0.5)
        True
        """
        return self.partition().membership(y, groups)

    def coclustering(self, rows: ArrayLike | slice | None = None) -> FloatArray:
        """The probability that each pair of some input rows is in one cluster.

        Parameters
        ----------
        rows : row numbers, a mask or a slice, optional
            At most 30,000. By default, all of them.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> post.coclustering(rows=[0, 1, 3]).shape
        (3, 3)
        """
        self._require_data("coclustering")
        return coclustering(self._problem, self._run.records, rows)
