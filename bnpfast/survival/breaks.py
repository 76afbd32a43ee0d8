"""The times between which a draw's hazards are constant, so that its integrals are sums."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from bnpfast._base.arrays import FloatArray, IndexArray
from bnpfast.results.records import Records
from bnpfast.survival.cause import Cause

_STEPS_PER_DECAY = 30  # a hazard that decays is taken as constant while it falls by 3%

_Causes: TypeAlias = Sequence[tuple[Cause, Records]]


@dataclass(frozen=True, eq=False)
class Breaks:
    times: FloatArray  # (draw, break), standardised, from 0 to the last point
    places: IndexArray  # (point, draw), of the points among them

    @classmethod
    def of(cls, causes: _Causes, groups: IndexArray, points: FloatArray) -> Self:
        last = points.max()
        shared = np.unique(np.concatenate([points, _fixed_breaks(causes)]).clip(max=last))
        ends = [_ends_of_boxes(cause, records, groups, last) for cause, records in causes]
        times = np.hstack([np.tile(shared, (len(ends[0]), 1)), *ends])
        times.sort()
        return cls(times, np.array([row.searchsorted(points) for row in times]).T)

    @staticmethod
    def usual_count(causes: _Causes, n_points: int) -> float:
        n_ends = sum(2 * len(records.atoms) / len(records) for _, records in causes)
        return n_points + len(_fixed_breaks(causes)) + n_ends

    def sums(self, parts: FloatArray) -> FloatArray:
        """Up to each point, of parts with shape (group, gap, draw)."""
        sums = np.zeros((len(parts), *self.times.T.shape))
        np.cumsum(parts, axis=1, out=sums[:, 1:])
        return np.take_along_axis(sums, self.places[None], axis=1)


def _fixed_breaks(causes: _Causes) -> FloatArray:
    decays = [np.linspace(0, 1, 2 + int(_STEPS_PER_DECAY * cause.rate)) for cause, _ in causes]
    return np.concatenate(decays + [cause.knots() for cause, _ in causes])


def _ends_of_boxes(cause: Cause, records: Records, groups: IndexArray, last: float) -> FloatArray:
    """Those before `last`, which also fills up each draw's row."""
    own_counts = records.group("n_atoms").astype(np.intp)
    counts = np.column_stack([records.atom_counts - own_counts.sum(axis=1), own_counts])
    is_wanted = np.isin(np.arange(-1, own_counts.shape[1]), [-1, *groups])
    atoms = np.repeat(np.tile(is_wanted, len(counts)), counts.ravel())
    ends, draws = cause.times_at(records.atoms[atoms, :2]), records.draw_of_atoms[atoms]
    is_inside = (ends > 0) & (ends < last)
    n_ends = np.bincount(draws, is_inside.sum(axis=1), len(records))
    table = np.full((len(records), int(n_ends.max())), last)
    table[np.arange(table.shape[1]) < n_ends[:, None]] = ends[is_inside]
    return table
