"""What a fitted mixture knows."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import Unpack

from numpy.typing import ArrayLike

from bnpfast._base.arrays import AnyArray, FloatArray
from bnpfast._base.caching import cached_property
from bnpfast._base.checks import Seed, generator
from bnpfast._base.frames import AxesOption, DrawAxes, Draws
from bnpfast.mixture.checks import check_counts, check_density
from bnpfast.mixture.clusters.answers import ClusterAnswers
from bnpfast.mixture.curves.answers import CurveAnswers
from bnpfast.mixture.curves.grid import resolving_points
from bnpfast.mixture.curves.marginal import PairDensities, project
from bnpfast.mixture.hierarchy import maps
from bnpfast.mixture.named_draws import named_draws
from bnpfast.mixture.prediction import replicates
from bnpfast.mixture.prediction.answers import PredictionAnswers
from bnpfast.mixture.prediction.borrowing import Borrowing, score_borrowing
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.mixture.redaction import without_traces_of_rows
from bnpfast.mixture.summary import sections
from bnpfast.normal.checking import PredictiveCheck
from bnpfast.results.diagnostics import Check
from bnpfast.results.estimate import Estimate
from bnpfast.results.records import Run
from bnpfast.results.summary import Summary
from bnpfast.running.options import RunKeywords, read_options
from bnpfast.running.runner import Job, run_job


class MixturePosterior(CurveAnswers, ClusterAnswers, PredictionAnswers):
    """The result of `Mixture.fit`.

    Attributes
    ----------
    model : Mixture
        The model that was fitted, with its default process and way of sharing filled in.

    Examples
    --------
    >>> import bnpfast as bnp
    >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 5.2], ["a", "a", "b", "b"], rng=0)
    >>> post.density([0, 1, 2]).mean.shape
    (2, 3)
    """

    @cached_property
    def draws(self) -> Draws:
        """Read-only arrays of shape (chain, draw), with a last axis if there is one per group.

        ``sigma``, ``mass`` (1 for the stable process) and, for Pitman-Yor, ``strength``
            The process's parameters.
        ``concentration``, ``shift``, ``stretch``, ``drift``
            In a hierarchy, how much the groups vary; see `Hierarchical`. ``shift`` is in the units
            of the data, and with several measurements has an axis for the columns.
        ``group_shift``, ``group_stretch`` (per group, and then per column if there are several)
            In a hierarchy, each group's ``a_g`` and ``b_g``. They trade against the components'
            places and widths, so use `compare` to say how groups differ. A file that was saved
            without the data has ``a_g`` about a rounder centre than the median.
        ``z``
            Under the paper's prior, the weight of each group's own measure.
        ``mean``, ``kappa``, ``scale``
            The base measure's, in the units of the data. With several measurements they have axes
            for the columns, and `MultivariateGaussian` also has ``df``.
        ``n_clusters`` (per group), ``n_clusters_total``, ``n_shared``
            Numbers of clusters. A shared one has members from two or more groups.
        ``shared_weight`` (per group)
            The shared clusters' part of the weight that the group gives to occupied clusters.
        """
        return named_draws(self._problem, self._run)

    def _axes(self) -> DrawAxes:
        axes, columns = dict(super()._axes()), self.columns
        for name in ("mean", "kappa", "scale"):
            axes[name] = dict.fromkeys(
                ("column", "other_column")[: self.draws[name].ndim - 2], columns
            )
        if self._problem.sharing == "hierarchy" and self._problem.kernel.has_column_axis:
            for name in maps.BY_COLUMN:
                axes[name] = {**({} if name == "shift" else axes[name]), "column": columns}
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
        >>> import numpy as np, bnpfast as bnp
        >>> y = np.random.default_rng(0).normal(size=(40, 3))
        >>> bnp.Mixture().fit(y, draws=100, rng=0).marginal(2).quantile(0.5).mean.shape
        (1, 1)
        """
        position = self._problem.position_of_column(column)
        if not self._problem.kernel.has_column_axis:
            return self
        return MixturePosterior(*project(self._problem, self._run, position), self.checks)

    def marginal_density(
        self, x: ArrayLike, column: Hashable, *, level: float = 0.95, simultaneous: bool = False
    ) -> Estimate:
        """Short for ``marginal(column).density(x)``."""
        return self.marginal(column).density(x, level=level, simultaneous=simultaneous)

    def as_recorded(self) -> "MixturePosterior":
        """The same fit of rounded values, with every answer about the values after rounding.

        A liking for some values over their neighbours is still smoothed away, except in scores.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([160, 165, 170, 175, 180], counts=[5, 20, 40, 20, 5], rng=0)
        >>> post.as_recorded().quantile([0.15, 0.5]).median
        array([[165., 170.]])
        """
        self._require_line("as_recorded")
        return MixturePosterior(self._problem.as_recorded(), self._run, self.checks)

    def new_group(self) -> "MixturePosterior":
        """The posterior of a group that has not been seen, which is its only one and is "new".

        Its bands hold the differences between groups as well as what is unknown of them. With only
        a few fitted groups, they owe much to the priors of `Hierarchical`.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aabbcc"), rng=0)
        >>> post.new_group().quantile([0.1, 0.9]).mean.shape
        (1, 2)
        """
        if self._problem.sharing != "hierarchy":
            raise ValueError(
                "new_group needs a hierarchy, and this fit has one group or the paper's prior; "
                "fit Mixture(sharing=Hierarchical())"
            )
        return MixturePosterior(*maps.new_group(self._problem, self._run), self.checks)

    # ---- Checks ----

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
        >>> import numpy as np, bnpfast as bnp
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

        The other fits each have a single random measure, with the same process and base measure.
        They take the run options of `Mixture.fit`.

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
            self, lambda problem: run_job(Job(problem, MixturePosterior, options))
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
        ax: AxesOption = None,
    ) -> AnyArray:
        """Draw each group's density, band and shared part over its histogram. Needs matplotlib.

        With several measurements it draws a pair plot, with contours over the rows.

        Parameters
        ----------
        x : array_like, optional
            The points to draw. By default they span the data, less any wild values, and a group
            that is far narrower than that gets an axis of its own.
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
        from bnpfast.plots.density import DensityFit, plot_densities
        from bnpfast.plots.pairs import PairsFit, plot_pairs

        problem = self._problem
        if not problem.kernel.has_column_axis:
            if columns is not None:
                raise TypeError("columns is for a fit of several measurements")
            grid = partial(resolving_points, problem, self._run)
            fit = DensityFit(
                problem.roster,
                problem.columns[0],
                problem.sample,
                self.density,
                self.probability,
                grid,
            )
            return plot_densities(fit, x, groups, level, ax)
        if x is not None:
            raise TypeError("a pair plot takes no x; use marginal(column).plot(x)")
        pairs = PairsFit(
            problem.roster,
            problem.columns,
            problem.sample,
            problem.position_of_column,
            lambda c, points: self.marginal_density(points, self.columns[c], level=level),
            lambda chosen: PairDensities(problem, self._run.records, chosen).on_grid,
        )
        return plot_pairs(pairs, groups, columns, level, ax)

    def plot_cdf(
        self,
        x: ArrayLike | None = None,
        *,
        groups: list[Hashable] | None = None,
        level: float = 0.95,
        simultaneous: bool = False,
        ax: AxesOption = None,
    ) -> AnyArray:
        """Draw each group's distribution function and band over its empirical one.

        Up to 4 groups are overlaid, and more get a panel each. The options are those of `plot` and
        `cdf`, and it returns the axes.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> post.plot_cdf()[0].get_ylabel()
        'cumulative probability'
        """
        from bnpfast.plots.cdf import CdfFit, plot_cdfs

        self._require_line("plot_cdf")
        problem, cdf = self._problem, partial(self.cdf, level=level, simultaneous=simultaneous)
        return plot_cdfs(
            CdfFit(problem.roster, problem.columns[0], problem.sample, cdf), x, groups, ax
        )
