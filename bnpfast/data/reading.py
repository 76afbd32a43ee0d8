"""Reads one column of measurements into a `Sample`."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bnpfast._base.arrays import FloatArray
from bnpfast._base.checks import finite_number
from bnpfast._core import native
from bnpfast.data.cells.edges import FINEST_STEP, SNAP_STEP, snap_to_lattice
from bnpfast.data.input.columns import Interval
from bnpfast.data.input.source import Source, read_source
from bnpfast.data.input.table import Table, build_table, distinct
from bnpfast.data.layout import lay_out
from bnpfast.data.recording.heaps import detail_beside_heaps, widen_heaps
from bnpfast.data.recording.rounding import Rounding, widen
from bnpfast.data.sample import Sample
from bnpfast.model.scaling import Scaling, robust_centre_and_spread, values_at_ranks
from bnpfast.model.support import LARGEST, Support

Resolution: TypeAlias = float | Literal["auto"]

_SPREAD_RANGE = (1e-150, 1e150)  # its square must be a double too
_FARTHEST = native.LARGEST_VALUE / 10  # in spreads from the centre
_FEWEST_UNTIED_ROWS = 32  # of a group's pilot, to show that it is not rounded
_LEAST_UNTIED_SHARE = 0.7  # of its distinct values
_MOST_MERGED_SHARE = 5e-4


@dataclass(frozen=True, eq=False)
class _Tabulation:
    table: Table
    scaling: Scaling
    has_ties: bool  # other than those that snapping makes
    snapped: NDArray[np.bool_] | None = None  # for each group


@dataclass(frozen=True, eq=False)
class _Cells:
    """The ranges that recorded values stand for, in the user's units."""

    every: Table
    main: Table  # one for each recorded entry: that which most of its rows are in
    roundings: tuple[Rounding, ...]
    heap_step: float
    finest_detail: float


def read_sample(
    y: ArrayLike | Interval,
    groups: Iterable[Hashable] | None = None,
    counts: ArrayLike | None = None,
    resolution: Resolution = "auto",
    support: Support = Support(),  # noqa: B008 (it is immutable)
) -> Sample:
    width = given_width(resolution)
    source = read_source(y, groups, counts, support)
    found = _tabulate(source, support, may_snap=width is None)
    recorded, scaling = found.table, found.scaling
    if width and width > _FARTHEST * scaling.spread:
        raise ValueError(f"resolution is {width:g}, out of all proportion to y; check its units")
    cells = _cells_of(found, width)
    resolutions = {rounding.resolution for rounding in cells.roundings}
    fitted = _standardised(_off_the_boundary(cells.every, recorded, support), scaling)
    main = fitted
    if cells.main is not cells.every:
        main = _standardised(_off_the_boundary(cells.main, recorded, support), scaling)
    return Sample(
        rows=source.kept_rows(),
        recorded=recorded,
        cells=main,
        layout=lay_out(
            fitted,
            may_coarsen=width != 0,
            finest=FINEST_STEP if found.snapped is None else SNAP_STEP,
        ),
        scaling=scaling,
        labels=source.labels,
        roundings=cells.roundings,
        resolution=resolutions.pop() if len(resolutions) == 1 else None,
        has_ties=found.has_ties,
        heap_step=cells.heap_step,
        finest_detail=cells.finest_detail,
        value_name=source.value_name,
        group_name=source.group_name,
    )


def given_width(resolution: Resolution) -> float | None:
    if isinstance(resolution, str):
        if resolution != "auto":
            raise ValueError(f'resolution is {resolution!r:.60}; give "auto", 0 or a width')
        return None
    if finite_number(resolution, "resolution") < 0:
        raise ValueError(
            f"resolution is {resolution}; give the width of the rounding, or 0 for exact values"
        )
    return float(resolution)


def _tabulate(source: Source, support: Support, *, may_snap: bool) -> _Tabulation:
    pilot = source.pilot() if may_snap else None
    if pilot is not None and (continuous := _continuous_groups(pilot)).any():
        scaling = _checked_scaling(pilot, source, support)
        continuous &= _survive_snapping(pilot, scaling)
        if continuous.any():
            return _tabulate_snapped(source, scaling, pilot, continuous)
    table = source.table()
    if (empty := np.flatnonzero(table.group_sizes == 0)).size > 0 and len(table.counts) > 0:
        label = source.labels[empty[0]]
        raise ValueError(f"counts are 0 in every row of group {label!r:.60}; drop those rows")
    scaling = _checked_scaling(table, source, support)
    return _Tabulation(table, scaling, _has_ties(table, table.is_observed))


