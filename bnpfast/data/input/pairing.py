"""Columns are paired by position, so pandas' labels of their rows must agree."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from bnpfast.data.input.columns import Interval


def require_same_index(axis: int = 0, /, **columns: object) -> None:
    """Give the user's arguments by their names. Any that has no index passes, as None does."""
    for (first, index), (second, other) in pairwise(_indexes(columns, axis)):
        # Unequal lengths get an error of their own, or else broadcast.
        if len(index) == len(other) and not _are_equal(index, other):
            raise ValueError(
                f"{first} and {second} have different pandas indexes, so their rows may not belong "
                f"together; align them, as in {second}.loc[{first}.index], or pass "
                f"{second}.to_numpy() to pair them by position"
            )


def _indexes(columns: Mapping[str, Any], axis: int) -> Iterator[tuple[str, Any]]:
    for name, column in columns.items():
        if isinstance(column, Interval):
            yield from _indexes({f"{name}.{end}": it for end, it in vars(column).items()}, axis)
        elif hasattr(getattr(column, "index", None), "equals") and -axis <= column.ndim:
            yield name, column.axes[axis]


def _are_equal(index: Any, other: Any) -> bool:
    """To pandas, nullable and Arrow integers differ from the same numbers in NumPy's type."""
    return bool(
        index.equals(other)
        or (index.dtype != other.dtype and index.astype(object).equals(other.astype(object)))
    )
