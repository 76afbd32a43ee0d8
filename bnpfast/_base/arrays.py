"""Users' numbers become checked float arrays here, once."""

import math
import operator
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bnpfast._base import limits

FloatArray: TypeAlias = NDArray[np.float64]
BoolArray: TypeAlias = NDArray[np.bool_]
IndexArray: TypeAlias = NDArray[np.intp]
SizeArray: TypeAlias = NDArray[np.uintp]  # the core's size_t
LabelArray: TypeAlias = NDArray[np.int32]  # of clusters, as the core numbers them
AnyArray: TypeAlias = NDArray[Any]

DROP_OR_IMPUTE = "drop or impute that row"
_FEWEST_FLOATS_IN_RANGE = 1e6


class EntryMessage(str):
    """An error's message about one entry, which a caller that passed on some rows can renumber."""

    name: str
    place: tuple[int, ...]
    complaint: str


def about_entry(name: str, place: Iterable[SupportsIndex], complaint: str) -> EntryMessage:
    """Spell an entry as the user would index it: ``y[3]``, ``y[3, 1]``, or ``y`` for a scalar."""
    numbers = tuple(map(operator.index, place))
    message = EntryMessage(f"{name}{list(numbers) or ''} {complaint}")
    message.name, message.place, message.complaint = name, numbers, complaint
    return message


def is_missing(item: Any) -> bool:
    """Recognise None, NaN, NaT, pandas' NA and NumPy's masked constant."""
    if item is None or item is np.ma.masked:
        return True
    differs = item != item
    if isinstance(differs, bool | np.bool_):
        return bool(differs)
    return differs is item  # pandas' NA answers every comparison with itself


def require_all(
    valid: ArrayLike,
    values: ArrayLike,
    name: str,
    remedy: str,
    error: type[ValueError] = ValueError,
) -> None:
    """Raise an error that names the first entry of `values` that is not `valid`."""
    valid = np.asarray(valid)
    if not valid.all():
        first = int(np.argmin(valid))
        value = np.broadcast_to(values, valid.shape).flat[first]
        shown = "NaN" if is_missing(value) else value
        place = np.unravel_index(first, valid.shape)
        raise error(about_entry(name, place, f"is {shown}; {remedy}"))


def refuse_masked(values: object, name: str, remedy: str = DROP_OR_IMPUTE) -> None:
    """Converting a masked array would silently expose the values under its mask."""
    if isinstance(values, np.ma.MaskedArray):
        mask = np.ma.getmaskarray(values)
        require_all(mask == np.zeros((), mask.dtype), "masked", name, remedy)  # records too
    elif isinstance(values, list | tuple) and _holds(values, np.ma.MaskedArray):
        require_all([not np.ma.is_masked(row) for row in values], "masked", name, remedy)


def _holds(items: Iterable[object], kind: type) -> bool:
    return any(issubclass(found, kind) for found in set(map(type, items)))


def numeric_array(values: ArrayLike, name: str, remedy: str = DROP_OR_IMPUTE) -> AnyArray:
    """An array of a real dtype that float64 can hold. NaN and infinity pass; text does not."""
    limits.VALUES.require_length(values, name, "give distinct values with counts, or a Dask array")
    refuse_masked(values, name, remedy)
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} is ragged; give every row the same length") from error
    if array.dtype.kind in "mM":
        raise TypeError(f"{name} holds dates or durations; convert them to numbers, such as days")
    if array.dtype.kind not in "biuf":
        array = _require_numbers(np.asarray(values, dtype=object), name, remedy)
    if array.dtype.kind in "iu" and array.size > 0:
        _require_float_precision(int(array.min()), int(array.max()), name)
    if array.dtype.kind in "fiu" and array.itemsize <= 8:
        return array
    try:
        with np.errstate(over="ignore"):
            return array.astype(np.float64, copy=False)
    except OverflowError as error:
        raise ValueError(f"{name} holds a number too large for a float; rescale it") from error


def real_array(values: ArrayLike, name: str, remedy: str = DROP_OR_IMPUTE) -> FloatArray:
    """Like `numeric_array`, but as float64, copying only if needed."""
    return numeric_array(values, name, remedy).astype(np.float64, copy=False)


def finite_array(values: ArrayLike, name: str, remedy: str = DROP_OR_IMPUTE) -> FloatArray:
    """Like `real_array`, but refuse NaN and infinity too."""
    array = real_array(values, name, remedy)
    require_all(np.isfinite(array), array, name, remedy)
    return array


def _require_float_precision(low: int, high: int, name: str) -> None:
    """Huge integers that are close together, such as nanosecond times, would merge as floats."""
    gap = math.ulp(max(-low, high))
    if gap > 1 and 0 < high - low < _FEWEST_FLOATS_IN_RANGE * gap:
        raise ValueError(
            f"{name} holds integers near {high} that floats cannot tell apart; subtract an offset"
        )


def _require_numbers(items: NDArray[np.object_], name: str, remedy: str) -> NDArray[np.object_]:
    for index, item in enumerate(items.flat):
        # NumPy counts its durations as integers, whatever their units.
        if isinstance(item, Real | Decimal | np.bool_) and not isinstance(item, np.timedelta64):
            continue
        place = np.unravel_index(index, items.shape)
        if items.ndim > 0 and not hasattr(item, "__len__") and is_missing(item):
            raise ValueError(about_entry(name, place, f"is missing; {remedy}"))
        complaint = f"is {item!r:.60}, not a real number; pass a list, array or column of numbers"
        raise TypeError(about_entry(name, place, complaint))
    return items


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
