"""Rows, or sets of equal rows, as the core's summaries read them."""

from dataclasses import dataclass

import numpy as np

from bnpfast._base.arrays import AnyArray, FloatArray, IndexArray, SizeArray


@dataclass(frozen=True, eq=False)
class Entries:
    """In the core's units, and sorted by group."""

    groups: SizeArray
    lower: FloatArray  # (dimension, entry)
    upper: FloatArray | None = None  # (entry,) on the line, else like `lower`; None if exact
    counts: FloatArray | None = None  # None if all are 1

    def __len__(self) -> int:
        return len(self.groups)

    def __getitem__(self, kept: slice | IndexArray) -> "Entries":
        upper, counts = (
            None if part is None else part[..., kept] for part in (self.upper, self.counts)
        )
        return Entries(self.groups[kept], self.lower[:, kept], upper, counts)

    @property
    def weights(self) -> FloatArray:
        return np.ones(len(self)) if self.counts is None else self.counts

    @property
    def query(self) -> tuple[SizeArray, FloatArray, FloatArray | None]:
        upper = None if self.upper is None else self.upper.ravel()
        return self.groups, np.ascontiguousarray(self.lower), upper

    def log_widths(self) -> FloatArray:
        """Of the intervals on the line that have two finite ends, and 0 for other entries."""
        if self.upper is None or self.upper.ndim > 1:
            return np.zeros(len(self))
        with np.errstate(all="ignore"):
            logs = np.log(self.upper - self.lower[0])
        return np.where(np.isfinite(logs), logs, 0)


@dataclass(frozen=True, eq=False)
class NewRows:
    """Rows that a user asks about. Entry i is the user's row ``order[i]``."""

    entries: Entries
    order: IndexArray
    log_units: FloatArray  # turns each entry's log likelihood into the user's units

    def in_given_order(self, values: AnyArray) -> AnyArray:
        result = np.empty_like(values)
        result[self.order] = values
        return result
