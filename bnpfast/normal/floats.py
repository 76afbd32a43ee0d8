"""Numbers that may be one float or an array of them."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeAlias, TypeVar

import numpy as np

from bnpfast._base.arrays import FloatArray

Floats: TypeAlias = float | FloatArray
Shape: TypeAlias = tuple[int, ...]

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
