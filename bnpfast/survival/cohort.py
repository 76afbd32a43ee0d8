"""Survival data as they were recorded, and as they are fitted."""

from dataclasses import dataclass

import numpy as np

from bnpfast._base.arrays import FloatArray, require_all
from bnpfast._base.checks import positive_number
from bnpfast.data.input.queries import read_points
from bnpfast.storage.codec import saved
from bnpfast.survival.lifetimes import Lifetimes
from bnpfast.survival.spreading import needs_spreading, spread
from bnpfast.survival.subjects import Subjects

_SHORTEST_SPAN = 1e-150
_FARTHEST_HORIZON = 1e6  # times the data's own


@saved
@dataclass(frozen=True)
class Window:
    """The times that a fit speaks of. The core counts them from 0 to 1."""

    start: float
    horizon: float

    @property
    def span(self) -> float:
        return self.horizon - self.start

    def standardise(self, times: FloatArray) -> FloatArray:
        scaled = times - self.start
        scaled /= self.span
        return scaled.clip(0, 1, out=scaled)

    def read_times(self, t: object, name: str = "t") -> FloatArray:
        times = read_points(t, name)  # type: ignore[arg-type]
        require_all(times >= 0, times, name, "give times from 0 up")
        beyond = (
            f"that is beyond the fitted horizon of {self.horizon:.10g}, so ask for earlier times, "
            "or fit with a later horizon="
        )
        require_all(times <= self.horizon * (1 + 1e-12), times, name, beyond)
        return times


@saved
@dataclass(frozen=True, eq=False)
class Cohort:
    window: Window
    recorded: Lifetimes
    fitted: Lifetimes  # the same object, unless rounded events were spread
    step: float | None  # of the rounding: 0 if there is none, and None if it varies

    def standardised(self) -> Lifetimes:
        return Lifetimes(self.fitted.sizes, self.window.standardise(self.fitted.times))


def read_cohort(
    subjects: Subjects, width: float | None, horizon: float | None, *, from_zero: bool
) -> Cohort:
    """Time starts at the first entry, unless `from_zero`: the data say nothing of earlier times."""
    window = _window(subjects, horizon, from_zero)
    _require_apart_from_zero(subjects, window)
    if width == 0:
        subjects.require_time_at_risk()
    arms = list(subjects.arms())
    is_rounded = needs_spreading(arms, window.start) if width is None else width > 0
    recorded = Lifetimes.of(arms, window.start)
    if not is_rounded:
        return Cohort(window, recorded, recorded, 0.0)
    found = spread(arms, window.start, width)
    return Cohort(window, recorded, Lifetimes.of(found.arms, window.start), found.step)


def _require_apart_from_zero(subjects: Subjects, window: Window) -> None:
    """A time that underflows as a share of the window would pass for one of 0."""
    time, least = subjects.time, np.float64(_SHORTEST_SPAN * window.span)
    remedy = "that is too near 0 beside the others to compute with, so correct that row"
    require_all((time >= least) | (time == 0), time, "time", remedy)


def _window(subjects: Subjects, horizon: float | None, from_zero: bool) -> Window:
    last = float(subjects.time.max())
    start = 0.0 if from_zero or subjects.entry is None else float(np.min(subjects.entry))
    if last - start < _SHORTEST_SPAN:
        raise ValueError(
            f"time never passes {last:g}, so nobody is at risk for any time; give follow-up times"
        )
    if horizon is None:
        return Window(start, last)
    if not last <= positive_number(horizon, "horizon") <= _FARTHEST_HORIZON * last:
        raise ValueError(
            f"horizon is {horizon}; give a time from the last one, {last:.10g}, to a million times "
            "that"
        )
    return Window(start, float(horizon))
