"""Reads the points and rows that a mixture is asked about, in one dimension or several."""

from operator import length_hint
from typing import Any

import numpy as np

from bnpfast._base import limits
from bnpfast._base.arrays import FloatArray
from bnpfast.data.cloud import Cloud
from bnpfast.data.entries import Entries, NewRows
from bnpfast.data.input.matrix import read_matrix
from bnpfast.data.input.queries import read_new_rows, read_points
from bnpfast.mixture.problem import MixtureProblem


def points_for(problem: MixtureProblem, x: Any) -> FloatArray:
    if not problem.kernel.has_column_axis:
        return read_points(x)
    limits.POINTS.require(length_hint(x), "x has", "ask for them in several calls")
    return read_cloud_points(problem, x, "x")


def rows_for(problem: MixtureProblem, y: Any, groups: Any, *, as_recorded: bool = False) -> NewRows:
    if not problem.kernel.has_column_axis:
        return read_new_rows(
            y, groups, problem.scaling, problem.columns[0].inner_ends, problem.roster
        )
    return _read_cloud_rows(problem, y, groups, as_recorded=as_recorded)


def read_cloud_points(problem: MixtureProblem, x: Any, argument: str) -> FloatArray:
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


def _read_cloud_rows(problem: MixtureProblem, y: Any, groups: Any, *, as_recorded: bool) -> NewRows:
    """`as_recorded` takes them to be rounded as the fitted rows were."""
    points = read_cloud_points(problem, y, "y")
    codes = problem.roster.positions(groups, len(points))
    order = problem.roster.order_of(codes)
    points, ends = points[order], [0.0]
    if as_recorded and isinstance(problem.sample, Cloud) and any(problem.sample.steps):
        ends = list(np.outer([-0.5, 0.5], problem.sample.steps))
    entries = Entries(codes[order], *(problem.standardise(points + end) for end in ends))
    return NewRows(entries, order, problem.log_slope(points))
