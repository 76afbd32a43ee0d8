"""Finds the edges of a table's cells, and puts its entries in them."""

import numpy as np

from bnpfast._base.arrays import BoolArray, FloatArray, IndexArray
from bnpfast._core import native
from bnpfast.data.cells.edges import Profile, cut_line, cut_line_for_steering
from bnpfast.data.input.table import Table, build_table, distinct
from bnpfast.data.recording.heaps import surplus

_JOINT_CELLS, _GROUP_CELLS = 48, 16  # at least
_MOST_PROFILED_GROUPS = 32
_MOST_RECORDED_EDGES = 600  # up to here, the cells are the recorded ones
_MOST_EDGES = 2000
_MOST_HEAPS, _MOST_WIDE_ENDS = 100, 150
_MOST_GRADED_HEAPS = 4
_NARROWEST_CELL = 1e-13
_POINT_CELL = 1e-6
_FAR_STEPS = np.arange(1, 33) / 8
_WIDEST_HEAP = 2.0**-7  # one that the priors' floor blurs further needs no cell of its own


class _Line:
    """The entries of all groups along the line. Censored ones count at their anchors."""

    def __init__(self, table: Table, detail: float = 0) -> None:
        anchors = np.nan_to_num(table.anchors())
        self.anchors, first, self.places = np.unique(
            anchors, return_index=True, return_inverse=True
        )
        self.counts = np.bincount(self.places, table.counts).astype(np.float64)
        lower, upper = table.lower[first], table.upper[first]
        # An interval that reaches past a neighbour's anchor is censoring, not rounding.
        bounds = np.concatenate([[-np.inf], self.anchors, [np.inf]])
        is_narrow = (lower > bounds[:-2]) & (upper < bounds[2:])
        self.lower = np.where(is_narrow, lower, self.anchors)
        self.upper = np.where(is_narrow, upper, self.anchors)
        is_blurred = is_narrow & (self.counts < (detail / _WIDEST_HEAP) ** 2)
        self.is_heap = (surplus(self.counts) > 0) & ~is_blurred
        self.is_narrow = is_narrow

    def profile(
        self, places: FloatArray | None = None, counts: FloatArray | None = None
    ) -> Profile:
        """Of all the entries or of some. Heaps are left out, as they get cells of their own."""
        where, rows = (slice(None), self.counts) if places is None else distinct(places, counts)
        rows = np.where(self.is_heap[where], 1, rows)
        return Profile.of_intervals(self.lower[where], self.upper[where], rows)

    def heap_edges(self) -> FloatArray:
        heaps = np.flatnonzero(self.is_heap & self.is_narrow)
        tallest = heaps[np.argsort(self.counts[heaps], kind="stable")[-_MOST_HEAPS:]]
        peaks = tallest[-_MOST_GRADED_HEAPS:]
        tallest = np.append(tallest, [0, -1])  # no observed value may fall in an open-ended cell
        anchors = self.anchors[tallest]
        margin = _POINT_CELL * np.hypot(1, anchors)
        ends = (
            np.minimum(self.lower[tallest], anchors - margin),
            np.maximum(self.upper[tallest], anchors + margin),
        )
        # A peak as narrow as the priors allow must not share a wide cell with ordinary rows.
        steps = np.outer([-1, 1], _POINT_CELL * 4.0 ** np.arange(1, 8)).ravel()
        graded = self.anchors[peaks, None] + np.hypot(1, self.anchors[peaks, None]) * steps
        return np.concatenate([*ends, between_cells(graded.ravel(), self.lower, self.upper)])


def between_cells(edges: FloatArray, lower: FloatArray, upper: FloatArray) -> FloatArray:
    """Move each edge that cuts one of some sorted intervals to its nearer end."""
    cell = np.searchsorted(upper, edges).clip(max=len(upper) - 1)
    below, above = lower[cell], upper[cell]
    nearer = np.where(edges - below < above - edges, below, above)
    return np.where((below < edges) & (edges < above), nearer, edges)


