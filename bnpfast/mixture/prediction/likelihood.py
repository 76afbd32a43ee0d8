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
_DRAWS_AT_ONCE = 4000  # each block of rows rebuilds every draw, so blocks must not shrink
_LEFT_OUT_TERMS, _FEWEST_DRAWS, _MOST_DRAWS = 1e8, 400, 200_000


@interruptible
def log_predictive(
    problem: MixtureProblem, records: Records, entries: Entries, *, with_variance: bool = False
) -> FloatArray:
    """In the core's units. A second row holds the variance of the log likelihood, if asked for."""
    pieces = [records] if len(records) <= _DRAWS_AT_ONCE else [*records.in_pieces(_DRAWS_AT_ONCE)]
    measures = list(map(problem.measures, pieces))
    shares = np.array(list(map(len, pieces))) / len(records)
    result = np.empty((1 + with_variance, len(entries)))

    def compute(block: Entries) -> FloatArray:
        found = [over_draws(it.log_likelihood(*block.query), with_variance) for it in measures]
        log_sums, means, variances = np.stack(found, axis=1)
        log_mean = np.logaddexp.reduce(log_sums) - np.log(len(records)) - block.log_widths()
        variance = shares @ (variances + (means - shares @ means) ** 2)
        return np.stack([log_mean, variance])[: len(result)]

    width = min(len(records), _DRAWS_AT_ONCE)
    function = RowFunction(compute, problem.kernel, records, width, _TOLERANCE)
    for rows, values in function.evaluate(entries):
        result[:, rows] = values
    result[0] += entries.log_widths()
    return result


def over_draws(terms: FloatArray, with_moments: bool) -> FloatArray:
    """Of log likelihoods, which it overwrites: the log of their sum, their mean and variance."""
    peaks, found = terms.max(axis=0), np.zeros((3, terms.shape[1]))
    terms -= peaks
    if with_moments:
        means, squares = terms.mean(axis=0), np.einsum("ij,ij->j", terms, terms) / len(terms)
        found[1:] = peaks + means, (squares - means**2).clip(0)
    found[0] = peaks + np.log(np.exp(terms, out=terms).sum(axis=0))
    return found


def affordable_draws(n_rows: int) -> int:
    return int(np.clip(_LEFT_OUT_TERMS / n_rows, _FEWEST_DRAWS, _MOST_DRAWS))


@interruptible
def leave_one_out(problem: MixtureProblem, records: Records) -> tuple[FloatArray, FloatArray, int]:
    """Each entry's log predictive in the user's units, its Pareto shape, and the draws used."""
    sample, fitted = problem.data, problem.data.layout.entries()
    records = records.spread_over(affordable_draws(len(fitted)))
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
