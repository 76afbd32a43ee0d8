"""How the mean moves with each term."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._base.frames import DataFrame
from bnpfast._base.text import Readable, TextTable, interval_heading, interval_words, printable
from bnpfast._core.summaries import CURVES, PARTS
from bnpfast.mixture.regression.problem import RegressionProblem
from bnpfast.mixture.regression.regimes import CENTRE
from bnpfast.mixture.row_functions import block_slices
from bnpfast.results.estimate import Curves, Estimate
from bnpfast.results.records import Records

_WILDEST_MEAN = 5  # of the errors, in their spreads, so that one wild value cannot decide a slope


def slopes(problem: RegressionProblem, records: Records, most_rows: int = 2000) -> FloatArray:
    """With shape (term, draw), in the terms' own units and on the scale of the link.

    They are the centres' linear coefficients, averaged over regimes and groups. What spreads and
    odds add to the mean is fitted by least squares, over at most so many rows.
    """
    if problem.slopes is not None:
        return problem.slopes
    drawn, rows, n_terms = problem.regimes.drawn(records), problem.fitted, problem.basis.n_terms
    shares = problem.roster.sizes / problem.roster.n_rows
    coefficients = drawn.with_own(np.tensordot(drawn.own, shares, (1, 0))).transpose(2, 1, 0, 3)
    measures, every = problem.error_measures(records), {"first_group": 0, "n_groups": len(shares)}
    if rows.hide_their_mean:
        middles = measures.curves(CURVES["quantile"], np.array([[0.5]]), part=PARTS["all"], **every)
    else:
        middles = measures.moments(None, **every)
    errors = (shares @ middles[:, 0]).clip(-_WILDEST_MEAN, _WILDEST_MEAN)
    columns = rows.columns[:, rows.spread_over(most_rows)]
    fitting, found = np.linalg.pinv(columns[: 1 + n_terms]), np.empty((len(records), 1 + n_terms))
    for draws in block_slices(len(records), 8 * columns.shape[1]):
        own = coefficients[:, :, draws]
        centres, spreads, chances = problem.regimes.as_laws(np.tensordot(own, columns, 1))
        usual = chances.mean(axis=-1, keepdims=True)
        rest = (chances - usual) * centres + chances * spreads * errors[draws, None]
        found[draws] = (usual * own[CENTRE, ..., : 1 + n_terms]).sum(axis=0) + rest.sum(0) @ fitting
    return np.asarray((found[:, 1:] * problem.scaling.spread / problem.design.units).T)


class Slopes(Readable, Estimate):
    """How far the mean moves with one unit of each term. Its arrays have shape (term,).

    Attributes
    ----------
    terms : list of str
        In the order of the columns. A category's is such as ``sex[male]``, against the first one.
    mean, median, lower, upper, draws
        As in any `Estimate`.
    """

    @classmethod
    def _of(cls, draws: FloatArray, terms: Sequence[str], level: float) -> Self:
        curves = Curves.of_numbers(draws, terms)
        return cls(replace(curves, name="coefficient", group_name="term"), level)

    @property
    def terms(self) -> list[str]:
        return list(map(str, self.groups or ()))

    def to_pandas(self) -> DataFrame:
        """A row for each term."""
        return super().to_pandas().rename(columns={"group": "term"})

    def _sections(self) -> Sequence[str | TextTable]:
        figures = zip(self.terms, self.mean, self.lower, self.upper, strict=True)
        rows = [[printable(term), *interval_words(*it)] for term, *it in figures]
        return [TextTable([["term", "coefficient", interval_heading(self.level)], *rows])]
