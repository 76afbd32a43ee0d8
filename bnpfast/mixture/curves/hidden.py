"""Bands where censoring hides how values lie, as below a detection limit.

The likelihood knows only the total probability there. So each draw fits the data just as well with
all of that probability at either end of the hidden range, and the bands take in both.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from bnpfast._base.arrays import BoolArray, FloatArray
from bnpfast.data.landmarks import Measurement
from bnpfast.results.estimate import Evaluate


def extremes(
    column: Measurement, curve: str, points: FloatArray, at: Callable[[FloatArray], Evaluate]
) -> tuple[Evaluate, Evaluate] | None:
    """`at` gives the curve at any points. A density has no highest, so it keeps its own."""
    if column.seen is None:
        return None
    (first, last), support, own = column.seen, column.scaling.support, at(points)
    if curve == "quantile":
        return partial(_moved, own, column.seen, (support.low, last)), partial(
            _moved, own, column.seen, (first, support.high)
        )
    x = points.reshape(-1)
    below, above = (support.low <= x) & (x < first), (last < x) & (x <= support.high)
    if not (below | above).any():
        return None
    if curve != "cdf":
        return partial(_filled, own, below | above, 0), own
    lowest, highest = (
        at(np.where(above & (x < support.high), last, x)),
        at(np.where(below, first, x)),
    )
    return partial(_filled, lowest, below, 0), partial(_filled, highest, above, 1)


def _moved(
    evaluate: Evaluate, seen: tuple[float, float], to: tuple[float, float], *block: slice
) -> FloatArray:
    values = evaluate(*block)
    return np.select([values < seen[0], values > seen[1]], to, values)


def _filled(
    evaluate: Evaluate, where: BoolArray, value: float, groups: slice, points: slice
) -> FloatArray:
    return np.where(where[points, None], value, evaluate(groups, points))
