"""The fitted rows, one by one and shuffled within their groups, with their covariates."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bnpfast._base.arrays import FloatArray, IndexArray, SizeArray
from bnpfast._core import native
from bnpfast.data.entries import Entries
from bnpfast.data.input.table import Table
from bnpfast.data.layout import PADDING, Layout
from bnpfast.data.sample import Sample
from bnpfast.mixture.regression.basis import Basis, Points

_MOST_OPEN = 0.05  # of the rows
_FARTHEST_MEAN = 2  # from the median, in spreads


@dataclass(frozen=True, eq=False)
class Rows:
    order: NDArray[np.uint32]  # the input's row that each came from
    entries: Entries
    columns: FloatArray  # of the basis, with shape (column, padded row)
    edges: FloatArray | None = None  # that steer proposals, along the line of the errors

    @classmethod
    def of(cls, sample: Sample, order: NDArray[np.uint32], basis: Basis, terms: FloatArray) -> Self:
        """`terms` are in the new order."""
        found = sample.entries()[sample.entry_of_rows(order.astype(np.intp))]
        return cls(
            order, Entries(found.groups, found.lower, found.upper), basis.columns(terms, PADDING)
        )

    def __len__(self) -> int:
        return len(self.order)

    @property
    def group_sizes(self) -> SizeArray:
        return np.bincount(self.entries.groups.astype(np.intp)).astype(np.uintp)

    @property
    def hide_their_mean(self) -> bool:
        """Many are censored or piled at an end, or else a few wild values decide it."""
        lower, upper, anchors = self.entries.lower[0], self.entries.upper, self.anchors()
        if upper is not None and np.isinf(upper - lower).mean() > _MOST_OPEN:
            return True
        return bool(abs(anchors[np.isfinite(anchors)].sum()) > _FARTHEST_MEAN * len(self))

    def points(self, chosen: slice | IndexArray = np.s_[:]) -> Points:
        return Points(self.columns[:, : len(self)][:, chosen])

    def anchors(self) -> FloatArray:
        """A standardised value to stand for each row, or NaN."""
        lower, upper = self.entries.lower[0], self.entries.upper
        return Table(self.group_sizes, lower, lower if upper is None else upper, lower).anchors()

    def some(self, kept: IndexArray) -> "Rows":
        """The groups that are left are numbered afresh."""
        found = self.entries[kept]
        groups = np.unique(found.groups, return_inverse=True)[1].astype(np.uintp)
        columns = np.pad(self.columns.take(kept, axis=1), [(0, 0), (0, PADDING)])
        return Rows(self.order[kept], Entries(groups, found.lower, found.upper), columns)

    def spread_over(self, most: int) -> IndexArray:
        return np.unique(np.linspace(0, len(self) - 1, most).astype(np.intp))

    def layout(self) -> Layout:
        def padded(ends: FloatArray) -> FloatArray:
            return np.pad(ends.clip(-native.LARGEST_VALUE, native.LARGEST_VALUE), (0, PADDING))[
                None
            ]

        upper = None if self.entries.upper is None else padded(self.entries.upper)
        return Layout(self.group_sizes, padded(self.entries.lower[0]), upper, edges=self.edges)
