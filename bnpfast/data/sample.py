"""A user's measurements, as they were recorded and as the core reads them."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._arrays import FloatArray, require_all
from bnpfast._checks import finite_number
from bnpfast._core import native
from bnpfast.data.columns import Columns, Interval, read_columns
from bnpfast.data.edges import FINEST_STEP, SNAP_STEP, snap_to_lattice
from bnpfast.data.layout import Layout, lay_out
from bnpfast.data.rounding import even_cells, find_heaps, grid_step, uneven_cells
from bnpfast.data.scaling import Scaling, robust_centre_and_spread, values_at_ranks
from bnpfast.data.support import Support
from bnpfast.data.table import PIECE_ROWS, Table, distinct, tabulate, tabulate_all

Resolution: TypeAlias = float | Literal["auto"]

_SPREAD_RANGE = (1e-150, 1e150)  # its square must be a double too
_FARTHEST = native.LARGEST_VALUE / 10  # in spreads from the centre


@dataclass(frozen=True, eq=False)
class Sample:
    recorded: Table  # in the user's units, before allowing for rounding
    layout: Layout
    scaling: Scaling
    labels: tuple[Hashable, ...]
    resolution: float | None  # None if it varies along the line
    has_ties: bool
    bulk_width: float | None  # see _bulk_width
    value_name: str | None
    group_name: str | None


def read_sample(
    y: ArrayLike | Interval,
    groups: Iterable[Hashable] | None = None,
    counts: ArrayLike | None = None,
    resolution: Resolution = "auto",
    support: Support = Support(),  # noqa: B008 (it is immutable)
) -> Sample:
    width = _given_width(resolution)
    columns = read_columns(y, groups, counts, support)
    recorded, scaling, snapped = _summarise(columns, support, may_snap=width != 0)
    observed = recorded.lower == recorded.upper
    values, totals = distinct(recorded.lower[observed], recorded.counts[observed])
    has_ties = bool((totals > 1).any())
    if snapped or (width is None and (not has_ties or len(values) == 1)):
        width = 0.0
    elif width is None:
        width = grid_step(values)
    cells = _as_cells(recorded, values, totals, width, support)
    standardised = cells.with_ends(
        scaling.standardise(cells.lower), scaling.standardise(cells.upper)
    )
    finest = SNAP_STEP if snapped else FINEST_STEP
    return Sample(
        recorded=recorded,
        layout=lay_out(standardised, may_coarsen=resolution != 0, finest=finest),
        scaling=scaling,
        labels=columns.groups.labels,
        resolution=width,
        has_ties=has_ties,
        bulk_width=_bulk_width(scaling.standardise(values), totals),
        value_name=columns.value_name,
        group_name=columns.group_name,
    )


def _given_width(resolution: Resolution) -> float | None:
    if isinstance(resolution, str):
        if resolution != "auto":
            raise ValueError(f'resolution is {resolution!r:.60}; give "auto", 0 or a width')
        return None
    if finite_number(resolution, "resolution") < 0:
        raise ValueError(
            f"resolution is {resolution}; give the width that y was rounded to, or 0 if it is exact"
        )
    return float(resolution)


def _summarise(
    columns: Columns, support: Support, *, may_snap: bool
) -> tuple[Table, Scaling, bool]:
    """Tabulate the rows. Millions of different values are first snapped to a very fine lattice."""
    stride = -(-len(columns) // PIECE_ROWS) if columns.counts is None else 1
    table = tabulate(columns, slice(None, None, stride))
    scaling = _checked_scaling(table, columns, support)
    seen_once = np.count_nonzero(table.counts == 1)
    continuous = columns.upper is None and seen_once > max(1e4, 0.7 * len(table.counts))
    snapped = stride > 1 and may_snap and continuous

    def snap(values: FloatArray) -> FloatArray:
        return scaling.restore(snap_to_lattice(scaling.standardise(values)))

    if stride > 1:
        table = tabulate_all(columns, snap if snapped else None)
    if (empty := np.flatnonzero(table.group_sizes == 0)).size > 0:
        label = columns.groups.labels[empty[0]]
        raise ValueError(f"counts are 0 in every row of group {label!r:.60}; drop those rows")
    return table, scaling, snapped


def _checked_scaling(table: Table, columns: Columns, support: Support) -> Scaling:
    anchors = table.with_ends(support.to_line(table.lower), support.to_line(table.upper)).anchors()
    known = np.isfinite(anchors)
    if not known.any():
        raise ValueError(
            "y has no row with a positive count and a finite value inside the support; give one"
        )
    scaling = Scaling(
        support, *robust_centre_and_spread(*distinct(anchors[known], table.counts[known]))
    )
    low, high = _SPREAD_RANGE
    if not low <= scaling.spread <= high:
        raise ValueError(
            f"y has a spread of {scaling.spread:g}; rescale it into {low:g} to {high:g}"
        )
    for name, values in columns.ends() if not support.is_bounded else ():
        if (
            np.abs(scaling.standardise(np.array([values.min(), values.max()], float))).max()
            > _FARTHEST
        ):
            near = np.abs(scaling.standardise(values.astype(float))) <= _FARTHEST
            remedy = "that is too far from the rest to compute with, so drop or correct that row"
            require_all(near | np.isinf(values), values, name, remedy)
    return scaling


def _as_cells(
    recorded: Table, values: FloatArray, counts: FloatArray, width: float | None, support: Support
) -> Table:
    """Widen the observed entries, whose sorted distinct values are given, to their cells."""
    if len(values) == 0:
        return recorded
    lower, upper = uneven_cells(values, counts) if width is None else even_cells(values, width)
    # An end of the support has no place on the line, so a value there is "too near to tell".
    if upper[0] == support.low:
        upper[0] += (_nearest_inside(recorded, support).min() - support.low) / 2
    if lower[-1] == support.high:
        lower[-1] -= (support.high - _nearest_inside(recorded, support).max()) / 2
    observed = recorded.lower == recorded.upper
    cell = np.searchsorted(values, recorded.lower).clip(max=len(values) - 1)
    return recorded.with_ends(
        np.where(observed, lower[cell], recorded.lower),
        np.where(observed, upper[cell], recorded.upper),
    )


def _nearest_inside(recorded: Table, support: Support) -> FloatArray:
    ends = np.concatenate([recorded.lower, recorded.upper])
    return ends[(ends > support.low) & (ends < support.high)]


def _bulk_width(values: FloatArray, counts: FloatArray) -> float | None:
    """If some values are heaped, the shortest range that holds a tenth of the other rows."""
    ordinary = ~find_heaps(counts) & np.isfinite(values)
    if ordinary[np.isfinite(values)].all() or not ordinary.any():
        return None
    rows = counts[ordinary].sum()
    span = min(rows - 1, max(5, rows // 10))
    starts = np.linspace(0, rows - 1 - span, 100)
    low, high = values_at_ranks(
        values[ordinary], counts[ordinary], np.stack([starts, starts + span])
    )
    return float((high - low).min())
