"""A hazard mixture with its defaults resolved, and its data: all that its chains start from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakValueDictionary

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._core import hazard
from bnpfast.data.input.groups import Roster
from bnpfast.results.records import Records
from bnpfast.storage.codec import saved
from bnpfast.survival.cohort import Cohort, Window
from bnpfast.survival.defaults import Scales, core_model, default_schedule
from bnpfast.survival.lifetimes import RiskSet
from bnpfast.survival.refusals import require_covered, require_proper
from bnpfast.survival.subjects import Subjects

if TYPE_CHECKING:
    from bnpfast.survival.model import HazardMixture

_MOST_CHECKED_VALUES, _CHECKED_QUANTILES = 400, (3, 10)
_MOST_EVENTS_TO_START_APART = 20_000

# Stands in for what `without_data` leaves out.
_ANY_KERNEL = dict.fromkeys(["height", "high", "widest"], 1) | dict.fromkeys(
    ["family", "low", "narrowest", "bend"], 0
)

# The chains of a problem share one copy of its data, which goes when the last of them does.
_TARGETS: "WeakValueDictionary[SurvivalProblem, hazard.Target]" = WeakValueDictionary()


@saved
@dataclass(frozen=True, eq=False)
class SurvivalProblem:
    """Everything but `cohort` is small, and is kept in a file that is saved without the data."""

    model: "HazardMixture"
    core_model: Mapping[str, Any]
    roster: Roster
    n_events: FloatArray  # by group, as is the next
    last_times: FloatArray
    window: Window
    step: float | None
    time_name: str | None
    checked_times: FloatArray | None
    cohort: Cohort | None
    n_events_at_entry: int = 0  # which are left out

    @classmethod
    def of(cls, model: "HazardMixture", subjects: Subjects, cohort: Cohort) -> Self:
        window, roster, standardised = cohort.window, subjects.roster, cohort.standardised()
        pooled, fitted = standardised.pooled(), standardised.by_group()
        z = model.z if len(roster) > 1 else 1.0  # one group's two measures add up to one
        described = core_model(
            model.process, z, model.kernel, Scales.of(pooled, fitted), window.span
        )
        require_covered(described["kernel"], pooled.events, window)
        require_proper(described, [pooled, *fitted], window)
        groups = cohort.recorded.by_group()
        return cls(
            model=model,
            core_model=described,
            roster=roster,
            n_events=np.array([len(group.events) for group in groups], np.float64),
            last_times=np.array([group.last_time for group in groups]),
            window=window,
            step=cohort.step,
            time_name=subjects.time_name,
            checked_times=window.start + window.span * _checked_points(pooled, len(roster)),
            cohort=cohort,
            n_events_at_entry=subjects.n_events_at_entry,
        )

    @property
    def held_bytes(self) -> float:
        """A huge cohort's draws have hundreds of atoms each, and would outweigh its data."""
        return 8e6 if self.roster.n_rows >= 500_000 else 256e6

    @property
    def has_data(self) -> bool:
        return self.cohort is not None

    def without_data(self) -> Self:
        """The kernel's shape would give away the median event time, and only chains read it."""
        kernel = {"rate": self.core_model["kernel"]["rate"]}
        return replace(
            self,
            core_model={**self.core_model, "kernel": kernel},
            last_times=_blurred(self.last_times, self.window),
            checked_times=None,
            cohort=None,
        )

    def start_chain(self, index: int, seed: int) -> hazard.Chain:
        """Chains start with all shared or nothing, in turn.

        With very many events all start shared: the data soon force groups apart where they differ,
        but two groups' own atoms would never line up well enough to merge.
        """
        assert self.cohort is not None
        if (target := _TARGETS.get(self)) is None:
            data = self.cohort.standardised()
            target = _TARGETS[self] = hazard.Target(self.core_model, data.sizes, data.times)
        is_shared = index % 2 == 0 or self.n_events.sum() > _MOST_EVENTS_TO_START_APART
        schedule = default_schedule(float(self.n_events.mean()))
        return hazard.Chain(target, seed=seed, start_shared=bool(is_shared), schedule=schedule)

    def evaluate(
        self, records: Records, curve: str, points: FloatArray, groups: slice
    ) -> FloatArray:
        """In the core's units, with shape (group, point, draw)."""
        first, end, _ = groups.indices(len(self.roster))
        return hazard.curves(
            records.tables,
            points,
            curve=hazard.CURVES[curve],
            rate=self.core_model["kernel"]["rate"],
            first_group=first,
            n_groups=end - first,
        )

    def is_sound(self) -> bool:
        """Whether its parts fit together, for one that was read from a file."""
        by_group = np.stack([self.roster.sizes, self.n_events, self.last_times])
        if not (np.isfinite(by_group).all() and 0 < self.window.span < np.inf):
            return False
        described = {**self.core_model, "kernel": _ANY_KERNEL | self.core_model["kernel"]}
        hazard.Target(described, np.array([[0, 1, 0]], np.uintp), np.ones(1))  # the core checks it
        if (cohort := self.cohort) is None:
            return True
        return cohort.window == self.window and all(
            lists.sizes.shape == (len(self.roster), 3)
            and lists.times.shape == (sum(lists.sizes.ravel().tolist()),)
            and np.isfinite(lists.times).all()
            for lists in (cohort.recorded, cohort.fitted)
        )

    def check_draws(self, records: Records) -> None:
        if records.groups.shape[1] != len(self.roster):
            raise ValueError("the draws do not match the groups")
        if not (np.isfinite(records.draws).all() and np.isfinite(records.groups).all()):
            raise ValueError("the draws are not finite")
        self.evaluate(records, "cumulative", np.ones(1), slice(1))


def _blurred(last_times: FloatArray, window: Window) -> FloatArray:
    """Rounds down to three bits of the window. These only choose the times that tables show."""
    fractions, exponents = np.frexp(window.standardise(last_times))
    return np.asarray(window.start + window.span * np.ldexp(np.floor(8 * fractions) / 8, exponents))


def _checked_points(pooled: RiskSet, n_groups: int) -> FloatArray:
    """Quantiles of the event times, or the horizon if there are none."""
    if len(pooled.events) == 0:
        return np.ones(1)
    count = int(np.clip(_MOST_CHECKED_VALUES // n_groups, *_CHECKED_QUANTILES))
    shares = np.append((np.arange(count) + 0.5) / count, 0.99)
    return np.unique(pooled.events[(shares * len(pooled.events)).astype(np.intp)])