def _cells_of(found: _Tabulation, width: float | None) -> _Cells:
    recorded, scaling = found.table, found.scaling
    widened = widen(recorded, width if found.has_ties else width or 0.0, exact=found.snapped)
    cells, main_cells, heap_step = widened.cells, widened.cells, 0.0
    finest_detail = _usual_width(_standardised(cells, scaling), recorded.is_observed)
    if found.has_ties:
        # Groups with a rounding of their own are left out: beside the rest, they are all heaps.
        pooled = recorded.is_observed & widened.is_pooled[recorded.codes]
        if width is None:
            cells, main_cells, heap_step = widen_heaps(cells, recorded, pooled)
        values, totals = distinct(recorded.lower[pooled], recorded.counts[pooled])
        heap_detail = detail_beside_heaps(
            scaling.standardise(values), totals, blur_all=heap_step > 0
        )
        finest_detail = max(finest_detail, heap_detail)
    return _Cells(cells, main_cells, widened.roundings, heap_step, finest_detail)


def _continuous_groups(pilot: Table) -> NDArray[np.bool_]:
    values, totals = distinct(pilot.lower, pilot.counts)
    is_untied = totals[np.searchsorted(values, pilot.lower)] == 1
    untied = np.bincount(pilot.codes, is_untied, len(pilot.group_sizes))
    return np.asarray(untied > (_LEAST_UNTIED_SHARE * pilot.group_sizes).clip(_FEWEST_UNTIED_ROWS))


def _survive_snapping(pilot: Table, scaling: Scaling) -> NDArray[np.bool_]:
    """False for a group with a cluster so narrow that many of its values would merge into one."""
    snapped = snap_to_lattice(scaling.standardise(pilot.lower))
    merged = build_table(pilot.codes, len(pilot.group_sizes), snapped, None, None)
    most = np.array([counts.max(initial=0) for counts in merged.by_group(merged.counts)])
    return np.asarray(most <= 8 + _MOST_MERGED_SHARE * pilot.group_sizes)


def _tabulate_snapped(
    source: Source, scaling: Scaling, pilot: Table, continuous: NDArray[np.bool_]
) -> _Tabulation:
    """Millions of different values would fill the memory, so they move to a very fine lattice."""

    def snap(group: int, values: FloatArray) -> FloatArray:
        if not continuous[group]:
            return values
        return scaling.restore(snap_to_lattice(scaling.standardise(values)))

    table = source.table(snap)
    has_ties = _has_ties(pilot, pilot.is_observed) or _has_ties(table, ~continuous[table.codes])
    return _Tabulation(table, scaling, has_ties, continuous)


def _has_ties(table: Table, entries: NDArray[np.bool_]) -> bool:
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


def _off_the_boundary(cells: Table, recorded: Table, support: Support) -> Table:
    """An end of the support has no place on the line, so a value there is "too near to tell".

    Its cell reaches halfway to the nearest value inside, unless rounding has already given it one.
    """
    at_low, at_high = cells.upper <= support.low, cells.lower >= support.high
    if not (at_low.any() or at_high.any()):
        return cells
    ends = np.concatenate([recorded.lower, recorded.upper])
    inside = ends[(ends > support.low) & (ends < support.high)]
    first = max(support.low / 2 + inside.min() / 2, np.nextafter(support.low, np.inf))
    last = min(support.high / 2 + inside.max() / 2, np.nextafter(support.high, -np.inf))
    return cells.with_ends(
        np.where(at_high, last, cells.lower), np.where(at_low, first, cells.upper)
    )


def _standardised(cells: Table, scaling: Scaling) -> Table:
    lower = scaling.standardise(cells.lower)
    is_exact = cells.upper is cells.lower
    return cells.with_ends(lower, lower if is_exact else scaling.standardise(cells.upper))


def _usual_width(cells: Table, is_observed: NDArray[np.bool_]) -> float:
    """The width of the observed rows' cells. Its lower quartile respects the finer groups."""
    kept = is_observed & np.isfinite(cells.lower) & np.isfinite(cells.upper)
    widths, counts = cells.upper[kept] - cells.lower[kept], cells.counts[kept]
    if not widths.any():
        return 0.0
    return float(values_at_ranks(*distinct(widths, counts), counts.sum(keepdims=True) // 4)[0])
