"""What a fitted hazard mixture knows."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base.arrays import AnyArray, FloatArray, require_all
from bnpfast._base.caching import cached_property
from bnpfast._base.checks import finite_number
from bnpfast._base.frames import AxesOption, DrawAxes, Draws
from bnpfast.data.input.covariates import Design
from bnpfast.results.diagnostics import CURVE_TARGET, Check, judge
from bnpfast.results.estimate import Estimate
from bnpfast.results.summary import Summary, verdict
from bnpfast.running.posterior import Posterior
from bnpfast.survival.comparison import SurvivalComparison
from bnpfast.survival.curves import Curve, DrawnCurves
from bnpfast.survival.estimates import Coefficients, Medians
from bnpfast.survival.problem import SurvivalProblem
from bnpfast.survival.summary import sections


class SurvivalPosterior(Posterior[SurvivalProblem]):
    """The result of `HazardMixture.fit`.

    Attributes
    ----------
    model : HazardMixture
        The model that was fitted.
    start : float
        0, or with late entry the first entry. Curves are conditional on survival to it.
    horizon : float
        The latest time that can be asked about.
    causes : list or None
        The labels of the competing causes: sorted, or in a categorical's own order.

    Examples
    --------
    >>> import bnpfast as bnp
    >>> post = bnp.HazardMixture().fit([2.1, 3.4, 7.0, 9.5], [1, 1, 1, 0], list("abab"), rng=0)
    >>> post.start, post.horizon
    (0.0, 9.5)
    """

    @property
    def causes(self) -> list[Hashable] | None:
        roster = self._problem.cause_roster
        return None if roster is None else list(roster.labels)

    @property
    def start(self) -> float:
        return self._problem.window.start

    @property
    def horizon(self) -> float:
        return self._problem.window.horizon

    @cached_property
    def draws(self) -> Draws:
        """Read-only arrays of shape (chain, draw), then a cause axis if there are causes.

        ``sigma``, ``mass``, ``tilt``
            The process's parameters.
        ``concentration``, ``shift``, ``stretch``, ``log_factor`` and ``slope`` (per group)
            The hierarchy's parameters.
        ``n_atoms``
            Its atoms that account for at least one event.
        ``z``, ``n_shared_atoms``, ``n_own_atoms`` (per group)
            In their place, under the paper's prior or for one group.
        ``coefficient`` (per term)
            With covariates, the log hazard ratios.
        """
        each = [self._draws_of(position) for position in range(len(self._problem.causes))]
        draws: dict[str, AnyArray] = {}
        for name in each[0]:
            values = np.stack([of_cause[name] for of_cause in each], axis=1)
            values = values[:, 0] if self.causes is None else values
            draws[name] = values.reshape(*self._run.shape, *values.shape[1:]).astype(
                np.int64 if name.startswith("n_") else np.float64
            )
            draws[name].flags.writeable = False
        return draws

    def _draws_of(self, position: int) -> dict[str, FloatArray]:
        cause, records = self._drawn.causes[position]
        draws = cause.parameters(records)
        if self._problem.design is not None:
            draws["coefficient"] = self._drawn.coefficients(position).T
        return draws

    def _axes(self) -> DrawAxes:
        first = {} if self.causes is None else {"cause": self.causes}
        terms = {"term": [*self._problem.design.terms]} if self._problem.design else {}
        by_group = {"group": self.groups}
        last: dict[str, Any] = {
            "n_own_atoms": by_group,
            "log_factor": by_group,
            "slope": by_group,
            "coefficient": terms,
        }
        return {name: first | last.get(name, {}) for name in self.draws}

    # ---- Covariates ----

    def coefficients(self, cause: Hashable = None, *, level: float = 0.95) -> Coefficients:
        """The log hazard ratio of each term, which prints as a hazard ratio. Name any `cause`.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> age = {"age": [71, 64, 58, 66, 49, 52]}
        >>> post = bnp.HazardMixture().fit(range(1, 7), [1] * 6, covariates=age, rng=0)
        >>> post.coefficients().terms, bool(post.coefficients().hazard_ratios.median[0] > 1)
        (['age'], True)
        """
        self._design("coefficients")
        return Coefficients._of(self._drawn, self._problem.position_of_cause(cause), level)

    def at(self, row: Any) -> Self:
        """This posterior, with every curve at one row of covariates and not averaged over all.

        It keeps the row when it is saved or resumed.

        Parameters
        ----------
        row : mapping, Series, data frame of one row, or sequence
            A value for each column of the covariates. An array's are named x0, x1 and so on.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> age = {"age": [71, 64, 58, 66, 49, 52]}
        >>> post = bnp.HazardMixture().fit(range(1, 7), [1] * 6, covariates=age, rng=0)
        >>> bool(post.at({"age": 50}).survival(3).mean > post.at({"age": 70}).survival(3).mean)
        True
        """
        problem = replace(self._problem, row=self._design("at").standardise(row))
        return type(self)(problem, self._run, self._checks)

    def _design(self, action: str) -> Design:
        if self._problem.design is None:
            raise ValueError(f"{action} needs covariates, and the fit had none; give covariates=")
        return self._problem.design

    # ---- Curves ----

    def survival(
        self, t: ArrayLike, *, level: float = 0.95, simultaneous: bool = False, given: float = 0
    ) -> Estimate:
        """Each group's probability of surviving past each time.

        Parameters
        ----------
        t : array_like of shape (point,)
            Times from 0 to the `horizon`.
        level : float
            The probability of the band at each time.
        simultaneous : bool
            Make `level` the probability that a group's band holds at all of the times at once.
        given : float
            Condition on survival to this time.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.HazardMixture().fit([2.1, 3.4, 7.0, 9.5], [1, 1, 1, 0], list("abab"), rng=0)
        >>> post.survival([1, 5, 9]).mean.shape
        (2, 3)
        """
        (landmark,) = self._problem.window.read_times(finite_number(given, "given"), "given")
        times = self._problem.window.read_times(t)
        require_all(times >= landmark, times, "t", f"give times from given={given} up")
        curve = partial(self._drawn.survival, given=landmark)
        return self._estimate(curve, "survival", times, level, simultaneous, highest=1)

    def hazard(
        self,
        t: ArrayLike,
        *,
        cause: Hashable = None,
        level: float = 0.95,
        simultaneous: bool = False,
    ) -> Estimate:
        """Each group's rate of events among those at risk, of one `cause` or of any.

        The other options are those of `survival`.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.HazardMixture().fit([2.1, 3.4, 7.0, 9.5], [1, 1, 1, 0], rng=0)
        >>> bool(post.hazard(3).mean[0, 0] > 0)
        True
        """
        every = list(range(len(self._problem.causes)))
        causes = every if cause is None else [self._problem.position_of_cause(cause)]
        curve = partial(self._drawn.hazard, causes=causes)
        return self._estimate(curve, "hazard", t, level, simultaneous)

    def incidence(
        self,
        t: ArrayLike,
        cause: Hashable = None,
        *,
        level: float = 0.95,
        simultaneous: bool = False,
    ) -> Estimate:
        """Each group's probability of an event of that cause by each time, before any other.

        The other options are those of `survival`, which is that of no event of any cause.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> cause = ["relapse", "death", "relapse", None]
        >>> post = bnp.HazardMixture().fit([2.1, 3.4, 7.0, 9.5], [1, 1, 1, 0], cause=cause, rng=0)
        >>> post.causes, post.incidence([3, 9], "relapse").mean.shape
        (['death', 'relapse'], (1, 2))
        """
        curve = partial(self._drawn.incidence, cause=self._problem.position_of_cause(cause))
        return self._estimate(curve, "cumulative incidence", t, level, simultaneous, highest=1)

    def cumulative_hazard(
        self, t: ArrayLike, *, level: float = 0.95, simultaneous: bool = False
    ) -> Estimate:
        """The integral of each group's hazard. The options are those of `survival`.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.HazardMixture().fit([2.1, 3.4, 7.0, 9.5], [1, 1, 1, 0], rng=0)
        >>> post.cumulative_hazard(0).mean
        array([[0.]])
        """
        curve = self._drawn.cumulative_hazard
        return self._estimate(curve, "cumulative hazard", t, level, simultaneous)

    def restricted_mean(
        self, t: ArrayLike, *, level: float = 0.95, simultaneous: bool = False
    ) -> Estimate:
        """The mean time survived up to each time: the area under the survival curve.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.HazardMixture().fit([2.1, 3.4, 7.0, 9.5], [1, 1, 1, 0], rng=0)
        >>> bool(3 < post.restricted_mean(9).mean[0, 0] < 9)
        True
        """
        curve = self._drawn.restricted_mean
        return self._estimate(curve, "restricted mean", t, level, simultaneous)

    def median(self, *, level: float = 0.95) -> Medians:
        """Each group's median survival time, which is infinite where it is not reached.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> bnp.HazardMixture().fit(range(1, 41), [1] * 3 + [0] * 37, rng=0).median().median
        array([inf])
        """
        return Medians._of(self._drawn, level)

    def compare(
        self, a: Hashable, b: Hashable, *, t: ArrayLike | None = None, level: float = 0.95
    ) -> SurvivalComparison:
        """How group `a` differs from group `b`, with credible intervals of probability `level`.

        Its table is at the times `t`, or by default at round ones that both groups reach.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.HazardMixture().fit([2.1, 3.4, 7.0, 9.5], [1, 1, 1, 0], list("abab"), rng=0)
        >>> post.compare("a", "b").survival([3, 6]).mean.shape
        (2,)
        """
        times = None if t is None else self._problem.window.read_times(t)
        return SurvivalComparison(self._drawn, a, b, level, times)

    @cached_property
    def _drawn(self) -> DrawnCurves:
        return DrawnCurves(self._problem, self._run)

    def _estimate(
        self,
        curve: Curve,
        name: str,
        t: ArrayLike,
        level: float,
        simultaneous: bool,
        highest: float = np.inf,
    ) -> Estimate:
        times = self._problem.window.read_times(t)
        return Estimate(self._drawn.at(curve, times, name, highest), level, simultaneous)

    def _check_convergence(self) -> list[Check]:
        """The curves and coefficients decide: the data hardly tell the other parameters apart."""
        causes = enumerate(self._problem.named_causes().items())
        return [
            check for i, (label, suffix) in causes for check in self._checks_of(i, label, suffix)
        ]

    def _checks_of(self, position: int, cause: Hashable, suffix: str) -> Iterator[Check]:
        times, labels = self._problem.checked_times, self.groups
        assert times is not None
        curve = partial(self._drawn.baseline_survival, cause=position)

        def describe(group: int, point: int) -> str:
            return f"the survival of group {labels[group]!r} at {times[point]:.3g}{suffix}"

        yield judge(
            f"survival{suffix}", self._drawn.at(curve, times).diagnose(), CURVE_TARGET, describe
        )
        if self._problem.design is not None:
            found = self.coefficients(cause)
            figures = found._curves.diagnose()
            yield judge(
                f"coefficients{suffix}",
                figures,
                CURVE_TARGET,
                lambda i, _: f"the coefficient of {found.terms[i]!r}{suffix}",
            )

    # ---- Display ----

    def summary(self, until: float | None = None) -> Summary:
        """A readable account of the medians, the restricted means, the parameters and convergence.

        Means and incidences are up to `until`, or to a round time that half of the groups reach.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.HazardMixture().fit([2.1, 3.4, 7.0, 9.5], [1, 1, 1, 0], rng=0)
        >>> print(post.summary())  # doctest: +ELLIPSIS
        Hazard mixture of 4 subjects in 1 group...
        """
        found = [*sections(self._drawn, self._run, until), verdict(self.checks, self._run.ending)]
        return Summary(found, self.draws, self._axes())

    def plot(
        self,
        t: ArrayLike | None = None,
        *,
        groups: list[Hashable] | None = None,
        level: float = 0.95,
        ax: AxesOption = None,
    ) -> AnyArray:
        """Draw the survival bands over Kaplan-Meier steps, with numbers at risk. Needs matplotlib.

        There are no steps with covariates or an `Interval`, as they would estimate something else.

        Parameters
        ----------
        t : array_like, optional
            The times to draw. By default, all up to the horizon.
        groups : list of labels, optional
            The groups to draw, at most 36. Up to four share one panel.
        level : float
            The probability of the band.
        ax : Axes or one Axes per group, optional
            Where to draw.

        Returns
        -------
        ndarray of Axes
        """
        from bnpfast.plots.survival import plot_survival
        from bnpfast.survival.pictures import picture

        return plot_survival(picture(self._problem, self.survival, t, level), groups, ax)

    def plot_incidence(
        self,
        cause: Hashable = None,
        t: ArrayLike | None = None,
        *,
        groups: list[Hashable] | None = None,
        level: float = 0.95,
        ax: AxesOption = None,
    ) -> AnyArray:
        """Draw a cause's incidence over Aalen-Johansen steps. The options are those of `plot`.

        Without `cause`, each gets a panel, or one of the given axes, in which the groups overlap.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> cause = ["relapse", "death", "relapse", None]
        >>> post = bnp.HazardMixture().fit([2.1, 3.4, 7.0, 9.5], [1, 1, 1, 0], cause=cause, rng=0)
        >>> [ax.get_ylabel() for ax in post.plot_incidence()]
        ['incidence, death', 'incidence, relapse']
        """
        from bnpfast.plots.survival import plot_side_by_side, plot_survival
        from bnpfast.survival.pictures import picture

        problem, fits = self._problem, []
        for label in problem.named_causes() if cause is None else [cause]:
            curve = partial(self.incidence, cause=label)
            fits.append(picture(problem, curve, t, level, problem.position_of_cause(label)))
        if len(fits) == 1:
            return plot_survival(fits[0], groups, ax)
        return plot_side_by_side(fits, groups, ax)
