"""Quantiles along one covariate, with the others at their means or at the problem's row."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast.mixture.curves.draws import curves
from bnpfast.mixture.curves.hidden import extremes
from bnpfast.mixture.regression.problem import RegressionProblem
from bnpfast.mixture.regression.scores import quantiles
from bnpfast.results.estimate import Estimate
from bnpfast.results.records import Run

_N_POINTS, _N_DRAWS = 48, 500


class Centiles:
    def __init__(self, problem: RegressionProblem, run: Run, covariate: Hashable) -> None:
        design = problem.design
        position = 0 if covariate is None else design.position(covariate, "covariate is")
        self.covariate, self._own = design.covariates[position], design.span_of(position)
        self._problem, self._run = problem, Run(run.records.spread_over(_N_DRAWS), 1, 1, run.ending)
        if (levels := self.covariate.levels) is None:
            ends = problem.basis.ranges[:, self._own]
            terms = np.linspace(ends[0], ends[1], _N_POINTS)
        else:
            terms = (np.eye(len(levels))[:, 1:] - design.centres[self._own]) / design.units[
                self._own
            ]
        row = np.zeros(len(design.units)) if problem.row is None else problem.row
        self._rows = np.tile(row, (len(terms), 1))
        self._rows[:, self._own] = terms
        self.points = self._places(self._rows)

    def _places(self, rows: FloatArray) -> FloatArray:
        """The covariate's values in some standardised rows. A category's is its position."""
        design, own = self._problem.design, self._own
        terms = design.centres[own] + design.units[own] * rows[:, own]
        return np.asarray(terms @ np.arange(1, terms.shape[1] + 1))

    def of_group(self, group: int, p: FloatArray, level: float) -> list[Estimate]:
        """At each point."""
        problem, run = self._problem, self._run
        values = np.vstack(list(quantiles(problem, run.records, self._rows.T, group, p)))
        labelled = curves(problem, run, "quantile", p).of_group(group)

        def estimate(draws: FloatArray) -> Estimate:
            def own(groups: slice, points: slice) -> FloatArray:
                return draws[None, points].copy()

            hidden = extremes(problem.columns[0], "quantile", p, lambda _: own)
            return Estimate(replace(labelled, evaluate=own, extremes=hidden), level)

        return list(map(estimate, values))

    def fitted_rows(self) -> FloatArray:
        """Their groups, points and values."""
        problem = self._problem
        if (rows := problem.rows) is None or problem.data.recorded is None:
            return np.empty((3, 0))
        entries = problem.data.entry_of_rows(rows.order.astype(np.intp))
        values = problem.data.recorded.anchors()[entries]
        return np.array([rows.entries.groups, self._places(problem.terms.T), values])
