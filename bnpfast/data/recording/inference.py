"""The one call that applies every heuristic about how a column was recorded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from bnpfast._base.arrays import BoolArray
from bnpfast._base.checks import finite_number
from bnpfast._core import native
from bnpfast._core.native import robust_centre_and_spread
from bnpfast.data.input.source import Source
from bnpfast.data.input.table import Table, build_table, distinct, merge_tables, values_at_ranks
from bnpfast.data.recording.bounds import Latitude, infer_support, require_counts
from bnpfast.data.recording.combs import Comb, combed_groups, read_comb
from bnpfast.data.recording.heaps import (
    detail_beside_heaps,
    narrowest_tenth,
    preferred_step,
    widen_heaps,
)
from bnpfast.data.recording.links import latent_centre_and_spread
from bnpfast.data.recording.masses import with_point_masses, with_rounding
from bnpfast.data.recording.peaks import free_peaks
from bnpfast.data.recording.rounding import UNEVEN, Rounding, widen
from bnpfast.data.recording.snapping import continuous_groups, snap, survive_snapping
from bnpfast.model.scaling import ColumnScale, Scaling
from bnpfast.model.support import LARGEST, Support

Resolution: TypeAlias = float | Literal["auto"]
Resolutions: TypeAlias = Resolution | Sequence[Resolution]  # for all columns, or for each

_SPREAD_RANGE = (1e-150, 1e150)  # its square must be a double too
_FARTHEST = native.LARGEST_VALUE / 10  # in spreads from the centre
_DETAILS_IN_ROOM = 25  # for one row; then under 1% of a mass's cluster lies outside its room
_NO_LATITUDE = Latitude()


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
    peak_sd: float  # of the narrowest peak of unrounded values among rounded ones, or 0
    comb: Comb | None

    @property
    def resolution(self) -> float | None:
        """None if it varies along the line or between groups."""
        resolutions = {rounding.resolution for rounding in self.roundings}
        return resolutions.pop() if len(resolutions) == 1 else None

    @property
    def has_shared_mass(self) -> bool:
        """Inside the range, and with rows from several groups."""
        inner = (mass.value for mass in self.scaling.support.masses if mass.room)
        return any(np.count_nonzero(self.recorded.lower == value) > 1 for value in inner)

    def scale(self, has_exact_ties: bool) -> ColumnScale:
        tied_detail = 0.0
        if has_exact_ties:
            values = np.unique(self.scaling.standardise(self.recorded.anchors()))
            values = values[np.isfinite(values)]
            tied_detail = narrowest_tenth(values, np.ones(len(values))) or 1.0
        return ColumnScale(self.scaling, self.finest_detail, tied_detail, self.peak_sd)

    def inner_ends(self) -> tuple[float, float]:
        """A new value on an end that has no mass is scored as the interval in to these.

        That is its rounding cell, or else reaches halfway to the nearest value inside.
        """
        support, reach = self.scaling.support, (self.resolution or 0) / 2
        values = self.recorded.anchors()
        inside = values[(values > support.low) & (values < support.high)]
        if reach or len(inside) == 0:
            return support.low + reach, support.high - reach
        return support.low / 2 + float(inside.min()) / 2, support.high / 2 + float(inside.max()) / 2


def infer_recording(
    source: Source, given: Support, width: float | None, latitude: Latitude = _NO_LATITUDE
) -> Recording:
    """`width` is that of the rounding, or None to infer the rounding and any heaps from ties."""
    scaling_of = partial(_checked_scaling, source, given, latitude, width)
    recorded, scaling, has_ties, snapped = _tabulate(source, scaling_of, may_snap=width is None)
    if width and width > _FARTHEST * scaling.spread:
        raise ValueError(f"resolution is {width:g}, out of all proportion to y; check its units")
    step = scaling.support.step or (width if has_ties else width or 0.0)
    widened = widen(recorded, step, exact=snapped)
    every = main = widened.intervals
    # Groups with a rounding of their own are left out: beside the rest, they are all heaps.
    pooled = recorded.is_observed & widened.is_pooled[recorded.codes]
    may_infer, combed = has_ties and width is None, None
    period, is_regular = preferred_step(recorded, pooled) if may_infer else (0.0, False)
    if may_infer and latitude.combs and not is_regular:
        combed = combed_groups(recorded, widened, scaling)
    has_teeth = combed is not None
    pooled = pooled if combed is None else recorded.is_observed & combed[recorded.codes]
    heap_step = 0.0 if has_teeth else period
    if heap_step:
        every, main = widen_heaps(every, recorded, pooled, heap_step)
    if has_ties and latitude.masses and not heap_step:
        scaling = with_point_masses(scaling, recorded, main, pooled, among_teeth=has_teeth)
    if scaling.support.masses and UNEVEN in widened.roundings and not heap_step:
        # The ties at a mass are no sign that the other values were rounded.
        widened = widen(recorded, step, snapped, [mass.value for mass in scaling.support.masses])
        every = main = widened.intervals
    scaling = replace(scaling, support=with_rounding(scaling.support, recorded, widened))
    detail_of_rooms, peak_sd, comb = _detail_of_rooms(recorded, pooled, scaling), 0.0, None
    fitted = _standardised(widened.intervals, scaling)
    if combed is not None:
        comb, intervals, fitted, detail = read_comb(recorded, fitted, scaling, combed, period)
        finest_detail = min(detail, detail_of_rooms)
    else:
        finest_detail = _usual_width(fitted, recorded.is_observed)
        if has_ties:
            detail = _detail_of_heaps(recorded, pooled, scaling, blur_all=heap_step > 0)
            finest_detail = max(finest_detail, min(detail, detail_of_rooms))
        coarsest = 0 if width is not None else heap_step or scaling.support.step
        if coarsest and (peaks := free_peaks(main, recorded, pooled, coarsest)):
            every, main = peaks.fitted, peaks.intervals
            peak_sd = min(float(scaling.standardise(own).std()) for own in peaks.values)
            finest_detail = min(finest_detail, peak_sd)
        fitted = _standardised(every, scaling)
        intervals = fitted if main is every else _standardised(main, scaling)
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
        peak_sd=peak_sd,
        comb=comb,
    )


def _detail_of_heaps(
    table: Table, entries: BoolArray, scaling: Scaling, *, blur_all: bool
) -> float:
    """A pile at an end has half of the line to itself, so it calls for no narrow cluster."""
    support = scaling.support
    entries = entries & (table.lower > support.low) & (table.lower < support.high)
    values, totals = distinct(table.lower[entries], table.counts[entries])
    return detail_beside_heaps(scaling.standardise(values), totals, blur_all=blur_all)


def _detail_of_rooms(table: Table, entries: BoolArray, scaling: Scaling) -> float:
    """A mass's cluster must fit into its room, where more rows pull it harder."""
    widest = (
        mass.room * table.counts[entries & (table.lower == mass.value)].sum() ** 0.5
        for mass in scaling.support.masses
        if mass.room
    )
    return float(min(widest, default=np.inf)) / scaling.spread / _DETAILS_IN_ROOM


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
    source: Source, scaling_of: Callable[[Table], Scaling], *, may_snap: bool
) -> tuple[Table, Scaling, bool, BoolArray | None]:
    """Also whether it has ties, and which groups were snapped, if any."""
    pilot = source.pilot() if may_snap else None
    if pilot is not None and (continuous := continuous_groups(pilot)).any():
        scaling = scaling_of(_with_rows(pilot, source.extremes()))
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
    return table, scaling_of(table), _has_ties(table, table.is_observed), None


