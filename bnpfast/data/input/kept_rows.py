"""The input's rows in their own order, kept so that answers about rows can follow it."""

import zlib
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bnpfast._base.arrays import AnyArray, IndexArray
from bnpfast.data.input.columns import Columns
from bnpfast.data.input.table import Table

_MOST_COPIED_ROWS = 20_000_000
_SAMPLED_ROWS = 100_000


def _arrays(columns: Columns) -> dict[str, AnyArray]:
    named = {name: getattr(columns, name) for name in ("lower", "upper", "counts")}
    return {name: array for name, array in named.items() if array is not None}


def _checksum(columns: Columns) -> int:
    """A sample of the rows notices reordering, and a sum of all their bits notices edits."""
    stride = len(columns) // _SAMPLED_ROWS + 1
    parts = [
        part.tobytes()
        for array in _arrays(columns).values()
        for part in (array[::stride], array.view(f"u{array.itemsize}").sum(dtype=np.uint64))
    ]
    return zlib.crc32(b"".join(parts))


@dataclass(frozen=True, eq=False)
class KeptRows:
    columns: Columns
    checksum: int | None  # if they are too large to copy, and so still the user's own arrays

    @classmethod
    def of(cls, columns: Columns) -> Self:
        if len(columns) > _MOST_COPIED_ROWS:
            return cls(columns, _checksum(columns))
        copies: dict[str, Any] = {name: array.copy() for name, array in _arrays(columns).items()}
        return cls(replace(columns, **copies), None)

    @property
    def n_rows(self) -> int:
        return len(self.columns)

    def entries(self, recorded: Table | None, rows: slice | IndexArray) -> IndexArray:
        """The entry of each of some rows, or -1 for a row that was counted 0 times."""
        assert recorded is not None
        columns = self.columns
        if self.checksum is not None and _checksum(columns) != self.checksum:
            raise ValueError(
                "y has been changed since the fit, and was too large to copy; restore it, or use "
                "predict() and log_predictive(), which take the rows as arguments"
            )
        lower = columns.lower[rows].astype(np.float64, copy=False)
        upper = None if columns.upper is None else columns.upper[rows]
        found = recorded.find(columns.groups.codes[rows], lower, upper)
        return found if columns.counts is None else np.where(columns.counts[rows] > 0, found, -1)


@dataclass(frozen=True, eq=False)
class ShuffledRows:
    order: NDArray[np.uint32]  # the row that each entry came from
    n_rows: int
    originals: NDArray[np.uint32] | None = None  # the row that stands for each, if some are copies

    def entries(self, recorded: Table | None, rows: slice | IndexArray) -> IndexArray:
        entries = np.full(self.n_rows, -1, np.intp)
        entries[self.order] = np.arange(len(self.order))
        return entries[rows if self.originals is None else self.originals[rows]]
