"""Draws of a fit's curves, in the user's units."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import TypeAlias

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._base.caching import cached_property
from bnpfast.results.estimate import Curves, ratio
from bnpfast.results.records import Run
from bnpfast.survival.breaks import Breaks
from bnpfast.survival.problem import SurvivalProblem
from bnpfast.survival.profiles import stand_ins

# From times and a range of groups to an array of shape (group, time, draw).
Curve: TypeAlias = Callable[[FloatArray, slice], FloatArray]

_WIDEST = 200  # of a log risk, so that a profile far from the data does not overflow
_TINY = 1e-200


class DrawnCurves:
    """At one row of standardised terms or, without it, averaged over the fitted subjects.

    A method that takes times and groups is a `Curve`. Private ones work in standardised time.
    """

    def __init__(self, problem: SurvivalProblem, run: Run, row: FloatArray | None = None) -> None:
        self.problem, self.shape, self._row, self._window = problem, run.shape, row, problem.window
        self.causes = list(zip(problem.causes, problem.by_cause(run.records), strict=True))

    def at(
        self, curve: Curve, points: FloatArray, name: str = "", highest: float = np.inf
    ) -> Curves:
        evaluate, roster = partial(_block, curve, points), self.problem.roster
        return Curves(
            evaluate, *self.shape, roster.labels, points, "time", (0, highest), name, roster.name
        )

    def coefficients(self, cause: int) -> FloatArray:
        """Of the standardised terms, with shape (term, draw)."""
        model, records = self.causes[cause]
        return model.coefficients(records)

    # ---- At the reference covariates ----

    def baseline_hazard(self, times: FloatArray, groups: slice, cause: int) -> FloatArray:
        (model, records), points = self.causes[cause], self._window.standardise(times)
        speeds = (times >= self._window.start) / self._window.span
        speeds *= 1 if model.clock is None else model.clock.speed(points)
        return model.evaluate(records, "hazard", model.readings(points), groups) * speeds[:, None]

    def baseline_survival(self, times: FloatArray, groups: slice, cause: int) -> FloatArray:
        """As if there were no other cause."""
        return np.exp(-self._baseline(self._window.standardise(times), groups, cause))

    def _baseline(self, points: FloatArray, groups: slice, cause: int) -> FloatArray:
        model, records = self.causes[cause]
        return model.evaluate(records, "cumulative", model.readings(points), groups)

    def _baselines(self, points: FloatArray, groups: slice) -> list[FloatArray]:
        return [self._baseline(points, groups, cause) for cause in range(len(self.causes))]

    # ---- Covariates ----

    @cached_property
    def _profiles(self) -> list[tuple[float, FloatArray]]:
        """Each one's share, and its risks with shape (cause, draw)."""
        if self.problem.design is None:
            return [(1.0, np.ones((len(self.causes), 1)))]
        coefficients = np.array([self.coefficients(cause) for cause in range(len(self.causes))])
        if self._row is not None:
            shares, log_risks = np.ones(1), (self._row @ coefficients)[None]
        elif (subjects := self.problem.subjects) is None or subjects.terms is None:
            raise ValueError(
                "curves average over the fitted subjects' covariates, which a file saved with "
                "data=False leaves out; ask for those of one profile, through at(row)"
            )
        else:
            shares, log_risks = stand_ins(subjects.terms, coefficients)
        references = np.array([cause.reference for cause in self.problem.causes])
        log_risks -= np.einsum("ct,ctd->cd", references, coefficients)
        return list(zip(shares, np.exp(log_risks.clip(-_WIDEST, _WIDEST)), strict=True))

    def _survivors(
        self, baselines: Sequence[FloatArray], least: FloatArray | float = 0
    ) -> Iterator[tuple[FloatArray, FloatArray]]:
        """Each profile's share times its survival, over exp(-least), and its risks."""
        for share, risks in self._profiles:
            exponent = _total(-risks, baselines)
            exponent += least + np.log(share)
            yield np.exp(exponent, out=exponent), risks

    def _least(self, baselines: Sequence[FloatArray]) -> FloatArray:
        """The lowest cumulative hazard of any profile, which keeps the survivors from underflow."""
        return reduce(np.minimum, (_total(risks, baselines) for _, risks in self._profiles))

    def _cumulative(self, points: FloatArray, groups: slice) -> FloatArray:
        least = self._least(baselines := self._baselines(points, groups))
        if len(self._profiles) == 1:
            return least
        alive = reduce(np.add, (alive for alive, _ in self._survivors(baselines, least)))
        return np.asarray((least - np.log(alive)).clip(0) * (least > 0))

    # ---- Curves ----

    def cumulative_hazard(self, times: FloatArray, groups: slice) -> FloatArray:
        return self._cumulative(self._window.standardise(times), groups)

    def survival(self, times: FloatArray, groups: slice, given: float = 0) -> FloatArray:
        values = self.cumulative_hazard(times, groups)
        if given > 0:
            values -= self.cumulative_hazard(np.array([given]), groups)
            values.clip(0, out=values)
        return np.exp(np.negative(values, out=values), out=values)

    def hazard(self, times: FloatArray, groups: slice, causes: Sequence[int]) -> FloatArray:
        rates = [self.baseline_hazard(times, groups, cause) for cause in causes]
        if len(self._profiles) == 1:
            return _total(self._profiles[0][1][causes], rates)
        baselines = self._baselines(self._window.standardise(times), groups)
        failing, surviving = np.zeros((2, *rates[0].shape))
        for alive, risks in self._survivors(baselines, self._least(baselines)):
            failing += alive * _total(risks[causes], rates)
            surviving += alive
        return np.asarray(failing / surviving)

    def restricted_mean(self, times: FloatArray, groups: slice) -> FloatArray:
        points, (model, records) = self._window.standardise(times), self.causes[0]
        if self._is_plain and model.clock is None:
            areas = model.evaluate(records, "restricted_mean", points, groups)
        else:
            areas = self._by_group(self._areas, points, groups)
        return np.asarray(times.clip(max=self._window.start)[:, None] + self._window.span * areas)

    def incidence(self, times: FloatArray, groups: slice, cause: int) -> FloatArray:
        return self._by_group(
            partial(self._incidence, cause), self._window.standardise(times), groups
        )

    def quantile(self, shares: FloatArray, groups: slice) -> FloatArray:
        """Infinite where it lies beyond the horizon."""
        goals, (model, records) = -np.log1p(-shares), self.causes[0]
        if self._is_plain:
            times = model.times_at(model.evaluate(records, "inverse", goals, groups))
        else:
            times = self._by_group(self._inverse, goals, groups)
        return self._window.start + self._window.span * times

    def average_hazard_ratio(self, pair: tuple[int, int], until: float, cause: int) -> FloatArray:
        """Each hazard is weighted by the chance that two subjects, one of each, are both at risk."""
        breaks = Breaks.of(self.causes, pair, self._window.standardise(np.array([until])))
        both = [slice(group, group + 1) for group in pair]
        total = reduce(np.add, (self._cumulative(breaks.times, group)[0] for group in both))
        rises = (np.diff(self._baseline(breaks.times, group, cause)[0], axis=0) for group in both)
        weights = _mean_survival(total)
        return ratio(*(breaks.sums(weights * rise)[0] for rise in rises))

    # ---- Integrals, between the times at which any hazard changes ----

    @property
    def _is_plain(self) -> bool:
        return len(self.causes) == 1 and self.problem.design is None

    def _by_group(
        self, curve: Callable[[FloatArray, int], FloatArray], points: FloatArray, groups: slice
    ) -> FloatArray:
        return np.array([curve(points, group) for group in range(len(self.problem.roster))[groups]])

    def _areas(self, points: FloatArray, group: int) -> FloatArray:
        breaks = Breaks.of(self.causes, [group], points)
        cumulative = self._cumulative(breaks.times, slice(group, group + 1))[0]
        return breaks.sums(_mean_survival(cumulative) * np.diff(breaks.times).T)

    def _incidence(self, cause: int, points: FloatArray, group: int) -> FloatArray:
        breaks = Breaks.of(self.causes, [group], points)
        baselines = [found[0] for found in self._baselines(breaks.times, slice(group, group + 1))]
        rises = [np.diff(baseline, axis=0) for baseline in baselines]
        failing = np.zeros_like(rises[0])
        for alive, risks in self._survivors(baselines):
            failing += (alive[:-1] - alive[1:]) * risks[cause] / (_total(risks, rises) + _TINY)
        return breaks.sums(failing * rises[cause]).clip(0, 1)

    def _inverse(self, goals: FloatArray, group: int) -> FloatArray:
        times = Breaks.of(self.causes, [group], np.ones(1)).times
        cumulative = self._cumulative(times, slice(group, group + 1))[0].T
        pairs = zip(cumulative, times, strict=True)
        return np.array([np.interp(goals, *pair, right=np.inf) for pair in pairs]).T


def _total(risks: FloatArray, baselines: Sequence[FloatArray]) -> FloatArray:
    """Over the causes, as a new array."""
    return reduce(np.add, map(np.multiply, risks, baselines))


def _mean_survival(cumulative: FloatArray) -> FloatArray:
    """Between each time and the next, at a constant hazard."""
    rises = np.diff(cumulative, axis=0).clip(_TINY)
    return np.asarray(np.exp(-cumulative[:-1]) * -np.expm1(-rises) / rises)


def _block(curve: Curve, all_points: FloatArray, groups: slice, points: slice) -> FloatArray:
    return curve(all_points[points], groups)