def _with_rows(pilot: Table, values: Sequence[float]) -> Table:
    """No bound may be inferred that a row outside the pilot passes."""
    codes = np.zeros(len(values), np.intp)
    more = build_table(codes, len(pilot.group_sizes), np.array(values), None, None)
    return merge_tables([pilot, more])


def _has_ties(table: Table, entries: BoolArray) -> bool:
    if (table.counts[entries] > 1).any():
        return True
    values = np.sort(table.lower[entries])
    return bool((values[1:] == values[:-1]).any())


def _checked_scaling(
    source: Source, given: Support, latitude: Latitude, width: float | None, table: Table
) -> Scaling:
    if given.is_bounded:
        source.require_within(-LARGEST, LARGEST, f"rescale the values to within {LARGEST:g} of 0")
    else:  # input that is refused on the whole line gets no inferred bound either
        plain = _scaling_under(given, table, source)
    if given.is_discrete:
        require_counts(table, width)
    support = infer_support(table, given, latitude, width)
    return _scaling_under(support, table, source) if support.is_bounded else plain


def _scaling_under(support: Support, table: Table, source: Source) -> Scaling:
    anchors = table.with_ends(support.to_line(table.lower), support.to_line(table.upper)).anchors()
    known = np.isfinite(anchors)
    if not known.any():
        raise ValueError(
            "y has no row with a positive count and a finite value inside the support; give one"
        )
    is_open = ~table.is_observed & ((table.lower <= support.low) | (table.upper >= support.high))
    locate = (
        latent_centre_and_spread if support.masses or is_open.any() else robust_centre_and_spread
    )
    centre, spread = locate(*distinct(anchors[known], table.counts[known]))
    low, high = _SPREAD_RANGE
    if not low <= spread <= high:
        raise ValueError(f"y has a spread of {spread:g}; rescale it into {low:g} to {high:g}")
    if not support.link.is_bounded:  # a logarithm is never too far from the rest
        remedy = "that is too far from the rest to compute with, so drop or correct that row"
        source.require_within(centre - _FARTHEST * spread, centre + _FARTHEST * spread, remedy)
    return Scaling(support, centre, spread)


def _standardised(table: Table, scaling: Scaling) -> Table:
    lower = scaling.cut(table.lower, after=False)
    is_exact = table.upper is table.lower and scaling.support.is_continuous
    return table.with_ends(lower, lower if is_exact else scaling.cut(table.upper, after=True))


def _usual_width(table: Table, is_observed: BoolArray) -> float:
    """The width of the observed rows' intervals. Its lower quartile respects the finer groups."""
    kept = is_observed & np.isfinite(table.lower) & np.isfinite(table.upper)
    widths, counts = table.upper[kept] - table.lower[kept], table.counts[kept]
    if not widths.any():
        return 0.0
    return float(values_at_ranks(*distinct(widths, counts), counts.sum(keepdims=True) // 4)[0])
