"""The shortest set that holds a given probability."""

import numpy as np

from bnpfast._base.arrays import BoolArray, FloatArray
from bnpfast.normal.laws.base import Law
from bnpfast.normal.laws.roots import bisect

_LOG_DENSITY_RANGE = 3000.0  # more than the range of floats, squared
_FLAT = 1e-9  # a turning point is located once its neighbours' log densities are this close


def unimodal_interval(law: Law, level: float) -> tuple[FloatArray, FloatArray]:
    """For a positive law with one mode, slide the interval until its ends are equally dense."""

    def upper_end(lower: FloatArray) -> FloatArray:
        above = 1 - level - law.tail(lower, upper=False)
        return law.quantile(np.maximum(above, np.finfo(float).tiny), upper=True)

    def is_too_far_right(lower: FloatArray) -> BoolArray:
        return law.logpdf(lower) > law.logpdf(upper_end(lower))

    rightmost = law.quantile(np.asarray(1 - level), upper=False)
    lower = bisect(is_too_far_right, rightmost, np.zeros_like(rightmost))
    return lower, upper_end(lower)


def multimodal_region(law: Law, level: float) -> FloatArray:
    """Lower a threshold on the density until enough lies above it. Returns shape (interval, 2)."""
    from scipy.optimize import brentq

    x, heights = _outline(law)

    def region(threshold: float) -> FloatArray:
        above = heights >= threshold
        before = np.flatnonzero(above[:-1] != above[1:])
        inside, outside = x[before + ~above[before]], x[before + above[before]]
        return bisect(lambda end: law.logpdf(end) >= threshold, inside, outside).reshape(-1, 2)

    def surplus(threshold: float) -> float:
        ends = region(threshold)
        if len(ends) == 0:
            return -level
        below = law.tail(ends, upper=False)
        gaps = np.sum(below[1:, 0] - below[:-1, 1])
        return float(1 - level - below[0, 0] - gaps - law.tail(ends[-1, 1], upper=True))

    top = heights.max()
    threshold = brentq(surplus, top - _LOG_DENSITY_RANGE, top + 1, xtol=1e-13, maxiter=500)
    return region(min(threshold, top))


def _outline(law: Law) -> tuple[FloatArray, FloatArray]:
    """Return points between which the density is monotone, and its logarithm at them."""
    x = np.unique(np.append(law.landmarks(), [-np.inf, np.inf]))
    x = np.union1d(x, x[:-1] / 2 + x[1:] / 2)  # probes the valleys between distant modes
    heights = law.logpdf(x)
    for _ in range(30):
        rise = np.diff(heights)
        turns = (rise[:-1] * rise[1:] < 0) & (np.abs(np.diff(rise)) > _FLAT)
        beside = x[1:-1][turns] / 2 + np.stack([x[:-2][turns], x[2:][turns]]) / 2
        x, first = np.unique(np.append(x, beside), return_index=True)
        heights = np.append(heights, law.logpdf(beside))[first]
    return x, heights
