"""A user's measurements, as they were recorded and as the core reads them."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnpfast._base.arrays import FloatArray
from bnpfast.data.cells.placing import cell_bounds, cell_ends
from bnpfast.data.entries import Entries
from bnpfast.data.input.groups import Roster
from bnpfast.data.input.kept_rows import KeptRows
from bnpfast.data.input.table import Table
from bnpfast.data.layout import Layout
from bnpfast.data.recording.rounding import Rounding
from bnpfast.model.scaling import ColumnScale, Scaling
from bnpfast.storage.codec import saved


@saved
@dataclass(frozen=True, eq=False)
class Sample:
    """Answers about rows are worked out for the recorded entries, and then spread over the rows."""

    rows: KeptRows | None  # None if they never were in this process
    recorded: Table  # in the user's units, before allowing for rounding
    cells: Table  # the same entries in the core's units, with rounded values as intervals
    layout: Layout
    scaling: Scaling
    labels: tuple[Hashable, ...]
    roundings: tuple[Rounding, ...]  # one for each group
    resolution: float | None  # None if it varies along the line or between groups
    has_ties: bool
    heap_step: float  # to which heaped values are taken as rounded, or 0
    finest_detail: float  # that the default priors should expect, in the core's units
    value_name: str | None
    group_name: str | None

    def roster(self) -> Roster:
        return Roster(self.labels, self.recorded.group_rows, self.group_name)

    def column_scale(self, tied: bool = False) -> ColumnScale:
        table = self.layout.table
        tied = tied or bool((table.counts[table.is_observed] > 2).any())
        return ColumnScale(self.scaling, self.finest_detail, tied)

    def core_data(self) -> dict[str, Any]:
        table = self.layout.table
        return {
            "group_sizes": table.group_sizes,
            "lower": table.lower,
            "upper": None if table.is_observed.all() else table.upper,
            "counts": table.counts,
            "edges": self.layout.edges,
            "by_cells": self.layout.by_cells,
        }

    def entries(self) -> Entries:
        return Entries.of_table(self.cells)

    def fitted_entries(self) -> Entries:
        """Those that the chains saw."""
        return Entries.of_table(self.layout.table)

    def fitted_places(self) -> NDArray[np.intp] | None:
        """Each entry's place among the fitted ones, or None if they are the same."""
        layout, cells = self.layout, self.cells
        if layout.by_cells and layout.edges is not None:
            lower, upper = cell_bounds(layout.edges)[np.stack(cell_ends(cells, layout.edges))]
            return layout.table.find(cells.codes, lower, upper)
        return layout.table.find(cells.codes, cells.lower, cells.upper) if self.heap_step else None

    def n_input_rows(self) -> int:
        return len(self._kept_rows().columns)

    def entry_of_rows(self, rows: slice | NDArray[np.intp] = np.s_[:]) -> NDArray[np.intp]:
        """-1 for a row that was counted 0 times."""
        return self._kept_rows().entries(self.recorded, rows)

    def _kept_rows(self) -> KeptRows:
        if self.rows is None:
            raise ValueError(
                "this fit never held its rows; use predict() and log_predictive(), which take "
                "rows as arguments"
            )
        return self.rows

    def log_units(self) -> FloatArray:
        """Turns each entry's log likelihood into a log density in the user's units.

        A rounded value gets the mean density over its cell. A censored one keeps its probability.
        """
        cells, scaling = self.cells, self.scaling
        with np.errstate(all="ignore"):
            logs = np.log(scaling.slope(self.recorded.lower))
            if not cells.is_observed.all():
                widths = scaling.widths(cells.lower, cells.upper)
                logs = np.where(cells.is_observed, logs, -np.log(widths))
        return np.where(self.recorded.is_observed & np.isfinite(logs), logs, 0)

    def inner_ends(self) -> tuple[float, float]:
        """A value on a boundary of the support stands for a cell that reaches in to these.

        They are in the user's units, and are the boundaries themselves if nothing tells how far.
        """
        support, recorded, cells = self.scaling.support, self.recorded, self.cells
        if not support.is_bounded:
            return support.low, support.high
        reach = (self.resolution or 0) / 2
        lows = self.scaling.restore(cells.upper[recorded.upper == support.low])
        highs = self.scaling.restore(cells.lower[recorded.lower == support.high])
        return (
            float(lows.max(initial=support.low + reach)),
            float(highs.min(initial=support.high - reach)),
        )

    def of_group(self, group: int) -> "Sample":
        """Its values are read, scaled and cut into cells just as they are here."""
        return replace(
            self,
            rows=None,
            recorded=self.recorded.of_group(group),
            cells=self.cells.of_group(group),
            layout=replace(self.layout, table=self.layout.table.of_group(group)),
            labels=self.labels[group : group + 1],
            roundings=self.roundings[group : group + 1],
        )
