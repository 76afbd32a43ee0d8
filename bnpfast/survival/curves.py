"""Draws of a fit's curves in the user's units, and its median times."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np

from bnpfast._base import text
from bnpfast._base.arrays import FloatArray
from bnpfast._base.caching import cached_property
from bnpfast._base.text import Readable, TextTable
from bnpfast.results.estimate import Curves, UnboundedEstimate
from bnpfast.results.records import Run
from bnpfast.survival.problem import SurvivalProblem

# From times and a range of groups to an array of shape (group, time, draw).
Curve: TypeAlias = Callable[[FloatArray, slice], FloatArray]


class DrawnCurves:
    """Each method but `at` is a `Curve`."""

    def __init__(self, problem: SurvivalProblem, run: Run) -> None:
        self._evaluate, self._window = partial(problem.evaluate, run.records), problem.window
        self._shape, self._group_name = (*run.shape, problem.roster.labels), problem.roster.name

    def at(
        self, curve: Curve, points: FloatArray, name: str = "", highest: float = np.inf
    ) -> Curves:
        evaluate = partial(_block, curve, points)
        return Curves(evaluate, *self._shape, points, "time", (0, highest), name, self._group_name)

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


class Medians(Readable, UnboundedEstimate):
    """Each group's median survival time. Its arrays have shape (group,).

    Infinity stands for "not reached": survival is still above one half at the horizon.

    Attributes
    ----------
    median, mean
        Both hold the posterior median.
    lower, upper
        The ends of the equal-tailed credible intervals.
    draws : ndarray of shape (chain, draw, group)
        The median in each draw.
    probability_reached
        The probability that survival falls to one half by the horizon.
    """

    @cached_property
    def probability_reached(self) -> FloatArray:
        return np.asarray(np.isfinite(self.draws).mean(axis=(0, 1)))

    def in_words(self, group: int) -> list[str]:
        """The estimate, and its interval."""
        middle, lower, upper = (
            f"{time:.4g}" if np.isfinite(time) else "not reached"
            for time in (self.median[group], self.lower[group], self.upper[group])
        )
        return [middle, lower if lower == upper else f"{lower} to {upper}"]

    def _sections(self) -> Sequence[str | TextTable]:
        labels = self.groups or []
        rows = [
            [text.printable(label), *self.in_words(i)]
            for i, label in enumerate(labels[: text.MOST_LISTED])
        ]
        heading = ["group", "median", text.interval_heading(self.level)]
        return [TextTable([heading, *rows], text.unlisted_note(len(labels)))]
