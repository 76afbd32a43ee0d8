"""What a fitted mixture knows."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bnpfast._arrays import FloatArray
from bnpfast._checks import Seed, generator
from bnpfast._core.clustering import LOSSES
from bnpfast.data.columns import Interval
from bnpfast.data.queries import read_points, read_probabilities
from bnpfast.diagnostics import Check
from bnpfast.estimate import Estimate
from bnpfast.mixture import likelihood, replicates
from bnpfast.mixture.anchors import Anchors, draw_anchors
from bnpfast.mixture.borrowing import Borrowing, score_borrowing
from bnpfast.mixture.checks import check_counts, check_density
from bnpfast.mixture.cluster_counts import ClusterCounts
from bnpfast.mixture.coclustering import coclustering
from bnpfast.mixture.comparison import Comparison
from bnpfast.mixture.curves import CurveName, Part, curves
from bnpfast.mixture.named_draws import named_draws
from bnpfast.mixture.partition import Loss, Partition
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.mixture.queries import points_for, rows_for
from bnpfast.mixture.scores import LeaveOneOut, Waic
from bnpfast.mixture.sharing import without_traces_of_rows
from bnpfast.mixture.summary import sections
from bnpfast.multivariate.marginal import project
from bnpfast.normal.checking import PredictiveCheck
from bnpfast.posterior import Posterior
from bnpfast.running.options import RunKeywords, read_options
from bnpfast.running.problem import Run
from bnpfast.running.runner import run_chains
from bnpfast.summary import Summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from bnpfast.mixture.model import Mixture


class MixturePosterior(Posterior[MixtureProblem], problem=MixtureProblem):
    """The result of `Mixture.fit`.

    Attributes
    ----------
    model : Mixture
        The model that was fitted.

    Examples
    --------
    >>> import bnpfast as bnp
    >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 5.2], ["a", "a", "b", "b"], rng=0)
    >>> post.density([0, 1, 2]).mean.shape
    (2, 3)
    """

    @property
    def model(self) -> "Mixture":
        return self._problem.model

    @cached_property
    def draws(self) -> Mapping[str, NDArray[Any]]:
        """Read-only arrays of shape (chain, draw), with a last axis if there is one per group.

        ``sigma``, ``z``, ``mass`` (1 for the stable process) and, for Pitman-Yor, ``strength``
            The process's parameters.
        ``mean``, ``kappa``, ``scale``
            The base measure's, in the units of the data. With several measurements they have axes
            for the columns, and `MultivariateGaussian` also has ``df``.
        ``n_clusters`` (per group), ``n_clusters_total``, ``n_shared``
            Numbers of clusters. A shared one has members from two or more groups.
        ``shared_weight`` (per group)
            The shared clusters' part of the weight that the group gives to occupied clusters.
        """
        return named_draws(self._problem, self._run)

    def _axes(self) -> Mapping[str, Mapping[str, list[Hashable]]]:
        axes, columns = dict(super()._axes()), self.columns
        for name in ("mean", "kappa", "scale"):
            axes[name] = dict.fromkeys(
                ("column", "other_column")[: self.draws[name].ndim - 2], columns
            )
        return axes

    @property
    def columns(self) -> list[Hashable]:
        """The names of the measurements, or their numbers if they had none."""
        return self._problem.column_labels

    def marginal(self, column: Hashable = None) -> "MixturePosterior":
        """The posterior of one column on its own, with all of the curves and `compare`.

        Parameters
        ----------
        column : name or number

        Examples
        --------
        >>> import bnpfast as bnp
        >>> y = np.random.default_rng(0).normal(size=(40, 3))
        >>> bnp.Mixture().fit(y, draws=100, rng=0).marginal(2).quantile(0.5).mean.shape
        (1, 1)
        """
        position = self._problem.position_of_column(column)
        if self._problem.is_on_line:
            return self
        return MixturePosterior(*project(self._problem, self._run, position), self.checks)

    def marginal_density(
        self, x: ArrayLike, column: Hashable, *, level: float = 0.95, simultaneous: bool = False
    ) -> Estimate:
        """Short for ``marginal(column).density(x)``."""
        return self.marginal(column).density(x, level=level, simultaneous=simultaneous)

    def _require_line(self, call: str) -> None:
        if not self._problem.is_on_line:
            raise ValueError(f"{call} is for one measurement; use marginal(column).{call}(...)")

    # ---- Curves ----

    def density(
        self, x: ArrayLike, *, level: float = 0.95, simultaneous: bool = False, part: Part = "all"
    ) -> Estimate:
        """Each group's density, with bands from draws of the whole random density.

        Parameters
        ----------
        x : array_like of shape (point,), or (point, column) for several measurements
            Where to evaluate it.
        level : float
            The probability of the band at each point.
        simultaneous : bool
            Make `level` the probability that a group's band holds at all of the points at once.
        part : "all", "shared" or "own"
            "shared" keeps only clusters with members from two or more groups, and "own" the rest.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> band = bnp.Mixture().fit([0.3, 1.1, 0.7, 5.2], rng=0).density([1.0], level=0.9)
        >>> bool(band.lower[0, 0] < band.mean[0, 0] < band.upper[0, 0])
        True
        """
        return self._estimate("density", points_for(self._problem, x), level, simultaneous, part)

    def cdf(
        self, x: ArrayLike, *, level: float = 0.95, simultaneous: bool = False, part: Part = "all"
    ) -> Estimate:
        """Each group's distribution function. The options are those of `density`.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> post.cdf([5.0]).mean.shape
        (2, 1)
        """
        self._require_line("cdf")
        return self._estimate("cdf", read_points(x), level, simultaneous, part)

    def quantile(
        self, p: ArrayLike, *, level: float = 0.95, simultaneous: bool = False
    ) -> Estimate:
        """Each group's quantiles, for probabilities strictly between 0 and 1.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> post.quantile([0.25, 0.5, 0.75]).upper.shape
        (2, 3)
        """
        self._require_line("quantile")
        return self._estimate("quantile", read_probabilities(p), level, simultaneous, "all")

    def _estimate(
        self, curve: CurveName, points: FloatArray, level: float, simultaneous: bool, part: Part
    ) -> Estimate:
        return Estimate(
            curves(self._problem, self._run, curve, points, part),
            level,
            groups=self.groups,
            points=points,
            point_name="p" if curve == "quantile" else "x",
            simultaneous=simultaneous,
        )

    def compare(self, a: Hashable, b: Hashable, *, level: float = 0.95) -> Comparison:
        """How group `a` differs from group `b`, with credible intervals of probability `level`.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> bool(post.compare("b", "a").probability_greater.mean > 0.5)
        True
        """
        self._require_line("compare")
        return Comparison(self._problem, self._run, a, b, level)

    # ---- New rows ----

    def log_predictive(self, y: ArrayLike | Interval, groups: Any = None) -> FloatArray:
        """The log predictive density of each new row, or its log probability if it is an interval.

        `groups` has a label for each row, or is one label for all of them.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> post.log_predictive([0.5, 9.1], ["a", "b"]).shape
        (2,)
        """
        new = rows_for(self._problem, y, groups)
        (values,) = likelihood.log_predictive(self._problem, self._run.records, new.entries)
        return new.in_given_order(values + new.log_units)

    def sample(self, size: int, group: Hashable = None, *, rng: Seed = None) -> FloatArray:
        """Independent values from a group's predictive density. One group need not be named.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> bnp.Mixture().fit([0.3, 1.1, 0.7, 5.2], rng=0).sample(5, rng=0).shape
        (5,)
        """
        return self.sample_future(1, size, group, rng=rng)[:, 0]

    def sample_future(
        self, m: int, size: int, group: Hashable = None, *, rng: Seed = None
    ) -> FloatArray:
        """`size` replicate data sets of `m` rows, each from one draw of a group's random density.

        The values are not rounded, even if the data were.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> bnp.Mixture().fit([0.3, 1.1, 0.7, 5.2], rng=0).sample_future(4, 100, rng=0).shape
        (100, 4)
        """
        position = self._problem.roster.position(group)
        return replicates.simulate(self._problem, self._run.records, position, m, size, rng)

    # ---- Clusters ----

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

    def partition(self, loss: Loss = "vi") -> Partition:
        """The partition of the rows with the least expected loss, and a table of its clusters.

        Parameters
        ----------
        loss : "vi" or "binder"
            Variation of information, or Binder's loss, which tends to split off doubtful rows.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> post.partition().labels[:5]
        array([0, 0, 0, 1, 1])
        """
        if not isinstance(loss, str) or loss not in LOSSES:
            raise ValueError(f'loss is {loss!r:.60}; give "vi" or "binder"')
        if loss not in self._partitions:
            self._partitions[loss] = Partition(self._problem, self._anchors, loss)
        return self._partitions[loss]

    @cached_property
    def _partitions(self) -> dict[Loss, Partition]:
        return {}

    @cached_property
    def _anchors(self) -> Anchors:
        self._require_data("a partition")
        return draw_anchors(self._problem, self._run.records)

    def predict(self, y: ArrayLike | Interval, groups: Any = None) -> NDArray[np.intp]:
        """Each new row's likeliest cluster of `partition()`, or -1 for none of them.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> post.predict([0.8, 9.1], ["a", "b"])
        array([0, 1])
        """
        return self.partition().predict(y, groups)

    def membership(self, y: ArrayLike | Interval, groups: Any = None) -> FloatArray:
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
            At most 5,000. By default, all of them.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> post.coclustering(rows=[0, 1, 3]).shape
        (3, 3)
        """
        self._require_data("coclustering")
        return coclustering(self._problem, self._run.records, rows)

    # ---- Checks ----

    def loo(self) -> LeaveOneOut:
        """The log score of each row given all the others, with a diagnostic for each.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> post.loo().pointwise.shape
        (6,)
        """
        self._require_data("loo")
        found = likelihood.leave_one_out(self._problem, self._run.records)
        return LeaveOneOut(self._problem.data, *found)

    def waic(self) -> Waic:
        """The same score by the widely applicable information criterion. `loo` is more accurate.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> post.waic().p > 0
        True
        """
        self._require_data("waic")
        found = likelihood.widely_applicable(self._problem, self._run.records)
        return Waic(self._problem.data, *found)

    def predictive_check(
        self,
        statistic: Callable[[FloatArray], ArrayLike],
        group: Hashable = None,
        *,
        column: Hashable = None,
        size: int | None = None,
        rng: Seed = None,
    ) -> PredictiveCheck:
        """Compare a statistic of a group's rows with its values in replicates of them.

        The replicates are rounded as the data were. There are `size` of them: by default 4,000,
        or as few as 40 for a very large group. With several measurements, name a `column`.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> post.predictive_check(np.median, "a", rng=0).p_value > 0.05
        True
        """
        self._require_data("a predictive check")
        place = self._problem.roster.position(group), self._problem.position_of_column(column)
        simulate = partial(self.marginal(column).sample_future, group=group)
        return replicates.check_group(self._problem, simulate, place, statistic, size, rng)

    def borrowing(self, **run: Unpack[RunKeywords]) -> Borrowing:
        """Score this fit against each group fitted alone and all of them pooled, by `loo`.

        The other fits have the same priors, and take the run options of `Mixture.fit`.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> list(post.borrowing(rng=0).gain)
        ['separate', 'pooled']
        """
        self._require_data("borrowing")
        options = read_options(run)
        if len(self.groups) == 1:
            raise ValueError("there is only one group, so there is nothing to borrow from")
        if options.checkpoint is not None:
            raise TypeError("borrowing makes several fits, so it takes no checkpoint")
        options = replace(options, rng=generator(options.rng))
        return score_borrowing(
            self, lambda problem: run_chains(problem, partial(MixturePosterior, problem), options)
        )

    def _check_convergence(self) -> list[Check]:
        return [check_density(self._problem, self._run), check_counts(self._problem, self._run)]

    def _without_data(self) -> tuple[MixtureProblem, Run]:
        return without_traces_of_rows(*super()._without_data())

    # ---- Display ----

    def summary(self) -> Summary:
        """A readable account of the clusters, the parameters and convergence.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> print(bnp.Mixture().fit([0.3, 1.1, 0.7, 5.2], rng=0).summary())  # doctest: +ELLIPSIS
        Mixture of 4 rows in 1 group...
        """
        parts = sections(self._problem, self._run, self.draws, self.checks)
        return Summary(parts, self.draws, self._axes())

    def plot(
        self,
        x: ArrayLike | None = None,
        *,
        groups: list[Hashable] | None = None,
        columns: list[Hashable] | None = None,
        level: float = 0.95,
        ax: "Axes | list[Axes] | NDArray[Any] | None" = None,
    ) -> "NDArray[Any]":
        """Draw each group's density, band and shared part over its histogram. Needs matplotlib.

        With several measurements it draws a pair plot, with contours over the rows.

        Parameters
        ----------
        x : array_like, optional
            The points to draw. By default they span the data, less any wild values.
        groups : list of labels, optional
            The groups to draw, at most 36. By default, all of them.
        columns : list of names or numbers, optional
            Those of a pair plot, at most 8. By default, the first 5.
        level : float
            The probability of the band.
        ax : Axes or one Axes per group, or a square array for a pair plot, optional
            Where to draw. A single Axes for several groups overlays them, without histograms.

        Returns
        -------
        ndarray of Axes
        """
        from bnpfast.plots.density import plot_densities
        from bnpfast.plots.pairs import plot_pairs

        if not self._problem.is_on_line:
            if x is not None:
                raise TypeError("a pair plot takes no x; use marginal(column).plot(x)")
            return plot_pairs(self, groups, columns, level, ax)
        if columns is not None:
            raise TypeError("columns is for a fit of several measurements")

        points = np.linspace(*self._problem.plot_range, 400) if x is None else x
        return plot_densities(self, self._problem, points, groups, level, ax)
