"""From a column's values to the core's units, in which the default priors are stated too.

A bounded range is mapped onto the whole line, and then given a robust centre and spread.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from numbers import Real
from typing import Literal, TypeAlias

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._base.checks import finite_number

SupportOption: TypeAlias = tuple[float | None, float | None] | Literal["positive"] | None

LARGEST = 1e300  # of an end or a value, so that sums and differences of them are floats too


@dataclass(frozen=True)
class Support:
    """The transform is ``log(y - low) - log(high - y)``, less the term of an infinite end."""

    low: float = -math.inf
    high: float = math.inf

    def __str__(self) -> str:
        return f"({self.low:.15g}, {self.high:.15g})"

    @property
    def is_bounded(self) -> bool:
        return self.low > -math.inf or self.high < math.inf

    def _distances(self, y: FloatArray) -> list[tuple[int, FloatArray]]:
        """To each finite end, with the sign of its logarithm in the transform."""
        inside = np.clip(y, self.low, self.high)
        ends = ((1, self.low), (-1, self.high))
        return [(sign, sign * (inside - end)) for sign, end in ends if math.isfinite(end)]

    def to_line(self, y: FloatArray) -> FloatArray:
        """The ends, and all beyond them, go to infinity."""
        if not self.is_bounded:
            return y
        with np.errstate(divide="ignore"):
            return reduce(np.add, (sign * np.log(gap) for sign, gap in self._distances(y)))

    def slope(self, y: FloatArray) -> FloatArray:
        """The derivative of `to_line`, taken as 0 where there is no density."""
        if not self.is_bounded:
            return np.ones_like(y)
        gaps = np.array([gap for _, gap in self._distances(y)])
        inside = gaps.min(axis=0) > np.finfo(float).tiny
        return np.asarray(np.divide(1, gaps, out=np.zeros_like(gaps), where=inside).sum(axis=0))

    def from_line(self, x: FloatArray) -> FloatArray:
        """Only infinity goes to an end, even where floats cannot tell a value from it."""
        if not self.is_bounded:
            return x
        with np.errstate(over="ignore"):
            y = self._invert(x)
        y = y.clip(math.nextafter(self.low, self.high), math.nextafter(self.high, self.low))
        return np.where(np.isinf(x), np.where(x < 0, self.low, self.high), y)

    def _invert(self, x: FloatArray) -> FloatArray:
        if self.high == math.inf:
            return self.low + np.exp(x)
        if self.low == -math.inf:
            return self.high - np.exp(-x)
        return np.asarray(self.low / (1 + np.exp(x)) + self.high / (1 + np.exp(-x)))


def read_support(option: SupportOption) -> Support:
    if option is None:
        return Support()
    if isinstance(option, str) and option == "positive":
        return Support(low=0.0)
    if not isinstance(option, tuple | list) or len(option) != 2:
        error = ValueError if isinstance(option, str) else TypeError
        raise error(f'support is {option!r:.60}; give "positive", or a pair (low, high)')
    low, high = _read_end(option[0], -math.inf), _read_end(option[1], math.inf)
    if not low < high:
        raise ValueError(f"support is {option}; give its lower end first")
    return Support(low, high)


def _read_end(end: object, open_end: float) -> float:
    if end is None or (isinstance(end, Real) and end == open_end):
        return open_end
    if abs(number := finite_number(end, "an end of support")) > LARGEST:
        raise ValueError(f"an end of support is {end}; give None for no end, or up to {LARGEST:g}")
    return number


@dataclass(frozen=True)
class Scaling:
    """The core works on ``(support.to_line(y) - centre) / spread``."""

    support: Support
    centre: float
    spread: float

    def standardise(self, y: FloatArray) -> FloatArray:
        with np.errstate(over="ignore"):
            return (self.support.to_line(y) - self.centre) / self.spread

    def restore(self, standardised: FloatArray) -> FloatArray:
        return self.support.from_line(self.centre + self.spread * standardised)

    def widths(self, lower: FloatArray, upper: FloatArray) -> FloatArray:
        """Of standardised intervals, in the user's units."""
        if self.support.is_bounded:
            return self.restore(upper) - self.restore(lower)
        return self.spread * (upper - lower)

    def slope(self, y: FloatArray) -> FloatArray:
        """Turns a density in the core's units into one in the user's."""
        return self.support.slope(y) / self.spread


@dataclass(frozen=True)
class ColumnScale:
    """All that the default priors take from a column of the data."""

    scaling: Scaling
    finest_detail: float  # the narrowest cluster to expect, in the core's units
    has_exact_ties: bool  # onto which a cluster could collapse


def centres_and_spreads(scalings: Iterable[Scaling]) -> FloatArray:
    """With shape (2, column)."""
    return np.array([(scaling.centre, scaling.spread) for scaling in scalings], np.float64).T
