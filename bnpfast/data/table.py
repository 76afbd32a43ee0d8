"""The distinct rows of the data with their counts, built piece by piece in bounded memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnpfast._arrays import FloatArray
from bnpfast.data.columns import Columns

PIECE_ROWS = 1 << 21


@dataclass(frozen=True, eq=False)
class Table:
    """Entries by group and then by value, so nothing depends on the order that rows came in."""

    group_sizes: NDArray[np.uintp]  # in entries
    lower: FloatArray
    upper: FloatArray  # equal to `lower` for a value that was observed
    counts: FloatArray

    @property
    def codes(self) -> NDArray[np.intp]:
        return np.repeat(np.arange(len(self.group_sizes)), self.group_sizes.astype(np.intp))

    @property
    def group_rows(self) -> FloatArray:
        return np.bincount(self.codes, self.counts, len(self.group_sizes)).astype(np.float64)

    def by_group(self, column: FloatArray) -> list[FloatArray]:
        return np.split(column, np.cumsum(self.group_sizes[:-1], dtype=np.intp))

    def with_ends(self, lower: FloatArray, upper: FloatArray) -> "Table":
        return Table(self.group_sizes, lower, upper, self.counts)

    def anchors(self) -> FloatArray:
        """A value to stand for each entry: its middle or its one finite end, or else NaN."""
        low = np.where(np.isfinite(self.lower), self.lower, self.upper)
        high = np.where(np.isfinite(self.upper), self.upper, self.lower)
        with np.errstate(invalid="ignore"):
            return np.where(low == high, low, low / 2 + high / 2)


def distinct(values: NDArray[Any], counts: FloatArray | None) -> tuple[NDArray[Any], FloatArray]:
    """Sorted distinct values, and the total count of each."""
    if counts is None:
        found, totals = np.unique(values, return_counts=True)
        return found, totals.astype(np.float64)
    found, inverse = np.unique(values, return_inverse=True)
    return found, np.bincount(inverse, counts, len(found)).astype(np.float64)


def build_table(
    codes: NDArray[Any],
    n_groups: int,
    lower: FloatArray,
    upper: FloatArray | None,
    counts: FloatArray | None,
) -> Table:
    """Merge equal rows. `upper` is None for observed values."""
    # Complex numbers sort by one part and then the other.
    keys = lower if upper is None else np.column_stack([lower, upper]).view(np.complex128)[:, 0]
    order = np.argsort(codes, kind="stable")
    rows = np.split(order, np.cumsum(np.bincount(codes, minlength=n_groups))[:-1])
    found = [distinct(keys[part], None if counts is None else counts[part]) for part in rows]
    merged, totals = (np.concatenate(parts) for parts in zip(*found, strict=True))
    sizes = np.array([len(part) for part, _ in found], np.uintp)
    if upper is None:
        return Table(sizes, merged, merged, totals)
    return Table(sizes, merged.real.copy(), merged.imag.copy(), totals)


def tabulate(
    columns: Columns, rows: slice, snap: Callable[[FloatArray], FloatArray] | None = None
) -> Table:
    """The table of some rows, less those counted 0 times. `snap` coarsens observed values."""
    counts = None if columns.counts is None else columns.counts[rows].astype(np.float64)
    seen = slice(None) if counts is None else counts > 0
    lower = columns.lower[rows][seen].astype(np.float64)
    return build_table(
        columns.groups.codes[rows][seen],
        len(columns.groups.labels),
        lower if snap is None else snap(lower),
        None if columns.upper is None else columns.upper[rows][seen].astype(np.float64),
        None if counts is None else counts[seen],
    )


def tabulate_all(columns: Columns, snap: Callable[[FloatArray], FloatArray] | None) -> Table:
    tables: list[Table] = []
    for start in range(0, len(columns), PIECE_ROWS):
        tables.append(tabulate(columns, slice(start, start + PIECE_ROWS), snap))
        # Merging only when the rest outweigh the first keeps the total work near linear.
        if sum(len(table.counts) for table in tables[1:]) > 3 * len(tables[0].counts):
            tables = [_merge(tables)]
    return _merge(tables)


def _merge(tables: Sequence[Table]) -> Table:
    if len(tables) == 1:
        return tables[0]
    codes, lower, upper, counts = (
        np.concatenate([getattr(table, name) for table in tables])
        for name in ("codes", "lower", "upper", "counts")
    )
    observed = all(table.upper is table.lower for table in tables)
    return build_table(
        codes, len(tables[0].group_sizes), lower, None if observed else upper, counts
    )
