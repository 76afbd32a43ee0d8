"""The table of subjects that a fit keeps."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from bnpfast._base.arrays import AnyArray, BoolArray, FloatArray, IndexArray, SizeArray
from bnpfast.data.risk_sets import RiskSet

FLOAT_NOISE = 1e-15  # times that differ by a smaller share, as 0.1 + 0.2 and 0.3 do, are one time
_EARLIEST_EVENT = 1e-200
_GOLDEN_RATIO = (5**0.5 - 1) / 2  # whose multiples, less their whole parts, are evenly spread


@dataclass(frozen=True, eq=False)
class Subjects:
    """A row for each subject, in the core's order once `sorted`."""

    sizes: SizeArray  # of the groups
    time: FloatArray
    event: BoolArray
    entry: FloatArray | None = None  # None if all are at risk from the start
    lower: FloatArray | None = None  # an event came between this and `time`; None if they are equal
    cause: AnyArray | None = None  # each event's position among the causes
    terms: FloatArray | None = None  # (term, subject), standardised
    recorded_time: FloatArray | None = None  # in a saved fit whose rounded events were spread out

    @property
    def is_within(self) -> BoolArray:
        """Whether each left within an interval."""
        return np.zeros(len(self.time), bool) if self.lower is None else self.lower < self.time

    def sorted(self, groups: AnyArray | None = None) -> Self:
        """By group, then as events, censorings and intervals, then by time.

        `groups` has each row's code, and is needed if the rows are not yet group by group.
        """
        # Every column breaks ties, so that nothing depends on the order that the rows came in.
        columns = (self.recorded_time, self.cause, self.entry, self.lower)
        ties = [*(() if self.terms is None else self.terms), *(c for c in columns if c is not None)]
        order = np.lexsort([*ties, self.time]) if ties else np.argsort(self.time)
        return self._regrouped(order, self._codes() if groups is None else groups)

    def of_cause(self, cause: int) -> Self:
        """Events of the other causes count as censorings. Intervals keep their order."""
        if self.cause is None:
            return self
        own = replace(self, event=self.event & (self.cause == cause), cause=None)
        return own._regrouped(np.argsort(self.time, kind="stable"), self._codes())

    def on_clock(self, read: Callable[[FloatArray], FloatArray]) -> Self:
        """`read` never falls. Its rounding must close no interval, nor an event's time at risk."""
        time, lower, entry = read(self.time), self.lower, self.entry
        np.maximum(time, _EARLIEST_EVENT, out=time, where=self.event)
        if lower is not None:
            lower = np.where(self.is_within, np.minimum(read(lower), np.nextafter(time, 0)), time)
        if entry is not None:
            latest = np.where(self.event, np.nextafter(time, 0), time)
            entry = np.minimum(read(entry), latest if lower is None else np.minimum(latest, lower))
        return replace(self, time=time, lower=lower, entry=entry)

    def with_guessed_times(self) -> Self:
        """Events are spread evenly over their intervals. Only the prior's scales read this."""
        if self.lower is None:
            return self
        shares = (0.5 + _GOLDEN_RATIO * np.arange(len(self.time))) % 1
        time = self.time - shares * (self.time - self.lower)
        guessed = replace(self, time=time, lower=None)
        return guessed._regrouped(np.argsort(time), self._codes())

    def as_recorded(self) -> "Subjects":
        """An event within an interval is put at its end."""
        time = self.time if self.recorded_time is None else self.recorded_time
        return Subjects(self.sizes, time, self.event, self.entry, cause=self.cause).sorted()

    def by_group(self) -> list[Self]:
        bounds = enumerate(pairwise([0, *np.cumsum(self.sizes).tolist()]))
        return [self._take(slice(*ends), self.sizes[i : i + 1]) for i, ends in bounds]

    def reduced_by_group(self, function: np.ufunc, column: AnyArray) -> FloatArray:
        firsts = (np.cumsum(self.sizes) - self.sizes).astype(np.intp)
        return np.asarray(function.reduceat(column, firsts, dtype=np.float64))

    def risk_sets(self, start: float) -> list[RiskSet]:
        """One for each group, which has no intervals. Entries at `start` are not late."""
        found = []
        for group in self.by_group():
            events, censorings = np.split(group.time, [np.count_nonzero(group.event)])
            entries = np.empty(0) if group.entry is None else group.entry[group.entry > start]
            found.append(RiskSet(events, censorings, np.sort(entries)))
        return found

    def _codes(self) -> AnyArray:
        codes = np.arange(len(self.sizes), dtype=np.min_scalar_type(len(self.sizes)))
        return np.repeat(codes, self.sizes.astype(np.intp))

    def _regrouped(self, by_time: IndexArray, groups: AnyArray) -> Self:
        kinds = np.where(self.is_within, np.uint8(2), ~self.event)
        return self._take(by_time[np.lexsort([kinds[by_time], groups[by_time]])], self.sizes)

    def _take(self, rows: slice | IndexArray, sizes: SizeArray) -> Self:
        columns = {
            name: it for name, it in vars(self).items() if name != "sizes" and it is not None
        }
        return type(self)(sizes, **{name: column[..., rows] for name, column in columns.items()})
