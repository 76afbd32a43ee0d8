"""What reading a sample needs of its rows, whether they are in memory or on a cluster."""

from collections.abc import Hashable
from typing import Protocol

from numpy.typing import ArrayLike

from bnpfast.data.input.columns import Columns, Values, has_dask_values, read_columns
from bnpfast.data.input.groups import Labels
from bnpfast.data.input.kept_rows import KeptRows
from bnpfast.data.input.table import Snap, Table, pilot_rows, tabulate, tabulate_all
from bnpfast.model.support import Support


class Source(Protocol):
    labels: tuple[Hashable, ...]
    value_name: str | None
    group_name: str | None

    def pilot(self) -> Table | None:
        """The table of the `pilot_rows`, if there are many rows and all are plain values."""

    def table(self, snap: Snap | None = None) -> Table: ...
    def extremes(self) -> tuple[float, float]: ...
    def require_within(self, low: float, high: float, remedy: str) -> None: ...
    def kept_rows(self) -> KeptRows | None: ...


class _InMemory:
    def __init__(self, columns: Columns) -> None:
        self._columns, self.labels = columns, columns.groups.labels
        self.value_name, self.group_name = columns.value_name, columns.group_name

    def pilot(self) -> Table | None:
        columns = self._columns
        is_plain = columns.upper is None and columns.counts is None
        rows = pilot_rows(len(columns)) if is_plain else None
        return None if rows is None else tabulate(columns, rows)

    def table(self, snap: Snap | None = None) -> Table:
        return tabulate_all(self._columns, snap)

    def extremes(self) -> tuple[float, float]:
        return float(self._columns.lower.min()), float(self._columns.lower.max())

    def require_within(self, low: float, high: float, remedy: str) -> None:
        self._columns.require_within(low, high, remedy)

    def kept_rows(self) -> KeptRows:
        return KeptRows.of(self._columns)


def read_source(
    y: Values,
    groups: Labels,
    counts: ArrayLike | None,
    support: Support,
) -> Source:
    if has_dask_values(y):
        from bnpfast.data.input.dask_source import DaskSource

        return DaskSource(y, groups, counts, support)
    return _InMemory(read_columns(y, groups, counts, support))
