"""A hazard mixture with its defaults resolved, and its data: all that its chains start from."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np

from bnpfast._base import limits
from bnpfast._base.arrays import FloatArray
from bnpfast._base.text import printable
from bnpfast._core import hazard
from bnpfast._core.columns import Columns, hazard_columns
from bnpfast.data.input.columns import name_of
from bnpfast.data.input.covariates import Design
from bnpfast.data.input.groups import Roster
from bnpfast.model.sharing import Hierarchical
from bnpfast.results.records import Records
from bnpfast.running.problem import LocalSampler, Problem
from bnpfast.survival.cause import Cause
from bnpfast.survival.defaults import default_schedule
from bnpfast.survival.description import HazardModel
from bnpfast.survival.reading import read_rows
from bnpfast.survival.rounding import allow_for_rounding
from bnpfast.survival.subjects import Subjects
from bnpfast.survival.tables import CompetingChain, by_cause, side_by_side
from bnpfast.survival.window import Window, choose_window

_MOST_CHECKED_VALUES, _CHECKED_QUANTILES = 400, (3, 10)
_MOST_EVENTS_TO_START_APART = 20_000

# The chains of a problem share one copy of its data, which goes when the last of them does.
_TARGETS: "WeakValueDictionary[Cause, hazard.Target]" = WeakValueDictionary()


@dataclass(frozen=True, eq=False)
class SurvivalProblem(Problem):
    """Everything but `subjects` is small, and is kept in a file that is saved without the data."""

    model: HazardModel
    causes: tuple[Cause, ...]
    roster: Roster
    cause_roster: Roster | None  # its sizes are numbers of events
    design: Design | None
    n_events: FloatArray  # by group, as is the next
    last_times: FloatArray
    window: Window
    step: float | None  # of the rounding: 0 if there is none, and None if it varies
    rounding: str | None  # its direction, if events were put within intervals for it
    n_intervals: int | None  # that the user gave
    time_name: str | None
    checked_times: FloatArray | None
    subjects: Subjects | None
    n_events_at_entry: int = 0  # which are left out if times are exact
    row: FloatArray | None = None  # the standardised terms at which curves are taken, if any

    @classmethod
    def of(
        cls,
        model: HazardModel,
        columns: dict[str, Any],
        width: float | None,
        rounding: str,
        horizon: float | None,
    ) -> Self:
        """`width` is that of the rounding, or None to read it from the ties."""
        if model.z is None and model.sharing is None:
            model = replace(model, sharing=Hierarchical())
        rows = read_rows(**columns)
        if model.z is None:  # every atom has a weight in each group, and a sweep cannot be stopped
            limits.HAZARD_GROUPS.require(
                len(rows.groups.labels), "groups has", "merge some, or give z"
            )
        subjects, step = allow_for_rounding(rows.subjects, width, rounding)
        window = choose_window(subjects, horizon, from_zero=model.kernel.locations is not None)
        subjects = subjects.sorted(rows.groups.codes)  # only now: errors above name a given row
        standard = subjects.on_clock(window.standardise)
        n_causes = 1 if rows.causes is None else len(rows.causes)
        n_events = subjects.reduced_by_group(np.add, subjects.event)
        points = _checked_points(standard.time[standard.event], n_causes * len(subjects.sizes))
        return cls(
            model=model,
            causes=tuple(Cause.of(model, standard.of_cause(i), window) for i in range(n_causes)),
            roster=Roster(
                rows.groups.labels, subjects.sizes.astype(np.float64), name_of(columns["groups"])
            ),
            cause_roster=rows.causes,
            design=rows.design,
            n_events=n_events,
            last_times=subjects.reduced_by_group(np.maximum, subjects.time),
            window=window,
            step=step,
            rounding=rounding if step else None,
            n_intervals=int(rows.subjects.is_within.sum()) or None,
            time_name=name_of(columns["time"]),
            checked_times=window.start + window.span * points,
            subjects=subjects,
            n_events_at_entry=int(rows.subjects.event.sum() - n_events.sum()),
        )

    @property
    def draw_columns(self) -> Columns:
        return side_by_side(self._columns_of_a_cause, len(self.causes))

    @property
    def _columns_of_a_cause(self) -> Columns:
        n_terms = 0 if self.design is None else len(self.design.units)
        return hazard_columns(self.causes[0].sharing, len(self.roster), n_terms)

    def by_cause(self, records: Records) -> list[Records]:
        return by_cause(records, self._columns_of_a_cause, len(self.causes))

    def position_of_cause(self, label: Hashable) -> int:
        """The only cause need not be named."""
        if self.cause_roster is not None:
            return self.cause_roster.position(label, "cause")
        if label is not None:
            raise ValueError(f"cause is {label!r:.60}, but the fit had none; give cause= to fit")
        return 0

    def named_causes(self) -> dict[Hashable, str]:
        """Each one's label, and the words that follow the name of a quantity of it."""
        if self.cause_roster is None:
            return {None: ""}
        return {label: f", {printable(label)}" for label in self.cause_roster.labels}

    def held_bytes(self) -> float:
        """A huge cohort's draws have hundreds of atoms each, and would outweigh its data."""
        return 8e6 if self.roster.n_rows >= 500_000 else super().held_bytes()

    @property
    def has_data(self) -> bool:
        return self.subjects is not None

    def without_data(self) -> Self:
        return replace(
            self,
            causes=tuple(cause.without_data() for cause in self.causes),
            last_times=np.array(list(map(self.window.round_down, self.last_times))),
            checked_times=None,
            subjects=None,
        )

    def start_chain(self, index: int, seed: int) -> LocalSampler:
        """Under the paper's prior, chains start with all shared or nothing, in turn.

        With very many events all start shared: the data soon force groups apart where they differ,
        but two groups' own atoms would never line up well enough to merge.
        """
        chain = hazard.Chain(
            tuple(map(self._target, range(len(self.causes)))),
            columns=self._columns_of_a_cause,
            seed=seed,
            start_shared=bool(index % 2 == 0 or self.n_events.sum() > _MOST_EVENTS_TO_START_APART),
            schedule=default_schedule(float(self.n_events.mean()) / len(self.causes)),
        )
        return chain if len(self.causes) == 1 else CompetingChain(chain, len(self.causes))

    def _target(self, position: int) -> hazard.Target:
        assert self.subjects is not None
        if (target := _TARGETS.get(cause := self.causes[position])) is None:
            data = self.subjects.on_clock(self.window.standardise).of_cause(position)
            target = _TARGETS[cause] = cause.target(data)
        return target

    def check_draws(self, records: Records) -> None:
        if not (np.isfinite(records.draws).all() and np.isfinite(records.groups).all()):
            raise ValueError("the draws are not finite")
        for cause, own in zip(self.causes, self.by_cause(records), strict=True):
            cause.evaluate(own, "cumulative", np.ones(1), slice(None))


def _checked_points(events: FloatArray, n_curves: int) -> FloatArray:
    """Quantiles of the event times, or the horizon if there are none."""
    if len(events) == 0:
        return np.ones(1)
    count = int(np.clip(_MOST_CHECKED_VALUES // n_curves, *_CHECKED_QUANTILES))
    shares = np.append((np.arange(count) + 0.5) / count, 0.99)
    events.sort()
    return np.unique(events[(shares * len(events)).astype(np.intp)])
