"""Answers about rows that each have covariates of their own."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from bnpfast._base.arrays import AnyArray, FloatArray
from bnpfast._base.checks import generator
from bnpfast._core.summaries import CURVES, PARTS, pareto_harmonic_means
from bnpfast._core.threads import interruptible
from bnpfast.data.entries import Entries
from bnpfast.data.input.kept_rows import ShuffledRows
from bnpfast.data.sample import Sample
from bnpfast.mixture.curves.draws import ATOM_RATIO, curves
from bnpfast.mixture.prediction.likelihood import affordable_draws, over_draws
from bnpfast.mixture.prediction.scores import LeaveOneOut, Waic
from bnpfast.mixture.regression.basis import Points
from bnpfast.mixture.regression.problem import RegressionProblem
from bnpfast.mixture.regression.regimes import KINDS
from bnpfast.mixture.row_functions import block_slices
from bnpfast.results.records import Records, Run

_MEAN_DRAWS, _MEAN_NODES = 200, 200


def _blocks(problem: RegressionProblem, records: Records, n_rows: int) -> list[slice]:
    return block_slices(n_rows, len(KINDS) * problem.regimes.count * len(records))


@interruptible
def log_predictive(
    problem: RegressionProblem,
    records: Records,
    entries: Entries,
    points_of: Callable[[slice], Points],
) -> FloatArray:
    """In the core's units. A second row holds the variance of the log likelihood."""
    records = records.spread_over(affordable_draws(len(entries)))
    found = np.empty((3, len(entries)))
    for block in _blocks(problem, records, len(entries)):
        logs = problem.log_likelihood(records, entries[block], points_of(block))
        found[:, block] = over_draws(logs, True)
    return np.array(
        [found[0] - np.log(len(records)), found[2] * len(records) / max(len(records) - 1, 1)]
    )


def _by_row(problem: RegressionProblem) -> tuple[Sample, FloatArray]:
    """A sample with an entry for each fitted row, and what turns its scores into users' units."""
    sample, rows = problem.data, problem.fitted
    log_units = sample.log_units()[sample.entry_of_rows(rows.order.astype(np.intp))]
    shuffled = ShuffledRows(rows.order, sample.n_input_rows())
    return replace(sample, layout=rows.layout(), rows=shuffled, intervals=None), log_units


def widely_applicable(problem: RegressionProblem, records: Records) -> Waic:
    (sample, log_units), entries = _by_row(problem), problem.fitted.entries
    fit, penalty = log_predictive(problem, records, entries, problem.fitted.points)
    return Waic(sample, fit - penalty + log_units, penalty)


@interruptible
def leave_one_out(problem: RegressionProblem, records: Records) -> LeaveOneOut:
    (sample, log_units), entries = _by_row(problem), problem.fitted.entries
    records = records.spread_over(affordable_draws(len(entries)))
    found = np.empty((2, len(entries)))
    for block in _blocks(problem, records, len(entries)):
        points = problem.fitted.points(block)
        logs = problem.log_likelihood(records, entries[block], points, block.start)
        found[:, block] = pareto_harmonic_means(logs)
    return LeaveOneOut(sample, found[0] + log_units, found[1], len(records))


def replicate(
    problem: RegressionProblem, records: Records, group: int, m: int, size: int, *, rng: Any
) -> FloatArray:
    """`size` replicates of all the `m` rows of a group, at their own covariates."""
    rng, groups = generator(rng), problem.fitted.entries.groups
    sets = rng.multinomial(size, np.full(len(records), 1 / len(records)))
    records, sets, rows = records[sets > 0], sets[sets > 0], groups == group
    errors = problem.error_measures(records).sample(
        (m * sets).astype(np.uintp), group=group, seed=int(rng.integers(2**63))
    )
    laws = problem.regimes.predict(records, problem.fitted.points(rows), groups[rows])
    laws = laws.repeat(sets, axis=2)
    chosen = (np.cumsum(laws[-1, :-1], axis=0) < rng.random((size, m))).sum(axis=0)
    centres, spreads, _ = np.take_along_axis(laws, chosen[None, None], axis=1)[:, 0]
    return problem.restore(
        (centres + spreads * errors.reshape(size, m))[..., None], as_recorded=True
    )


def predictive_means(
    problem: RegressionProblem, records: Records, terms: FloatArray, groups: AnyArray
) -> FloatArray:
    """For rows sorted by group. Unless the values are a line's, it sums over errors' quantiles."""
    records, support = records.spread_over(_MEAN_DRAWS), problem.scaling.support
    measures, every = (
        problem.error_measures(records),
        {"first_group": 0, "n_groups": len(problem.roster)},
    )
    if support.is_continuous and not support.is_bounded:
        errors = measures.moments(None, **every)[:, :1]
    else:
        levels = (np.arange(_MEAN_NODES)[None] + 0.5) / _MEAN_NODES
        errors = measures.curves(CURVES["quantile"], levels, part=PARTS["all"], **every)
    means = np.empty(len(groups))
    for rows in block_slices(len(groups), len(KINDS) * problem.regimes.count * errors[0].size):
        points = problem.basis.at(terms[:, rows])
        centres, spreads, chances = problem.regimes.predict(records, points, groups[rows])
        nodes = errors[groups[rows]].transpose(1, 2, 0)[:, None]
        values = problem.scaling.record(centres + spreads * nodes).mean(axis=0)
        means[rows] = (chances * values).sum(axis=0).mean(axis=0)
    return means


def quantiles(
    problem: RegressionProblem, records: Records, terms: FloatArray, group: int, p: FloatArray
) -> Iterator[FloatArray]:
    """For blocks of rows, as (row, p, draw). With one regime, they follow from the errors'."""
    if problem.regimes.count > 1:
        run = Run(records, 1, 1, "finished")
        for row in terms.T:
            at_row = curves(replace(problem, row=row), run, "quantile", p)
            yield at_row.evaluate(slice(group, group + 1), np.s_[:])
        return
    options = {"first_group": group, "n_groups": 1, "part": PARTS["all"], "atom_ratio": ATOM_RATIO}
    errors = problem.error_measures(records).curves(CURVES["quantile"], p[None], **options)
    for rows in block_slices(terms.shape[1], len(KINDS) * errors.size):
        points = problem.basis.at(terms[:, rows])
        laws = problem.regimes.predict(records, points, np.full(points.columns.shape[1], group))
        centres, spreads, _ = laws.transpose(0, 3, 1, 2)
        yield problem.scaling.record(centres + spreads * errors)
