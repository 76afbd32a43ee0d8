"""Numbers that may be one float or an array of them, and checks on such arrays."""

import math
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base import limits
from bnpfast._base.arrays import FloatArray, finite_array, require_all

Floats: TypeAlias = float | FloatArray
Shape: TypeAlias = tuple[int, ...]

_MODERATE = (1e-100, 1e100)

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def quietly(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Far tails overflow and underflow by design, so NumPy should not warn of it."""

    @wraps(function)
    def wrapper(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        with np.errstate(all="ignore"):
            return function(*args, **kwargs)

    return wrapper


def unwrapped(values: Floats) -> Floats:
    """Turn an array with no axes into a number, as SciPy does with its results."""
    return np.asarray(values)[()]


def location_array(values: ArrayLike, name: str) -> FloatArray:
    return finite_array(values, name, "give a finite number")


def positive_array(values: ArrayLike, name: str) -> FloatArray:
    array = location_array(values, name)
    require_all(array > 0, array, name, "give a number above 0")
    return array


def moderate_array(values: ArrayLike, name: str) -> FloatArray:
    """A shape, a weight or a deviation, whose square times any other must still be a float."""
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
