"""Log predictive densities of rows: new ones, fitted ones, and fitted ones left out in turn."""

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._core.summaries import pareto_harmonic_means
from bnpfast._core.threads import interruptible
from bnpfast.data.entries import Entries
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.mixture.row_functions import RowFunction, block_slices
from bnpfast.results.records import Records

_TOLERANCE = 1e-5  # of an interpolated log density
_LEFT_OUT_TERMS, _FEWEST_DRAWS, _MOST_DRAWS = 1e8, 400, 200_000


@interruptible
def log_predictive(
    problem: MixtureProblem, records: Records, entries: Entries, *, with_variance: bool = False
) -> FloatArray:
    """In the core's units. A second row holds the variance of the log likelihood, if asked for."""
    measures, result = problem.measures(records), np.empty((1 + with_variance, len(entries)))

    def compute(block: Entries) -> FloatArray:
        terms = measures.log_likelihood(*block.query)
        peaks = terms.max(axis=0)
        terms -= peaks
        found = np.empty((len(result), len(block)))
        if with_variance:
            squares = np.einsum("ij,ij->j", terms, terms) / len(terms)
            found[1] = (squares - terms.mean(axis=0) ** 2).clip(0)
        found[0] = peaks + np.log(np.exp(terms, out=terms).mean(axis=0)) - block.log_widths()
        return found

    function = RowFunction(compute, problem.kernel, records, len(records), _TOLERANCE)
    for rows, values in function.evaluate(entries):
        result[:, rows] = values
    result[0] += entries.log_widths()
    return result


@interruptible
def leave_one_out(problem: MixtureProblem, records: Records) -> tuple[FloatArray, FloatArray, int]:
    """Each entry's log predictive in the user's units, its Pareto shape, and the draws used."""
    sample, fitted = problem.data, problem.data.layout.entries()
    affordable = int(np.clip(_LEFT_OUT_TERMS / len(fitted), _FEWEST_DRAWS, _MOST_DRAWS))
    records = records.spread_over(affordable)
    measures, found = problem.measures(records), np.empty((2, len(fitted)))
    for block in block_slices(len(fitted), len(records)):
        entries = fitted[block]
        terms = measures.leave_one_out(*entries.query, block.start, entries.counts)
        found[:, block] = pareto_harmonic_means(terms)
    if (places := sample.fitted_places()) is not None:
        # The chains saw only a row's cell, so where it lies in there is new data.
        found[0] -= log_predictive(problem, records, fitted)[0]
        found = found[:, places]
        found[0] += log_predictive(problem, records, sample.entries())[0]
    return found[0] + sample.log_units(), found[1], len(records)


def widely_applicable(problem: MixtureProblem, records: Records) -> tuple[FloatArray, FloatArray]:
    """Each entry's term of WAIC on the scale of a log density, and the penalty that is in it."""
    sample = problem.data
    fit, variance = log_predictive(problem, records, sample.entries(), with_variance=True)
    penalty = variance.clip(0) * len(records) / max(len(records) - 1, 1)
    return fit - penalty + sample.log_units(), penalty
