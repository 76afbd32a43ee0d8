"""Short runs on some of the rows, which choose the number of regimes and where the chains start.

They also fix the first regime's intercepts, so that the errors have about the centre and the spread
that their default priors expect. Their seeds are fixed, so all of this depends on the data alone.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from bnpfast._base.arrays import FloatArray, IndexArray
from bnpfast._core import native
from bnpfast._core.threads import interruptible
from bnpfast.data.cells.placing import steering_edges
from bnpfast.data.input.groups import Roster
from bnpfast.data.input.table import build_table
from bnpfast.mixture.regression.problem import RegressionProblem
from bnpfast.mixture.regression.regimes import (
    CENTRE,
    KINDS,
    LOG_SPREAD,
    Drawn,
    blocks_of,
    predictors,
)
from bnpfast.mixture.urns.dependence import with_extreme_sharing
from bnpfast.model.priors import core_parameter
from bnpfast.model.processes import Dirichlet, core_process
from bnpfast.results.records import Records

# Scales the errors' priors, given their centre and spread among the standardised values.
WithPriors: TypeAlias = Callable[[RegressionProblem, float, float], RegressionProblem]

_MOST_ROWS, _MOST_GROUPS = 1000, 24
_MOST_REGIMES, _ROWS_PER_TERM = 3, 15  # in each regime, counting its intercept
# By which a further regime must raise the log score. A smaller gain comes from a sharp edge alone.
_LEAST_GAIN, _GAIN_PER_ROW = 6, 0.015
_N_STARTS = 4
_SEARCH, _TRIAL = (70, 10), (200, 60)  # sweeps of warm-up, and draws
_THIN = 2
_MOST_PENALTY = 2  # of a row, as an outlier's is wild
_WILD = 30  # spreads from the median. Such a row is not scored, or it would earn a regime.
_FEWEST_ROWS_FOR_EDGES = 400
# Errors that are symmetric about 0, and whose tails let outliers be.
_SYMMETRIC = [core_parameter(value) for value in (0.0, 1e6, 2.0, 2.0)]


class _Trial(NamedTuple):
    problem: RegressionProblem
    records: Records
    score: float  # by WAIC

    @property
    def drawn(self) -> Drawn:
        return self.problem.regimes.drawn(self.records)


@interruptible
def settled(
    problem: RegressionProblem, n_regimes: int | None, with_priors: WithPriors
) -> RegressionProblem:
    """From a problem with one regime, whose priors are as yet scaled to the values."""
    groups, kept = _subsample(problem)
    rows = problem.fitted.some(kept)
    roster = Roster(tuple(groups.tolist()), rows.group_sizes.astype(np.float64), None)
    attempt = partial(_attempt, replace(problem, roster=roster, rows=rows), with_priors)
    rng = np.random.default_rng(0)
    best = attempt([_blank(problem, len(groups))])
    most = min(_MOST_REGIMES, len(rows) // (_ROWS_PER_TERM * (1 + problem.basis.n_terms)))
    for _ in range(1, n_regimes or most):
        rival = attempt([_with_another_regime(best, start, rng) for start in range(_N_STARTS)])
        if not (n_regimes or rival.score > best.score + _LEAST_GAIN + _GAIN_PER_ROW * len(rows)):
            break
        best = rival
    last = Drawn(*(part[-1:] for part in best.drawn))
    start = last._replace(own=np.zeros((1, len(problem.roster), *last.own.shape[2:])))
    start.own[:, groups] = last.own
    problem = _started(problem, start, with_priors)
    return replace(problem, rows=replace(problem.fitted, edges=_edges(problem, start)))


def _subsample(problem: RegressionProblem) -> tuple[IndexArray, IndexArray]:
    """The largest groups, and the first of their rows."""
    sizes = problem.fitted.group_sizes.astype(np.intp)
    by_size = np.argsort(-sizes, kind="stable")
    groups = np.sort(by_size[: max(_MOST_GROUPS, (sizes[by_size].cumsum() <= _MOST_ROWS).sum())])
    counts = np.ceil(min(1, _MOST_ROWS / sizes[groups].sum()) * sizes[groups]).astype(np.intp)
    firsts = (sizes.cumsum() - sizes)[groups]
    return groups, np.concatenate(list(map(np.arange, firsts, firsts + counts)))


def _blank(problem: RegressionProblem, n_groups: int) -> Drawn:
    regimes, n_blocks = problem.regimes, len(_blocks(problem, 1, 1.0))
    common, own = (
        (len(KINDS), regimes.n_columns),
        (n_groups, 1, len(KINDS), regimes.n_group_columns),
    )
    return Drawn(*(np.zeros((1, *shape)) for shape in ((1, *common), (1, n_blocks), (), own)))


def _blocks(problem: RegressionProblem, count: int, unit: float, *, pins: bool = True) -> list[Any]:
    farthest = np.abs(np.nan_to_num(problem.fitted.anchors(), posinf=0, neginf=0)).max()
    span = 2.0 ** np.frexp(farthest)[1].item()  # a file without the data keeps it
    by_group = problem.regimes.n_group_columns > 0
    of_regime = partial(
        blocks_of, problem.basis, by_group=by_group, unit=unit, span=span, pins=pins
    )
    return [block for regime in range(count) for block in of_regime(regime)]


def _started(
    problem: RegressionProblem, start: Drawn, with_priors: WithPriors | None = None
) -> RegressionProblem:
    """Without `with_priors`, the errors are symmetric and the intercepts are free."""
    centre, log_unit = start.common[-1, 0, : LOG_SPREAD + 1, 0]
    count, unit = start.common.shape[1], float(np.exp(log_unit))
    blocks = _blocks(problem, count, unit, pins=with_priors is not None)
    regimes = replace(problem.regimes, count=count, blocks=blocks, start=start.flat())
    problem = replace(problem, regimes=regimes)
    if with_priors is not None:
        return with_priors(problem, float(centre), unit)
    process = core_process(Dirichlet(mass=0.5), 0, 1)
    return with_extreme_sharing(replace(problem, process=process, base=_SYMMETRIC), identical=True)


def _run(problem: RegressionProblem, warmup: int, n_draws: int) -> _Trial:
    sampler, rows = problem.start_chain(0, 0), problem.fitted
    sampler.advance(warmup, np.inf, 0)
    tables = sampler.advance(warmup + _THIN * n_draws, np.inf, _THIN)
    assert tables is not None
    records = Records(*tables)
    logs = problem.log_likelihood(records, rows.entries, rows.points())
    fits = np.logaddexp.reduce(logs) - np.log(n_draws)
    fits -= logs.var(axis=0).clip(max=_MOST_PENALTY)
    return _Trial(problem, records, float(fits[~(np.abs(rows.anchors()) > _WILD)].sum()))


def _attempt(problem: RegressionProblem, with_priors: WithPriors, starts: list[Drawn]) -> _Trial:
    """Under the real priors, from the start that did best with symmetric errors."""
    searches = (_run(_started(problem, start), *_SEARCH) for start in starts)
    found = max(searches, key=lambda it: it.score)
    sizes, precisions = map(found.records[-1:].atom, ("size", "kernel.precision"))
    start = found.drawn._replace(common=found.drawn.common.copy())
    start.common[:, :, LOG_SPREAD, 0] -= np.average(np.log(precisions), weights=sizes) / 2
    return _run(_started(problem, start, with_priors), *_TRIAL)


def _with_another_regime(trial: _Trial, start: int, rng: np.random.Generator) -> Drawn:
    """Parts one regime in two, and narrows both. Early starts part levels, later ones slopes."""
    drawn, n_terms = trial.drawn, trial.problem.basis.n_terms
    count = drawn.common.shape[1]
    order = [*range(count), start % count]
    common, own = drawn.common[-1:, order], drawn.own[-1:, :, order]
    step = np.ones(1) if start < count else rng.normal(size=1 + n_terms) / n_terms**0.5
    step *= 0.7 * np.exp(common[0, -1, LOG_SPREAD, 0])
    common[0, [order[-1], -1], CENTRE, : len(step)] += [-step, step]
    common[0, [order[-1], -1], LOG_SPREAD, 0] -= 0.5
    return Drawn(common, drawn.scales[-1:, order], drawn.shift[-1:], own)


def _edges(problem: RegressionProblem, start: Drawn) -> FloatArray | None:
    """From the errors that the start gives to the rows, each in the regime that is nearest."""
    rows = problem.fitted
    if len(rows) < _FEWEST_ROWS_FOR_EDGES:
        return None
    values = predictors(start, rows.points(), rows.entries.groups)
    centres, spreads, _ = problem.regimes.as_laws(values)[:, :, 0]
    errors = (rows.anchors() - centres) / spreads
    errors = np.take_along_axis(errors, np.abs(errors).argmin(axis=0)[None], axis=0)[0]
    errors = errors[np.abs(errors) < native.LARGEST_VALUE]
    return steering_edges(build_table(np.zeros(len(errors), np.intp), 1, errors, None, None))
