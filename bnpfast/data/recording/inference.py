"""The one call that applies every heuristic about how a column was recorded."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from bnpfast._base.arrays import BoolArray
from bnpfast._base.checks import finite_number
from bnpfast._core import native
from bnpfast._core.native import robust_centre_and_spread
from bnpfast.data.input.source import Source
from bnpfast.data.input.table import Table, distinct, values_at_ranks
from bnpfast.data.recording.heaps import detail_beside_heaps, widen_heaps
from bnpfast.data.recording.rounding import Rounding, widen
from bnpfast.data.recording.snapping import continuous_groups, snap, survive_snapping
from bnpfast.model.scaling import LARGEST, ColumnScale, Scaling, Support

Resolution: TypeAlias = float | Literal["auto"]
Resolutions: TypeAlias = Resolution | Sequence[Resolution]  # for all columns, or for each

_SPREAD_RANGE = (1e-150, 1e150)  # its square must be a double too
_FARTHEST = native.LARGEST_VALUE / 10  # in spreads from the centre


@dataclass(frozen=True, eq=False)
class Recording:
    """A column's values, and the standardised intervals that they are taken to stand for."""

    recorded: Table  # in the user's units
    intervals: Table  # for each recorded entry, the one that most of its rows stand for
    fitted: Table  # all of them, as the rows of a heap may stand for two
    scaling: Scaling
    width: float | None  # of the rounding, if the user gave it
    roundings: tuple[Rounding, ...]  # one for each group
    has_ties: bool  # other than those that snapping makes
    is_snapped: bool
    heap_step: float  # to which heaped values are taken as rounded, or 0
    finest_detail: float  # that the default priors should expect, in the core's units

    @property
    def resolution(self) -> float | None:
        """None if it varies along the line or between groups."""
        resolutions = {rounding.resolution for rounding in self.roundings}
        return resolutions.pop() if len(resolutions) == 1 else None

    def scale(self, has_exact_ties: bool) -> ColumnScale:
        return ColumnScale(self.scaling, self.finest_detail, has_exact_ties)

    def inner_ends(self) -> tuple[float, float]:
        """A value on a boundary of the support stands for an interval that reaches in to these.

        They are in the user's units, and are the boundaries themselves if nothing tells how far.
        """
        support, recorded, intervals = self.scaling.support, self.recorded, self.intervals
        if not support.is_bounded:
            return support.low, support.high
        reach = (self.resolution or 0) / 2
        lows = self.scaling.restore(intervals.upper[recorded.upper == support.low])
        highs = self.scaling.restore(intervals.lower[recorded.lower == support.high])
        return (
            float(lows.max(initial=support.low + reach)),
            float(highs.min(initial=support.high - reach)),
        )


def infer_recording(source: Source, support: Support, width: float | None) -> Recording:
    """`width` is that of the rounding, or None to infer the rounding and any heaps from ties."""
    recorded, scaling, has_ties, snapped = _tabulate(source, support, may_snap=width is None)
    if width and width > _FARTHEST * scaling.spread:
        raise ValueError(f"resolution is {width:g}, out of all proportion to y; check its units")
    widened = widen(recorded, width if has_ties else width or 0.0, exact=snapped)
    every, main, heap_step = widened.intervals, widened.intervals, 0.0
    finest_detail = _usual_width(_standardised(every, scaling), recorded.is_observed)
    if has_ties:
        # Groups with a rounding of their own are left out: beside the rest, they are all heaps.
        pooled = recorded.is_observed & widened.is_pooled[recorded.codes]
        if width is None:
            every, main, heap_step = widen_heaps(every, recorded, pooled)
        values, totals = distinct(recorded.lower[pooled], recorded.counts[pooled])
        detail = detail_beside_heaps(scaling.standardise(values), totals, blur_all=heap_step > 0)
        finest_detail = max(finest_detail, detail)
    fitted = intervals = _standardised(_off_the_boundary(every, recorded, support), scaling)
    if main is not every:
        intervals = _standardised(_off_the_boundary(main, recorded, support), scaling)
    return Recording(
        recorded=recorded,
        intervals=intervals,
        fitted=fitted,
        scaling=scaling,
        width=width,
        roundings=widened.roundings,
        has_ties=has_ties,
        is_snapped=snapped is not None,
        heap_step=heap_step,
        finest_detail=finest_detail,
    )


