"""The smooth hazard that the default prior is centred on, and the scale that its boxes lie on.

The core sees time through a clock that runs at that hazard, so a constant there has its shape.
Everything here is in standardised time, of one cause, with all groups pooled.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bnpfast._base.arrays import AnyArray, FloatArray
from bnpfast._core.hazard import N_KNOTS
from bnpfast.survival.subjects import Subjects

COEFFICIENT_SD = 2.5  # of the prior, for a standardised term

_N_BINS = 48  # even in time, and as many again in its logarithm
_LEAST_BEND = 2.0**-40
# The priors of the log hazard's level, its slopes in time and in log time, and its waves.
_SLOPE_SD, _WAVE_SDS = 5, 2 / np.arange(2, 9) ** 2
_EVENTS_TO_TRUST = 30  # fewer events narrow those priors
_LEAST_EVENTS = 0.5  # the centre allows so many, spread over all the time at risk
_FEWEST_EVENTS = 8  # that set its height: fewer would rule out higher hazards that the data allow
_EVENT_SHARE = 0.75  # of the boxes' scale, which follows the clock for the rest
_WIDEST_START = 30  # of x'beta


@dataclass(frozen=True, eq=False)
class Clock:
    """Readings from 0 to 1, which are linear in time between the knots."""

    times: FloatArray
    readings: FloatArray

    def read(self, times: FloatArray) -> FloatArray:
        return np.interp(times, self.times, self.readings)

    def times_at(self, readings: FloatArray) -> FloatArray:
        return np.asarray(np.interp(readings, self.readings, self.times, right=np.inf))

    def speed(self, times: FloatArray) -> FloatArray:
        speeds = np.diff(self.readings) / np.diff(self.times)
        return np.asarray(speeds[np.searchsorted(self.times[1:-1], times, "right")])


@dataclass(frozen=True, eq=False)
class Centre:
    clock: Clock
    total_hazard: float  # up to the horizon
    exposures: FloatArray  # the share of the time at risk by the clock, up to each of its knots
    coefficients: FloatArray | None  # near their posterior mode

    @classmethod
    def of(cls, subjects: Subjects) -> Self:
        """The times are exact, and any terms are centred on the events."""
        crude = cls._weighted(subjects, None)
        if subjects.terms is None:
            return crude
        hazards = crude.clock.read(subjects.time)
        hazards -= 0 if subjects.entry is None else crude.clock.read(subjects.entry)
        design = np.vstack([np.ones(len(hazards)), subjects.terms])
        sds = np.append(_WIDEST_START, np.full(len(subjects.terms), COEFFICIENT_SD))
        coefficients = _poisson_mode(design, subjects.event, crude.total_hazard * hazards, sds)[1:]
        coefficients /= max(np.abs(coefficients @ subjects.terms).max() / _WIDEST_START, 1)
        return cls._weighted(subjects, coefficients)

    @classmethod
    def _weighted(cls, subjects: Subjects, coefficients: FloatArray | None) -> Self:
        events = subjects.time[subjects.event]
        early = np.quantile(events, 0.02) if len(events) else 1
        # A file without the data keeps the knots, so they must not give away a subject's time.
        bend = 2.0 ** np.floor(np.log2(max(early / 4, _LEAST_BEND)))
        knots = _knots(bend)
        terms = subjects.terms
        risks = None if coefficients is None or terms is None else np.exp(coefficients @ terms)
        exposures = _time_in_bins(knots, subjects.time, risks)
        if subjects.entry is not None:
            exposures = (exposures - _time_in_bins(knots, subjects.entry, risks)).clip(0)
        exposures += 1e-9 * np.diff(knots) * (exposures.sum() == 0)
        counts = np.histogram(events, knots)[0].astype(np.float64)
        increments = _smooth_hazard(knots, bend, counts, exposures) * np.diff(knots)
        by_clock = exposures * increments / np.diff(knots)
        least = _FEWEST_EVENTS / (by_clock.sum() / increments.sum() + _FEWEST_EVENTS)
        total = float(np.clip(increments.sum(), least, 1e20))
        return cls(
            Clock(knots, _running_shares(increments)),
            total,
            _running_shares(by_clock),
            coefficients,
        )

    def box_scale(self, events: FloatArray) -> dict[str, list[float]]:
        """The tables of the core's kernel. `events` are sorted readings of the clock.

        Boxes lie where the events are, so a pile of them is wide enough for boxes of its own. Their
        lengths count the events that the centre expects instead, so that the prior mean is near it.
        """
        share = _EVENT_SHARE * len(events) / (len(events) + 1)
        picks = np.linspace(0, len(events) - 1, min(len(events), 8 * N_KNOTS)).round()
        readings = np.concatenate([[0], events[picks.astype(np.intp)], [1]])
        ranks = np.concatenate([[0], (picks + 0.5) / max(len(events), 1), [1]])
        places = np.linspace(0, 1, N_KNOTS)
        times = np.interp(places, share * ranks + (1 - share) * readings, readings)
        times[-1] = 1
        lengths = (
            share * np.interp(times, self.clock.readings, self.exposures) + (1 - share) * times
        )
        lengths = _running_shares(np.diff(lengths).clip(1e-6 / N_KNOTS))
        return {"times": times.tolist(), "lengths": lengths.tolist()}


def _knots(bend: float) -> FloatArray:
    even = np.linspace(0, 1, _N_BINS + 1)
    return np.union1d(even, bend * np.expm1(even[1:-1] * np.log1p(1 / bend)))


def _running_shares(parts: FloatArray) -> FloatArray:
    sums = np.append(0, np.cumsum(parts))
    return np.asarray(sums / sums[-1])


def _time_in_bins(knots: FloatArray, times: FloatArray, risks: FloatArray | None) -> FloatArray:
    """That of subjects who stay from 0 until the times."""
    leavers = np.histogram(times, knots, weights=risks)[0]
    sums = np.histogram(times, knots, weights=times if risks is None else times * risks)[0]
    stayers = np.cumsum(leavers[::-1])[::-1] - leavers
    return np.asarray((sums - leavers * knots[:-1] + stayers * np.diff(knots)).clip(0))


def _smooth_hazard(
    knots: FloatArray, bend: float, counts: FloatArray, exposures: FloatArray
) -> FloatArray:
    """Weibull and Gompertz hazards cost its prior little. It is constant beyond the data."""
    middles = (knots[:-1] + knots[1:]) / 2
    middles = middles.clip(max=middles[exposures > 0].max())
    linear, logs = (x / x[-1] for x in (middles, np.log1p(middles / bend)))
    waves = np.cos(np.pi * np.outer(np.arange(2, 2 + len(_WAVE_SDS)), (linear + logs) / 2))
    design = np.vstack([np.ones(len(middles)), linear - 0.5, logs - 0.5, waves])
    trust = min(1, (counts.sum() + 1) / _EVENTS_TO_TRUST)
    sds = np.concatenate([[10], trust * np.array([_SLOPE_SD, _SLOPE_SD, *_WAVE_SDS])])
    floor, rate = (
        count / exposures.sum() for count in (_LEAST_EVENTS, counts.sum() + _LEAST_EVENTS)
    )
    mode = _poisson_mode(design, counts + floor * exposures, rate * exposures, sds)
    return np.asarray(floor / 2 + rate * np.exp((mode @ design).clip(max=20)))


def _poisson_mode(
    design: FloatArray, counts: AnyArray, expected: FloatArray, sds: FloatArray
) -> FloatArray:
    """Under normal priors, by Newton's method. `design` has shape (term, count)."""
    mode, sums = np.zeros(len(design)), design @ counts
    for _ in range(50):
        weighted = design * (expected * np.exp((mode @ design).clip(max=100)))
        gradient = sums - weighted.sum(axis=1) - mode / sds**2
        step = np.linalg.lstsq(weighted @ design.T + np.diag(sds**-2.0), gradient, rcond=None)[0]
        mode += step / max((step @ design)[expected > 0].max(initial=0) / 2, 1)  # exp overshoots
        if step @ gradient < 0.01:
            break
    return mode
