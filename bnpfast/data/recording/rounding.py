"""Reads from tied values the intervals that they were rounded to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bnpfast._base.arrays import BoolArray, FloatArray, IndexArray
from bnpfast.data.input.table import Table, distinct
from bnpfast.data.recording.grids import CONVINCING, TOLERANCE, Grid, find_grid

_MOST_ACCIDENTAL_TIES = 0.02  # of the rows
_NEIGHBOURING_GAPS = 2  # on each side
_LONGEST_BRIDGED_GAP = 3  # in gaps that are usual nearby
_FEWEST_VALUES_ALONE = 3  # with fewer, a group cannot show a rounding of its own
_MOST_TELLING_REPEATS = 3  # any more could come from a point mass


@dataclass(frozen=True)
class Rounding:
    """How a group's values are taken to have been recorded."""

    step: float | None  # 0 if they are exact, and None if it varies along the line
    before_logarithm: bool = False

    @property
    def resolution(self) -> float | None:
        """The width of every interval, if they have one."""
        return None if self.before_logarithm else self.step


EXACT, UNEVEN = Rounding(0.0), Rounding(None)


@dataclass(frozen=True, eq=False)
class Widened:
    """A table whose rounded values have become intervals."""

    intervals: Table
    roundings: tuple[Rounding, ...]  # one for each group
    is_pooled: BoolArray  # False for a group that is rounded in a way of its own


@dataclass(frozen=True, eq=False)
class _Reading:
    """The intervals of some sorted distinct values."""

    lower: FloatArray
    upper: FloatArray
    rounding: Rounding
    grid: Grid | None = None

    def at(self, places: IndexArray) -> "_Reading":
        lower, upper = self.lower[places], self.upper[places]
        is_exact = self.rounding == UNEVEN and (lower == upper).all()
        return _Reading(lower, upper, EXACT if is_exact else self.rounding, self.grid)


def widen(
    table: Table, width: float | None, exact: BoolArray | None = None, masses: Sequence[float] = ()
) -> Widened:
    """Give observed values intervals of some `width`, or else those that their ties suggest.

    Groups are read together, so that small ones borrow the grid of the rest. `exact` marks groups
    that are to be left as they are, as are the values in `masses`.
    """
    n_groups, codes = len(table.group_sizes), table.codes
    roundings, is_pooled = [EXACT] * n_groups, np.ones(n_groups, bool)
    is_read = table.is_observed & ~np.isin(table.lower, masses)
    entries = np.flatnonzero(is_read & (True if exact is None else ~exact[codes]))
    values, totals = distinct(table.lower[entries], table.counts[entries])
    pooled = _read(values, totals) if width is None else _read_as_given(values, width)
    if pooled.rounding == EXACT:
        return Widened(table, tuple(roundings), is_pooled)
    lower, upper = table.lower.copy(), table.upper.copy()
    starts = np.searchsorted(codes[entries], np.arange(1, n_groups))
    for group, own in enumerate(np.split(entries, starts)):
        reading = pooled.at(np.searchsorted(values, table.lower[own]))
        may_differ = width is None and len(own) < len(entries)
        if may_differ and (alone := _read_alone(table.lower[own], table.counts[own], reading)):
            reading, is_pooled[group] = alone, False
        lower[own], upper[own] = reading.lower, reading.upper
        roundings[group] = EXACT if exact is not None and exact[group] else reading.rounding
    return Widened(table.with_ends(lower, upper), tuple(roundings), is_pooled)


def _read(values: FloatArray, counts: FloatArray) -> _Reading:
    repeats = counts.sum() - len(counts)
    if repeats == 0 or len(values) < 2:
        return _Reading(values, values, EXACT)
    if grid := find_grid(values, counts):
        return _Reading(*grid.intervals(values), Rounding(grid.step, grid.base is not None), grid)
    if counts.max() == 2 and repeats <= max(1, _MOST_ACCIDENTAL_TIES * counts.sum()):
        return _Reading(values, values, EXACT)
    return _Reading(*_uneven_intervals(values, counts), UNEVEN)


def _read_as_given(values: FloatArray, width: float) -> _Reading:
    """Neighbours on the grid share an end exactly."""
    lower, upper = values - width / 2, values + width / 2
    adjacent = np.abs(np.diff(values) - width) < TOLERANCE * width
    lower[1:][adjacent] = upper[:-1][adjacent] = _middles(values)[adjacent]
    return _Reading(lower, upper, Rounding(width))


def _read_alone(values: FloatArray, counts: FloatArray, pooled: _Reading) -> _Reading | None:
    """A group's own reading, if the one of the pooled groups will not do."""
    if len(values) < _FEWEST_VALUES_ALONE:
        return None
    if pooled.grid and 4 * counts[~pooled.grid.holds(values)].sum() > counts.sum():
        return _read(values, counts)  # too many of its rows are strays
    if pooled.grid and 2 * np.count_nonzero(pooled.lower[1:] == pooled.upper[:-1]) > len(values):
        return None  # it mostly fills neighbouring intervals, so it is no coarser
    own = _read(values, counts)
    if own.grid and not pooled.grid:
        return own
    is_rounded = own.grid or 2 * np.count_nonzero(counts > 1) > len(counts)
    return own if is_rounded and _is_coarser(own, pooled, counts) else None


def _is_coarser(own: _Reading, pooled: _Reading, counts: FloatArray) -> bool:
    """By chance, one row in r would fall on a grid that is r times as coarse."""
    with np.errstate(divide="ignore", invalid="ignore"):
        log_ratio = np.median(np.log((own.upper - own.lower) / (pooled.upper - pooled.lower)))
    witnesses = np.minimum(counts, _MOST_TELLING_REPEATS).sum() - 1
    return bool(log_ratio > np.log(1.5) and witnesses * log_ratio > CONVINCING)


def _uneven_intervals(values: FloatArray, counts: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Intervals for an uneven grid, such as the square roots of whole numbers.

    A tied value's interval reaches halfway to its neighbours, but not across a gap that is long
    for its neighbourhood. One between untied values is a point mass, and keeps a tiny interval.
    """
    tied, gaps = np.flatnonzero(counts > 1), np.diff(values)
    padded = np.pad(gaps, _NEIGHBOURING_GAPS + 1, mode="reflect")
    nearby = sliding_window_view(padded, 2 * _NEIGHBOURING_GAPS + 2)[tied]
    shortest, usual = np.sort(nearby, axis=1)[:, [0, _NEIGHBOURING_GAPS]].T
    is_tied = np.pad(counts > 1, 1)
    is_lone = ~(is_tied[tied] | is_tied[tied + 2])
    reach = np.where(is_lone, shortest, _LONGEST_BRIDGED_GAP * usual) / 2
    first, last = values[0] - gaps[0] / 2, values[-1] + gaps[-1] / 2
    halfway = np.concatenate([[first], _middles(values), [last]])
    lower, upper = values.copy(), values.copy()
    lower[tied] = np.maximum(halfway[tied], values[tied] - reach)
    upper[tied] = np.minimum(halfway[tied + 1], values[tied] + reach)
    return lower, upper


def _middles(values: FloatArray) -> FloatArray:
    return values[:-1] / 2 + values[1:] / 2
