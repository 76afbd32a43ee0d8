"""The one runner: how long chains warm up and sample, and when they stop."""

import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias, TypeVar

from bnpfast._chain_pool import ChainPool, Sampler
from bnpfast._checks import Seed, generator, positive_number, whole_number
from bnpfast._progress import Progress, ProgressOption
from bnpfast.diagnostics import Check, ConvergenceWarning
from bnpfast.records import Records

_LEAST_BUDGET, _BUDGET_PER_GROUP = 1e11, 3e8
_CHEAP_SHARES = (0.015, 0.1)  # of the budget: always, and at most
_READING_WORK_PER_ROW = 50
_DEFAULT_WARMUP = 500
_MOST_CHAINS = 1000
_MOST_DRAWS = 20_000_000  # in all chains together
_MOST_SWEEPS = 10**9

# An open-ended run holds this many draws a chain, or fewer if they would pass the size limit.
_HELD_DRAWS = 1000
_FEWEST_HELD_DRAWS = 250
_HELD_BYTES = 256e6
_FIRST_DRAWS = 20  # are kept whatever the budget, and show how large a draw is
_LEAST_WORK_PER_DRAW = 6e4  # so that checking a draw costs far less than making it

Ending: TypeAlias = Literal["finished", "budget", "interrupt"]


class _Posterior(Protocol):
    @property
    def converged(self) -> bool: ...

    @property
    def checks(self) -> list[Check]: ...


_P = TypeVar("_P", bound=_Posterior)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a fit.

    Attributes
    ----------
    posterior
        The draws that were finished, or None if the chains were still warming up. At a prompt or
        in a notebook, it is ``sys.last_value.posterior``.
    """

    def __init__(self, recover: Callable[[], Any] | None) -> None:
        super().__init__(
            "the fit was stopped early; its finished draws are in this exception's .posterior"
            if recover
            else "the fit was stopped during warm-up, before it had any draws"
        )
        self._recover = recover

    @cached_property
    def posterior(self) -> Any:
        """Gathering the draws can take a while, and Ctrl-C should not wait for that."""
        return self._recover() if self._recover else None

    def __reduce__(self) -> tuple[Any, ...]:
        """Lets it cross from a worker process, with the draws but without the running chains."""
        return type(self), (None,), {"args": self.args, "posterior": self.posterior}


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The options that every model's `fit` takes; `Mixture.fit` documents them."""

    chains: int
    draws: int | None
    warmup: int | None
    thin: int | None
    budget: float | None
    rng: Seed
    threads: int | None
    progress: ProgressOption

    def __post_init__(self) -> None:
        chains = whole_number(self.chains, "chains", least=1, most=_MOST_CHAINS)
        limits = {
            "draws": (1, _MOST_DRAWS // chains),
            "warmup": (0, _MOST_SWEEPS),
            "thin": (1, _MOST_SWEEPS),
            "threads": (1, math.inf),
        }
        for name, (least, most) in limits.items():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, whole_number(value, name, least=least, most=most))
        if self.budget is not None:
            positive_number(self.budget, "budget")
        if not isinstance(self.progress, bool) and self.progress != "auto":
            raise ValueError(f'progress is {self.progress!r:.60}; give True, False or "auto"')


class _Allowance(NamedTuple):
    """The work that each chain of an open-ended run may spend, and how much of it is cheap."""

    budget: float
    cheap: float


def _allowance(budget: float | None, n_groups: int, n_rows: float) -> _Allowance:
    # With many groups, a sweep is dearer and there are more quantities that must all settle.
    budget = budget or max(_LEAST_BUDGET, _BUDGET_PER_GROUP * n_groups)
    least, most = (share * budget for share in _CHEAP_SHARES)
    return _Allowance(budget, min(max(least, _READING_WORK_PER_ROW * n_rows), most))


def run_chains(
    start_chain: Callable[[int, int], Sampler],
    summarise: Callable[[list[Records], Ending], _P],
    options: RunOptions,
    *,
    n_groups: int,
    n_rows: float,
) -> _P:
    """Run the chains ``start_chain(index, seed)`` and return what `summarise` makes of them."""
    seeds = generator(options.rng).integers(2**63, size=options.chains).tolist()
    samplers = [start_chain(index, seed) for index, seed in enumerate(seeds)]
    pool = ChainPool(samplers, options.threads, Progress(options.progress))
    warmup = _DEFAULT_WARMUP if options.warmup is None else options.warmup
    try:
        if options.draws is None:
            allowance = _allowance(options.budget, n_groups, n_rows)
            return _run_until_converged(pool, summarise, warmup, options.thin, allowance)
        thin = options.thin or 1
        pool.advance("warming up", warmup, thin=0, until_work=math.inf)
        pool.advance("sampling", options.draws * thin, thin=thin, until_work=math.inf)
        return summarise(pool.kept(), "finished")
    except KeyboardInterrupt:
        recover = (lambda: summarise(pool.kept(), "interrupt")) if pool.has_draws else None
        raise Interrupted(recover) from None
    finally:
        pool.close()


def _run_until_converged(
    pool: ChainPool,
    summarise: Callable[[list[Records], Ending], _P],
    warmup: int,
    thin: int | None,
    allowance: _Allowance,
) -> _P:
    """Lengthen the span of the draws until they pass, thinning so that their number is bounded."""
    budget = allowance.budget
    pool.advance("warming up", warmup, thin=0, until_work=budget / 3)
    if thin is None:
        work_per_sweep = min(sampler.work / max(sampler.sweeps, 1) for sampler in pool.samplers)
        thin = 1 + int(_LEAST_WORK_PER_DRAW / max(work_per_sweep, _LEAST_WORK_PER_DRAW / 6))
    pool.advance("sampling", _FIRST_DRAWS * thin, thin=thin, until_work=math.inf)
    bytes_per_draw = sum(records.nbytes for records in pool.kept()) / _FIRST_DRAWS
    held = max(_FEWEST_HELD_DRAWS, min(_HELD_DRAWS, int(_HELD_BYTES / bytes_per_draw)))
    for draws, stride in _extensions(pool, held, thin):
        pool.advance("sampling", draws * stride, thin=stride, until_work=budget)
        spent = max(sampler.work for sampler in pool.samplers)
        posterior = summarise(pool.kept(), "budget" if spent >= budget else "finished")
        if pool.call(partial(_may_stop, posterior, is_cheap=spent < allowance.cheap)):
            return posterior
        if spent >= budget:
            break
    warnings.warn(
        "the chains used up their budget without converging; summary() says what did not settle, "
        "and a larger budget= runs them for longer",
        ConvergenceWarning,
        stacklevel=4,
    )
    return posterior


def _may_stop(posterior: _Posterior, *, is_cheap: bool) -> bool:
    """A run that is still cheap aims for a margin, so that points it did not check pass too."""
    return posterior.converged and (
        not is_cheap or all(check.passed_easily for check in posterior.checks)
    )


def _extensions(pool: ChainPool, held: int, thin: int) -> Iterator[tuple[int, int]]:
    """The draws to add before each check, and their thinning. Makes room for them as it goes."""
    yield held - _FIRST_DRAWS, thin
    survivors = 2 * held // 5
    while True:
        # The oldest fifth becomes warm-up, so a slow start is forgotten as the run grows.
        pool.keep_only(slice(held + 1 - 2 * survivors, None, 2))
        thin *= 2
        halfway = (held - survivors) // 2
        yield halfway, thin
        yield held - survivors - halfway, thin
