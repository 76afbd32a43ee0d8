"""Users' matrices and data frames become checked columns here, once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bnpfast._base import arrays
from bnpfast._base.arrays import AnyArray, BoolArray, FloatArray
from bnpfast.data.input.columns import Interval


@dataclass(frozen=True, eq=False)
class Matrix:
    """The columns keep their dtypes, and are views where they can be."""

    argument: str
    columns: Sequence[AnyArray]
    names: tuple[str, ...] | None  # a data frame's

    def __len__(self) -> int:
        return len(self.columns[0])

    def describe(self, column: int) -> str:
        return f"column {column if self.names is None else self.names[column]!r:.60}"

    def name_entry(self, row: int, column: int) -> str:
        return f"{self.argument}[{row}, {self.names[column] if self.names else column!r:.60}]"

    def require_all(self, valid: BoolArray, column: int, remedy: str) -> None:
        if not valid.all():
            value = self.columns[column][row := int(valid.argmin())]
            shown = "NaN" if arrays.is_missing(value) else value
            raise ValueError(f"{self.name_entry(row, column)} is {shown}; {remedy}")

    def as_floats(self) -> FloatArray:
        return np.stack(self.columns, axis=1, dtype=np.float64)


def n_columns_of(y: Any) -> int:
    """Found without reading the values. Anything that is not a table counts as one column."""
    shape = getattr(y, "shape", None)
    if shape is None and isinstance(y, list | tuple) and y and not isinstance(y[0], str | bytes):
        shape = (len(y), *np.shape(np.asarray(y[0], dtype=object)))
    return int(shape[1]) if shape is not None and len(shape) == 2 else 1


def read_matrix(y: Any, argument: str = "y", *, wanted: Sequence[str] | None = None) -> Matrix:
    """A data frame's columns are found by the names that are `wanted`, if any."""
    if isinstance(y, Interval):
        raise TypeError(f"{argument} is an Interval, which takes one measurement per row")
    if hasattr(y, "columns"):
        matrix = _read_frame(y, argument, wanted)
    else:
        array = arrays.numeric_array(y, argument)
        if array.ndim not in (1, 2):
            raise ValueError(f"{argument} has shape {array.shape}; pass one row of values per row")
        matrix = Matrix(argument, list(array.T) if array.ndim == 2 else [array], None)
    if not matrix.columns or len(matrix) == 0:
        raise ValueError(f"{argument} is empty; give at least one value")
    for position, column in enumerate(matrix.columns):
        matrix.require_all(np.isfinite(column), position, arrays.DROP_OR_IMPUTE)
    return matrix


def _read_frame(frame: Any, argument: str, wanted: Sequence[str] | None) -> Matrix:
    labels = {str(label): label for label in frame.columns}
    names = [str(label) for label in frame.columns]
    if len(labels) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise ValueError(f"{argument} has two columns named {twice!r:.60}; rename or drop one")
    for name in wanted or ():
        if name not in labels:
            raise ValueError(f"{argument} has no column {name!r:.60}; the fit had {wanted!r:.200}")
    chosen = tuple(wanted or names)
    columns = [
        arrays.numeric_array(frame[labels[name]], f"{argument}[{name!r:.60}]") for name in chosen
    ]
    return Matrix(argument, columns, chosen)
