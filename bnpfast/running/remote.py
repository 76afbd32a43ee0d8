"""A chain that makes its sweeps wherever an executor sends them.

Its whole state travels with each piece, so workers keep nothing and any of them may die.
"""

from collections.abc import Callable
from concurrent import futures
from concurrent.futures import CancelledError, Executor, wait
from dataclasses import replace
from functools import partial
from threading import Event
from typing import TypeVar

from bnpfast._core.columns import Tables
from bnpfast._core.threads import POLL_SECONDS
from bnpfast.results.records import Snapshot
from bnpfast.running.problem import Problem, open_chain

_Result = TypeVar("_Result")

REMOTE_PIECES = 50  # local pieces in one that travels


def start_workers(executor: Executor | None) -> None:
    """A pool forks on its first task, and a child that is forked among our threads could hang."""
    if executor is not None and isinstance(executor, futures.ProcessPoolExecutor):
        executor.submit(int)


def run_on(executor: Executor, task: Callable[[], _Result], stop: Event) -> _Result:
    """Gives up once `stop` is set, as a cluster with no workers would never answer."""
    future = executor.submit(task)
    while not wait([future], POLL_SECONDS).done:
        if stop.is_set():
            future.cancel()
        if stop.is_set() or future.cancelled():
            raise CancelledError("the task was cancelled before it had finished")
    return future.result()


def _advance(
    problem: Problem, snapshot: Snapshot, until_sweep: int, until_work: float, thin: int
) -> tuple[Tables | None, bytes, int, float]:
    sampler = open_chain(problem, snapshot)
    tables = sampler.advance(until_sweep, until_work, thin)
    return tables, sampler.state(), sampler.sweeps, sampler.work


class RemoteChain:
    def __init__(
        self, problem: Problem, snapshot: Snapshot, executor: Executor, stop: Event
    ) -> None:
        self._problem = problem.for_chains()
        self._snapshot, self._executor, self._stop = snapshot, executor, stop
        _, self._state, self.sweeps, self.work = _advance(self._problem, snapshot, 0, 0, 0)

    def advance(self, until_sweep: int, until_work: float, thin: int) -> Tables | None:
        snapshot = replace(self._snapshot, state=self._state)
        piece = partial(_advance, self._problem, snapshot, until_sweep, until_work, thin)
        tables, self._state, self.sweeps, self.work = run_on(self._executor, piece, self._stop)
        return tables

    def state(self) -> bytes:
        return self._state
