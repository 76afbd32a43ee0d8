"""A hazard mixture with its defaults resolved, and its data: all that its chains start from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base.arrays import FloatArray
from bnpfast._core import hazard
from bnpfast._core.columns import HAZARD_COLUMNS, Columns
from bnpfast._core.hazard import FAMILIES
from bnpfast.data.input.columns import name_of
from bnpfast.data.input.groups import Labels, Roster
from bnpfast.data.risk_sets import RiskSet
from bnpfast.results.records import Records
from bnpfast.running.problem import Problem
from bnpfast.survival.defaults import Scales, core_model, default_schedule
from bnpfast.survival.description import HazardModel
from bnpfast.survival.reading import read_subjects
from bnpfast.survival.spreading import needs_spreading, spread
from bnpfast.survival.subjects import Subjects
from bnpfast.survival.window import Window, choose_window

_MOST_CHECKED_VALUES, _CHECKED_QUANTILES = 400, (3, 10)
_MOST_EVENTS_TO_START_APART = 20_000

# The chains of a problem share one copy of its data, which goes when the last of them does.
_TARGETS: "WeakValueDictionary[SurvivalProblem, hazard.Target]" = WeakValueDictionary()


@dataclass(frozen=True, eq=False)
class SurvivalProblem(Problem):
    """Everything but `subjects` is small, and is kept in a file that is saved without the data."""

    model: HazardModel
    core_model: Mapping[str, Any]
    roster: Roster
    n_events: FloatArray  # by group, as is the next
    last_times: FloatArray
    window: Window
    step: float | None  # of the rounding: 0 if there is none, and None if it varies
    time_name: str | None
    checked_times: FloatArray | None
    subjects: Subjects | None
    n_events_at_entry: int = 0  # which are left out

    @classmethod
    def of(
        cls,
        model: HazardModel,
        time: ArrayLike,
        event: ArrayLike,
        groups: Labels,
        entry: ArrayLike | None,
        width: float | None,
        horizon: float | None,
    ) -> Self:
        """`width` is that of the rounding, or None to read it from the ties."""
        subjects, found, n_left_out = read_subjects(time, event, groups, entry, is_exact=width == 0)
        roster = Roster(found.labels, subjects.sizes.astype(np.float64), name_of(groups))
        window = choose_window(subjects, horizon, from_zero=model.kernel.locations is not None)
        subjects = subjects.sorted(found.codes)  # only now, since the errors above name a given row
        last_times = np.array([group.time.max() for group in subjects.by_group()])
        is_rounded = needs_spreading(subjects, window.start) if width is None else width > 0
        subjects, step = spread(subjects, window.start, width) if is_rounded else (subjects, 0.0)

        risk_sets = window.standardise_subjects(subjects).risk_sets(start=0)
        pooled = RiskSet.pooled(risk_sets)
        z = model.z if len(roster) > 1 else 1.0  # one group's two measures add up to one
        described = core_model(
            model.process, z, model.kernel, Scales.of(pooled, risk_sets), window.span
        )
        _require_covered(described["kernel"], pooled.events, window)
        _require_proper(described, [pooled, *risk_sets], window)
        return cls(
            model=model,
            core_model=described,
            roster=roster,
            n_events=np.array([len(group.events) for group in risk_sets], np.float64),
            last_times=last_times,
            window=window,
            step=step,
            time_name=name_of(time),
            checked_times=window.start + window.span * _checked_points(pooled, len(roster)),
            subjects=subjects,
            n_events_at_entry=n_left_out,
        )

    @property
    def draw_columns(self) -> Columns:
        return HAZARD_COLUMNS

    def held_bytes(self) -> float:
        """A huge cohort's draws have hundreds of atoms each, and would outweigh its data."""
        return 8e6 if self.roster.n_rows >= 500_000 else super().held_bytes()

    @property
    def has_data(self) -> bool:
        return self.subjects is not None

    def without_data(self) -> Self:
        """The kernel's shape would give away the median event time, and only chains read it."""
        kernel = {"rate": self.core_model["kernel"]["rate"]}
        return replace(
            self,
            core_model={**self.core_model, "kernel": kernel},
            last_times=_rounded_down(self.last_times, self.window),
            checked_times=None,
            subjects=None,
        )

    def start_chain(self, index: int, seed: int) -> hazard.Chain:
        """Chains start with all shared or nothing, in turn.

        With very many events all start shared: the data soon force groups apart where they differ,
        but two groups' own atoms would never line up well enough to merge.
        """
        assert self.subjects is not None
        if (target := _TARGETS.get(self)) is None:
            data = self.window.standardise_subjects(self.subjects)
            target = hazard.Target(self.core_model, data.sizes, data.time, data.event, data.entry)
            _TARGETS[self] = target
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

    def check_draws(self, records: Records) -> None:
        if not (np.isfinite(records.draws).all() and np.isfinite(records.groups).all()):
            raise ValueError("the draws are not finite")
        self.evaluate(records, "cumulative", np.ones(1), slice(1))


def _rounded_down(last_times: FloatArray, window: Window) -> FloatArray:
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


def _require_covered(kernel: Mapping[str, float], events: FloatArray, window: Window) -> None:
    """`events` are sorted, in the core's units."""
    low, high = kernel["low"] - kernel["widest"] / 2, kernel["high"] + kernel["widest"] / 2
    if kernel["family"] == FAMILIES["decreasing"]:
        low = -np.inf
    if kernel["family"] in (FAMILIES["increasing"], FAMILIES["decaying"]):
        high = np.inf
    for time in (*events[:1], *events[-1:]):
        if not low < time < high:
            raise ValueError(
                f"the kernel's locations give no hazard at {window.start + window.span * time:g}, "
                "where there is an event; widen them, or leave them out"
            )


def _require_proper(model: Mapping[str, Any], measures: Iterable[RiskSet], window: Window) -> None:
    """With no tilt, an atom could grow without limit on tied events that nobody outlives."""
    is_tilted = model["tilt"]["learnt"] or model["tilt"]["value"] > 0
    if is_tilted or model["kernel"]["family"] == FAMILIES["decreasing"]:
        return
    for risk_set in measures:
        tied = risk_set.events[1:][risk_set.events[1:] == risk_set.events[:-1]]
        for time in tied[risk_set.at_risk(tied, just_after=True) == 0]:
            raise ValueError(
                f"events tie at {window.start + window.span * time:g} and leave nobody at risk, so "
                "a process with no tilt has no posterior; give the resolution that time was "
                "rounded to, or use Dirichlet()"
            )
