"""Reads the points and rows that a mixture is asked about, in one dimension or several."""

from operator import length_hint
from typing import Any

import numpy as np

from bnpfast._base import limits
from bnpfast._base.arrays import FloatArray, SizeArray, read_points
from bnpfast._core.threads import interruptible
from bnpfast.data.entries import Entries, NewRows
from bnpfast.data.input.columns import Columns, read_columns
from bnpfast.data.input.matrix import read_matrix
from bnpfast.data.input.pairing import in_memory
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.model.support import Support


def points_for(problem: MixtureProblem, x: Any) -> FloatArray:
    if not problem.kernel.has_column_axis:
        return read_points(x)
    limits.POINTS.require(length_hint(x), "x has", "ask for them in several calls")
    return read_rows(problem, x, "x")


def rows_for(problem: MixtureProblem, y: Any, groups: Any, *, as_recorded: bool = False) -> NewRows:
    """`as_recorded` takes rows of several values to be rounded as the fitted rows were."""
    y, groups = in_memory(y=y, groups=groups)
    if problem.kernel.takes_table:
        columns = read_columns(np.atleast_1d(y) if np.isscalar(y) else y, None, None, Support())
        return _as_intervals(problem, columns, problem.roster.positions(groups, len(columns)))
    points = read_rows(problem, y, "y")
    codes = problem.roster.positions(groups, len(points))
    order = problem.roster.order_of(codes)
    points, ends = points[order], [0.0]
    if as_recorded and problem.sample is not None and problem.sample.steps.any():
        ends = list(np.outer([-0.5, 0.5], problem.sample.steps[0]))
    entries = Entries(codes[order], *(problem.standardise(points + end) for end in ends))
    return NewRows(entries, order, problem.log_slope(points))


def read_rows(problem: MixtureProblem, x: Any, argument: str) -> FloatArray:
    """With shape (row, column). One row alone may be flat."""
    names = [column.name for column in problem.columns if column.name is not None]
    if names and np.ndim(x) == 1 and hasattr(x, "iloc") and set(names) & set(map(str, x.index)):
        x = x.to_frame().T  # one row of a pandas frame
    points = read_matrix(x, argument, wanted=names or None).as_floats()
    if np.ndim(x) == 1 and len(points) == problem.dimension:
        points = points.T
    if points.shape[1] != problem.dimension:
        raise ValueError(
            f"{argument} has shape {np.shape(x)}; give {problem.dimension} columns, as in the fit"
        )
    return points


@interruptible
def _as_intervals(problem: MixtureProblem, columns: Columns, codes: SizeArray) -> NewRows:
    """Masses, counts and combs are read as in the fit. Outside the support, there is no density."""
    roster, scaling, inner_ends = problem.roster, problem.scaling, problem.columns[0].inner_ends
    order = roster.order_of(codes)
    lower = columns.lower[order].astype(np.float64, copy=False)
    upper = lower if columns.upper is None else columns.upper[order]
    is_observed, support = lower == upper, scaling.support
    if support.is_discrete:
        is_inside = is_observed & (lower >= support.low) & (lower <= support.high)
        lower, upper = (
            np.where(is_inside, support.nearest_on_grid(it), it) for it in (lower, upper)
        )
    has_density = is_observed & ~support.is_mass(lower) & (not support.is_discrete)
    if support.is_bounded:
        lower, upper = (
            np.where(has_density & (lower == support.high), inner_ends[1], lower),
            np.where(has_density & (upper == support.low), inner_ends[0], upper),
        )
    is_point = has_density & (lower == upper)
    comb = None if problem.sample is None else problem.sample.comb
    with np.errstate(all="ignore"):
        standard, log_slopes = scaling.standardise(lower), np.log(scaling.slope(lower))
        if is_point.all() and comb is None:
            return NewRows(Entries(codes[order], standard[None]), order, log_slopes)
        first = np.where(is_point, standard, scaling.cut(lower, after=False))
        last = np.where(is_point, standard, scaling.cut(upper, after=True))
        of_intervals = np.where(has_density, -np.log(upper - lower), 0)
    log_units = np.where(last > first, of_intervals, -np.inf if support.is_discrete else log_slopes)
    if comb is not None:
        held = is_observed & ~support.is_mass(lower) & comb.holds(lower, codes[order])
        first[held], last[held] = comb.cell_of(lower[held])
        log_step = np.log(support.step) if support.is_discrete else 0
        log_units[held] = comb.log_density(lower[held]) + log_step
    return NewRows(Entries(codes[order], first[None], last), order, log_units)