def steering_edges(table: Table) -> FloatArray:
    """They run on past any open end, as a censored row's value may be drawn far beyond it."""
    edges = cut_line_for_steering(_Line(table).profile())
    below = np.sinh(np.arcsinh(edges[0]) - _FAR_STEPS) if np.isinf(table.lower).any() else []
    above = np.sinh(np.arcsinh(edges[-1]) + _FAR_STEPS) if np.isinf(table.upper).any() else []
    edges = np.unique(np.concatenate([below, edges, above]))
    return edges[np.abs(edges) < native.LARGEST_VALUE]


def recorded_edges(table: Table) -> FloatArray | None:
    """The entries' own ends, if every entry is an interval and they have few enough."""
    if table.is_observed.any():
        return None
    edges = np.union1d(table.lower, table.upper)
    edges = edges[np.isfinite(edges)]
    return edges if len(edges) <= _MOST_RECORDED_EDGES and _stand_apart(edges).all() else None


def _stand_apart(edges: FloatArray) -> BoolArray:
    """False for an edge that differs from the one before by little more than rounding error."""
    return np.diff(edges, prepend=-np.inf) > _NARROWEST_CELL * np.hypot(1, edges)


def fine_edges(table: Table, finest: float, detail: float) -> FloatArray:
    """Edges that resolve the groups together and the largest ones alone, down to `finest`."""
    line = _Line(table, detail)
    cuts = [cut_line(line.profile(), _JOINT_CELLS, finest, detail)]
    if len(table.group_sizes) > 1:
        parts = list(zip(table.by_group(line.places), table.by_group(table.counts), strict=True))
        for group in np.argsort(-table.group_rows, kind="stable")[:_MOST_PROFILED_GROUPS]:
            cuts.append(cut_line(line.profile(*parts[group]), _GROUP_CELLS, finest, detail))
    edges = np.unique(between_cells(np.concatenate(cuts), line.lower, line.upper))
    thinned = edges[:: -(-len(edges) // _MOST_EDGES)]
    edges = np.union1d(thinned, [edges[-1], *line.heap_edges(), *_wide_ends(table, edges)])
    edges = edges[np.abs(edges) < native.LARGEST_VALUE]
    return edges.compress(_stand_apart(edges))


def _wide_ends(table: Table, edges: FloatArray) -> FloatArray:
    """The commonest ends of the entries that an edge cuts. The rarer ones will move a little."""
    is_cut = np.searchsorted(edges, table.lower, "right") < np.searchsorted(edges, table.upper)
    ends = np.concatenate([table.lower[is_cut], table.upper[is_cut]])
    ends, rows = distinct(ends, np.tile(table.counts[is_cut], 2))
    return ends[np.argsort(rows, kind="stable")[-_MOST_WIDE_ENDS:]]


def cell_bounds(edges: FloatArray) -> FloatArray:
    return np.concatenate([[-np.inf], edges, [np.inf]])


def cell_ends(table: Table, edges: FloatArray) -> tuple[IndexArray, IndexArray]:
    """Among the `cell_bounds`, the nearest to each entry's ends, or those of the cell it is in."""
    bounds = cell_bounds(edges)

    def nearest(ends: FloatArray) -> IndexArray:
        inner = 1 + np.searchsorted(edges[:-1] / 2 + edges[1:] / 2, ends)
        return np.where(np.isinf(ends), np.where(ends > 0, len(bounds) - 1, 0), inner)

    first, end = nearest(table.lower), nearest(table.upper)
    within = first == end
    first[within] = np.searchsorted(edges, table.anchors()[within])
    end[within] = first[within] + 1
    return first, end


def in_cells(table: Table, edges: FloatArray) -> Table:
    bounds, (first, end) = cell_bounds(edges), cell_ends(table, edges)
    # One whole number per pair of edges, which sorts far faster than the pairs would.
    keys = (first * len(bounds) + end).astype(np.float64)
    merged = build_table(table.codes, len(table.group_sizes), keys, None, table.counts)
    first, end = np.divmod(merged.lower.astype(np.intp), len(bounds))
    return merged.with_ends(bounds[first], bounds[end])
