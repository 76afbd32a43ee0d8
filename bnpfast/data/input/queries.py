"""Checks the points that users ask a posterior about."""

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base import limits
from bnpfast._base.arrays import FloatArray, finite_array, require_all


def read_points(x: ArrayLike, name: str = "x") -> FloatArray:
    """A copy, because an estimate reads them later."""
    limits.POINTS.require_length(x, name, "ask for them in several calls")
    points = np.atleast_1d(finite_array(x, name, "give finite points"))
    if points.ndim != 1:
        raise ValueError(f"{name} has shape {points.shape}; pass a flat list of points")
    return points.copy()


def read_probabilities(p: ArrayLike) -> FloatArray:
    points = read_points(p, "p")
    require_all((points > 0) & (points < 1), points, "p", "give probabilities between 0 and 1")
    return points
