"""Draws of a fit's curves, in the user's units."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast.results.estimate import Curves, Estimate
from bnpfast.results.records import Records
from bnpfast.results.run import Run
from bnpfast.survival.problem import SurvivalProblem

# Gives an array of shape (group, time, draw).
Curve: TypeAlias = Callable[[SurvivalProblem, Records, FloatArray, slice], FloatArray]


def cumulative_hazard(
    problem: SurvivalProblem, records: Records, times: FloatArray, groups: slice
) -> FloatArray:
    return problem.evaluate(records, "cumulative", problem.window.standardise(times), groups)


def survival(
    problem: SurvivalProblem, records: Records, times: FloatArray, groups: slice, given: float = 0
) -> FloatArray:
    values = cumulative_hazard(problem, records, times, groups)
    if given > 0:
        values -= cumulative_hazard(problem, records, np.array([given]), groups)
        values.clip(0, out=values)
    return np.exp(np.negative(values, out=values), out=values)


def hazard(
    problem: SurvivalProblem, records: Records, times: FloatArray, groups: slice
) -> FloatArray:
    window = problem.window
    values = problem.evaluate(records, "hazard", window.standardise(times), groups)
    values *= (times >= window.start)[:, None] / window.span
    return values


def restricted_mean(
    problem: SurvivalProblem, records: Records, times: FloatArray, groups: slice
) -> FloatArray:
    window = problem.window
    areas = problem.evaluate(records, "restricted_mean", window.standardise(times), groups)
    return np.asarray(times.clip(max=window.start)[:, None] + window.span * areas)


def quantile(
    problem: SurvivalProblem, records: Records, shares: FloatArray, groups: slice
) -> FloatArray:
    """Infinite where it lies beyond the horizon."""
    times = problem.evaluate(records, "inverse", -np.log1p(-shares), groups)
    return problem.window.start + problem.window.span * times


def curves(
    curve: Curve, problem: SurvivalProblem, run: Run, points: FloatArray, highest: float = np.inf
) -> Curves:
    evaluate = partial(_block, curve, problem, run.records, points)
    return Curves(evaluate, *run.shape, len(problem.roster), len(points), (0, highest))


def _block(
    curve: Curve,
    problem: SurvivalProblem,
    records: Records,
    all_points: FloatArray,
    groups: slice,
    points: slice,
) -> FloatArray:
    return curve(problem, records, all_points[points], groups)


class UnboundedEstimate(Estimate):
    """An estimate whose draws can be infinite. They have no mean, so `mean` holds their median."""

    @property
    def mean(self) -> Any:
        return self.median
