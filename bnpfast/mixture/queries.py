"""Reads the points and rows that a mixture is asked about, in one dimension or several."""

from typing import Any

from bnpfast._arrays import FloatArray
from bnpfast.data.entries import NewRows
from bnpfast.data.queries import read_new_rows, read_points
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.multivariate.problem import read_cloud_points, read_cloud_rows


def points_for(problem: MixtureProblem, x: Any) -> FloatArray:
    return read_points(x) if problem.is_on_line else read_cloud_points(problem, x, "x")


def rows_for(problem: MixtureProblem, y: Any, groups: Any, *, as_recorded: bool = False) -> NewRows:
    if problem.is_on_line:
        return read_new_rows(
            y, groups, problem.scaling, problem.columns[0].inner_ends, problem.roster
        )
    return read_cloud_rows(problem, y, groups, as_recorded=as_recorded)
