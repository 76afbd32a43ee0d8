"""Estimates that print as tables of their own."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np

from bnpfast._base import text
from bnpfast._base.arrays import FloatArray
from bnpfast._base.caching import cached_property
from bnpfast._base.frames import DataFrame
from bnpfast._base.text import Readable, TextTable
from bnpfast.results.estimate import Curves, Estimate, Evaluate, UnboundedEstimate
from bnpfast.survival.curves import DrawnCurves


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

    @classmethod
    def _of(cls, drawn: DrawnCurves, level: float) -> Self:
        halves = drawn.at(drawn.median, np.array([0.5]), "median survival time")
        return cls(replace(halves, points=None), level)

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


class _HazardRatios(UnboundedEstimate):
    _is_ratio = True

    def to_pandas(self) -> DataFrame:
        return super().to_pandas().rename(columns={"group": "term"})


class Coefficients(Readable, Estimate):
    """The log hazard ratio of each term, for one of its own units. Its arrays have shape (term,).

    It prints as hazard ratios.

    Attributes
    ----------
    terms : list of str
        In the order of the columns. A category's is such as ``sex[male]``, against the first one.
    mean, median, lower, upper, draws
        As in any `Estimate`.
    hazard_ratios : Estimate
        Their exponentials. Its `mean` holds the posterior median.
    """

    @classmethod
    def _of(cls, drawn: DrawnCurves, cause: int, level: float) -> Self:
        assert drawn.problem.design is not None
        values = drawn.coefficients(cause).reshape(-1, *drawn.shape)
        curves = Curves.of_numbers(values, drawn.problem.design.terms)
        return cls(replace(curves, name="log hazard ratio", group_name="term"), level)

    @property
    def terms(self) -> list[str]:
        return list(map(str, self.groups or ()))

    @cached_property
    def hazard_ratios(self) -> Estimate:
        evaluate = partial(_exponentials, self._curves.evaluate)
        return _HazardRatios(
            replace(self._curves, evaluate=evaluate, name="hazard ratio"), self.level
        )

    def to_pandas(self) -> DataFrame:
        """A row for each term, with its coefficient and then its hazard ratio."""
        ratios = self.hazard_ratios
        table = super().to_pandas().rename(columns={"group": "term"})
        return table.assign(
            hazard_ratio=ratios.median, ratio_lower=ratios.lower, ratio_upper=ratios.upper
        )

    def _table(self, heading: str = "term") -> TextTable:
        ratios = self.hazard_ratios
        rows = [[heading, "hazard ratio", text.interval_heading(self.level)]]
        for term, *values in zip(
            self.terms, ratios.median, ratios.lower, ratios.upper, strict=True
        ):
            digits = (
                text.digits_to_resolve(values[0], values[2] - values[1])
                if np.isfinite(values).all()
                else 3
            )
            middle, lower, upper = (f"{value:.{digits}g}" for value in values)
            rows.append([text.printable(term), middle, f"{lower} to {upper}"])
        return TextTable(rows)

    def _sections(self) -> Sequence[str | TextTable]:
        return [self._table()]


def _exponentials(evaluate: Evaluate, terms: slice, points: slice) -> FloatArray:
    with np.errstate(over="ignore"):
        return np.exp(evaluate(terms, points))
