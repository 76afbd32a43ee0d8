"""Spreads the events at a rounded time over the interval that ends at it.

Boxes would otherwise pile onto the ties. Censored subjects stay at risk through their interval, as
Kaplan and Meier have it, so the curves agree with theirs at the recorded times. Within an
interval the hazard is a power of time, which follows its trend across the neighbouring intervals.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast.data.input.table import Table, distinct
from bnpfast.data.recording.rounding import widen
from bnpfast.survival.lifetimes import Lifetimes, RiskSet
from bnpfast.survival.subjects import FLOAT_NOISE, Arm

_FINE_TIMES, _FINE_SHARE = 10_000, 1e-3  # so many times, none with more of the events, need nothing
_CROWD = 5  # events at one time
_LEAST_FIRST_POWER, _STEEPEST_POWER = 0.3, 100  # of time, in a cumulative hazard
_GREATEST_SQUEEZE = 1e-3  # or the earliest events would round to the interval's start
_READING_SPAN = 1000  # ties are read in one unit, whatever the user's


@dataclass(frozen=True, eq=False)
class Spread:
    arms: list[Arm]
    step: float | None  # None if the intervals differ in length


def needs_spreading(arms: Sequence[Arm], start: float) -> bool:
    """One chance tie does no harm, unless it is at the last event."""
    if any(start in arm.events[:1] for arm in arms):
        return True
    events = np.concatenate([arm.events for arm in arms])
    events.sort()
    is_repeat = events[1:] == events[:-1]
    repeats, crowd = np.count_nonzero(is_repeat), int(_FINE_SHARE * len(events))
    if len(events) - repeats >= _FINE_TIMES:
        return bool((events[crowd:] == events[:-crowd]).any() or is_repeat[-1])
    return bool(repeats > 1 or is_repeat[-1:].any())


def spread(arms: Sequence[Arm], start: float, width: float | None) -> Spread:
    """`width` is the length of every interval, or None to read the lengths from the ties."""
    exits = [distinct(np.concatenate([arm.events, arm.censorings]), None) for arm in arms]
    grid = np.unique(np.concatenate([[start], *(times for times, _ in exits)]))
    if width is None:
        lengths, step = _read_lengths(exits, grid[-1])
        least = _crowded_lengths(arms, grid)
    else:
        lengths, step = [np.full(len(times), width) for times, _ in exits], width
        least = np.zeros(len(grid))
    spread_arms = []
    for group, (arm, (times, _), own) in enumerate(zip(arms, exits, lengths, strict=True)):
        places = np.searchsorted(grid, arm.events)
        length = np.maximum(own[np.searchsorted(times, arm.events)], least[places])
        # Groups take turns to go first, so that their events do not tie again.
        phases = ((places + group) % len(arms) + 0.5) / len(arms)
        spread_arms.append(_spread_arm(arm, grid, length, phases))
    return Spread(spread_arms, step)


def _read_lengths(
    exits: Sequence[tuple[FloatArray, FloatArray]], last: float
) -> tuple[list[FloatArray], float | None]:
    """The cell of each group's distinct times, and the length of them all if they have one."""
    unit = last / _READING_SPAN
    times, counts = (np.concatenate(parts) for parts in zip(*exits, strict=True))
    sizes = np.array([len(own) for own, _ in exits], np.uintp)
    widened = widen(Table(sizes, times / unit, times / unit, counts), None)
    steps = {rounding.resolution for rounding in widened.roundings}
    step = steps.pop() if len(steps) == 1 else None
    lengths = (widened.intervals.upper - widened.intervals.lower) * unit
    return widened.intervals.by_group(lengths), step * unit if step else None


def _crowded_lengths(arms: Sequence[Arm], grid: FloatArray) -> FloatArray:
    """Many events after a time with none were found at a visit, and happened since the last one.

    The gap to the next event limits that, or a late first event would be spread from the start.
    """
    times, counts = distinct(np.concatenate([arm.events for arm in arms]), None)
    gaps = np.diff(times, prepend=grid[0], append=np.inf)
    is_crowded = counts >= _CROWD
    is_crowded[-1:] |= counts[-1:] > 1  # a tie at the very end can make the posterior improper
    lengths = np.zeros(len(grid))
    lengths[np.searchsorted(grid, times)] = is_crowded * np.minimum(gaps[:-1], gaps[1:])
    return lengths


