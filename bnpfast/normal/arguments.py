"""Checks on parameters and sizes that may be arrays."""

import math

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base import limits
from bnpfast._base.arrays import FloatArray, finite_array, require_all
from bnpfast.data.input.pairing import require_same_index
from bnpfast.normal.floats import Shape

_MODERATE = (1e-100, 1e100)


def location_array(values: ArrayLike, name: str) -> FloatArray:
    return finite_array(values, name, "give a finite number")


def positive_array(values: ArrayLike, name: str) -> FloatArray:
    array = location_array(values, name)
    require_all(array > 0, array, name, "give a number above 0")
    return array


def moderate_array(values: ArrayLike, name: str) -> FloatArray:
    """For shapes, weights and deviations, so that the product of any three does not overflow."""
    array, (low, high) = positive_array(values, name), _MODERATE
    require_all((array >= low) & (array <= high), array, name, f"give from {low:g} to {high:g}")
    return array


def count_array(values: ArrayLike, name: str) -> FloatArray:
    remedy = "give a whole number from 0 up"
    array = finite_array(values, name, remedy)
    require_all((array >= 0) & (array == np.floor(array)), array, name, remedy)
    return array


def sample_shape(*lengths: int) -> Shape:
    """Refuse one that is too large to hold."""
    size = math.prod(length or 1 for length in lengths)
    limits.NUMBERS.require(size, "the sample would hold", "draw it in several calls")
    return lengths


def require_same_labels(**arguments: object) -> None:
    """Broadcasting pairs the last axes, so a Series goes with the columns of a frame."""
    for axis in (-1, -2):
        require_same_index(axis, **arguments)


def common_shape(**shapes: Shape) -> Shape:
    """Broadcast the shapes, or say which arguments disagree."""
    try:
        common = np.broadcast_shapes(*shapes.values())
    except ValueError as error:
        listed = ", ".join(f"{name} has shape {shape}" for name, shape in shapes.items())
        raise ValueError(f"{listed}; give shapes that broadcast together") from error
    subject = f"{' and '.join(shapes)} broadcast to"
    limits.NUMBERS.require(math.prod(common), subject, "work through them in batches")
    return common
