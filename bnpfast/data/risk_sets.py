"""Who is at risk at each time, and the classical estimates that follow."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from bnpfast._base.arrays import FloatArray, IndexArray
from bnpfast.data.input.table import distinct


@dataclass(frozen=True, eq=False)
class RiskSet:
    """Three sorted lists of times. Those with no entry are at risk from the start."""

    events: FloatArray
    censorings: FloatArray
    entries: FloatArray

    @classmethod
    def pooled(cls, groups: Iterable[Self]) -> Self:
        parts = [(group.events, group.censorings, group.entries) for group in groups]
        lists = [np.concatenate(times) for times in zip(*parts, strict=True)]
        for times in lists:
            times.sort()
        return cls(*lists)

    @property
    def last_time(self) -> float:
        return float(max([*self.events[-1:], *self.censorings[-1:]]))

    def at_risk(self, times: FloatArray, *, just_after: bool = False) -> IndexArray:
        """Those who have entered before each time, and have not left before it."""

        def count_from(listed: FloatArray) -> IndexArray:
            return len(listed) - np.searchsorted(listed, times, "right" if just_after else "left")

        count = count_from(self.events)
        count += count_from(self.censorings)
        count -= count_from(self.entries)
        return count

    def exposure(self) -> float:
        return float(self.events.sum() + self.censorings.sum() - self.entries.sum())

    def kaplan_meier(self) -> tuple[FloatArray, FloatArray]:
        """The distinct event times, and the estimate of survival at each."""
        times, deaths = distinct(self.events, None)
        risks = deaths / np.maximum(self.at_risk(times), deaths)
        return times, np.cumprod(1 - risks, dtype=np.float64)

    def aalen_johansen(self, of_cause: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The distinct event times, and the incidence at each of some events, which are sorted."""
        times, survival = self.kaplan_meier()
        own, every = (
            np.diff(np.searchsorted(events, times, "right"), prepend=0)
            for events in (of_cause, self.events)
        )
        return times, np.cumsum(-np.diff(survival, prepend=1) * own / every)
