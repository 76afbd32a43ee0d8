"""The data as the core reads them, and the choice between sweeping over rows and over cells."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bnpfast._base import limits
from bnpfast._base.arrays import FloatArray, SizeArray
from bnpfast.data.cells.edges import FINEST_STEP
from bnpfast.data.cells.placing import fine_edges, in_cells, recorded_edges, steering_edges
from bnpfast.data.entries import Entries
from bnpfast.data.input.table import Table
from bnpfast.data.recording.inference import Recording
from bnpfast.data.recording.snapping import SNAP_STEP

PADDING = 8  # entries after each shuffled column, which the core's vectors may read

_FEWEST_ROWS_FOR_TRAJECTORIES = 400
_FEWEST_ROWS_TO_COARSEN = 2_500
_MOST_EDGES_ALWAYS_KEPT, _LEAST_SAVING = 200, 1.5  # of recorded cells, beside fine ones
_COARSEST_DETAIL = 0.25  # the priors' floor is no higher
_CELLS_FIXED_COST, _COST_PER_CELL = 400, 3  # in rows
_ALWAYS_BY_CELLS = 20_000_000  # rows, however few each cell has


@dataclass(frozen=True, eq=False)
class Layout:
    """The fields of the core's `bnp_data`: standardised entries, group by group.

    Either they are a table of one column, with counts, or they are rows. Rows are shuffled, so the
    first of each group are a fair subsample, and padded, so all chains can share these arrays.
    """

    group_sizes: SizeArray
    lower: FloatArray  # (column, entry)
    upper: FloatArray | None  # None if all values are exact
    counts: FloatArray | None = None
    edges: FloatArray | None = None
    by_cells: bool = False
    is_coarsened: bool = False  # into cells other than the recorded intervals

    @classmethod
    def of(cls, table: Table, **options: Any) -> Self:
        upper = None if table.is_observed.all() else table.upper[None]
        return cls(table.group_sizes, table.lower[None], upper, table.counts, **options)

    @property
    def table(self) -> Table:
        assert self.counts is not None
        upper = self.lower if self.upper is None else self.upper
        return Table(self.group_sizes, self.lower[0], upper[0], self.counts)

    @property
    def n_entries(self) -> int:
        return int(self.group_sizes.sum())

    def has_exact_ties(self) -> bool:
        """A cluster can collapse onto them. Pairs arise by chance, and are too weak to do it."""
        table = self.table
        return bool((table.counts[table.is_observed] > 2).any())

    def core_data(self) -> dict[str, Any]:
        return {
            "group_sizes": self.group_sizes,
            "lower": self.lower.reshape(-1),
            "upper": None if self.upper is None else self.upper.reshape(-1),
            "counts": self.counts,
            "edges": self.edges,
            "by_cells": self.by_cells,
            "borrowed_stride": self.lower.shape[1] if self.counts is None else 0,
        }

    def entries(self) -> Entries:
        sizes, upper = self.group_sizes.astype(np.intp), self.upper
        groups = np.arange(len(sizes), dtype=np.uintp).repeat(sizes)
        if upper is not None:
            upper = upper[:, : len(groups)] if self.counts is None else upper[0]
        return Entries(groups, self.lower[:, : len(groups)], upper, self.counts)

    def span_of(self, group: int) -> slice:
        start = int(self.group_sizes[:group].sum())
        return slice(start, start + int(self.group_sizes[group]))

    def part_of(self, columns: FloatArray, group: int) -> FloatArray:
        """A group's shuffled rows, with their padding."""
        span = self.span_of(group)
        return columns[:, span.start : span.stop + PADDING].copy()

    def of_group(self, group: int) -> Self:
        if self.counts is not None:
            return self.of(self.table.of_group(group), edges=self.edges, by_cells=self.by_cells)
        upper = None if self.upper is None else self.part_of(self.upper, group)
        sizes = self.group_sizes[group : group + 1]
        return replace(self, group_sizes=sizes, lower=self.part_of(self.lower, group), upper=upper)


def lay_out(recording: Recording) -> Layout:
    """A tabulated column goes by cells where that is faster."""
    table, n_rows = recording.fitted, recording.fitted.counts.sum()
    if n_rows < _FEWEST_ROWS_FOR_TRAJECTORIES:
        return Layout.of(table)
    edges = recorded_edges(table)
    n_recorded, is_coarsened = np.inf if edges is None else len(edges), False
    may_coarsen = recording.width != 0 and n_rows >= _FEWEST_ROWS_TO_COARSEN
    if may_coarsen and n_recorded > _MOST_EDGES_ALWAYS_KEPT:
        finest = SNAP_STEP if recording.is_snapped else FINEST_STEP
        fine = fine_edges(table, finest, min(recording.finest_detail, _COARSEST_DETAIL))
        if is_coarsened := n_recorded > _LEAST_SAVING * len(fine):
            edges = fine
    if edges is not None:
        cells = in_cells(table, edges)
        is_faster = n_rows >= _CELLS_FIXED_COST + _COST_PER_CELL * len(cells.counts)
        if is_faster or n_rows > _ALWAYS_BY_CELLS:
            return Layout.of(cells, edges=edges, by_cells=True, is_coarsened=bool(is_coarsened))
    remedy = 'leave it at "auto", which takes any number'
    limits.EXACT_ROWS.require(n_rows, "resolution is 0 for", remedy)
    return Layout.of(table, edges=steering_edges(table))
