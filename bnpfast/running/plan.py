"""How long chains warm up and sample. A run is a sequence of legs, each chosen after the last."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from bnpfast.running.options import RunOptions
from bnpfast.running.pool import ChainPool, require_room_for_draws
from bnpfast.running.problem import Problem
from bnpfast.storage.codec import saved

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


@saved
@dataclass(frozen=True)
class Leg:
    """A stretch of sweeps. Only a "trial" is followed by a check of convergence."""

    kind: Literal["warm-up", "first", "trial", "last"]
    goals: tuple[int, ...]  # each chain's sweeps at its end
    thin: int  # 0 keeps no draws
    held: int = 0  # the most draws that an open-ended run holds


class Plan:
    """`spent` is the work that earlier runs of the chains did, which the budget does not count."""

    def __init__(self, options: RunOptions, problem: Problem, spent: float = 0) -> None:
        self._options, self._held_bytes, roster = options, problem.held_bytes, problem.roster
        require_room_for_draws(
            options.chains * (options.draws or _FEWEST_HELD_DRAWS), _BYTES_PER_GROUP * len(roster)
        )
        # With many groups, a sweep is dearer and there are more quantities that must all settle.
        budget = options.budget or max(_LEAST_BUDGET, _BUDGET_PER_GROUP * len(roster))
        least, most = (share * budget for share in _CHEAP_SHARES)
        self.cheap = min(max(least, _READING_WORK_PER_ROW * roster.n_rows), most)
        self.budget = spent + budget

    def work_limit(self, leg: Leg) -> float:
        if leg.kind == "trial":
            return self.budget
        return self.budget / 3 if leg.kind == "warm-up" and not self._options.draws else math.inf

    def warm_up(self, default: int) -> Leg:
        sweeps = default if self._options.warmup is None else self._options.warmup
        return Leg("warm-up", (sweeps,) * self._options.chains, thin=0)

    def resumed(self, pool: ChainPool, thin: int) -> Leg:
        if self._options.draws:
            return _onward(pool, Leg("last", (), thin), self._options.draws)
        return _next_trial(
            pool, Leg("trial", (), thin, max(_held_draws(pool, self._held_bytes), pool.n_draws))
        )

    def after(self, leg: Leg, pool: ChainPool) -> Leg:
        draws, thin = self._options.draws, self._options.thin
        if leg.kind == "warm-up" and draws:
            return _onward(pool, Leg("last", (), thin or 1), draws)
        if leg.kind == "warm-up":
            return _onward(pool, Leg("first", (), thin or _first_thinning(pool)), _FIRST_DRAWS)
        if leg.kind == "first":
            trial = Leg("trial", (), leg.thin, _held_draws(pool, self._held_bytes))
            return _onward(pool, trial, trial.held - _FIRST_DRAWS)
        return _next_trial(pool, leg)


def _onward(pool: ChainPool, leg: Leg, draws: int) -> Leg:
    return replace(leg, goals=pool.goals(draws, leg.thin))


def _work_per_sweep(pool: ChainPool) -> float:
    return min(sampler.work / max(sampler.sweeps, 1) for sampler in pool.samplers)


def _first_thinning(pool: ChainPool) -> int:
    return 1 + int(_LEAST_WORK_PER_DRAW / max(_work_per_sweep(pool), _LEAST_WORK_PER_DRAW / 6))


def _held_draws(pool: ChainPool, held_bytes: float) -> int:
    by_size, by_work = held_bytes * pool.n_draws / pool.n_bytes, _HELD_WORK / _work_per_sweep(pool)
    return int(max(_FEWEST_HELD_DRAWS, min(_HELD_DRAWS, by_size, by_work)))


def _next_trial(pool: ChainPool, leg: Leg) -> Leg:
    """Lengthen the span of the draws, thinning so that their number is bounded."""
    held, survivors = leg.held, 2 * leg.held // 5
    if pool.n_draws < held:
        return _onward(pool, leg, held - pool.n_draws)
    # The oldest fifth becomes warm-up, so a slow start is forgotten as the run grows.
    pool.keep_only(slice(held + 1 - 2 * survivors, held, 2))
    return _onward(pool, replace(leg, thin=2 * leg.thin), (held - survivors) // 2)
