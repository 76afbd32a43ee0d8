"""Spreads the events at a rounded time over the interval that ends at it.

Narrow boxes would otherwise fit each tie. Censored subjects stay at risk through their interval, as
in Kaplan-Meier, so the curves agree with theirs at the recorded times. Within an
interval the hazard is a power of time, which follows its trend across the neighbouring intervals.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast.data.input.table import Table, distinct
from bnpfast.data.recording.rounding import widen
from bnpfast.data.risk_sets import RiskSet
from bnpfast.survival.subjects import FLOAT_NOISE, Subjects

# Times need no spreading if there are this many, and none has more than this share of the events.
_FINE_TIMES, _FINE_SHARE = 10_000, 1e-3
_MANY_TIES = 5  # events at one time
_LEAST_FIRST_POWER, _STEEPEST_POWER = 0.3, 100  # of time, in a cumulative hazard
_GREATEST_SQUEEZE = 1e-3  # or the earliest events would round to the interval's start
_READING_SPAN = 1000  # ties are read in one unit, whatever the user's


def needs_spreading(subjects: Subjects, start: float) -> bool:
    """One chance tie does no harm, unless it is at the last event."""
    events = subjects.time[subjects.event]
    events.sort()
    if start in events[:1]:
        return True
    is_repeat = events[1:] == events[:-1]
    repeats, most = np.count_nonzero(is_repeat), int(_FINE_SHARE * len(events))
    if len(events) - repeats >= _FINE_TIMES:
        return bool((events[most:] == events[:-most]).any() or is_repeat[-1])
    return bool(repeats > 1 or is_repeat[-1:].any())


def spread(subjects: Subjects, start: float, width: float | None) -> tuple[Subjects, float | None]:
    """Also returns the length of every interval, or None if they differ.

    `width` gives that length, or is None to read the lengths from the ties.
    """
    groups = subjects.by_group()
    exits = [distinct(group.time, None) for group in groups]
    grid = np.unique(np.concatenate([[start], *(times for times, _ in exits)]))
    if width is None:
        lengths, step = _read_lengths(exits, grid[-1])
        least = _times_since_visits(subjects.time[subjects.event], grid)
    else:
        lengths, step = [np.full(len(times), width) for times, _ in exits], width
        least = np.zeros(len(grid))
    fitted: list[FloatArray] = []
    for index, (group, (times, _), own) in enumerate(zip(groups, exits, lengths, strict=True)):
        events = group.time[group.event]
        places = np.searchsorted(grid, events)
        length = np.maximum(own[np.searchsorted(times, events)], least[places])
        # Groups take turns to go first, so that their events do not tie again.
        phases = ((places + index) % len(groups) + 0.5) / len(groups)
        fitted += _spread_group(group, grid, length, phases)
    time = np.concatenate(fitted)
    return replace(subjects, time=time, recorded_time=subjects.time).sorted(), step


def _read_lengths(
    exits: Sequence[tuple[FloatArray, FloatArray]], last: float
) -> tuple[list[FloatArray], float | None]:
    """The length of the interval at each of a group's distinct times, and any common length."""
    unit = last / _READING_SPAN
    times, counts = (np.concatenate(parts) for parts in zip(*exits, strict=True))
    sizes = np.array([len(own) for own, _ in exits], np.uintp)
    widened = widen(Table(sizes, times / unit, times / unit, counts), None)
    steps = {rounding.resolution for rounding in widened.roundings}
    step = steps.pop() if len(steps) == 1 else None
    lengths = (widened.intervals.upper - widened.intervals.lower) * unit
    return widened.intervals.by_group(lengths), step * unit if step else None


def _times_since_visits(events: FloatArray, grid: FloatArray) -> FloatArray:
    """Many events after a time with none were found at a visit, and happened since the last one.

    The gap to the next event limits that, or a late first event would be spread from the start.
    """
    times, counts = distinct(events, None)
    gaps = np.diff(times, prepend=grid[0], append=np.inf)
    has_many = counts >= _MANY_TIES
    has_many[-1:] |= counts[-1:] > 1  # a tie at the very end can make the posterior improper
    lengths = np.zeros(len(grid))
    lengths[np.searchsorted(grid, times)] = has_many * np.minimum(gaps[:-1], gaps[1:])
    return lengths


def _spread_group(
    group: Subjects, grid: FloatArray, lengths: FloatArray, phases: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The new times of its events and of its censored subjects, in the order of the rows."""
    (risk_set,) = group.risk_sets(start := grid[0])
    events, entries = risk_set.events, None if group.entry is None else group.entry[group.event]
    is_first, first_end = events == start, _end_of_first_interval(risk_set, lengths, grid)
    upper = np.where(is_first, first_end, events)
    lower = np.where(is_first, start, (events - lengths).clip(first_end))
    powers = _powers_of_time(risk_set, lower - start, upper - start)
    if entries is not None:
        lower = np.maximum(lower, entries)
    shares = _shares_of_interval(risk_set, phases)
    if (has_trend := powers != 1).any():
        ratios = (lower[has_trend] - start) / (upper[has_trend] - start)
        shares[has_trend] = _shares_of_length(shares[has_trend], ratios, powers[has_trend])
    times = upper - (1 - shares) * (upper - lower)
    if entries is not None:  # rounding must not put an event at its own entry
        times = np.maximum(times, np.minimum(entries * (1 + FLOAT_NOISE), upper))
    return times, risk_set.censorings.clip(first_end)


def _hazard_of_first(n_events: FloatArray, at_risk: FloatArray) -> FloatArray:
    """The cumulative hazard by which so many have had the event. It is finite even for all."""
    return np.asarray(-np.log1p(-n_events / (at_risk + 1)))


def _shares_of_interval(risk_set: RiskSet, phases: FloatArray) -> FloatArray:
    """Even spacing would make the hazard climb through each interval as those at risk run out."""
    events, at_risk = risk_set.events, risk_set.at_risk(risk_set.events).astype(np.float64)
    first, end = (np.searchsorted(events, events, side) for side in ("left", "right"))
    gone, tied = np.arange(len(events)) - first + phases, (end - first).astype(np.float64)
    return _hazard_of_first(gone, at_risk) / _hazard_of_first(tied, at_risk)


def _powers_of_time(risk_set: RiskSet, lower: FloatArray, upper: FloatArray) -> FloatArray:
    """For each event, the shape of a Weibull hazard through the intervals on either side of it.

    Only adjacent intervals with many events show a trend. Each stands in for a missing neighbour.
    """
    times, firsts, counts = np.unique(risk_set.events, return_index=True, return_counts=True)
    begins, ends, tied = lower[firsts], upper[firsts], counts.astype(np.float64)
    has_many = (counts >= _MANY_TIES) & (begins < ends)
    touches = has_many[:-1] & has_many[1:] & np.isclose(ends[:-1], begins[1:], atol=0)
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
    of_length = np.divide(places - ratios, 1 - ratios, out=shares.copy(), where=ratios < 1)
    return np.asarray(np.maximum(of_length, _GREATEST_SQUEEZE * shares))


def _end_of_first_interval(risk_set: RiskSet, lengths: FloatArray, grid: FloatArray) -> float:
    """Events at the very start share the first interval with those at its end, and come first."""
    start = float(grid[0])
    counts = np.array([np.count_nonzero(risk_set.events == time) for time in grid[:2]], np.float64)
    if counts[0] == 0:
        return start
    length = min(lengths[0] or np.inf, grid[1] - start)
    first, later = _hazard_of_first(counts, risk_set.at_risk(grid[:2]).astype(np.float64))
    return start + float(length * first / (first + later * (length > (grid[1] - start) / 2)))
