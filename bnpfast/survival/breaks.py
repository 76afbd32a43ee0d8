"""The times between which a draw's hazards are constant, so that its integrals are sums."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bnpfast._base.arrays import FloatArray, IndexArray
from bnpfast.results.records import Records
from bnpfast.survival.cause import Cause

_STEPS_PER_DECAY = 10  # a hazard that decays is taken as constant while it falls by 10%


@dataclass(frozen=True, eq=False)
class Breaks:
    times: FloatArray  # (draw, break), standardised, from 0 to the last point
    places: IndexArray  # (point, draw), of the points among them

    @classmethod
    def of(
        cls, causes: Sequence[tuple[Cause, Records]], groups: Sequence[int], points: FloatArray
    ) -> Self:
        last, common = points.max(), [points, np.zeros(1)]
        for cause, _ in causes:
            common.append(np.linspace(0, 1, int(_STEPS_PER_DECAY * cause.rate) + 1))
            common += [] if cause.clock is None else [cause.clock.times]
        shared = np.unique(np.concatenate(common).clip(max=last))
        ends = [_ends_of_boxes(cause, records, groups, last) for cause, records in causes]
        times = np.hstack([np.tile(shared, (len(ends[0]), 1)), *ends])
        times.sort()
        return cls(times, np.array([(times < point).sum(axis=1) for point in points]))

    def sums(self, parts: FloatArray) -> FloatArray:
        """Up to each point, of parts with shape (gap, draw)."""
        sums = np.zeros((len(parts) + 1, parts.shape[1]))
        np.cumsum(parts, axis=0, out=sums[1:])
        return np.take_along_axis(sums, self.places, axis=0)


def _ends_of_boxes(
    cause: Cause, records: Records, groups: Sequence[int], last: float
) -> FloatArray:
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
