"""Takes chains through their plan, until they are done, out of budget or interrupted."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from threading import Event
from typing import Any, Generic, Protocol, TypeVar

from bnpfast._base.caching import cached_property
from bnpfast._base.checks import generator
from bnpfast._core.threads import interruptible
from bnpfast.results.diagnostics import Check, ConvergenceWarning
from bnpfast.results.records import Ending, Run, Snapshot
from bnpfast.running.chains import ChainHistory, ChainSet, gather
from bnpfast.running.checkpoint import Checkpoint, RunState
from bnpfast.running.options import RunOptions
from bnpfast.running.plan import DEFAULT_WARMUP, Plan, Stage
from bnpfast.running.problem import Problem
from bnpfast.running.progress import Progress
from bnpfast.running.remote import start_workers


class _Posterior(Protocol):
    _run: Run

    @property
    def checks(self) -> Sequence[Check]: ...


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


@dataclass(frozen=True, eq=False)
class Job(Generic[_P]):
    """A fit whose data have been read and checked. It pickles, so it can run anywhere."""

    problem: Problem
    posterior_type: Callable[[Any, Run], _P]
    options: RunOptions  # as they were given
    default_warmup: int = DEFAULT_WARMUP
    inputs: Callable[[], str] | None = None  # hashes the user's arguments, and so holds them

    @property
    def warmup(self) -> int:
        return self.default_warmup if self.options.warmup is None else self.options.warmup

    def identify(self) -> str:
        assert self.inputs is not None
        return self.inputs()

    def run(self, stop: Event | None = None) -> _P:
        """Raises no warning. Setting `stop` does what Ctrl-C does in the main thread."""
        problem, options = self.problem, self.options
        seeds = generator(options.rng).integers(2**63, size=options.chains).tolist()
        plan = Plan(options, problem)
        starts = [ChainHistory(Snapshot(index, seed)) for index, seed in enumerate(seeds)]
        state, checkpoint = RunState(starts, plan.warm_up(self.warmup)), None
        if options.checkpoint is not None:
            checkpoint = Checkpoint(options.checkpoint, problem, options, self.identify())
            state, problem = checkpoint.open(state), checkpoint.problem
        limited = problem.with_warm_up_limit(plan.warm_up_work)
        chains = ChainSet(limited, state.chains, options.threads, options.executor)
        summarise = partial(self.posterior_type, problem)
        return _Runner(chains, plan, state.stage, summarise, options, checkpoint, stop).run()


def run_job(job: Job[_P]) -> _P:
    """Run new chains, or those of a checkpoint, and warn if they did not converge."""
    job.problem.roster.warn_of_ids(stacklevel=3)
    return _with_warning(job.run())


def resume_chains(
    problem: Problem, run: Run, summarise: Callable[[Run], _P], options: RunOptions
) -> _P:
    histories = list(map(ChainHistory, run.snapshots, run.by_chain()))
    chains = ChainSet(problem, histories, options.threads, options.executor)
    plan = Plan(options, problem, spent=max(sampler.work for sampler in chains.samplers))
    return _with_warning(
        _Runner(chains, plan, plan.resumed(chains, run.thin), summarise, options).run()
    )


def _with_warning(posterior: _P) -> _P:
    if posterior._run.ending == "budget" and not all(check.passed for check in posterior.checks):
        warnings.warn(
            "the chains used up their budget without converging; summary() says what did not "
            "settle, and resume() runs them for longer",
            ConvergenceWarning,
            stacklevel=4,
        )
    return posterior


@dataclass(eq=False)
class _Runner(Generic[_P]):
    _chains: ChainSet
    _plan: Plan
    _stage: Stage
    _summarise: Callable[[Run], _P]
    _options: RunOptions
    _checkpoint: Checkpoint | None = None
    _stop: Event | None = None

    def run(self) -> _P:
        self._progress = Progress(self._options.progress)
        start_workers(self._options.executor)
        try:
            while (posterior := self._finish_stage()) is None:
                self._stage = self._plan.after(self._stage, self._chains)
                if self._checkpoint_is_due():
                    self._write_checkpoint()
            self._write_checkpoint(posterior._run.ending)
            self._chains.close(wait=True)  # no thread is left, so the caller may fork at once
        except KeyboardInterrupt:
            raise Interrupted(self._recover if self._chains.has_draws else None) from None
        finally:
            self._chains.close()
            self._progress.close()
        return self._with_states(posterior)

    def _finish_stage(self) -> _P | None:
        """Return the posterior if the run ends here."""
        stage, chains = self._stage, self._chains
        work_limit = self._plan.work_limit(stage)
        while not chains.advance(
            stage.goals, stage.thin, work_limit, self._show, self._checkpoint_is_due
        ):
            self._write_checkpoint()
        if stage.kind == "last":
            return self._posterior("finished")
        if stage.kind != "trial":
            return None
        spent = max(sampler.work for sampler in chains.samplers)
        if spent >= self._plan.budget:
            return self._posterior("budget")
        posterior = self._posterior("finished")
        checks = interruptible(lambda: posterior.checks)()
        # A run that is still cheap aims for a margin, so that points it did not check pass too.
        is_cheap = spent < self._plan.cheap
        return posterior if all(c.passed_easily if is_cheap else c.passed for c in checks) else None

    def _show(self, done: int, total: int) -> None:
        if self._stop is not None and self._stop.is_set():
            raise KeyboardInterrupt
        self._progress.show("sampling" if self._stage.thin else "warming up", done, total)

    def _posterior(self, ending: Ending) -> _P:
        run = gather(self._chains.histories(with_states=False), self._stage.thin, ending)
        assert run is not None
        return self._summarise(run)

    def _with_states(self, posterior: _P) -> _P:
        """Only the last of a run's posteriors needs them, and they can be large."""
        posterior._run = replace(posterior._run, snapshots=self._chains.retire())
        return posterior

    def _recover(self) -> _P:
        self._chains.close(wait=True)
        return self._with_states(self._posterior("interrupt"))

    def _checkpoint_is_due(self) -> bool:
        return self._checkpoint is not None and self._checkpoint.is_due()

    def _write_checkpoint(self, ending: Ending = "interrupt") -> None:
        if self._checkpoint is not None:
            histories = self._chains.histories(with_states=True)
            self._checkpoint.write(RunState(histories, self._stage, ending))
