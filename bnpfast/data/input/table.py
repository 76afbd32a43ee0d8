"""The distinct rows of the data with their counts, built piece by piece in bounded memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from bnpfast._base.arrays import AnyArray, BoolArray, FloatArray, IndexArray, SizeArray
from bnpfast.data.input.columns import Columns

PIECE_ROWS = 1 << 21

# Coarsens the observed values of the group with a given code.
Snap: TypeAlias = Callable[[int, FloatArray], FloatArray]


@dataclass(frozen=True, eq=False)
class Table:
    """Entries by group and then by value, so nothing depends on the order that rows came in."""

    group_sizes: SizeArray  # in entries
    lower: FloatArray
    upper: FloatArray  # equal to `lower` for a value that was observed
    counts: FloatArray

    @property
    def codes(self) -> IndexArray:
        return np.repeat(np.arange(len(self.group_sizes)), self.group_sizes.astype(np.intp))

    @property
    def group_rows(self) -> FloatArray:
        return np.bincount(self.codes, self.counts, len(self.group_sizes)).astype(np.float64)

    @property
    def is_observed(self) -> BoolArray:
        return np.equal(self.lower, self.upper)

    def by_group(self, column: AnyArray) -> list[AnyArray]:
        return np.split(column, np.cumsum(self.group_sizes[:-1], dtype=np.intp))

    def with_ends(self, lower: FloatArray, upper: FloatArray) -> "Table":
        return Table(self.group_sizes, lower, upper, self.counts)

    def of_group(self, group: int) -> "Table":
        lower, upper, counts = (
            self.by_group(column)[group] for column in (self.lower, self.upper, self.counts)
        )
        return Table(self.group_sizes[group : group + 1], lower, upper, counts)

    def find(self, codes: AnyArray, lower: FloatArray, upper: FloatArray | None) -> IndexArray:
        """The entry of each of some rows. A value with none of its own gets the nearest."""
        wanted = _sort_keys(lower, upper)
        own_keys = self.by_group(_sort_keys(self.lower, None if upper is None else self.upper))
        found, start = np.empty(len(wanted), np.intp), 0
        for keys, rows in zip(own_keys, rows_by_code(codes, len(own_keys)), strict=True):
            rows = rows[np.argsort(wanted[rows])]  # searching in order is several times faster
            place = np.searchsorted(keys, wanted[rows]).clip(max=len(keys) - 1)
            if upper is None:
                gaps = np.abs(keys[np.stack([(place - 1).clip(0), place])] - wanted[rows])
                place -= gaps[0] < gaps[1]
            found[rows] = start + place
            start += len(keys)
        return found

    def anchors(self) -> FloatArray:
        """A value to stand for each entry: its middle or its one finite end, or else NaN."""
        low = np.where(np.isfinite(self.lower), self.lower, self.upper)
        high = np.where(np.isfinite(self.upper), self.upper, self.lower)
        with np.errstate(invalid="ignore"):
            return np.where(low == high, low, low / 2 + high / 2)


def _sort_keys(lower: FloatArray, upper: FloatArray | None) -> AnyArray:
    """Complex numbers sort by one part and then the other."""
    return lower if upper is None else np.column_stack([lower, upper]).view(np.complex128)[:, 0]


def rows_by_code(codes: AnyArray, n_groups: int) -> list[IndexArray]:
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.searchsorted(codes[order], np.arange(1, n_groups, dtype=codes.dtype)))


def distinct(values: AnyArray, counts: FloatArray | None) -> tuple[AnyArray, FloatArray]:
    """Sorted distinct values, and the total count of each."""
    if counts is None:
        ordered = np.sort(values)
    else:
        order = np.argsort(values, kind="stable")  # fast on the sorted runs that tables are made of
        ordered, counts = values[order], counts[order]
    is_first = np.ones(len(ordered) + 1, bool)
    is_first[1:-1] = ordered[1:] != ordered[:-1]
    bounds = np.flatnonzero(is_first)
    totals = bounds[1:] - bounds[:-1] if counts is None else np.add.reduceat(counts, bounds[:-1])
    return ordered[bounds[:-1]], totals.astype(np.float64, copy=False)


def build_table(
    codes: AnyArray,
    n_groups: int,
    lower: FloatArray,
    upper: FloatArray | None,
    counts: FloatArray | None,
    snap: Snap | None = None,
) -> Table:
    """Merge equal rows. `upper` is None for observed values."""
    keys = _sort_keys(lower, upper)
    found = [
        distinct(
            keys[rows] if snap is None else snap(group, lower[rows]),
            None if counts is None else counts[rows],
        )
        for group, rows in enumerate(rows_by_code(codes, n_groups))
    ]
    merged, totals = (np.concatenate(parts) for parts in zip(*found, strict=True))
    sizes = np.array([len(part) for part, _ in found], np.uintp)
    if upper is None:
        return Table(sizes, merged, merged, totals)
    return Table(sizes, merged.real.copy(), merged.imag.copy(), totals)


def tabulate(columns: Columns, rows: slice | IndexArray, snap: Snap | None = None) -> Table:
    """The table of some rows, less those counted 0 times."""
    seen = slice(None) if columns.counts is None else columns.counts[rows] > 0

    def as_floats(column: AnyArray) -> FloatArray:
        return column[rows][seen].astype(np.float64, copy=False)

    return build_table(
        columns.groups.codes[rows][seen],
        len(columns.groups.labels),
        as_floats(columns.lower),
        None if columns.upper is None else as_floats(columns.upper),
        None if columns.counts is None else as_floats(columns.counts),
        snap,
    )


def pilot_rows(n_rows: int) -> IndexArray | None:
    """A fair sample of the rows, or None if they are few enough to take in one piece."""
    if n_rows <= PIECE_ROWS:
        return None
    stride = -(-n_rows // PIECE_ROWS)
    starts = np.arange(0, n_rows - stride + 1, stride)
    # A fixed stride could keep step with rows that cycle through the groups.
    return starts + np.random.default_rng(0).integers(stride, size=len(starts))


def tabulate_all(columns: Columns, snap: Snap | None = None) -> Table:
    tables: list[Table] = []
    for start in range(0, len(columns), PIECE_ROWS):
        tables.append(tabulate(columns, slice(start, start + PIECE_ROWS), snap))
        # Merging only when the rest outweigh the first keeps the total work near linear.
        if sum(len(table.counts) for table in tables[1:]) > 3 * len(tables[0].counts):
            tables = [merge_tables(tables)]
    return merge_tables(tables)


def merge_tables(tables: Sequence[Table]) -> Table:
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


def values_at_ranks(ordered: FloatArray, counts: FloatArray, ranks: FloatArray) -> FloatArray:
    """Index sorted values as if each were repeated `counts` times."""
    return ordered[np.searchsorted(np.cumsum(counts), ranks, side="right")]
