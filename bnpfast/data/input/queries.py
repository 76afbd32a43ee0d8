"""Checks the points and the new rows that users ask a posterior about."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base import limits
from bnpfast._base.arrays import FloatArray, finite_array, require_all
from bnpfast.data.entries import Entries, NewRows
from bnpfast.data.input.columns import Interval, read_columns
from bnpfast.data.input.groups import Roster
from bnpfast.model.scaling import Scaling
from bnpfast.model.support import Support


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


def read_new_rows(
    y: ArrayLike | Interval,
    groups: Any,
    scaling: Scaling,
    inner_ends: tuple[float, float],
    roster: Roster,
) -> NewRows:
    """A value on a boundary of the support is read as in the fit. One outside has no density."""
    columns = read_columns(np.atleast_1d(y) if np.isscalar(y) else y, None, None, Support())
    codes = roster.positions(groups, len(columns))
    order = roster.order_of(codes)
    lower = columns.lower[order].astype(np.float64, copy=False)
    upper = lower if columns.upper is None else columns.upper[order]
    is_observed, support = lower == upper, scaling.support
    if support.is_bounded:
        lower, upper = (
            np.where(is_observed & (lower == support.high), inner_ends[1], lower),
            np.where(is_observed & (upper == support.low), inner_ends[0], upper),
        )
    standard = scaling.standardise(lower)
    with np.errstate(all="ignore"):
        log_units = np.log(scaling.slope(lower))
        if (lower == upper).all():
            return NewRows(Entries(codes[order], standard[None]), order, log_units)
        standard_upper = scaling.standardise(upper)
        of_cells = np.where(is_observed, -np.log(upper - lower), 0)
    log_units = np.where(standard_upper > standard, of_cells, log_units)
    return NewRows(Entries(codes[order], standard[None], standard_upper), order, log_units)
