"""The range of times that a fit covers."""

from dataclasses import dataclass

import numpy as np

from bnpfast._base.arrays import FloatArray, read_points, require_all
from bnpfast._base.checks import positive_number
from bnpfast.survival.subjects import Subjects

_SHORTEST_SPAN = 1e-150
_FARTHEST_HORIZON = 1e6  # times the data's own


@dataclass(frozen=True)
class Window:
    """The core counts its times from 0 to 1."""

    start: float
    horizon: float

    @property
    def span(self) -> float:
        return self.horizon - self.start

    def standardise(self, times: FloatArray) -> FloatArray:
        scaled = times - self.start
        scaled /= self.span
        return scaled.clip(0, 1, out=scaled)

    def round_times(self, last: float, most: int = 4) -> FloatArray:
        """Up to `most` evenly spaced round numbers, after the start and no later than `last`."""
        if last <= self.start:
            return np.array([last])
        least = (last - self.start) / (most + 1)
        steps = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 2.5, 5, 10, 20])
        grids = (step * np.arange(self.start // step + 1, last / step + 1e-9) for step in steps)
        times = next(grid for grid in grids if len(grid) <= most)
        return np.array([float(f"{time:.14g}") for time in times] or [last]).clip(max=last)

    def round_down(self, last: float) -> float:
        """To a round time, within a fifth of the way back to the start."""
        return float(self.round_times(last, most=10)[-1])

    def read_times(self, t: object, name: str = "t") -> FloatArray:
        times = read_points(t, name)  # type: ignore[arg-type]
        require_all(times >= 0, times, name, "give times from 0 up")
        beyond = (
            f"that is beyond the fitted horizon of {self.horizon:.10g}, so ask for earlier times, "
            "or fit with a later horizon="
        )
        require_all(times <= self.horizon * (1 + 1e-12), times, name, beyond)
        return times


def choose_window(subjects: Subjects, horizon: float | None, *, from_zero: bool) -> Window:
    """Time starts at the first entry, unless `from_zero`: the data say nothing of earlier times."""
    last = float(subjects.time.max())
    start = 0.0 if from_zero or subjects.entry is None else float(np.min(subjects.entry))
    if last - start < _SHORTEST_SPAN:
        raise ValueError(
            f"time never passes {last:g}, so nobody is at risk for any time; give follow-up times"
        )
    if (
        horizon is not None
        and not last <= positive_number(horizon, "horizon") <= _FARTHEST_HORIZON * last
    ):
        raise ValueError(
            f"horizon is {horizon}; give a time from the last one, {last:.10g}, to a million times "
            "that"
        )
    window = Window(start, last if horizon is None else float(horizon))
    # A time that underflows as a share of the window would pass for one of 0.
    time, least = subjects.time, _SHORTEST_SPAN * window.span
    remedy = "that is too near 0 beside the others to compute with, so correct that row"
    require_all((time >= least) | (time == 0), time, "time", remedy)
    return window
