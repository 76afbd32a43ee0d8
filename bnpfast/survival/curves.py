"""Draws of a fit's curves, in the user's units."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._base.caching import cached_property
from bnpfast._core.threads import interruptible
from bnpfast.results.estimate import Curves
from bnpfast.results.records import Run
from bnpfast.survival import integrals
from bnpfast.survival.population import Population
from bnpfast.survival.problem import SurvivalProblem
from bnpfast.survival.profiles import stand_ins

# From times and a range of groups to an array of shape (group, time, draw).
Curve: TypeAlias = Callable[[FloatArray, slice], FloatArray]

_WIDEST = 200  # of a log risk, so that a profile far from the data does not overflow


class DrawnCurves:
    """At the problem's row of covariates or, without one, averaged over the fitted subjects.

    A method that takes times and groups is a `Curve`.
    """

    def __init__(self, problem: SurvivalProblem, run: Run) -> None:
        self.problem, self.shape, self._window = problem, run.shape, problem.window
        self.causes = list(zip(problem.causes, problem.by_cause(run.records), strict=True))
        self._latest: tuple[tuple[Hashable, FloatArray], ...] = ()

    def at(
        self, curve: Curve, points: FloatArray, name: str = "", highest: float = np.inf
    ) -> Curves:
        evaluate, roster = partial(_block, curve, points), self.problem.roster
        return Curves(
            evaluate, *self.shape, roster.labels, points, "time", (0, highest), name, roster.name
        )

    # ---- At the reference covariates ----

    def baseline_hazard(self, times: FloatArray, groups: slice, cause: int) -> FloatArray:
        (model, records), points = self.causes[cause], self._window.standardise(times)
        speeds = (times >= self._window.start) / self._window.span
        speeds *= 1 if model.clock is None else model.clock.speed(points)
        return model.evaluate(records, "hazard", model.readings(points), groups) * speeds[:, None]

    def baseline_survival(self, times: FloatArray, groups: slice, cause: int) -> FloatArray:
        """As if there were no other cause."""
        model, records = self.causes[cause]
        return np.exp(-model.cumulative(records, self._window.standardise(times), groups))

    # ---- Covariates ----

    def coefficients(self, cause: int) -> FloatArray:
        """For one of each term's own units, with shape (term, draw)."""
        assert self.problem.design is not None
        model, records = self.causes[cause]
        return model.coefficients(records) / self.problem.design.units[:, None]

    @cached_property
    def _population(self) -> Population:
        problem = self.problem
        if problem.design is None:
            n_draws = len(self.causes[0][1])
            return Population(self.causes, np.ones(1), np.ones((1, len(self.causes), n_draws)))
        coefficients = np.array([model.coefficients(records) for model, records in self.causes])
        if problem.row is not None:
            shares, log_risks = np.ones(1), (problem.row @ coefficients)[None]
        elif problem.subjects is None or problem.subjects.terms is None:
            raise ValueError(
                "curves average over the fitted subjects' covariates, which a file saved with "
                "data=False leaves out; ask for those of one profile, through at(row)"
            )
        else:
            shares, log_risks = stand_ins(problem.subjects.terms, coefficients)
        references = np.array([cause.reference for cause in problem.causes])
        log_risks -= np.einsum("ct,ctd->cd", references, coefficients)
        return Population(self.causes, shares, np.exp(log_risks.clip(-_WIDEST, _WIDEST)))

    # ---- Curves ----

    def cumulative_hazard(self, times: FloatArray, groups: slice) -> FloatArray:
        population = self._population
        return population.cumulative(population.baselines(self._window.standardise(times), groups))

    def survival(self, times: FloatArray, groups: slice, given: float = 0) -> FloatArray:
        values = self.cumulative_hazard(times, groups)
        if given > 0:
            values -= self.cumulative_hazard(np.array([given]), groups)
            values.clip(0, out=values)
        return np.exp(np.negative(values, out=values), out=values)

    def hazard(self, times: FloatArray, groups: slice, causes: Sequence[int]) -> FloatArray:
        rates = {cause: self.baseline_hazard(times, groups, cause) for cause in causes}
        return self._population.hazard(self._window.standardise(times), groups, rates)

    def restricted_mean(self, times: FloatArray, groups: slice) -> FloatArray:
        points, (model, records) = self._window.standardise(times), self.causes[0]
        if self._is_plain and model.clock is None:
            areas = model.evaluate(records, "restricted_mean", points, groups)
        else:
            areas = integrals.by_group(integrals.area, self._population, points, groups)
        return np.asarray(times.clip(max=self._window.start)[:, None] + self._window.span * areas)

    def incidence(self, times: FloatArray, groups: slice, cause: int) -> FloatArray:
        points = self._window.standardise(times)
        every = partial(integrals.by_group, integrals.incidences, self._population, points, groups)
        found = self._of_all_causes((times.tobytes(), groups.start, groups.stop), every)
        return np.split(found, len(self.causes), axis=1)[cause].copy()

    def median(self, _: FloatArray, groups: slice) -> FloatArray:
        """Infinite where it lies beyond the horizon."""
        model, records = self.causes[0]
        if self._is_plain:
            times = model.times_at(model.evaluate(records, "inverse", np.log([2]), groups))
        else:
            times = integrals.by_group(integrals.median, self._population, np.ones(1), groups)
        return self._window.start + self._window.span * times

    def average_hazard_ratio(self, pair: tuple[int, int], until: float, cause: int) -> FloatArray:
        """With shape (chain, draw)."""
        last, both = self._window.standardise(np.array([until])), [slice(g, g + 1) for g in pair]
        every = partial(
            integrals.together, integrals.average_hazard_ratios, self._population, last, both
        )
        return np.array(self._of_all_causes((pair, until), every)[cause]).reshape(self.shape)

    def _of_all_causes(self, key: Hashable, compute: Callable[[], FloatArray]) -> FloatArray:
        """One cause costs as much as all, and the rest are often wanted next, for two groups."""
        found = dict(self._latest).get(key)
        if found is None:
            self._latest = (*self._latest[-1:], (key, found := compute()))
        return found

    @property
    def _is_plain(self) -> bool:
        return len(self.causes) == 1 and self.problem.design is None


@interruptible
def _block(curve: Curve, all_points: FloatArray, groups: slice, points: slice) -> FloatArray:
    return curve(all_points[points], groups)
