"""A value on an end of the support has no place on the line, so it is "too near to tell"."""

import numpy as np

from bnpfast.data.input.table import Table
from bnpfast.model.support import Support


def off_the_boundary(intervals: Table, recorded: Table, support: Support) -> Table:
    """Unless rounding gave it an interval, it reaches halfway to the nearest value inside."""
    at_low, at_high = intervals.upper <= support.low, intervals.lower >= support.high
    if not (at_low.any() or at_high.any()):
        return intervals
    ends = np.concatenate([recorded.lower, recorded.upper])
    inside = ends[(ends > support.low) & (ends < support.high)]
    first = max(support.low / 2 + inside.min() / 2, np.nextafter(support.low, np.inf))
    last = min(support.high / 2 + inside.max() / 2, np.nextafter(support.high, -np.inf))
    return intervals.with_ends(
        np.where(at_high, last, intervals.lower), np.where(at_low, first, intervals.upper)
    )
