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
    values: list[FloatArray]  # of each peak


def free_peaks(intervals: Table, recorded: Table, entries: BoolArray, step: float) -> Peaks | None:
    """Take the rows of such peaks as exact, and share out the rounded rows of their cells.

    Those are no part of the peak, or they would not have been rounded. So they are put below,
    beside and above it, in proportion to the lengths.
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
    ends = np.array([intervals.lower, *[intervals.upper] * 3])  # of each entry's three pieces
    for own in peaks:
        first, last = values[own].min(), values[own].max()
        ends[1:3, entries & (ends[0] < first) & (ends[3] > last)] = [[first], [last]]
        ends[:, own] = values[own]
    is_cut = ends[1] < ends[3]
    shares = np.ones_like(ends)
    shares[:, is_cut] = (ends[:, is_cut] - ends[0, is_cut]) / np.ptp(ends[:, is_cut], axis=0)
    rows = np.diff(np.rint(counts * shares[1:]), axis=0, prepend=0)
    kept, codes = rows > 0, np.broadcast_to(recorded.codes, rows.shape)
    n_groups = len(recorded.group_sizes)
    fitted = build_table(codes[kept], n_groups, ends[:-1][kept], ends[1:][kept], rows[kept])
    most, each = rows.argmax(axis=0), np.arange(len(counts))
    main = intervals.with_ends(ends[most, each], ends[most + 1, each])
    return Peaks(fitted, main, [values[own] for own in peaks])
