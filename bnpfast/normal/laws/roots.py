"""Root finding for whole arrays, with no need to know the scale of the answer."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from bnpfast._base.arrays import BoolArray, FloatArray

_TOLERANCE = 1e-12


def bisect(
    holds: Callable[[FloatArray], BoolArray], inside: FloatArray, outside: FloatArray
) -> FloatArray:
    """Return the first float on the way from `inside` to `outside` at which `holds` fails."""
    for _ in range(64):
        middle = _halfway(inside, outside)
        found = holds(middle)
        inside, outside = np.where(found, middle, inside), np.where(found, outside, middle)
    return outside


def solve_increasing(
    value_and_slope: Callable[[FloatArray], tuple[FloatArray, FloatArray]], start: FloatArray
) -> FloatArray:
    """Find zeros by Newton's method, bisecting after any step that fails to halve the error."""
    x = np.where(np.isfinite(start), start, 0.0)
    low, high = np.full_like(x, -np.inf), np.full_like(x, np.inf)
    last_error = np.full_like(x, np.inf)
    while True:
        value, slope = value_and_slope(x)
        error = np.abs(value)
        low, high = np.where(value < 0, x, low), np.where(value < 0, high, x)
        done = (error <= _TOLERANCE) | (np.nextafter(low, np.inf) >= high)
        if done.all():
            beyond_floats = np.where(np.isinf(low) & (x < -1e308), low, high)
            return np.where((error > _TOLERANCE) & np.isinf(beyond_floats), beyond_floats, x)
        newton = x - value / slope
        newton = np.where(newton == x, np.nextafter(x, -value * np.inf), newton)
        trusted = (low < newton) & (newton < high) & (error < last_error / 2)
        x = np.where(done, x, np.where(trusted, newton, _halfway(low, high)))
        last_error = error


def _halfway(first: FloatArray, second: FloatArray) -> FloatArray:
    """Halve the count of floats between two, so that 64 halvings close any bracket."""
    one, other = _rank(first), _rank(second)
    middle = (one >> 1) + (other >> 1) + (one & other & 1)
    return np.asarray(np.copysign(np.asarray(np.abs(middle)).view(np.float64), middle))


def _rank(x: FloatArray) -> NDArray[np.int64]:
    magnitude = np.asarray(np.abs(x)).view(np.int64)
    return np.where(x < 0, -magnitude, magnitude)