def given_width(resolution: object) -> float | None:
    if isinstance(resolution, str):
        if resolution != "auto":
            raise ValueError(f'resolution is {resolution!r:.60}; give "auto", 0 or a width')
        return None
    if (width := finite_number(resolution, "resolution")) < 0:
        raise ValueError(
            f"resolution is {resolution}; give the width of the rounding, or 0 for exact values"
        )
    return width


def _tabulate(
    source: Source, support: Support, *, may_snap: bool
) -> tuple[Table, Scaling, bool, BoolArray | None]:
    """Also whether it has ties, and which groups were snapped, if any."""
    pilot = source.pilot() if may_snap else None
    if pilot is not None and (continuous := continuous_groups(pilot)).any():
        scaling = _checked_scaling(pilot, source, support)
        continuous &= survive_snapping(pilot, scaling)
        if continuous.any():
            table = source.table(partial(snap, scaling, continuous))
            has_ties = _has_ties(pilot, pilot.is_observed)
            has_ties = has_ties or _has_ties(table, ~continuous[table.codes])
            return table, scaling, has_ties, continuous
    table = source.table()
    if (empty := np.flatnonzero(table.group_sizes == 0)).size > 0 and len(table.counts) > 0:
        label = source.labels[empty[0]]
        raise ValueError(f"counts are 0 in every row of group {label!r:.60}; drop those rows")
    scaling = _checked_scaling(table, source, support)
    return table, scaling, _has_ties(table, table.is_observed), None


def _has_ties(table: Table, entries: BoolArray) -> bool:
    if (table.counts[entries] > 1).any():
        return True
    values = np.sort(table.lower[entries])
    return bool((values[1:] == values[:-1]).any())


def _checked_scaling(table: Table, source: Source, support: Support) -> Scaling:
    if support.is_bounded:
        source.require_within(-LARGEST, LARGEST, f"rescale the values to within {LARGEST:g} of 0")
    anchors = table.with_ends(support.to_line(table.lower), support.to_line(table.upper)).anchors()
    known = np.isfinite(anchors)
    if not known.any():
        raise ValueError(
            "y has no row with a positive count and a finite value inside the support; give one"
        )
    centre, spread = robust_centre_and_spread(*distinct(anchors[known], table.counts[known]))
    low, high = _SPREAD_RANGE
    if not low <= spread <= high:
        raise ValueError(f"y has a spread of {spread:g}; rescale it into {low:g} to {high:g}")
    if not support.is_bounded:  # a logarithm is never too far from the rest
        remedy = "that is too far from the rest to compute with, so drop or correct that row"
        source.require_within(centre - _FARTHEST * spread, centre + _FARTHEST * spread, remedy)
    return Scaling(support, centre, spread)


def _standardised(table: Table, scaling: Scaling) -> Table:
    lower = scaling.standardise(table.lower)
    is_exact = table.upper is table.lower
    return table.with_ends(lower, lower if is_exact else scaling.standardise(table.upper))


def _usual_width(table: Table, is_observed: BoolArray) -> float:
    """The width of the observed rows' intervals. Its lower quartile respects the finer groups."""
    kept = is_observed & np.isfinite(table.lower) & np.isfinite(table.upper)
    widths, counts = table.upper[kept] - table.lower[kept], table.counts[kept]
    if not widths.any():
        return 0.0
    return float(values_at_ranks(*distinct(widths, counts), counts.sum(keepdims=True) // 4)[0])


def _off_the_boundary(intervals: Table, recorded: Table, support: Support) -> Table:
    """A value on an end of the support has no place on the line, so it becomes an interval.

    Unless rounding gave it one, that reaches halfway to the nearest value inside.
    """
    at_low, at_high = intervals.upper <= support.low, intervals.lower >= support.high
    if not (at_low.any() or at_high.any()):
        return intervals
    ends = np.concatenate([recorded.lower, recorded.upper])
    inside = ends[(ends > support.low) & (ends < support.high)]
    first = max(support.low / 2 + inside.min() / 2, np.nextafter(support.low, np.inf))
    last = min(support.high / 2 + inside.max() / 2, np.nextafter(support.high, -np.inf))
    return intervals.with_ends(
        np.where(at_high, last, intervals.lower), np.where(at_low, first, intervals.upper)
    )