def _spread_arm(arm: Arm, grid: FloatArray, lengths: FloatArray, phases: FloatArray) -> Arm:
    start, events, entries = grid[0], arm.events, arm.event_entries
    (risk_set,) = Lifetimes.of([arm], start).by_group()
    is_first, first_end = events == start, _end_of_first_interval(risk_set, lengths, grid)
    upper = np.where(is_first, first_end, events)
    lower = np.where(is_first, start, (events - lengths).clip(first_end))
    powers = _powers_of_time(risk_set, lower - start, upper - start)
    if entries is not None:
        lower = np.maximum(lower, entries)
    shares = _shares_of_interval(risk_set, phases)
    if (is_bent := powers != 1).any():
        ratios = (lower[is_bent] - start) / (upper[is_bent] - start)
        shares[is_bent] = _shares_of_length(shares[is_bent], ratios, powers[is_bent])
    times = upper - (1 - shares) * (upper - lower)
    if entries is not None:  # rounding must not put an event at its own entry
        times = np.maximum(times, np.minimum(entries * (1 + FLOAT_NOISE), upper))
    order = np.argsort(times, kind="stable")
    event_entries = None if entries is None else entries[order]
    return Arm(times[order], arm.censorings.clip(first_end), event_entries, arm.other_entries)


def _hazard_of_first(n_events: FloatArray, at_risk: FloatArray) -> FloatArray:
    """The cumulative hazard that takes so many events. It is finite even if that is everyone."""
    return np.asarray(-np.log1p(-n_events / (at_risk + 1)))


def _shares_of_interval(risk_set: RiskSet, phases: FloatArray) -> FloatArray:
    """Even spacing would make the hazard climb through each interval as those at risk run out."""
    events, at_risk = risk_set.events, risk_set.at_risk(risk_set.events).astype(np.float64)
    first, end = (np.searchsorted(events, events, side) for side in ("left", "right"))
    gone, tied = np.arange(len(events)) - first + phases, (end - first).astype(np.float64)
    return _hazard_of_first(gone, at_risk) / _hazard_of_first(tied, at_risk)


def _powers_of_time(risk_set: RiskSet, lower: FloatArray, upper: FloatArray) -> FloatArray:
    """For each event, the shape of a Weibull hazard through the intervals on either side of it.

    Only crowded intervals that touch show a trend. An interval stands in for a missing neighbour.
    """
    times, firsts, counts = np.unique(risk_set.events, return_index=True, return_counts=True)
    begins, ends, tied = lower[firsts], upper[firsts], counts.astype(np.float64)
    is_crowded = (counts >= _CROWD) & (begins < ends)
    touches = is_crowded[:-1] & is_crowded[1:] & np.isclose(ends[:-1], begins[1:], atol=0)
    places, powers = np.arange(len(times)), np.ones(len(times))
    sides = np.stack([places, places])
    sides[0, 1:] -= touches
    sides[1, :-1] += touches
    has_trend = sides[0] < sides[1]
    sides = sides[:, has_trend]
    totals = _hazard_of_first(tied, risk_set.at_risk(times).astype(np.float64))
    rise, run = (
        np.log(after / before)
        for before, after in (totals[sides] / (ends - begins)[sides], (begins + ends)[sides])
    )
    # A rise that is within its noise is shrunk toward a constant hazard.
    powers[has_trend] += rise**3 / (rise**2 + (1 / tied[sides]).sum(axis=0)) / run
    least = np.where(begins < ends / 4, _LEAST_FIRST_POWER, -_STEEPEST_POWER)
    return np.repeat(powers.clip(least, _STEEPEST_POWER), counts)


def _shares_of_length(shares: FloatArray, ratios: FloatArray, powers: FloatArray) -> FloatArray:
    """From shares of an interval's cumulative hazard. `ratios` are its start over its end."""
    from scipy.special import boxcox, inv_boxcox

    places = inv_boxcox((1 - shares) * boxcox(ratios, powers), powers)
    bent = np.divide(places - ratios, 1 - ratios, out=shares.copy(), where=ratios < 1)
    return np.asarray(np.maximum(bent, _GREATEST_SQUEEZE * shares))


def _end_of_first_interval(risk_set: RiskSet, lengths: FloatArray, grid: FloatArray) -> float:
    """Events at the very start share the first interval with those at its end, and come first."""
    start = float(grid[0])
    counts = np.array([np.count_nonzero(risk_set.events == time) for time in grid[:2]], np.float64)
    if counts[0] == 0:
        return start
    length = min(lengths[0] or np.inf, grid[1] - start)
    first, later = _hazard_of_first(counts, risk_set.at_risk(grid[:2]).astype(np.float64))
    return start + float(length * first / (first + later * (length > (grid[1] - start) / 2)))
