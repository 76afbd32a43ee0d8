"""What a fitted hazard mixture knows."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base.arrays import AnyArray, require_all
from bnpfast._base.caching import cached_property
from bnpfast._base.checks import finite_number
from bnpfast._base.frames import AxesOption, Draws
from bnpfast.results.diagnostics import CURVE_TARGET, Check, judge
from bnpfast.results.estimate import Estimate
from bnpfast.results.summary import Summary
from bnpfast.running.posterior import Posterior
from bnpfast.survival.comparison import SurvivalComparison
from bnpfast.survival.curves import Curve, DrawnCurves, Medians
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

    Examples
    --------
    >>> import bnpfast as bnp
    >>> post = bnp.HazardMixture().fit([2.1, 3.4, 7.0, 9.5], [1, 1, 1, 0], list("abab"), rng=0)
    >>> post.start, post.horizon
    (0.0, 9.5)
    """

    @property
    def start(self) -> float:
        return self._problem.window.start

    @property
    def horizon(self) -> float:
        return self._problem.window.horizon

    @cached_property
    def draws(self) -> Draws:
        """Read-only arrays of shape (chain, draw), with a last axis if there is one per group.

        ``sigma``, ``z``, ``mass``, ``tilt``
            The process's parameters.
        ``n_shared_atoms``, ``n_own_atoms`` (per group)
            The atoms of each measure that account for at least one event.
        """
        records, shape = self._run.records, self._run.shape
        draws: dict[str, AnyArray] = {
            name: records.draw(name).reshape(shape)
            for name in ("sigma", "z", "mass", "tilt", "n_shared_atoms")
        }
        draws["n_own_atoms"] = records.group("n_own_atoms").reshape(*shape, -1)
        draws |= {name: draws[name].astype(np.int64) for name in draws if name.startswith("n_")}
        for values in draws.values():
            values.flags.writeable = False
        return draws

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

    def hazard(self, t: ArrayLike, *, level: float = 0.95, simultaneous: bool = False) -> Estimate:
        """Each group's rate of events among those at risk. The options are those of `survival`.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.HazardMixture().fit([2.1, 3.4, 7.0, 9.5], [1, 1, 1, 0], rng=0)
        >>> bool(post.hazard(3).mean[0, 0] > 0)
        True
        """
        return self._estimate(self._drawn.hazard, "hazard", t, level, simultaneous)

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
        halves = self._drawn.at(self._drawn.quantile, np.array([0.5]), "median survival time")
        return Medians(replace(halves, points=None), level)

    def compare(self, a: Hashable, b: Hashable, *, level: float = 0.95) -> SurvivalComparison:
        """How group `a` differs from group `b`, with credible intervals of probability `level`.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.HazardMixture().fit([2.1, 3.4, 7.0, 9.5], [1, 1, 1, 0], list("abab"), rng=0)
        >>> post.compare("a", "b").survival([3, 6]).mean.shape
        (2,)
        """
        return SurvivalComparison(self._problem, self._run, a, b, level)

    @property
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
        """The curves alone decide: the data hardly tell the parameters apart."""
        times, labels = self._problem.checked_times, self.groups
        assert times is not None
        figures = self._drawn.at(self._drawn.survival, times).diagnose()

        def describe(group: int, point: int) -> str:
            return f"the survival of group {labels[group]!r} at {times[point]:.3g}"

        return [judge("survival", figures, CURVE_TARGET, describe)]

    # ---- Display ----

    def summary(self) -> Summary:
        """A readable account of the medians, the restricted means, the parameters and convergence.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.HazardMixture().fit([2.1, 3.4, 7.0, 9.5], [1, 1, 1, 0], rng=0)
        >>> print(post.summary())  # doctest: +ELLIPSIS
        Hazard mixture of 4 subjects in 1 group...
        """
        parts = sections(self, self.median(), self.restricted_mean)
        return Summary(parts, self.draws, self._axes())

    def plot(
        self,
        t: ArrayLike | None = None,
        *,
        groups: list[Hashable] | None = None,
        level: float = 0.95,
        ax: AxesOption = None,
    ) -> AnyArray:
        """Draw the survival bands over Kaplan-Meier steps, with numbers at risk. Needs matplotlib.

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
        from bnpfast.plots.survival import SurvivalFit, plot_survival

        problem, window = self._problem, self._problem.window
        # Closer together at first, where curves are often steepest.
        usual = window.start + window.span * np.linspace(0, 1, 200) ** 1.5
        times = np.unique(usual if t is None else window.read_times(t))
        subjects = problem.subjects
        risk_sets = subjects.as_recorded().risk_sets(window.start) if subjects else None
        band = self.survival(times, level=level)
        fit = SurvivalFit(problem.roster, problem.time_name, risk_sets, times, band)
        return plot_survival(fit, groups, ax)
