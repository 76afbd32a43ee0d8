"""A user's rows, with any number of columns, as they were recorded and as the core reads them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bnpfast._base.arrays import FloatArray, IndexArray
from bnpfast.data.cells.placing import cell_bounds, cell_ends
from bnpfast.data.entries import Entries
from bnpfast.data.input.groups import Roster
from bnpfast.data.input.kept_rows import KeptRows, ShuffledRows
from bnpfast.data.input.table import Table
from bnpfast.data.layout import Layout
from bnpfast.data.recording.combs import Comb
from bnpfast.model.scaling import Scaling


@dataclass(frozen=True, eq=False)
class Sample:
    """Answers about rows are worked out for its entries, and then spread over the rows.

    Tabulated rows have an entry for each distinct value in a group, and shuffled rows one each.
    """

    roster: Roster
    scalings: tuple[Scaling, ...]
    steps: FloatArray  # (group or 1, column): the width to which values were rounded, or 0
    layout: Layout  # what the chains read
    rows: KeptRows | ShuffledRows | None  # None for Dask input, which stays where it is
    intervals: Layout | None = None  # the entries, if the chains read cells or widened heaps
    recorded: Table | None = None  # if tabulated: the entries as given, in the user's units
    values: FloatArray | None = None  # if shuffled: the entries as given, shaped as the layout's
    comb: Comb | None = None  # how values were recorded within their cells, if unevenly

    def entries(self) -> Entries:
        return (self.intervals or self.layout).entries()

    def fitted_places(self) -> IndexArray | None:
        """Each entry's place among those of the layout, or None if they are the same."""
        if self.intervals is None:
            return None
        layout, table = self.layout, self.intervals.table
        lower, upper = table.lower, table.upper
        if layout.by_cells and layout.edges is not None:
            lower, upper = cell_bounds(layout.edges)[np.stack(cell_ends(table, layout.edges))]
        places = layout.table.find(table.codes, lower, upper)
        if self.comb is not None:  # a group's cells may be joined, and then start sooner
            places -= layout.table.lower[places] > lower
        return places

    def n_input_rows(self) -> int:
        return self._kept_rows().n_rows

    def entry_of_rows(self, rows: slice | IndexArray = np.s_[:]) -> IndexArray:
        """-1 for a row that was counted 0 times."""
        return self._kept_rows().entries(self.recorded, rows)

    def _kept_rows(self) -> KeptRows | ShuffledRows:
        if self.rows is None:
            raise ValueError(
                "this fit never held its rows; use predict() and log_predictive(), which take "
                "rows as arguments"
            )
        return self.rows

    def values_of(self, group: int, column: int, most: int | None = None) -> FloatArray:
        """The first of a group's values, in the user's units. None may be censored."""
        if self.recorded is not None:
            table = self.recorded.of_group(group)
            return np.repeat(table.lower, table.counts.astype(np.intp))[:most]
        assert self.values is not None
        return self.scalings[column].restore(self.values[column, self.layout.span_of(group)][:most])

    def step_of(self, group: int, column: int) -> float:
        return float(self.steps[group % len(self.steps), column])

    def log_units(self) -> FloatArray:
        """Turns each entry's log likelihood into a log density in the user's units.

        A rounded value gets the mean density over its interval, or the share that a comb gives
        it. A censored one keeps its probability, as does a point mass or a count.
        """
        if self.recorded is None:
            log_volume = sum(np.log(scaling.spread) for scaling in self.scalings)
            return np.full(self.layout.n_entries, -log_volume)
        table, (scaling,) = (self.intervals or self.layout).table, self.scalings
        with np.errstate(all="ignore"):
            logs = np.log(scaling.slope(self.recorded.lower))
            if not table.is_observed.all():
                widths = scaling.widths(table.lower, table.upper)
                logs = np.where(table.is_observed, logs, -np.log(widths))
        support, y = scaling.support, self.recorded.lower
        has_density = self.recorded.is_observed & ~support.is_mass(y)
        if self.comb is not None:
            held = has_density & self.comb.holds(y, self.recorded.codes)
            logs[held] = self.comb.log_density(y[held], left_out=1)
        logs += np.log(support.step) if support.is_discrete else 0
        return np.where(has_density & np.isfinite(logs), logs, 0)

    def for_chains(self) -> Self:
        return replace(self, rows=None, intervals=None, recorded=None, values=None, comb=None)

    def of_group(self, group: int) -> Self:
        """Its values are read, scaled and cut into cells just as they are here."""
        roster, layout, own = self.roster, self.layout.of_group(group), np.s_[group : group + 1]
        values = None
        if self.values is not None:
            is_exact = layout.upper is None
            values = layout.lower if is_exact else self.layout.part_of(self.values, group)
        return replace(
            self,
            roster=replace(roster, labels=roster.labels[own], sizes=roster.sizes[own]),
            steps=self.steps[[group % len(self.steps)]],
            layout=layout,
            rows=None,
            intervals=self.intervals and self.intervals.of_group(group),
            recorded=self.recorded and self.recorded.of_group(group),
            values=values,
            comb=self.comb and replace(self.comb, groups=self.comb.groups[own]),
        )
