"""Draws of a fit's curves, in the user's units."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast.results.estimate import Curves, Estimate
from bnpfast.results.run import Run
from bnpfast.survival.problem import SurvivalProblem

# From times and a range of groups to an array of shape (group, time, draw).
Curve: TypeAlias = Callable[[FloatArray, slice], FloatArray]


class DrawnCurves:
    """Each method but `at` is a `Curve`."""

    def __init__(self, problem: SurvivalProblem, run: Run) -> None:
        self._evaluate, self._window = partial(problem.evaluate, run.records), problem.window
        self._shape = (*run.shape, problem.roster.labels)

    def at(self, curve: Curve, points: FloatArray, highest: float = np.inf) -> Curves:
        return Curves(partial(_block, curve, points), *self._shape, points, "time", (0, highest))

    def cumulative_hazard(self, times: FloatArray, groups: slice) -> FloatArray:
        return self._evaluate("cumulative", self._window.standardise(times), groups)

    def survival(self, times: FloatArray, groups: slice, given: float = 0) -> FloatArray:
        values = self.cumulative_hazard(times, groups)
        if given > 0:
            values -= self.cumulative_hazard(np.array([given]), groups)
            values.clip(0, out=values)
        return np.exp(np.negative(values, out=values), out=values)

    def hazard(self, times: FloatArray, groups: slice) -> FloatArray:
        values = self._evaluate("hazard", self._window.standardise(times), groups)
        values *= (times >= self._window.start)[:, None] / self._window.span
        return values

    def restricted_mean(self, times: FloatArray, groups: slice) -> FloatArray:
        areas = self._evaluate("restricted_mean", self._window.standardise(times), groups)
        return np.asarray(times.clip(max=self._window.start)[:, None] + self._window.span * areas)

    def quantile(self, shares: FloatArray, groups: slice) -> FloatArray:
        """Infinite where it lies beyond the horizon."""
        times = self._evaluate("inverse", -np.log1p(-shares), groups)
        return self._window.start + self._window.span * times


def _block(curve: Curve, all_points: FloatArray, groups: slice, points: slice) -> FloatArray:
    return curve(all_points[points], groups)


class UnboundedEstimate(Estimate):
    """An estimate whose draws can be infinite. They have no mean, so `mean` holds their median."""

    @property
    def mean(self) -> Any:
        return self.median
