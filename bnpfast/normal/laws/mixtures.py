"""Finite mixtures: of many copies of one law, for quadrature, and of a few unlike laws."""

from dataclasses import dataclass, replace

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast.normal.floats import Shape
from bnpfast.normal.laws.base import Affine, Law, in_blocks, log_sum_exp

# Components with less log weight than this are not searched for modes.
NEGLIGIBLE = -42.0
_MOST_LANDMARKS = 2000


def choose(log_weights: FloatArray, shape: Shape, rng: np.random.Generator) -> np.ndarray:
    """Draw components' indices."""
    weights = np.exp(log_weights)
    return np.asarray(rng.choice(len(weights), size=shape, p=weights / weights.sum()))


@dataclass(frozen=True, eq=False)
class AffineMixture(Law):
    """A mixture over the arrays ``components.loc`` and ``components.scale``."""

    log_weights: FloatArray
    components: Affine

    def logpdf(self, x: FloatArray) -> FloatArray:
        def mixed(column: FloatArray) -> FloatArray:
            return log_sum_exp(self.components.logpdf(column) + self.log_weights)

        return in_blocks(mixed, x, width=len(self.log_weights))

    def tail(self, x: FloatArray, upper: bool) -> FloatArray:
        weights = np.exp(self.log_weights)

        def mixed(column: FloatArray) -> FloatArray:
            return np.asarray((self.components.tail(column, upper) * weights).sum(axis=-1))

        return in_blocks(mixed, x, width=len(weights))

    def rough_quantile(self, p: FloatArray, upper: bool) -> FloatArray:
        return self._subset(self.log_weights.argmax()).rough_quantile(p, upper)

    def draw(self, shape: Shape, rng: np.random.Generator) -> FloatArray:
        return self._subset(choose(self.log_weights, shape, rng)).draw(shape, rng)

    def landmarks(self) -> FloatArray:
        points = np.unique(self._subset(self.log_weights > NEGLIGIBLE).landmarks())
        return points[:: 1 + len(points) // _MOST_LANDMARKS]

    def _subset(self, index: np.ndarray | np.intp) -> Affine:
        loc, scale = np.broadcast_arrays(self.components.loc, self.components.scale)
        return replace(self.components, loc=loc[index], scale=scale[index])


@dataclass(frozen=True, eq=False)
class Average(Law):
    """A mixture of laws that share a support."""

    log_weights: FloatArray
    laws: tuple[Law, ...]

    def logpdf(self, x: FloatArray) -> FloatArray:
        return self._mixed_logs([law.logpdf(x) for law in self.laws])

    def far_logpdf(self, x: FloatArray) -> FloatArray:
        return self._mixed_logs([law.far_logpdf(x) for law in self.laws])

    def tail(self, x: FloatArray, upper: bool) -> FloatArray:
        tails = np.stack([law.tail(x, upper) for law in self.laws], axis=-1)
        return np.asarray(tails @ np.exp(self.log_weights))

    def rough_quantile(self, p: FloatArray, upper: bool) -> FloatArray:
        return self.laws[self.log_weights.argmax()].rough_quantile(p, upper)

    def draw(self, shape: Shape, rng: np.random.Generator) -> FloatArray:
        chosen, draws = choose(self.log_weights, shape, rng), np.empty(shape)
        for index, law in enumerate(self.laws):
            draws[chosen == index] = law.draw((int(np.sum(chosen == index)),), rng)
        return draws

    def landmarks(self) -> FloatArray:
        return np.concatenate([law.landmarks() for law in self.laws])

    def _mixed_logs(self, logs: list[FloatArray]) -> FloatArray:
        return log_sum_exp(np.stack(logs, axis=-1) + self.log_weights)
