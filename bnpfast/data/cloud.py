"""Rows of several measurements, as the core reads them."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnpfast._base.arrays import FloatArray
from bnpfast.data.entries import Entries
from bnpfast.data.input.groups import Roster
from bnpfast.storage.codec import saved

PADDING = 8  # zeros after each column, which the core's vectors may read


@saved
@dataclass(frozen=True, eq=False)
class Cloud:
    """It answers the calls of `Sample`, with one entry per row. All chains share its arrays.

    The entries go by group, in random order, so the first of each group are a fair subsample.
    """

    values: FloatArray  # (column, entry + PADDING), standardised
    ends: FloatArray | None  # (2, column, entry + PADDING), of the cells of rounded values
    group_sizes: NDArray[np.uintp]
    input_rows: NDArray[np.uint32]  # that each entry came from
    input_length: int
    log_volume: float  # of a standard unit cube, in the user's units
    steps: tuple[float, ...]  # to which each column was rounded, or 0
    labels: tuple[Hashable, ...]
    group_name: str | None

    def __len__(self) -> int:
        return len(self.input_rows)

    def roster(self) -> Roster:
        return Roster(self.labels, self.group_sizes.astype(np.float64), self.group_name)

    def core_data(self) -> dict[str, Any]:
        lower, upper = (self.values, None) if self.ends is None else self.ends
        return {
            "group_sizes": self.group_sizes,
            "lower": lower.reshape(-1),
            "upper": None if upper is None else upper.reshape(-1),
            "borrowed_stride": lower.shape[1],
        }

    def entries(self) -> Entries:
        codes = np.arange(len(self.group_sizes), dtype=np.uintp)
        ends = self.values[None] if self.ends is None else self.ends
        return Entries(codes.repeat(self.group_sizes.astype(np.intp)), *ends[..., : len(self)])

    def fitted_entries(self) -> Entries:
        return self.entries()

    def fitted_places(self) -> None:
        return None

    def n_input_rows(self) -> int:
        return self.input_length

    def entry_of_rows(self, rows: slice | NDArray[np.intp] = np.s_[:]) -> NDArray[np.intp]:
        entries = np.full(self.input_length, -1, np.intp)
        entries[self.input_rows] = np.arange(len(self))
        return entries[rows]

    def log_units(self) -> FloatArray:
        return np.full(len(self), -self.log_volume)

    def span_of(self, group: int) -> slice:
        start = int(self.group_sizes[:group].sum())
        return slice(start, start + int(self.group_sizes[group]))

    def of_group(self, group: int) -> "Cloud":
        span = self.span_of(group)
        padded = slice(span.start, span.stop + PADDING)
        return replace(
            self,
            values=self.values[:, padded].copy(),
            ends=None if self.ends is None else self.ends[..., padded].copy(),
            group_sizes=self.group_sizes[group : group + 1],
            input_rows=self.input_rows[span],
            labels=self.labels[group : group + 1],
        )
