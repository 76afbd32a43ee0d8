"""Maps a range of values onto the whole line, where the components are normal."""

import math
from dataclasses import dataclass
from functools import reduce

import numpy as np

from bnpfast._base.arrays import FloatArray


@dataclass(frozen=True)
class Link:
    """``log(y - low) - log(high - y)``, less the term of an infinite end, if `bend` is infinite.

    Otherwise it is logarithmic only within about `bend` of an end, and straightens beyond that.
    With one end, its inverse is then the softplus function.
    """

    low: float = -math.inf
    high: float = math.inf
    bend: float = math.inf

    @property
    def is_bounded(self) -> bool:
        return self.low > -math.inf or self.high < math.inf

    def _distances(self, y: FloatArray) -> list[tuple[int, FloatArray]]:
        """To each finite end, with the sign of its logarithm."""
        inside = np.clip(y, self.low, self.high)
        ends = ((1, self.low), (-1, self.high))
        return [(sign, sign * (inside - end)) for sign, end in ends if math.isfinite(end)]

    def to_line(self, y: FloatArray) -> FloatArray:
        """The ends, and all beyond them, go to infinity."""
        if not self.is_bounded:
            return y
        distances, bend = self._distances(y), self.bend
        with np.errstate(divide="ignore", over="ignore"):
            if bend == math.inf:
                return reduce(np.add, (sign * np.log(gap) for sign, gap in distances))
            logs = (sign * np.log(-bend * np.expm1(-gap / bend)) for sign, gap in distances)
            sign, gap = distances[0]
            return reduce(np.add, logs, sign * gap / bend)

    def slope(self, y: FloatArray) -> FloatArray:
        """The derivative of `to_line`, taken as 0 where there is no density."""
        if not self.is_bounded:
            return np.ones_like(y)
        gaps = np.array([gap for _, gap in self._distances(y)])
        with np.errstate(divide="ignore", over="ignore"):
            if self.bend < math.inf:
                gaps = self.bend * np.expm1(gaps / self.bend)
            slopes = (1 / gaps).sum(axis=0) + 1 / self.bend
        return np.where(gaps.min(axis=0) > np.finfo(float).tiny, slopes, 0)

    def from_line(self, x: FloatArray) -> FloatArray:
        """Only infinity goes to an end, even where floats cannot tell a value from it."""
        if not self.is_bounded:
            return x
        with np.errstate(over="ignore", invalid="ignore"):
            y = self._invert(x)
        y = y.clip(math.nextafter(self.low, self.high), math.nextafter(self.high, self.low))
        return np.where(np.isinf(x), np.where(x < 0, self.low, self.high), y)

    def _invert(self, x: FloatArray) -> FloatArray:
        if self.high == math.inf:
            return self.low + self._distance_at(x)
        if self.low == -math.inf:
            return self.high - self._distance_at(-x)
        if self.bend == math.inf:
            return np.asarray(self.low / (1 + np.exp(x)) + self.high / (1 + np.exp(-x)))
        width = (self.high - self.low) / self.bend
        nearer = np.minimum(x, width - x)  # floats hold the distance to the nearer end best
        gap = self.bend * (np.logaddexp(0, nearer) - np.logaddexp(0, nearer - width))
        return np.asarray(np.where(x < width / 2, self.low + gap, self.high - gap))

    def _distance_at(self, x: FloatArray) -> FloatArray:
        if self.bend == math.inf:
            return np.exp(x)
        return np.asarray(self.bend * np.logaddexp(0, x - math.log(self.bend)))
