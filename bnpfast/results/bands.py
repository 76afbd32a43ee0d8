"""Credible bands from draws of curves, which are along the last axis of each block."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from bnpfast._base.arrays import FloatArray, IndexArray

_PIECE_VALUES = 1 << 16


def sorted_quantile(ordered: FloatArray, probability: float) -> FloatArray:
    """`np.quantile` along a sorted last axis. Sorting is far faster than its selection."""
    position = probability * (ordered.shape[-1] - 1)
    low, high = ordered[..., int(position)], ordered[..., int(np.ceil(position))]
    with np.errstate(invalid="ignore"):  # draws may be infinite
        between = low + (position - int(position)) * (high - low)
        return np.where((low == high) | np.isinf(low), low, between)


def _draws_below(ordered: FloatArray) -> IndexArray:
    """For each value along a sorted last axis, how many others are no greater."""
    is_last = np.ones(ordered.shape, bool)
    is_last[..., :-1] = ordered[..., 1:] != ordered[..., :-1]
    ends = np.where(is_last, np.arange(ordered.shape[-1]), ordered.shape[-1])
    return np.minimum.accumulate(ends[..., ::-1], axis=-1)[..., ::-1]


def _raise_stretches(stretches: FloatArray, ordered: FloatArray, order: IndexArray) -> None:
    """Update the factor by which the other draws' range must stretch to hold each draw."""
    middle, groups = sorted_quantile(ordered, 0.5), np.arange(len(ordered))[:, None]
    for last, next_to_last in ((0, 1), (-1, -2)) if ordered.shape[-1] > 3 else ():
        with np.errstate(all="ignore"):
            ratios = (ordered[..., last] - middle) / (ordered[..., next_to_last] - middle)
        np.maximum.at(
            stretches, (groups, order[..., last]), np.where(np.isfinite(ratios), ratios, 1)
        )


def _in_pieces(blocks: Iterable[tuple[slice, FloatArray]]) -> Iterator[tuple[slice, FloatArray]]:
    """Ranking makes many temporary arrays, which should stay in the cache."""
    for groups, block in blocks:
        step = max(1, _PIECE_VALUES // block.shape[-1])
        for group, curves in enumerate(block, groups.start):
            for point in range(0, len(curves), step):
                yield slice(group, group + 1), curves[None, point : point + step]


@dataclass(frozen=True)
class Envelope:
    """The rank envelope of Besag, Green, Higdon and Mengersen (1995), which holds whole curves.

    A curve is ranked among the others only, or else the band would hold the draws more often than
    it holds new ones. If even the range of the draws holds too few, it is stretched.
    """

    ranks: IndexArray  # for each group, how far in from both ends its band starts
    stretches: FloatArray  # about the median

    @classmethod
    def of(
        cls, blocks: Iterable[tuple[slice, FloatArray]], n_groups: int, n_draws: int, level: float
    ) -> Self:
        depths, stretches = np.full((n_groups, n_draws), n_draws), np.ones((n_groups, n_draws))
        for groups, block in _in_pieces(blocks):
            order = block.argsort(axis=-1)
            ordered = np.take_along_axis(block, order, -1)
            depth = np.minimum(_draws_below(ordered), _draws_below(ordered[..., ::-1])[..., ::-1])
            by_draw = np.empty_like(depth)
            np.put_along_axis(by_draw, order, depth, -1)
            depths[groups] = np.minimum(depths[groups], by_draw.min(axis=1))
            _raise_stretches(stretches[groups], ordered, order)
        n_outside = int((1 - level) * n_draws)
        ranks = (np.sort(depths)[:, n_outside] - 1).clip(0, (n_draws - 1) // 2)
        return cls(ranks, np.sort(stretches)[:, -1 - n_outside])

    def band(self, groups: slice, ordered: FloatArray) -> FloatArray:
        rank, stretch = self.ranks[groups, None, None], self.stretches[groups, None]
        ends = np.stack([np.take_along_axis(ordered, end, -1)[..., 0] for end in (rank, -1 - rank)])
        with np.errstate(invalid="ignore"):
            margins = (stretch - 1) * (ends - sorted_quantile(ordered, 0.5))
        return np.where(np.isfinite(margins), ends + margins, ends)
