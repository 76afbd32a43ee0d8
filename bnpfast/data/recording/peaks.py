"""A narrow peak of unrounded values among rounded ones, which is a population of its own."""

from dataclasses import dataclass

import numpy as np

from bnpfast._base.arrays import BoolArray, FloatArray
from bnpfast.data.input.table import Table, build_table

_OFF_GRID = 1e-3  # of a step
_FEWEST_VALUES = 5
_MOST_TRIED = 20  # cells
_WIDEST = 0.3  # of a step
_LEAST_SHARE = 0.8  # of the rows off the grid; else some rows are unrounded wherever they lie


@dataclass(frozen=True, eq=False)
class Peaks:
    fitted: Table
    intervals: Table  # for each recorded entry
    narrowest: FloatArray  # its two ends


def free_peaks(intervals: Table, recorded: Table, entries: BoolArray, step: float) -> Peaks | None:
    """Take the rows of such peaks as exact, and the rounded rows as lying on either side of them.

    A rounded row in a peak's cell is no part of the peak, or it would not have been rounded.
    """
    values, counts = recorded.lower, recorded.counts
    with np.errstate(invalid="ignore"):
        positions = (values - values[np.argmax(counts * entries)]) / step
        cells = np.rint(positions)
        is_off = entries & (np.abs(positions - cells) > _OFF_GRID)
    found, sizes = np.unique(cells[is_off], return_counts=True)
    in_cells = (is_off & (cells == cell) for cell in found[sizes >= _FEWEST_VALUES][:_MOST_TRIED])
    peaks = [
        own
        for own in in_cells
        if len(np.unique(values[own])) >= _FEWEST_VALUES and np.ptp(values[own]) < _WIDEST * step
    ]
    if sum(counts[own].sum() for own in peaks) <= _LEAST_SHARE * counts[is_off].sum():
        return None
    lower, upper = intervals.lower.copy(), intervals.upper.copy()
    below, above, n_above = upper.copy(), lower.copy(), np.zeros(len(counts))
    for own in peaks:
        first, last = values[own].min(), values[own].max()
        around = entries & ~own & (lower < first) & (upper > last)
        below[around], above[around] = first, last
        left, right = first - lower[around], upper[around] - last
        n_above[around] = np.rint(counts[around] * right / (left + right))
        lower[own] = upper[own] = below[own] = values[own]
    rows = np.append(counts - n_above, n_above)
    kept, n_groups = rows > 0, len(recorded.group_sizes)
    starts, ends = np.append(lower, above)[kept], np.append(below, upper)[kept]
    fitted = build_table(np.tile(recorded.codes, 2)[kept], n_groups, starts, ends, rows[kept])
    is_above = 2 * n_above > counts
    main = intervals.with_ends(np.where(is_above, above, lower), np.where(is_above, upper, below))
    return Peaks(fitted, main, min((np.quantile(values[own], [0, 1]) for own in peaks), key=np.ptp))
