"""Turns the events at rounded times into events within intervals.

Censored subjects are at risk up to their recorded times, as in Kaplan-Meier.
"""

from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from bnpfast._base.arrays import BoolArray, FloatArray, require_all
from bnpfast.survival.subjects import FLOAT_NOISE, Subjects

Direction: TypeAlias = Literal["up", "down", "nearest"]
# Of an interval, before its recorded time.
_SHARES_BEFORE = {"up": 1.0, "down": 0.0, "nearest": 0.5}

# Ties do not matter among this many times, if none has more than this share of the events.
_FINE_TIMES, _FINE_SHARE = 10_000, 1e-3
_OFF_GRID = 1e-3  # in steps
# Of the follow-up. Tied events on no grid get so short an interval, as boxes cannot be points.
_INSTANT = 1e-4
_NO_TIME_AT_RISK = (
    'that event ends no time at risk, so leave resolution="auto", which puts it in the first '
    "recording interval"
)


def checked_direction(rounding: object) -> str:
    if not isinstance(rounding, str) or rounding not in _SHARES_BEFORE:
        raise ValueError(f'rounding is {rounding!r:.60}; give "up", "down" or "nearest"')
    return rounding


def allow_for_rounding(
    subjects: Subjects, width: float | None, direction: str
) -> tuple[Subjects, float]:
    """Also returns the step. `width` gives it, or is None to read it from the ties."""
    is_point = subjects.event & ~subjects.is_within
    entry = 0 if subjects.entry is None else subjects.entry
    at_entry = is_point & (entry >= subjects.time * (1 - FLOAT_NOISE))
    if width == 0:
        require_all(~at_entry | (subjects.time > 0), subjects.time, "time", _NO_TIME_AT_RISK)
        return replace(subjects, event=subjects.event & ~at_entry), 0.0
    if width is None:
        events = np.sort(subjects.time[is_point])
        if not (at_entry.any() or _has_ties_that_matter(events)):
            return subjects, 0.0
        width = _grid_step(subjects.time[~subjects.is_within])
    if width:
        # One who left at the time of entering shows that the entries were rounded too.
        has_rounded_entry = np.full(len(is_point), (at_entry & (subjects.time > 0)).any())
        return _widened(subjects, is_point, has_rounded_entry, width, direction), width
    is_tied = np.isin(subjects.time, events[1:][events[1:] == events[:-1]])
    instant = _INSTANT * float(subjects.time.max() - np.min(entry))
    return _widened(subjects, is_point & is_tied | at_entry, at_entry, instant, "up"), 0.0


def _has_ties_that_matter(events: FloatArray) -> bool:
    """One chance tie does no harm, unless it is at the last event."""
    is_repeat = events[1:] == events[:-1]
    repeats, most = np.count_nonzero(is_repeat), int(_FINE_SHARE * len(events))
    if len(events) - repeats >= _FINE_TIMES:
        return bool((events[most:] == events[:-most]).any() or is_repeat[-1])
    return bool(repeats > 1 or is_repeat[-1:].any())


def _grid_step(times: FloatArray) -> float:
    """The smallest gap between three or more times, if they are all its multiples, or else 0."""
    times = np.unique(times)
    gaps = np.diff(times)
    gaps = gaps[gaps > 1e-9 * times[-1]]
    if len(gaps) < 2:
        return 0.0
    step = (times[-1] - times[0]) / np.rint(gaps / gaps.min()).sum()  # more precise than any gap
    misses = times / step - np.rint(times / step)
    return float(step) if np.abs(misses).max() < _OFF_GRID else 0.0


def _widened(
    subjects: Subjects,
    is_rounded: BoolArray,
    has_rounded_entry: BoolArray,
    step: float,
    direction: str,
) -> Subjects:
    """A rounded entry is put in the middle of its interval."""
    time, before = subjects.time, _SHARES_BEFORE[direction] * step
    upper = np.where(is_rounded, time + (step - before), time)
    upper[is_rounded & (upper == 0)] = step  # a time of 0 cannot have been rounded up
    lower = np.where(is_rounded, time - before, time if subjects.lower is None else subjects.lower)
    lower = lower.clip(0)
    if (entry := subjects.entry) is not None:
        middles = (entry + (step / 2 - before)).clip(
            0, np.where(subjects.event, upper - (upper - lower) / 2, upper)
        )
        entry = np.where(has_rounded_entry & (entry > 0), middles, entry)
        lower = np.maximum(lower, entry)
    return replace(
        subjects, time=upper, lower=lower if (lower < upper).any() else None, entry=entry
    )
