"""Tied values whose counts jump about from each to the next, as no smooth density would have them.

Prices, brackets, converted units and copied rows all do this, and a mixture would put a narrow
cluster on every tooth of the comb. So the line is cut into cells, between the teeth. The mixture
says which cell a row is in, and each cell has a Dirichlet process of its own for the value that is
then recorded. Every row stays in the cell of its value, so detail is lost but no row is moved.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from bnpfast._base.arrays import AnyArray, BoolArray, FloatArray, IndexArray
from bnpfast.data.input.table import Table, build_table, distinct, rows_by_code
from bnpfast.data.recording.crossings import FEWEST_ROWS, WIDEST, Smoothed, is_jagged
from bnpfast.data.recording.rounding import Widened
from bnpfast.model.scaling import Scaling

_FARTHEST = 4.0  # in asinh of the standardised values; any beyond it are left as they are
_LONGEST_PERIOD = 2.2 * WIDEST  # of heaps that the smoothing removes
_FEWEST_ROWS_IN_GROUP, _FEWEST_VALUES_IN_GROUP = 200, 8  # for it to show teeth of its own
_USUAL = 8  # gaps, whose mean is the usual one
_STRENGTHS = np.geomspace(0.1, 1e4, 11)  # rows


@dataclass(frozen=True, eq=False)
class Comb:
    """The first three have a row of lower ends and one of upper ends, in increasing order."""

    cells: FloatArray  # standardised
    ranges: FloatArray  # of the values that each cell is recorded as
    teeth: FloatArray  # the stretch that stands for each distinct value
    rows: FloatArray  # of each tooth
    strength: float  # of the Dirichlet processes, whose base is even over the range
    groups: BoolArray  # whether it applies to each

    @classmethod
    def of(
        cls,
        cells: FloatArray,
        ranges: FloatArray,
        teeth: FloatArray,
        rows: FloatArray,
        groups: BoolArray,
    ) -> Self:
        """With the strength that best predicts each row from the others."""
        tried = (cls(cells, ranges, teeth, rows, float(it), groups) for it in _STRENGTHS)
        return max(tried, key=lambda it: rows @ it.log_density(teeth.mean(axis=0), left_out=1))

    def holds(self, y: FloatArray, codes: AnyArray) -> BoolArray:
        return np.asarray(_places(self.ranges, y)[1] & self.groups[codes])

    def cell_of(self, y: FloatArray) -> FloatArray:
        return self.cells[:, _places(self.ranges, y)[0]]

    def log_density(self, y: FloatArray, left_out: int = 0) -> FloatArray:
        """Of values that it holds, given their cells. A fitted row is to be left out."""
        cell, (tooth, is_seen) = _places(self.ranges, y)[0], _places(self.teeth, y)
        holders = _places(self.ranges, self.teeth.mean(axis=0))[0]
        totals = np.bincount(holders, self.rows, self.ranges.shape[1])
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


def combed_groups(recorded: Table, widened: Widened, scaling: Scaling) -> BoolArray | None:
    """Those that a comb's cells would suit, if most of their rows are on its teeth.

    That leaves out a group that is too narrow for the cells, or that is rounded more coarsely.
    """
    intervals, codes, counts = widened.intervals, recorded.codes, recorded.counts
    # A stray from a grid counts at the nearest point, or it would look like a gap between teeth.
    on_grid = np.array([bool(it.step) for it in widened.roundings])[codes]
    x = _warped(np.where(on_grid, intervals.anchors(), recorded.lower), scaling)
    entries = np.flatnonzero(recorded.is_observed & (np.abs(x) < _FARTHEST))

    def by_group(values: FloatArray | float) -> FloatArray:
        sums = np.bincount(codes[entries], counts[entries] * values, len(widened.is_pooled))
        return sums.astype(np.float64)

    rows = by_group(1).clip(1)
    offsets = x[entries] - (by_group(x[entries]) / rows)[codes[entries]]
    widths = np.nan_to_num(_warped(intervals.upper, scaling) - _warped(intervals.lower, scaling))
    is_coarse = ~widened.is_pooled & (by_group(widths[entries].clip(0, 1)) > rows * WIDEST / 2)
    groups = (by_group(np.abs(offsets)) > rows * WIDEST) & ~is_coarse
    # Groups that differ in precision would look jagged together, so large ones are judged apart.
    entries = entries[groups[codes[entries]]]
    is_alone = ~widened.is_pooled & (rows >= FEWEST_ROWS)
    readings = (np.cumsum(is_alone) * is_alone)[codes[entries]]
    parts = (entries[it] for it in rows_by_code(readings, is_alone.sum() + 1) if len(it))
    jagged = (counts[it].sum() for it in parts if is_jagged(*distinct(x[it], counts[it])))
    return groups if 2 * sum(jagged) > counts[entries].sum() else None


def _warped(y: FloatArray, scaling: Scaling) -> FloatArray:
    with np.errstate(invalid="ignore"):
        return np.arcsinh(scaling.standardise(y)).clip(-2 * _FARTHEST, 2 * _FARTHEST)


def read_comb(
    recorded: Table, intervals: Table, scaling: Scaling, groups: BoolArray, period: float
) -> Combed:
    """Entries that are no part of it keep their standardised `intervals`.

    Heaps that come every `period` may be too far apart to smooth, so the unit then grows.
    """
    slope = float(scaling.slope(scaling.restore(np.zeros(1)))[0])
    unit = max(1.0, period * slope / _LONGEST_PERIOD)
    scaling = replace(scaling, spread=scaling.spread * unit)
    y, x, counts = recorded.lower, _warped(recorded.lower, scaling), recorded.counts
    ends = np.array([intervals.lower, intervals.upper]) / unit
    has_density = recorded.is_observed & ~scaling.support.is_mass(y)
    is_closed = np.isfinite(ends).all(axis=0)
    teeth = np.flatnonzero(has_density & is_closed & groups[recorded.codes] & (abs(x) < _FARTHEST))
    teeth = teeth[np.argsort(y[teeth], kind="stable")]
    stops = ends[:, ~has_density & (recorded.is_observed | ~is_closed)]
    comb, detail = _comb_of(y[teeth], counts[teeth], ends[:, teeth], stops, scaling, groups)
    held, places = has_density & comb.holds(y, recorded.codes), _places(comb.ranges, y)[0]
    ends[:, held] = comb.cells[:, places[held]]
    intervals = intervals.with_ends(*ends * unit)
    for entries in recorded.by_group(np.arange(len(y))):
        own = entries[held[entries]]
        if len(own) >= _FEWEST_VALUES_IN_GROUP and counts[own].sum() >= _FEWEST_ROWS_IN_GROUP:
            ends[:, own] = _own_cells(comb.cells, places[own], x[own], counts[own])
    fitted = build_table(recorded.codes, len(groups), ends[0] * unit, ends[1] * unit, counts)
    return Combed(replace(comb, cells=comb.cells * unit), intervals, fitted, detail * unit)


def _own_cells(
    cells: FloatArray, places: IndexArray, x: FloatArray, rows: FloatArray
) -> FloatArray:
    """The cell of each of a group's values, once any cuts beside teeth of its own are dropped."""
    in_cells = np.bincount(places, rows, cells.shape[1]).astype(np.float64)
    is_cut = Smoothed.of(x, rows).usable_cuts(np.arcsinh(cells), in_cells)[:-1]
    is_cut |= cells[1, :-1] < cells[0, 1:]
    return _joined(cells, is_cut)[:, np.cumsum([0, *is_cut])[places]]


