"""Trials of `HazardMixture.fit`, with times from 0 to 1."""

from contextlib import nullcontext
from dataclasses import dataclass
from unittest.mock import patch

import numpy as np

import bnpfast as bnp
from bnpfast.survival.defaults import Scales
from tests.calibration.measures import draw_measures
from tests.calibration.ranks import run_options

TIMES = np.array([0.15, 0.5, 0.9])

# The default boxes have no form but the one that is scaled to the data, so their scales are held.
_SCALES = Scales(n_events=1, median_event=0.4, total_hazard=1, event_rate=1, risk_sets=[])
_BEND, _WIDTHS = 0.2, (0.25, 0.7)  # which docs/survival.md then gives


@dataclass(frozen=True)
class Kernels:
    """Each atom's is `height * exp(-rate * (t - start))`, from its start to its end."""

    start: np.ndarray
    end: np.ndarray | float
    height: np.ndarray | float = 1.0
    rate: float = 0.0

    def value(self, t):
        is_within = (self.start <= t) & (t <= self.end)
        return is_within * self.height * np.exp(-self.rate * np.abs(t - self.start))

    def integral(self, t):
        first = self.start.clip(0)
        length = (np.minimum(t, self.end) - first).clip(0)
        if self.rate:
            length = -np.expm1(-self.rate * length) / self.rate
        return self.value(first) * length

    def first_events(self, jumps, entry, rng):
        """When each atom would strike each subject, or infinity."""
        first = np.maximum(self.start, entry[:, None])
        with np.errstate(divide="ignore", over="ignore"):
            wait = rng.standard_exponential(first.shape) / (jumps * self.value(first))
            if self.rate:
                wait = -np.log1p(-np.minimum(self.rate * wait, 1)) / self.rate
        return np.where(first + wait <= self.end, first + wait, np.inf)


def draw_kernels(kernel, count, rng):
    if kernel.locations is None:
        width = np.exp(rng.uniform(*np.log(_WIDTHS), count))
        first = rng.uniform(-width, 1)
        start, end = _BEND * ((1 + 1 / _BEND) ** np.array([first, first + width]) - 1)
        return Kernels(start, end, 1 / (end - start))
    x = rng.uniform(*kernel.locations, count)
    match kernel:
        case bnp.hazards.Box(width=width):
            return Kernels(x - width / 2, x + width / 2)
        case bnp.hazards.Increasing():
            return Kernels(x, np.inf)
        case bnp.hazards.Decreasing():
            return Kernels(np.zeros(count), x)
    return Kernels(x, np.inf, kernel.rate, kernel.rate)


@dataclass(frozen=True, kw_only=True)
class HazardDesign:
    model: bnp.HazardMixture
    sizes: tuple
    thin: int
    late_share: float = 0.5  # of the subjects
    ignores_entry: bool = False  # a wrong fit, to show that the check has power

    def trial(self, rng):
        measures = draw_measures(self.model, self.sizes, rng)
        kernels = draw_kernels(self.model.kernel, len(measures.urns), rng)
        groups = np.repeat(np.arange(len(self.sizes)), self.sizes)
        entry, last_seen = self._draw_follow_up(rng)
        strikes = kernels.first_events(measures.jumps[groups], entry, rng)
        time = np.minimum(strikes.min(axis=1), last_seen)
        event = time < last_seen
        posterior = self._fit(time, event, groups, entry, rng)
        struck = measures.urns[np.unique(strikes.argmin(axis=1)[event])]
        n_shared, *n_own = np.bincount(struck, minlength=len(self.sizes) + 1)
        first_event = np.append(time[event], 0.5)[0]
        truth = measures.learnt | {
            "n_shared_atoms": n_shared,
            "n_own_atoms": n_own,
            "survival": np.exp(-measures.jumps @ kernels.integral(TIMES[:, None]).T),
            "hazard": measures.jumps[0] @ kernels.value(first_event),
        }
        curves = {
            "survival": posterior.survival(TIMES).draws,
            "hazard": posterior.hazard(first_event).draws[:, :, 0],
        }
        return truth, {**posterior.draws, **curves}

    def _draw_follow_up(self, rng):
        """The first subject enters at 0, so that the curves start there."""
        n = sum(self.sizes)
        entry = rng.uniform(0, 0.6, n) * (rng.random(n) < self.late_share)
        entry[0] = 0
        return entry, np.minimum(entry + rng.uniform(0.1, 1.5, n), 1)

    def _fit(self, time, event, groups, entry, rng):
        options = {"entry": None if self.ignores_entry else entry, "resolution": 0, "horizon": 1}
        scales = patch.object(Scales, "of", lambda *_: _SCALES)
        with scales if self.model.kernel.locations is None else nullcontext():
            return self.model.fit(time, event, groups, **options, **run_options(self.thin, rng))
