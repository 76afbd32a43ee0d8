"""Tied values whose counts jump about from each to the next, as no smooth density would have them.

Prices, brackets, converted units and copied rows all do this, and a mixture would put a narrow
cluster on every tooth of the comb. So the line is cut into cells, between the teeth. The mixture
says which cell a row is in, and each cell has a Dirichlet process of its own for the value that is
then recorded. Every row stays in the cell of its value, so detail is lost but no row is moved.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from bnpfast._base.arrays import BoolArray, FloatArray, IndexArray
from bnpfast.data.input.table import Table, build_table, distinct, rows_by_code
from bnpfast.data.recording.crossings import WIDEST, Smoothed, is_jagged
from bnpfast.data.recording.rounding import Widened
from bnpfast.model.scaling import Scaling

_FARTHEST = 4.0  # in asinh of the standardised values; any beyond it are left as they are
_LONGEST_PERIOD = 2.2 * WIDEST  # of heaps that the smoothing removes
_FEWEST_ROWS_IN_GROUP, _FEWEST_VALUES_IN_GROUP = 200, 8  # for it to show teeth of its own
_NARROWEST_TOOTH = 1e-3  # of the way to the next value, however fine the grid
_STRENGTHS = np.geomspace(0.1, 1e4, 11)  # rows


@dataclass(frozen=True, eq=False)
class Comb:
    """The first three have a row of lower ends and one of upper ends, in increasing order."""

    cells: FloatArray  # standardised
    ranges: FloatArray  # of the values that each cell is recorded as
    teeth: FloatArray  # the stretch that stands for each distinct value
    rows: FloatArray  # of each tooth
    strength: float  # of the Dirichlet processes, whose base is even over the range

    @classmethod
    def of(cls, cells: FloatArray, ranges: FloatArray, teeth: FloatArray, rows: FloatArray) -> Self:
        """With the strength that best predicts each row from the others."""
        tried = (cls(cells, ranges, teeth, rows, float(it)) for it in _STRENGTHS)
        return max(tried, key=lambda it: rows @ it.log_density(teeth.mean(axis=0), left_out=1))

    def holds(self, y: FloatArray) -> BoolArray:
        return _places(self.ranges, y)[1]

    def cell_of(self, y: FloatArray) -> FloatArray:
        return self.cells[:, _places(self.ranges, y)[0]]

    def log_density(self, y: FloatArray, left_out: int = 0) -> FloatArray:
        """Of values that it holds, given their cells. A fitted row is to be left out."""
        cell, (tooth, is_seen) = _places(self.ranges, y)[0], _places(self.teeth, y)
        totals = np.bincount(_places(self.ranges, self.teeth.mean(axis=0))[0], self.rows)
        seen = is_seen * (self.rows[tooth] - left_out) / np.ptp(self.teeth, axis=0)[tooth]
        unseen = self.strength / np.ptp(self.ranges, axis=0)[cell]
        return np.asarray(np.log((seen + unseen) / (totals[cell] - left_out + self.strength)))


def _places(stretches: FloatArray, y: FloatArray) -> tuple[IndexArray, BoolArray]:
    """The stretch that each value is in, and whether it is in any."""
    places = (np.searchsorted(stretches[0], y, "right") - 1).clip(0)
    return places, (stretches[0, places] < y) & (y < stretches[1, places])


class Combed(NamedTuple):
    comb: Comb
    intervals: Table  # the cell of each recorded entry
    fitted: Table  # in which a group with teeth of its own has fewer cells
    detail: float  # the finest that is left


def is_comb(recorded: Table, widened: Widened, scaling: Scaling) -> bool:
    """For most of the rows. A group with a rounding of its own is judged by itself."""
    codes, counts = recorded.codes, recorded.counts
    # A stray from a grid counts at the nearest point, or it would look like a gap between teeth.
    on_grid = np.array([bool(it.step) for it in widened.roundings])[codes]
    x = _warped(np.where(on_grid, widened.intervals.anchors(), recorded.lower), scaling)
    entries = np.flatnonzero(recorded.is_observed & (np.abs(x) < _FARTHEST))
    readings = np.where(widened.is_pooled[codes], 0, codes + 1)[entries]
    parts = (entries[it] for it in rows_by_code(readings, readings.max(initial=0) + 1))
    jagged = (
        counts[it].sum() for it in parts if len(it) and is_jagged(*distinct(x[it], counts[it]))
    )
    return bool(2 * sum(jagged) > counts[entries].sum())


def _warped(y: FloatArray, scaling: Scaling) -> FloatArray:
    with np.errstate(invalid="ignore"):
        return np.arcsinh(scaling.standardise(y))


def read_comb(recorded: Table, intervals: Table, scaling: Scaling, heap_step: float) -> Combed:
    """Entries that are no part of it keep their standardised `intervals`.

    Heaps that come every `heap_step` may be too far apart to smooth, so the unit then grows.
    """
    period = heap_step * float(scaling.slope(scaling.restore(np.zeros(1)))[0])
    unit = max(1.0, period / _LONGEST_PERIOD)
    scaling = replace(scaling, spread=scaling.spread * unit)
    y, x, counts = recorded.lower, _warped(recorded.lower, scaling), recorded.counts
    ends = np.array([intervals.lower, intervals.upper]) / unit
    entries = recorded.is_observed & (np.abs(x) < _FARTHEST) & ~scaling.support.is_mass(y)
    entries &= np.isfinite(ends).all(axis=0)
    order = np.flatnonzero(entries)[np.argsort(y[entries], kind="stable")]
    firsts = np.flatnonzero(_are_new(y[order], x[order]))
    values, rows = y[order][firsts], np.add.reduceat(counts[order], firsts)
    # A cell reaches only so far into a long gap.
    reach = np.sinh((x[order][firsts] + [[-WIDEST], [WIDEST]]).clip(-_FARTHEST, _FARTHEST))
    lowest = np.minimum(reach[0], np.minimum.reduceat(ends[0, order], firsts))
    highest = np.maximum(reach[1], np.maximum.reduceat(ends[1, order], firsts))
    comb, detail = _comb_of(values, rows, lowest, highest, scaling)
    places, entries = _places(comb.ranges, y)
    entries &= recorded.is_observed & ~scaling.support.is_mass(y)
    ends[:, entries] = comb.cells[:, places[entries]]
    intervals = intervals.with_ends(*ends * unit)
    for group in recorded.by_group(np.arange(len(y))):
        own = group[entries[group]]
        if len(own) >= _FEWEST_VALUES_IN_GROUP and counts[own].sum() >= _FEWEST_ROWS_IN_GROUP:
            rows = np.bincount(places[own], counts[own], comb.cells.shape[1]).astype(np.float64)
            is_cut = Smoothed.of(x[own], counts[own]).usable_cuts(np.arcsinh(comb.cells), rows)
            is_cut = is_cut[:-1] | (comb.cells[1, :-1] < comb.cells[0, 1:])
            ends[:, own] = _joined(comb.cells, is_cut)[:, np.cumsum([0, *is_cut])[places[own]]]
    fitted = build_table(
        recorded.codes, len(recorded.group_sizes), ends[0] * unit, ends[1] * unit, counts
    )
    return Combed(replace(comb, cells=comb.cells * unit), intervals, fitted, detail * unit)


def _joined(stretches: FloatArray, is_cut: BoolArray) -> FloatArray:
    return np.stack([stretches[0, np.append(True, is_cut)], stretches[1, np.append(is_cut, True)]])


def _are_new(y: FloatArray, x: FloatArray) -> BoolArray:
    """False for another spelling of the value before, as 0.1 + 0.2 is of 0.3."""
    return np.append(True, (np.diff(x) > 1e-9) & (np.diff(y) > 8 * np.spacing(np.abs(y[1:]))))


def _comb_of(
    values: FloatArray, rows: FloatArray, lowest: FloatArray, highest: FloatArray, scaling: Scaling
) -> tuple[Comb, float]:
    """Each value's cell stays within those standardised ends, and stops at a point mass."""
    smoothed, support = Smoothed.of(_warped(values, scaling), rows), scaling.support
    is_cut, cuts = smoothed.crossings()
    masses = np.array([-np.inf, *(mass.value for mass in support.masses), np.inf])
    above = np.searchsorted(masses, values)
    with np.errstate(all="ignore"):
        lowest = np.maximum(lowest, scaling.cut(masses[above - 1], after=True))
        highest = np.minimum(highest, scaling.cut(masses[above], after=False))
    touch = highest[:-1] > lowest[1:]

    def stretches(inner: FloatArray, lowest: FloatArray, highest: FloatArray) -> FloatArray:
        starts = np.append(lowest[0], np.where(touch, inner, lowest[1:]))
        return np.stack([starts, np.append(np.where(touch, inner, highest[:-1]), highest[-1])])

    cells = _joined(stretches(np.sinh(cuts), lowest, highest), is_cut | ~touch)
    own = stretches(values[:-1] / 2 + values[1:] / 2, *map(scaling.restore, (lowest, highest)))
    room = np.abs(own - values).min(axis=0)
    half = np.clip(support.step / 2 or np.inf, _NARROWEST_TOOTH * room, room)
    teeth = own.clip(values - half, values + half)
    return Comb.of(cells, _joined(own, is_cut | ~touch), teeth, rows), smoothed.detail