def _joined(stretches: FloatArray, is_cut: BoolArray) -> FloatArray:
    return np.stack([stretches[0, np.append(True, is_cut)], stretches[1, np.append(is_cut, True)]])


def _reaches(x: FloatArray, own: FloatArray, stops: FloatArray) -> tuple[FloatArray, BoolArray]:
    """How far each value's cell may go into a long gap, and which gaps are too short for that.

    It takes in the value's `own` interval and a usual gap or two. It ends where one of the
    `stops` begins, which are point masses and open-ended rows, unless values lie within that one.
    """
    padded = np.pad(x, _USUAL, constant_values=(-np.inf, np.inf))
    gaps = (x - [padded[2 * _USUAL :], padded[: -2 * _USUAL]]) * 2 / _USUAL
    reach = np.sinh((x + gaps.clip(-WIDEST, WIDEST)).clip(-_FARTHEST, _FARTHEST))
    line = np.sinh(x)
    stops = stops[:, np.searchsorted(line, stops[0], "right") >= np.searchsorted(line, stops[1])]
    floors, ceilings = np.sort(np.append(stops[1], -np.inf)), np.sort(np.append(stops[0], np.inf))
    floor = floors[np.searchsorted(floors, line) - 1]
    ceiling = ceilings[np.searchsorted(ceilings, line, "right")]
    ends = np.clip([np.minimum(reach[0], own[0]), np.maximum(reach[1], own[1])], floor, ceiling)
    is_short = (np.diff(x) < 2 * WIDEST) & (ceiling[:-1] > line[1:])
    return ends, is_short | (ends[1, :-1] > ends[0, 1:])


def _comb_of(
    y: FloatArray,
    counts: FloatArray,
    own: FloatArray,
    stops: FloatArray,
    scaling: Scaling,
    groups: BoolArray,
) -> tuple[Comb, float]:
    """Of sorted values, with their `own` intervals."""
    x, support = _warped(y, scaling), scaling.support
    # One value may have two spellings, as 0.1 + 0.2 and 0.3 are.
    is_new = (np.diff(x) > 1e-9) & (np.diff(y) > 8 * np.spacing(np.abs(y[1:])))
    firsts = np.flatnonzero(np.append(True, is_new))
    y, x, rows = y[firsts], x[firsts], np.add.reduceat(counts, firsts)
    own = np.array([np.minimum.reduceat(own[0], firsts), np.maximum.reduceat(own[1], firsts)])
    (reach, touch), smoothed = _reaches(x, own, stops), Smoothed.of(x, rows)
    is_cut, cuts = smoothed.crossings()

    def stretches(inner: FloatArray, outer: FloatArray) -> FloatArray:
        starts = np.append(outer[0, 0], np.where(touch, inner, outer[0, 1:]))
        return np.stack([starts, np.append(np.where(touch, inner, outer[1, :-1]), outer[1, -1])])

    cells = _joined(stretches(np.sinh(cuts), reach), is_cut | ~touch)
    around = stretches(y[:-1] / 2 + y[1:] / 2, scaling.restore(reach))
    half = support.step / 2 if support.is_discrete else np.abs(around - y).min(axis=0)
    teeth = around.clip(y - half, y + half)
    return Comb.of(cells, _joined(around, is_cut | ~touch), teeth, rows, groups), smoothed.detail
