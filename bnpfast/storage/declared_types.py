"""Holds what was read from a file to the annotations of its class."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from numbers import Real
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

import numpy as np
from numpy.typing import NDArray


def require_declared_types(item: Any) -> None:
    """Only its own fields, as each object within them was checked when it was built."""
    for field in fields(item):
        if not conforms(getattr(item, field.name), field.type):
            raise ValueError(f"{type(item).__name__}.{field.name} has the wrong type")


def conforms(value: Any, hint: Any) -> bool:
    """Whole numbers pass for floats, here and in arrays."""
    origin, parts = get_origin(hint), get_args(hint)
    if isinstance(hint, str):
        return type(value).__name__ == hint
    if origin in (Union, UnionType):
        return any(conforms(value, part) for part in parts)
    if origin is Literal:
        return isinstance(value, str) and value in parts
    if origin in (np.ndarray, NDArray):  # newer NumPy does not expand the alias
        (scalar,) = get_args(parts[1]) if origin is np.ndarray else parts
        return isinstance(value, np.ndarray) and value.dtype.kind in _kinds(scalar)
    if origin is Mapping:
        return isinstance(value, dict) and all(conforms(item, parts[1]) for item in value.values())
    if origin in (tuple, Sequence):
        return isinstance(value, tuple) and _items_conform(value, origin, parts)
    if hint is Any or not isinstance(hint, type):
        return True
    return isinstance(value, Real if hint is float else hint)


def _kinds(scalar: Any) -> str:
    is_whole = scalar is not Any and np.issubdtype(get_origin(scalar) or scalar, np.integer)
    return "iu" if is_whole else "biuf"


def _items_conform(items: tuple[Any, ...], origin: type, parts: tuple[Any, ...]) -> bool:
    if origin is Sequence or parts[-1] is Ellipsis:
        return all(conforms(item, parts[0]) for item in items)
    return len(items) == len(parts) and all(map(conforms, items, parts))
