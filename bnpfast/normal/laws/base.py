"""What a law on the real line provides, and two changes of variable."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast.normal.floats import Floats, Shape
from bnpfast.normal.laws.roots import solve_increasing

_BLOCK_SIZE = 2**16


class Law(ABC):
    """A continuous distribution. Array parameters broadcast against the arguments."""

    @abstractmethod
    def logpdf(self, x: FloatArray) -> FloatArray:
        """Accurate wherever the density does not underflow."""

    def far_logpdf(self, x: FloatArray) -> FloatArray:
        """Accurate in the far tails too, which may be slow."""
        return self.logpdf(x)

    @abstractmethod
    def tail(self, x: FloatArray, upper: bool) -> FloatArray:
        """The probability above or below `x`, with a small relative error."""

    @abstractmethod
    def rough_quantile(self, p: FloatArray, upper: bool) -> FloatArray:
        """Where `quantile` starts its search."""

    @abstractmethod
    def draw(self, shape: Shape, rng: np.random.Generator) -> FloatArray: ...

    def quantile(self, p: FloatArray, upper: bool) -> FloatArray:
        """Invert `tail`, for `p` strictly between 0 and 1."""
        sign = -1.0 if upper else 1.0

        def value_and_slope(x: FloatArray) -> tuple[FloatArray, FloatArray]:
            log_tail = np.log(self.tail(x, upper))
            return sign * (log_tail - np.log(p)), np.exp(self.logpdf(x) - log_tail)

        return solve_increasing(value_and_slope, self.rough_quantile(p, upper))

    def landmarks(self) -> FloatArray:
        """Points that are close enough together to show every rise and fall of the density."""
        p = 0.5 * np.exp(-0.5 * np.linspace(0, 9, 19) ** 2)
        return np.concatenate([self.quantile(p, upper) for upper in (False, True)])


@dataclass(frozen=True, eq=False)
class Affine(Law):
    """The law of ``loc + scale * Z``, or with `mirrored` of ``loc - scale * Z``."""

    standard: Law
    loc: Floats
    scale: Floats = 1.0
    mirrored: bool = False

    def negated(self) -> "Affine":
        return Affine(self.standard, -self.loc, self.scale, not self.mirrored)

    def logpdf(self, x: FloatArray) -> FloatArray:
        return np.asarray(self.standard.logpdf(self._standardized(x)) - np.log(self.scale))

    def tail(self, x: FloatArray, upper: bool) -> FloatArray:
        return self.standard.tail(self._standardized(x), upper != self.mirrored)

    def rough_quantile(self, p: FloatArray, upper: bool) -> FloatArray:
        return self._placed(self.standard.rough_quantile(p, upper != self.mirrored))

    def quantile(self, p: FloatArray, upper: bool) -> FloatArray:
        return self._placed(self.standard.quantile(p, upper != self.mirrored))

    def draw(self, shape: Shape, rng: np.random.Generator) -> FloatArray:
        return self._placed(self.standard.draw(shape, rng))

    def landmarks(self) -> FloatArray:
        return self._placed(self.standard.landmarks()[:, np.newaxis]).ravel()

    def _standardized(self, x: FloatArray) -> FloatArray:
        return (self.loc - x if self.mirrored else x - self.loc) / self.scale

    def _placed(self, z: FloatArray) -> FloatArray:
        return self.loc + self.scale * (-z if self.mirrored else z)


@dataclass(frozen=True, eq=False)
class Exponentiated(Law):
    """The law of ``exp(Z)``. Working with Z keeps very vague variances within range."""

    logarithm: Law

    def logpdf(self, x: FloatArray) -> FloatArray:
        inside = (x > 0) & (x < np.inf)
        z = np.log(np.where(inside, x, 1.0))
        return np.where(inside, self.logarithm.logpdf(z) - z, -np.inf)

    def tail(self, x: FloatArray, upper: bool) -> FloatArray:
        return self.logarithm.tail(np.log(np.maximum(x, 0.0)), upper)

    def rough_quantile(self, p: FloatArray, upper: bool) -> FloatArray:
        return np.exp(self.logarithm.rough_quantile(p, upper))

    def quantile(self, p: FloatArray, upper: bool) -> FloatArray:
        return np.exp(self.logarithm.quantile(p, upper))

    def draw(self, shape: Shape, rng: np.random.Generator) -> FloatArray:
        return np.exp(self.logarithm.draw(shape, rng))

    def landmarks(self) -> FloatArray:
        # The density may rise without bound towards 0.
        return np.append(np.exp(self.logarithm.landmarks()), np.nextafter(0, 1))


def in_blocks(function: Callable[..., FloatArray], *arrays: FloatArray, width: int) -> FloatArray:
    """Bound the memory of a function that turns columns into rows of `width` terms to sum."""
    columns = [np.reshape(array, (-1, 1)) for array in arrays]
    rows = max(1, _BLOCK_SIZE // width)
    result = np.empty(len(columns[0]))
    for start in range(0, len(result), rows):
        block = slice(start, start + rows)
        result[block] = function(*(column[block] for column in columns))
    return result.reshape(np.shape(arrays[0]))


def log_sum_exp(terms: FloatArray) -> FloatArray:
    """Reduce the last axis. SciPy's `logsumexp` would be most of the cost of a quantile."""
    peak = np.maximum(terms.max(axis=-1), np.finfo(float).min)
    return np.asarray(peak + np.log(np.exp(terms - peak[..., np.newaxis]).sum(axis=-1)))
