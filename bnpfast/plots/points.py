"""A column of the data as an axis, and the points on it at which a curve is drawn."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base.arrays import FloatArray, finite_array
from bnpfast.data.landmarks import Measurement
from bnpfast.model.support import Support


def points_in_support(
    points: ArrayLike | None, column: Measurement, n_by_default: int
) -> FloatArray:
    support = column.scaling.support
    points = column.even_points(n_by_default) if points is None else points
    x = np.unique(finite_array(points, "x", "give finite points").clip(support.low, support.high))
    if len(x) < 2:
        raise ValueError(
            "x has too few points to draw a curve; give two or more different ones in the support"
        )
    return x


def just_inside(x: FloatArray, support: Support) -> FloatArray:
    """The density is 0 on the boundary itself, and a curve should not plunge to meet that."""
    if support.is_discrete:
        return x
    inside = x.copy()
    for end, neighbour in ((0, 1), (-1, -2)):
        if x[end] in (support.low, support.high):
            inside[end] += (x[neighbour] - x[end]) / 4
    for mass in support.masses:  # nor where values are recorded as a mass
        inside = np.where(
            (mass.low < inside) & (inside < mass.high),
            np.where(inside < mass.value, mass.low, mass.high),
            inside,
        )
    return inside


def axis_scale(x: FloatArray, column: Measurement) -> Literal["linear", "log"]:
    """Logarithmic for the points that a skewed positive column has by default."""
    is_own = column.log_range is not None and np.allclose(x[[0, -1]], column.log_range, atol=0)
    return "log" if is_own else "linear"
