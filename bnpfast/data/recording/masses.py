"""Completes a support with the point masses inside it, and with the grid that values lie on."""

import math
from dataclasses import replace

import numpy as np

from bnpfast._base.arrays import BoolArray
from bnpfast.data.input.table import Table, distinct
from bnpfast.data.recording.heaps import point_masses, room_for
from bnpfast.data.recording.rounding import Widened
from bnpfast.model.scaling import Scaling
from bnpfast.model.support import Mass, Support


def with_point_masses(
    scaling: Scaling, table: Table, intervals: Table, entries: BoolArray, *, among_teeth: bool
) -> Scaling:
    """Each gets room on the line, in which a narrow cluster can lie without touching other rows."""
    support = scaling.support
    entries = entries & (table.lower > support.low) & (table.lower < support.high)
    values, counts = distinct(table.lower[entries], table.counts[entries])
    places = point_masses(values, counts, among_teeth=among_teeth)
    # A grid's point towers over any unrounded values in its cell, but is no mass for that.
    cells = intervals.lower[entries][np.unique(table.lower[entries], return_index=True)[1]]
    places = places[(cells[places, None] == cells).sum(axis=1) == 1]
    if support.is_discrete or len(places) == 0:
        return scaling
    x = support.to_line(values)
    others = np.delete(x, places), np.delete(counts, places)
    found = [
        Mass(y, y, y, room_for(at, *others))
        for y, at in zip((values[places] + 0.0).tolist(), x[places], strict=True)
    ]
    return replace(
        scaling, support=replace(support, masses=tuple(sorted([*support.masses, *found])))
    )


def with_rounding(support: Support, recorded: Table, widened: Widened) -> Support:
    """A mass takes in the values that round to it, in the group that rounds least."""
    intervals, masses = widened.intervals, []
    for mass in support.masses:
        own = recorded.is_observed & (recorded.lower == mass.value)
        low = intervals.lower[own].max() if own.any() else mass.low
        high = intervals.upper[own].min() if own.any() else mass.high
        masses.append(
            mass._replace(low=min(mass.low, float(low)), high=max(mass.high, float(high)))
        )
    support = replace(support, masses=tuple(masses))
    (step, *others) = {rounding.resolution for rounding in widened.roundings}
    if support.is_discrete or others or not step or not recorded.is_observed.any():
        return support
    commonest = recorded.lower[np.argmax(recorded.counts * recorded.is_observed)]
    origin = math.remainder(commonest, step)
    return replace(support, step=step, origin=origin)
