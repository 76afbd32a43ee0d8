"""A curve for each group, with pointwise credible bands."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bnpfast._arrays import FloatArray
from bnpfast._checks import credible_level

_BLOCK_VALUES = 1 << 22  # 32 MB


@dataclass(frozen=True)
class Curves:
    """Draws of curves that are computed block by block, because all of them may not fit in memory.

    ``evaluate(groups, points)`` takes two slices, and returns a new array of shape
    (group, point, chain * draw).
    """

    evaluate: Callable[[slice, slice], FloatArray]
    n_chains: int
    n_draws: int
    n_groups: int
    n_points: int

    def blocks(self) -> Iterator[tuple[tuple[slice, slice], FloatArray]]:
        """Yield each block's place among (group, point), and its values."""
        n_cells = max(1, _BLOCK_VALUES // (self.n_chains * self.n_draws))
        # Points go first, as every block of them rebuilds its groups' random measures.
        point_step = max(1, min(self.n_points, max(n_cells, 8)))
        group_step = max(1, n_cells // point_step)
        for group in range(0, self.n_groups, group_step):
            groups = slice(group, min(group + group_step, self.n_groups))
            for point in range(0, self.n_points, point_step):
                points = slice(point, point + point_step)
                yield (groups, points), self.evaluate(groups, points)


def _sorted_quantile(ordered: FloatArray, probability: float) -> FloatArray:
    """`np.quantile` along a sorted last axis. Sorting is far faster than its selection."""
    position = probability * (ordered.shape[-1] - 1)
    low, high = ordered[..., int(position)], ordered[..., int(np.ceil(position))]
    return np.asarray(low + (position - int(position)) * (high - low))


class Estimate:
    """The posterior of one curve per group, at the points that were asked for.

    Attributes
    ----------
    mean, lower, upper : ndarray of shape (group, point)
        The posterior mean, and the ends of the equal-tailed credible interval at each point.
    level : float
        The probability that each interval holds.
    draws : ndarray of shape (chain, draw, group, point)
        Computed only when asked for.
    """

    def __init__(self, curves: Curves, level: float) -> None:
        self._curves = curves
        self.level = credible_level(level)

    def __repr__(self) -> str:
        curves = self._curves
        return f"<Estimate: {curves.n_groups} groups, {curves.n_points} points, level {self.level}>"

    @cached_property
    def _statistics(self) -> FloatArray:
        result = np.empty((3, self._curves.n_groups, self._curves.n_points))
        tail = (1 - self.level) / 2
        for place, block in self._curves.blocks():
            result[0][place] = block.mean(axis=-1)
            block.sort(axis=-1)
            result[1][place] = _sorted_quantile(block, tail)
            result[2][place] = _sorted_quantile(block, 1 - tail)
        return result

    @property
    def mean(self) -> FloatArray:
        return self._statistics[0, ...]

    @property
    def lower(self) -> FloatArray:
        return self._statistics[1, ...]

    @property
    def upper(self) -> FloatArray:
        return self._statistics[2, ...]

    @cached_property
    def draws(self) -> FloatArray:
        curves = self._curves
        values = np.empty((curves.n_groups, curves.n_points, curves.n_chains * curves.n_draws))
        for place, block in curves.blocks():
            values[place] = block
        shape = (curves.n_groups, curves.n_points, curves.n_chains, curves.n_draws)
        return values.reshape(shape).transpose(2, 3, 0, 1)
