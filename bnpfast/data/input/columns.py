"""The columns that users pass, checked row by row."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base import limits
from bnpfast._base.arrays import DROP_OR_IMPUTE, AnyArray, numeric_array, require_all
from bnpfast.data.input.groups import Groups, Labels, encode_groups
from bnpfast.model.support import Support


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

    def _checked_ends(self, name: str) -> tuple[AnyArray, AnyArray]:
        low, high = f"{name}.lower", f"{name}.upper"
        open_below = "give a finite number, or -inf if that row is left-censored"
        open_above = "give a finite number, or inf if that row is right-censored"
        lower, upper = (
            one_column(self.lower, low, open_below),
            one_column(self.upper, high, open_above),
        )
        require_length(upper, high, len(lower), low)
        require_all(lower < np.inf, lower, low, open_below)
        require_all(upper > -np.inf, upper, high, open_above)
        require_all(lower <= upper, upper, high, f"that is below {low} there, so swap the ends")
        return lower, upper


Values: TypeAlias = ArrayLike | Interval


@dataclass(frozen=True, eq=False)
class Columns:
    """One entry per row of input. Values keep their dtype, so a huge array is not copied."""

    lower: AnyArray
    upper: AnyArray | None  # None if every value was observed
    counts: AnyArray | None
    groups: Groups
    value_name: str | None
    group_name: str | None

    def __len__(self) -> int:
        return len(self.lower)

    def require_within(self, low: float, high: float, remedy: str) -> None:
        """Name the first row with a finite value, or end, beyond these limits."""
        ends = {"y": self.lower}
        if self.upper is not None:
            ends = {"y.lower": self.lower, "y.upper": self.upper}
        for name, values in ends.items():
            if float(values.min()) < low or float(values.max()) > high:
                exact = values.astype(np.float64, copy=False)
                require_all((exact >= low) & (exact <= high) | np.isinf(exact), exact, name, remedy)


def is_dask(column: object) -> bool:
    return type(column).__module__.partition(".")[0] == "dask"


def is_from_dask_frame(column: object) -> bool:
    return is_dask(column) and hasattr(type(column), "divisions")


def has_dask_values(y: object) -> bool:
    return is_dask(y.lower if isinstance(y, Interval) else y)


def read_columns(
    y: Values,
    groups: Labels,
    counts: ArrayLike | None,
    support: Support,
) -> Columns:
    lower, upper = y._checked_ends("y") if isinstance(y, Interval) else (measurements(y), None)
    columns = Columns(
        lower=lower,
        upper=upper,
        counts=None if counts is None else checked_counts(counts, len(lower)),
        groups=encode_groups(groups, len(lower)),
        value_name=name_of(y),
        group_name=name_of(groups),
    )
    if support.is_bounded:
        remedy = f"that is outside support={support}, so correct that row or widen the support"
        columns.require_within(support.low, support.high, remedy)
    return _with_tight_ends(columns, support)


def _with_tight_ends(columns: Columns, support: Support) -> Columns:
    """An open end stops at the support's, and intervals that are all points are plain values."""
    if columns.upper is None:
        return columns
    lower = np.maximum(columns.lower, support.low, dtype=np.float64)
    upper = np.minimum(columns.upper, support.high, dtype=np.float64)
    return replace(columns, lower=lower, upper=None if (lower == upper).all() else upper)


def measurements(y: ArrayLike) -> AnyArray:
    """Check `y`, and return it as one column."""
    values = one_column(y, "y")
    require_all(np.isfinite(values), values, "y", DROP_OR_IMPUTE)
    return values


def one_column(column: ArrayLike, name: str, remedy: str = DROP_OR_IMPUTE) -> AnyArray:
    values = numeric_array(column, name, remedy)
    if values.size == 0:
        raise ValueError(f"{name} is empty; give at least one value")
    if values.ndim == 0 or values.shape[1:] not in ((), (1,)):
        raise ValueError(
            f"{name} has shape {values.shape}; pass one column, with one value per row"
        )
    return values.reshape(-1)


def require_length(column: AnyArray, name: str, n_rows: int, other: str) -> None:
    if len(column) != n_rows:
        raise ValueError(
            f"{name} has {len(column):,} values but {other} has {n_rows:,}; give one for each row"
        )


def checked_counts(counts: ArrayLike, n_rows: int) -> AnyArray:
    remedy = "give the number of times that row was seen, a whole number from 0 up, not a weight"
    column = one_column(counts, "counts", remedy)
    require_length(column, "counts", n_rows, "y")
    is_count = np.isfinite(column) & (column >= 0) & (column == np.floor(column, dtype=np.float64))
    require_all(is_count, column, "counts", remedy)
    most = limits.COUNTED_ROWS.most
    running_total = np.cumsum(column.astype(np.float64).clip(max=2 * most))
    too_many = f"that takes the total past the limit of {most:,}, so fit a subsample"
    require_all(running_total <= most, column, "counts", too_many, limits.LimitError)
    return column


def name_of(column: object) -> str | None:
    name = getattr(column, "name", None)
    return str(name) or None if name is not None and isinstance(name, Hashable) else None
