"""Columns are paired by position, so their rows must come in one order."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from bnpfast.data.input.columns import Interval, is_from_dask_frame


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


def in_memory(**columns: Any) -> list[Any]:
    """The arguments in order, with those of Dask frames computed together. Indexes must agree."""
    if lazy := {name: column for name, column in _flattened(columns) if is_from_dask_frame(column)}:
        from bnpfast.data.input.dask_source import computed

        flat = dict(_flattened(columns)) | computed(lazy)
        columns = {name: _rebuilt(name, it, flat) for name, it in columns.items()}
    require_same_index(**columns)
    return list(columns.values())


def _parts(name: str, column: Any) -> dict[str, Any]:
    """An interval and a mapping each hold several columns."""
    if isinstance(column, Interval):
        return {f"{name}.lower": column.lower, f"{name}.upper": column.upper}
    if isinstance(column, Mapping):
        return {f"{name}[{key!r}]": part for key, part in column.items()}
    return {name: column}


def _rebuilt(name: str, column: Any, flat: Mapping[str, Any]) -> Any:
    parts = [flat[part] for part in _parts(name, column)]
    if isinstance(column, Mapping):
        return dict(zip(column, parts, strict=True))
    return Interval(*parts) if isinstance(column, Interval) else parts[0]


def _flattened(columns: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, column in columns.items():
        yield from _parts(name, column).items()


def _indexes(columns: Mapping[str, Any], axis: int) -> Iterator[tuple[str, Any]]:
    for name, column in _flattened(columns):
        if hasattr(getattr(column, "index", None), "equals") and -axis <= column.ndim:
            yield name, column.axes[axis]


def _are_equal(index: Any, other: Any) -> bool:
    """To pandas, nullable and Arrow integers differ from the same numbers in NumPy's type."""
    return bool(
        index.equals(other)
        or (index.dtype != other.dtype and index.astype(object).equals(other.astype(object)))
    )
