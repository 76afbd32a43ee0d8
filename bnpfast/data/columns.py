"""The columns that users pass, checked row by row."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bnpfast._arrays import DROP_OR_IMPUTE, numeric_array, require_all
from bnpfast.data.groups import Groups, encode_groups
from bnpfast.data.support import Support

_MOST_ROWS = 10**12


@dataclass(frozen=True, eq=False)
class Interval:
    """Measurements that are each known only to lie from `lower` to `upper`.

    Use ``-inf`` for a left-censored row, ``inf`` for a right-censored one, and equal ends for a
    value that was observed.

    Examples
    --------
    >>> import bnpfast as bnp
    >>> y = Interval(lower=[1.2, 2.0, 5.0], upper=[1.2, 3.0, np.inf])
    >>> bnp.Mixture().fit(y, rng=0).converged
    True
    """

    lower: ArrayLike
    upper: ArrayLike


@dataclass(frozen=True, eq=False)
class Columns:
    """One entry per row of input. Values keep their dtype, so a huge array is not copied."""

    lower: NDArray[Any]
    upper: NDArray[Any] | None  # None unless y is an Interval
    counts: NDArray[Any] | None
    groups: Groups
    value_name: str | None
    group_name: str | None

    def __len__(self) -> int:
        return len(self.lower)

    def ends(self) -> list[tuple[str, NDArray[Any]]]:
        """The arrays of values, with the names that errors call them by."""
        if self.upper is None:
            return [("y", self.lower)]
        return [("y.lower", self.lower), ("y.upper", self.upper)]


def read_columns(
    y: ArrayLike | Interval,
    groups: Iterable[Hashable] | None,
    counts: ArrayLike | None,
    support: Support,
) -> Columns:
    lower, upper = _interval_ends(y) if isinstance(y, Interval) else (measurements(y), None)
    columns = Columns(
        lower=lower,
        upper=upper,
        counts=None if counts is None else _checked_counts(counts, len(lower)),
        groups=encode_groups(groups, len(lower)),
        value_name=_name_of(y),
        group_name=_name_of(groups),
    )
    _require_in_support(columns, support)
    return columns


def measurements(y: ArrayLike) -> NDArray[Any]:
    """Check `y`, and return it as one column."""
    values = _one_column(y, "y")
    require_all(np.isfinite(values), values, "y", DROP_OR_IMPUTE)
    return values


def _one_column(column: ArrayLike, name: str, remedy: str = DROP_OR_IMPUTE) -> NDArray[Any]:
    values = numeric_array(column, name, remedy)
    if values.size == 0:
        raise ValueError(f"{name} is empty; give at least one value")
    if values.ndim == 0 or values.shape[1:] not in ((), (1,)):
        raise ValueError(
            f"{name} has shape {values.shape}; pass one column, with one value per row"
        )
    return values.reshape(-1)


def _require_length(column: NDArray[Any], name: str, n_rows: int, other: str) -> None:
    if len(column) != n_rows:
        raise ValueError(
            f"{name} has {len(column):,} values but {other} has {n_rows:,}; give one for each row"
        )


def _interval_ends(y: Interval) -> tuple[NDArray[Any], NDArray[Any]]:
    open_below = "give a finite number, or -inf if that row is left-censored"
    open_above = "give a finite number, or inf if that row is right-censored"
    lower = _one_column(y.lower, "y.lower", open_below)
    upper = _one_column(y.upper, "y.upper", open_above)
    _require_length(upper, "y.upper", len(lower), "y.lower")
    require_all(lower < np.inf, lower, "y.lower", open_below)
    require_all(upper > -np.inf, upper, "y.upper", open_above)
    require_all(lower <= upper, upper, "y.upper", "that is below y.lower there, so swap the ends")
    return lower, upper


def _checked_counts(counts: ArrayLike, n_rows: int) -> NDArray[Any]:
    remedy = "give the number of times that row was seen, a whole number from 0 up"
    column = _one_column(counts, "counts", remedy)
    _require_length(column, "counts", n_rows, "y")
    is_count = np.isfinite(column) & (column >= 0) & (column == np.floor(column, dtype=np.float64))
    require_all(is_count, column, "counts", remedy)
    if column.max() > _MOST_ROWS or column.sum(dtype=np.float64) > _MOST_ROWS:
        raise ValueError(f"counts add up to more than {_MOST_ROWS:,}; fit a subsample")
    return column


def _require_in_support(columns: Columns, support: Support) -> None:
    remedy = f"that is outside support={support}, so correct that row or widen the support"
    low, high = np.float64(support.low), np.float64(support.high)  # compared in full precision
    for name, values in columns.ends():
        if float(values.min()) < low or float(values.max()) > high:
            inside = (values >= low) & (values <= high)
            require_all(inside | np.isinf(values), values, name, remedy)


def _name_of(column: object) -> str | None:
    name = getattr(column, "name", None)
    return str(name) or None if name is not None and isinstance(name, Hashable) else None
