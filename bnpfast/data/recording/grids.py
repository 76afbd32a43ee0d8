"""Finds the even grid that tied values lie on, perhaps before a logarithm was taken."""

import math
from dataclasses import dataclass, replace

import numpy as np

from bnpfast._base.arrays import BoolArray, FloatArray

TOLERANCE = 0.125  # of a step; a grid such as sevenths is itself rounded when it is written
CONVINCING = math.log(1000)  # the log odds against a coincidence
_LOG_BASES = (math.e, 10.0, 2.0)
_LARGEST_EXPONENT = 40
_LEAST_TOLD_APART = 0.75  # of the distinct values
_FLOAT_NOISE = 1e-3  # of the usual gap; 0.1 + 0.2 and 0.3 are two spellings of one value
_MOST_SPELLINGS = 5  # distinct values at a grid point, on average; more are a narrow peak
_LEAST_MISFIT = 1e-9
_LONG_GAP = 10  # in steps
_MOST_STRAYS = 0.05  # of the rows
_WELL_FILLED = 5  # rows


@dataclass(frozen=True)
class Grid:
    """The points ``origin + k * step``, or their logarithms if there is a `base`."""

    origin: float
    step: float
    base: float | None = None

    def positions(self, values: FloatArray) -> FloatArray:
        with np.errstate(over="ignore"):
            return ((values if self.base is None else self.base**values) - self.origin) / self.step

    def holds(self, values: FloatArray) -> BoolArray:
        return _misfit(self.positions(values)) < TOLERANCE

    def intervals(self, values: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The ends of the interval that each value is in. Neighbours share an end exactly."""
        nearest = np.rint(self.positions(values))
        lower, upper = (self.origin + (nearest + side) * self.step for side in (-0.5, 0.5))
        if self.base is None:
            return lower, upper
        with np.errstate(divide="ignore"):
            return np.log(lower.clip(0)) / math.log(self.base), np.log(upper) / math.log(self.base)


def find_grid(values: FloatArray, counts: FloatArray) -> Grid | None:
    """`values` are sorted and distinct, and some are tied."""
    if grid := _even_grid(values, counts):
        return grid
    if max(-values[0], values[-1]) > _LARGEST_EXPONENT:
        return None
    found = [
        replace(grid, base=base)
        for base in _LOG_BASES
        if (grid := _even_grid(base**values, counts)) and _tells_apart(grid, base**values)
    ]
    return max(found, key=lambda grid: _log_odds(grid, values, counts), default=None)


def _tells_apart(grid: Grid, values: FloatArray) -> bool:
    """Powers crowd together near 0, where they would all fit any coarse grid."""
    return len(np.unique(np.rint(grid.positions(values)))) >= _LEAST_TOLD_APART * len(values)


def _even_grid(values: FloatArray, counts: FloatArray) -> Grid | None:
    """The commonest values come first, because a stray would suggest too fine a grid."""
    common = values[counts >= _middle(counts[counts > 1])]
    last_bits = 4 * np.spacing(np.abs(common).max())  # all floats lie on a grid that fine
    for chosen, noise in ((common, _FLOAT_NOISE), (values, _FLOAT_NOISE), (values, 0)):
        grid = _grid_through(chosen, noise)
        if grid and grid.step > last_bits and _log_odds(grid, values, counts) > CONVINCING:
            return grid
    return None


def _grid_through(values: FloatArray, noise: float) -> Grid | None:
    """The grid whose step is about the shortest gap, of those above `noise` times the usual."""
    if len(values) < 2:
        return None
    gaps = values[1:] - values[:-1]
    trimmed = len(gaps) // 4
    central = gaps[trimmed : len(gaps) - trimmed]
    gaps = gaps[gaps > noise * central.sum() / len(central)]
    if len(gaps) == 0:
        return None
    step = gaps.min()
    # Over a long gap the step's own error adds up, so the short ones refine it first.
    for longest in (1.5, _LONG_GAP):
        short = gaps[gaps <= longest * step]
        step = short.sum() / np.rint(short / step).sum()
    return Grid(float(values[len(values) // 2]), float(step))


def _log_odds(grid: Grid, values: FloatArray, counts: FloatArray) -> float:
    """Against the values lying so near the grid by chance; 0 if the grid does not explain them."""
    if len(values) == 2:
        return math.inf  # there is nothing else to go by
    positions = grid.positions(values)
    misfit = _misfit(positions)
    held = misfit < TOLERANCE
    if counts[~held].sum() > max(1, _MOST_STRAYS * counts.sum()):
        return 0
    points, starts = np.unique(np.rint(positions[held]), return_index=True)
    rows = np.add.reduceat(counts[held], starts)
    if held.sum() > _MOST_SPELLINGS * len(points) or _skips_points(points, rows):
        return 0
    # Any two points fit some grid, and more grids fit if a stray is allowed.
    chances = np.sort(2 * np.maximum.reduceat(misfit[held], starts).clip(_LEAST_MISFIT))[2:]
    return float(-np.log(chances).sum()) - (0 if held.all() else CONVINCING)


def _skips_points(points: FloatArray, rows: FloatArray) -> bool:
    """Values rounded twice, as whole Celsius to whole Fahrenheit, never reach some points."""
    steps = (points[1:] - points[:-1])[np.minimum(rows[:-1], rows[1:]) >= _WELL_FILLED]
    return int(np.count_nonzero((steps == 2) | (steps == 3))) >= max(3, len(steps) / 10)


def _misfit(positions: FloatArray) -> FloatArray:
    """Huge floats are all whole numbers, which says nothing about a grid."""
    with np.errstate(invalid="ignore"):
        return np.abs(positions - np.rint(positions)) + np.spacing(np.abs(positions))


def _middle(values: FloatArray) -> float:
    return float(np.sort(values)[(len(values) - 1) // 2])
