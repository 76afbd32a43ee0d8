"""The table of subjects that a fit keeps."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from bnpfast._base.arrays import AnyArray, BoolArray, FloatArray, IndexArray, SizeArray
from bnpfast.data.risk_sets import RiskSet

FLOAT_NOISE = 1e-15  # times that differ by a smaller share, as 0.1 + 0.2 and 0.3 do, are one time


@dataclass(frozen=True, eq=False)
class Subjects:
    """A row for each subject, in the core's order: by group, then events first, then by time."""

    sizes: SizeArray  # of the groups
    time: FloatArray
    event: BoolArray
    entry: FloatArray | None = None  # None if all are at risk from the start
    recorded_time: FloatArray | None = None  # None unless rounded events were spread

    def sorted(self, groups: AnyArray | None = None) -> Self:
        """`groups` has each row's code, and is needed if the rows are not yet group by group."""
        if groups is None:
            groups = np.repeat(np.arange(len(self.sizes)), self.sizes.astype(np.intp))
        # Every column breaks ties, so that nothing depends on the order that the rows came in.
        ties = [column for column in (self.recorded_time, self.entry) if column is not None]
        order = np.lexsort([*ties, self.time]) if ties else np.argsort(self.time)
        return self._take(order[np.lexsort([~self.event[order], groups[order]])], self.sizes)

    def by_group(self) -> list[Self]:
        bounds = enumerate(pairwise([0, *np.cumsum(self.sizes).tolist()]))
        return [self._take(slice(*ends), self.sizes[i : i + 1]) for i, ends in bounds]

    def as_recorded(self) -> "Subjects":
        if self.recorded_time is None:
            return self
        return Subjects(self.sizes, self.recorded_time, self.event, self.entry).sorted()

    def risk_sets(self, start: float) -> list[RiskSet]:
        """One for each group. Those who enter at `start` are at risk from the start."""
        found = []
        for group in self.by_group():
            events, censorings = np.split(group.time, [np.count_nonzero(group.event)])
            entries = np.empty(0) if group.entry is None else group.entry[group.entry > start]
            found.append(RiskSet(events, censorings, np.sort(entries)))
        return found

    def _take(self, rows: slice | IndexArray, sizes: SizeArray) -> Self:
        columns = {
            name: it for name, it in vars(self).items() if name != "sizes" and it is not None
        }
        return type(self)(sizes, **{name: column[rows] for name, column in columns.items()})
