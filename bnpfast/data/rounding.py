"""Reads from tied values the cells that they were rounded to, and where they are heaped."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from bnpfast._arrays import FloatArray

_GRID_TOLERANCE = 0.02  # of a step; a grid such as sevenths is itself rounded when it is written
_NEIGHBOURING_GAPS = 2  # on each side
_HEAP_NEIGHBOURS = 3  # on each side


def grid_step(values: FloatArray) -> float | None:
    """The step of the even grid that sorted distinct values lie on, if there is one."""
    gaps = np.diff(values)
    step = float(gaps[gaps < 1.5 * gaps.min()].mean())
    # Over a long gap the step's own error adds up, so only the short ones can tell.
    steps = gaps[gaps < 10 * step] / step
    fits = np.abs(steps - np.rint(steps)) < _GRID_TOLERANCE
    return step if fits.all() and 2 * len(steps) >= len(gaps) else None


def even_cells(values: FloatArray, width: float) -> tuple[FloatArray, FloatArray]:
    """The ends of each sorted distinct value's cell. Neighbours on the grid share one exactly."""
    lower, upper = values - width / 2, values + width / 2
    adjacent = np.abs(np.diff(values) - width) < _GRID_TOLERANCE * width
    lower[1:][adjacent] = upper[:-1][adjacent] = _middles(values)[adjacent]
    return lower, upper


def uneven_cells(values: FloatArray, counts: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The same for an uneven grid, such as the logarithms of whole numbers.

    A tied value's cell reaches halfway to its neighbours, but not across a gap that is long for
    its neighbourhood. So a point mass among exact values keeps a tiny cell.
    """
    tied = np.flatnonzero(counts > 1)
    gaps = np.pad(np.diff(values), _NEIGHBOURING_GAPS + 1, mode="reflect")
    nearby = sliding_window_view(gaps, 2 * _NEIGHBOURING_GAPS + 2)[tied]
    reach = np.sort(nearby, axis=1)[:, _NEIGHBOURING_GAPS]
    first, last = (
        values[0] - (values[1] - values[0]) / 2,
        values[-1] + (values[-1] - values[-2]) / 2,
    )
    halfway = np.concatenate([[first], _middles(values), [last]])
    lower, upper = values.copy(), values.copy()
    lower[tied] = np.maximum(halfway[tied], values[tied] - reach)
    upper[tied] = np.minimum(halfway[tied + 1], values[tied] + reach)
    return lower, upper


def _middles(values: FloatArray) -> FloatArray:
    return values[:-1] / 2 + values[1:] / 2


def find_heaps(counts: FloatArray) -> NDArray[np.bool_]:
    """Which sorted distinct values were seen far more often than their neighbours."""
    is_heap = np.zeros(len(counts), bool)
    candidates = np.flatnonzero(counts > 5)
    if len(counts) > 2 * _HEAP_NEIGHBOURS:
        padded = np.pad(counts, _HEAP_NEIGHBOURS, mode="reflect")
        nearby = sliding_window_view(padded, 2 * _HEAP_NEIGHBOURS + 1)[candidates]
        usual = np.sort(nearby, axis=1)[:, _HEAP_NEIGHBOURS + 1]
        is_heap[candidates] = counts[candidates] > 2 * usual + 4 * np.sqrt(usual)
    return is_heap
