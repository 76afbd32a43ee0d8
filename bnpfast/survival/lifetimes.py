"""Sorted times by group, and the classical estimates that they give."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bnpfast._base.arrays import FloatArray
from bnpfast.data.input.table import distinct
from bnpfast.storage.codec import saved
from bnpfast.survival.subjects import Arm


@dataclass(frozen=True, eq=False)
class RiskSet:
    """Three sorted lists of times. Those with no entry are at risk from the start."""

    events: FloatArray
    censorings: FloatArray
    entries: FloatArray

    @property
    def last_time(self) -> float:
        return float(max([*self.events[-1:], *self.censorings[-1:]]))

    def at_risk(self, times: FloatArray, *, just_after: bool = False) -> NDArray[np.intp]:
        """Those who have entered before each time, and have not left before it."""

        def count_from(listed: FloatArray) -> NDArray[np.intp]:
            return len(listed) - np.searchsorted(listed, times, "right" if just_after else "left")

        count = count_from(self.events)
        count += count_from(self.censorings)
        count -= count_from(self.entries)
        return count

    def exposure(self) -> float:
        return float(self.events.sum() + self.censorings.sum() - self.entries.sum())

    def exposure_until(self, times: FloatArray) -> FloatArray:
        """The subjects' total time at risk before each of some sorted times."""

        def time_until(listed: FloatArray) -> FloatArray:
            n_gone = np.searchsorted(listed, times)
            sums = np.zeros(len(listed) + 1)
            np.cumsum(listed, out=sums[1:])
            return np.asarray(sums[n_gone] + times * (len(listed) - n_gone))

        return time_until(self.events) + time_until(self.censorings) - time_until(self.entries)

    def nelson_aalen(self) -> float:
        """The estimate of the cumulative hazard at the last time."""
        pieces = np.array_split(self.events, 1 + len(self.events) // 100_000)  # bounds the memory
        return sum(float((1 / self.at_risk(piece).clip(1)).sum()) for piece in pieces)

    def kaplan_meier(self) -> tuple[FloatArray, FloatArray]:
        """The distinct event times, and the estimate of survival at each."""
        times, deaths = distinct(self.events, None)
        risks = deaths / np.maximum(self.at_risk(times), deaths)
        return times, np.cumprod(1 - risks, dtype=np.float64)


@saved
@dataclass(frozen=True, eq=False)
class Lifetimes:
    """Every group's risk set, laid out as the core reads them."""

    sizes: NDArray[np.uintp]  # (group, list)
    times: FloatArray

    @classmethod
    def of(cls, arms: Iterable[Arm], start: float) -> Self:
        lists = []
        for arm in arms:
            parts = [part for part in (arm.event_entries, arm.other_entries) if part is not None]
            entries = np.concatenate([np.empty(0), *parts])
            lists += [arm.events, arm.censorings, np.sort(entries[entries > start])]
        return cls(np.array(list(map(len, lists)), np.uintp).reshape(-1, 3), np.concatenate(lists))

    def by_group(self) -> list[RiskSet]:
        lists = np.split(self.times, np.cumsum(self.sizes, dtype=np.intp)[:-1])
        return [RiskSet(*lists[first : first + 3]) for first in range(0, len(lists), 3)]

    def pooled(self) -> RiskSet:
        groups = [(risk.events, risk.censorings, risk.entries) for risk in self.by_group()]
        lists = [np.concatenate(parts) for parts in zip(*groups, strict=True)]
        for times in lists:
            times.sort()
        return RiskSet(*lists)
