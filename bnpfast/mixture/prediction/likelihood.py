"""Log predictive densities of rows: new ones, fitted ones, and fitted ones left out in turn."""

from functools import partial

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._core.summaries import Measures, pareto_harmonic_means
from bnpfast.data.entries import Entries
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.mixture.row_functions import block_slices, evaluate_rows, some_peaks
from bnpfast.results.records import Records

_TOLERANCE = 1e-5  # of an interpolated log density
_LEFT_OUT_TERMS, _FEWEST_DRAWS, _MOST_DRAWS = 1e8, 400, 200_000


def _log_mean_and_variance(measures: Measures, entries: Entries) -> FloatArray:
    terms = measures.log_likelihood(*entries.query)
    peaks = terms.max(axis=0)
    terms -= peaks
    mean = terms.mean(axis=0)
    variance = np.einsum("ij,ij->j", terms, terms) / len(terms) - mean * mean
    log_mean = peaks + np.log(np.exp(terms, out=terms).mean(axis=0))
    return np.stack([log_mean - entries.log_widths(), variance.clip(0)])


def log_predictive(
    problem: MixtureProblem, records: Records, entries: Entries, *, with_variance: bool = False
) -> FloatArray:
    """In the core's units. A second row holds the variance of the log likelihood, if asked for."""
    n_results = 1 + with_variance
    both = partial(_log_mean_and_variance, problem.measures(records))
    result = np.empty((n_results, len(entries)))
    for rows, values in evaluate_rows(
        lambda block: both(block)[:n_results],
        entries,
        partial(some_peaks, problem.kernel, records),
        width=len(records),
        tolerance=_TOLERANCE,
    ):
        result[:, rows] = values
    result[0] += entries.log_widths()
    return result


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
