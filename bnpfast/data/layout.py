"""Chooses whether the core sweeps over rows or over cells, and lays out the data for it."""

from dataclasses import dataclass

from bnpfast._base import limits
from bnpfast._base.arrays import FloatArray
from bnpfast.data.cells.placing import fine_edges, in_cells, recorded_edges, steering_edges
from bnpfast.data.input.table import Table
from bnpfast.storage.codec import saved

_FEWEST_ROWS_FOR_TRAJECTORIES = 400
_FEWEST_ROWS_TO_COARSEN = 10_000
_CELLS_FIXED_COST, _COST_PER_CELL = 400, 8  # in rows
_ALWAYS_BY_CELLS = 20_000_000  # rows, however few each cell has


@saved
@dataclass(frozen=True, eq=False)
class Layout:
    """The fields of the core's `bnp_data`."""

    table: Table
    edges: FloatArray | None
    by_cells: bool = False
    is_coarsened: bool = False


def lay_out(table: Table, *, may_coarsen: bool, finest: float) -> Layout:
    """`table` is standardised, with rounded values as intervals."""
    n_rows = table.counts.sum()
    if n_rows < _FEWEST_ROWS_FOR_TRAJECTORIES:
        return Layout(table, None)
    if layout := _by_cells(table, may_coarsen and n_rows >= _FEWEST_ROWS_TO_COARSEN, finest):
        is_faster = n_rows >= _CELLS_FIXED_COST + _COST_PER_CELL * len(layout.table.counts)
        if is_faster or n_rows > _ALWAYS_BY_CELLS:
            return layout
    remedy = 'leave it at "auto", which takes any number'
    limits.EXACT_ROWS.require(n_rows, "resolution is 0 for", remedy)
    return Layout(table, steering_edges(table))


def _by_cells(table: Table, may_coarsen: bool, finest: float) -> Layout | None:
    if (edges := recorded_edges(table)) is not None:
        return Layout(in_cells(table, edges), edges, by_cells=True)
    if not may_coarsen:
        return None
    edges = fine_edges(table, finest)
    return Layout(in_cells(table, edges), edges, by_cells=True, is_coarsened=True)
