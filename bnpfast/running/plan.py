"""How long chains warm up and sample. Each stage of a run is chosen after the last."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from bnpfast.running.chains import ChainSet, require_room_for_draws
from bnpfast.running.options import RunOptions
from bnpfast.running.problem import Problem

_LEAST_BUDGET, _BUDGET_PER_GROUP = 1e11, 3e8
_CHEAP_SHARES = (0.015, 0.1)  # of the budget: always, and at most
_READING_WORK_PER_ROW = 50
DEFAULT_WARMUP = 500
_BYTES_PER_GROUP = 8  # in a draw of any model, at least

# An open-ended run holds this many draws a chain, or fewer if they are very large or dear.
_HELD_DRAWS = 1000
_FEWEST_HELD_DRAWS = 250
_HELD_WORK = 1.5e10
_FIRST_DRAWS = 20  # are kept whatever the budget, and show how large a draw is
_LEAST_WORK_PER_DRAW = 6e4  # so that checking a draw costs far less than making it


@dataclass(frozen=True)
class Stage:
    """A stretch of sweeps. Only a "trial" is followed by a check of convergence."""

    kind: Literal["warm-up", "first", "trial", "last"]
    goals: tuple[int, ...]  # each chain's sweeps at its end
    thin: int  # 0 keeps no draws
    most_draws: int = 0  # that an open-ended run holds


class Plan:
    """`spent` is the work that earlier runs of the chains did, which the budget does not count."""

    def __init__(self, options: RunOptions, problem: Problem, spent: float = 0) -> None:
        self._options, self._held_bytes, roster = options, problem.held_bytes(), problem.roster
        require_room_for_draws(
            options.chains * (options.draws or _FEWEST_HELD_DRAWS), _BYTES_PER_GROUP * len(roster)
        )
        # With many groups, a sweep is dearer and there are more quantities that must all settle.
        budget = options.budget or max(_LEAST_BUDGET, _BUDGET_PER_GROUP * len(roster))
        least, most = (share * budget for share in _CHEAP_SHARES)
        self.cheap = min(max(least, _READING_WORK_PER_ROW * roster.n_rows), most)
        self.budget = spent + budget
        self.warm_up_work = math.inf if options.draws else self.budget / 3

    def work_limit(self, stage: Stage) -> float:
        if stage.kind == "trial":
            return self.budget
        return self.warm_up_work if stage.kind == "warm-up" else math.inf

    def warm_up(self, sweeps: int) -> Stage:
        return Stage("warm-up", (sweeps,) * self._options.chains, thin=0)

    def resumed(self, chains: ChainSet, thin: int) -> Stage:
        if self._options.draws:
            return _onward(chains, Stage("last", (), thin), self._options.draws)
        most_draws = max(_held_draws(chains, self._held_bytes), chains.n_draws)
        return _next_trial(chains, Stage("trial", (), thin, most_draws))

    def after(self, stage: Stage, chains: ChainSet) -> Stage:
        draws, thin = self._options.draws, self._options.thin
        if stage.kind == "warm-up" and draws:
            return _onward(chains, Stage("last", (), thin or 1), draws)
        if stage.kind == "warm-up":
            first = Stage("first", (), thin or _first_thinning(chains))
            return _onward(chains, first, _FIRST_DRAWS)
        if stage.kind == "first":
            trial = Stage("trial", (), stage.thin, _held_draws(chains, self._held_bytes))
            return _onward(chains, trial, trial.most_draws - _FIRST_DRAWS)
        return _next_trial(chains, stage)


def _onward(chains: ChainSet, stage: Stage, draws: int) -> Stage:
    return replace(stage, goals=chains.goals(draws, stage.thin))


def _work_per_sweep(chains: ChainSet) -> float:
    return min(sampler.work / max(sampler.sweeps, 1) for sampler in chains.samplers)


def _first_thinning(chains: ChainSet) -> int:
    return 1 + int(_LEAST_WORK_PER_DRAW / max(_work_per_sweep(chains), _LEAST_WORK_PER_DRAW / 6))


def _held_draws(chains: ChainSet, held_bytes: float) -> int:
    by_size = held_bytes * chains.n_draws / chains.n_bytes
    by_work = _HELD_WORK / _work_per_sweep(chains)
    return int(max(_FEWEST_HELD_DRAWS, min(_HELD_DRAWS, by_size, by_work)))


def _next_trial(chains: ChainSet, stage: Stage) -> Stage:
    """Lengthen the span of the draws, thinning so that their number is bounded."""
    held, survivors = stage.most_draws, 2 * stage.most_draws // 5
    if chains.n_draws < held:
        return _onward(chains, stage, held - chains.n_draws)
    # The oldest fifth becomes warm-up, so a slow start is forgotten as the run grows.
    chains.keep_only(slice(held + 1 - 2 * survivors, held, 2))
    return _onward(chains, replace(stage, thin=2 * stage.thin), (held - survivors) // 2)
