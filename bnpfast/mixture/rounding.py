"""Reads from tied values the cells that they were rounded to."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bnpfast._arrays import FloatArray

_GRID_TOLERANCE = 0.02  # of a step; a grid such as sevenths is itself rounded when it is written
_NEIGHBOURING_GAPS = 2  # on each side


@dataclass(frozen=True)
class Cells:
    """How far each distinct value's cell reaches below it and above it."""

    values: FloatArray
    below: FloatArray
    above: FloatArray


def grid_step(distinct: FloatArray) -> float | None:
    """The step of the even grid that sorted distinct values lie on, if there is one."""
    gaps = np.diff(distinct)
    near = gaps[gaps < 1.5 * gaps.min()]
    step = float(near.mean())
    # Over a long gap the step's own error adds up, so only the short ones can tell.
    steps = gaps[gaps < 10 * step] / step
    fits = np.abs(steps - np.rint(steps)) < _GRID_TOLERANCE
    return step if fits.all() and 2 * len(steps) >= len(gaps) else None


def local_cells(distinct: FloatArray, is_tied: np.ndarray) -> Cells:
    """Cells for an uneven grid, such as the logarithms of whole numbers.

    A tied value's cell reaches halfway to its neighbours, but not across a gap that is long for
    its neighbourhood. So a point mass among exact values keeps a tiny cell.
    """
    gaps = np.diff(distinct)
    padded = np.pad(gaps, _NEIGHBOURING_GAPS + 1, mode="reflect")
    windows = sliding_window_view(padded, 2 * _NEIGHBOURING_GAPS + 2)[is_tied]
    longest = 2 * np.sort(windows, axis=1)[:, _NEIGHBOURING_GAPS]
    below, above = np.zeros((2, len(distinct)))
    below[is_tied] = np.minimum(windows[:, _NEIGHBOURING_GAPS], longest) / 2
    above[is_tied] = np.minimum(windows[:, _NEIGHBOURING_GAPS + 1], longest) / 2
    return Cells(distinct, below, above)
