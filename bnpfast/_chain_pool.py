"""Advances chains on threads, in pieces short enough for the main thread to stay responsive."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Protocol, TypeAlias, TypeVar

from bnpfast._arrays import FloatArray
from bnpfast._progress import Progress
from bnpfast.records import Records

_Tables: TypeAlias = tuple[FloatArray, FloatArray, FloatArray]
_Result = TypeVar("_Result")

_WORK_PER_PIECE = 4e7  # a few hundredths of a second
_POLL_SECONDS = 0.1  # not every platform lets Ctrl-C break a wait


class Sampler(Protocol):
    """What the runner needs of any model's chain; `bnp_chain_advance` documents it."""

    @property
    def sweeps(self) -> int: ...

    @property
    def work(self) -> float: ...

    def advance(self, until_sweep: int, until_work: float, thin: int) -> _Tables | None: ...


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class ChainPool:
    """Chains take turns on the threads, so at any moment they have about as many draws each."""

    def __init__(
        self, samplers: Sequence[Sampler], threads: int | None, progress: Progress
    ) -> None:
        self.samplers = samplers
        self._progress = progress
        self._executor = ThreadPoolExecutor(
            min(threads or _usable_cores(), len(samplers)), "bnpfast"
        )
        self._pieces: list[list[Records]] = [[] for _ in samplers]

    def advance(self, stage: str, sweeps: int, *, thin: int, until_work: float) -> None:
        """Make more sweeps in each chain, keeping every `thin`-th draw, or none for 0."""
        reached = [sampler.sweeps for sampler in self.samplers]
        goals = [done + sweeps for done in reached]
        running: dict[Future[_Tables | None], int] = {}

        def start_piece(chain: int) -> None:
            sampler = self.samplers[chain]
            reached[chain] = sampler.sweeps
            if sampler.sweeps < goals[chain] and sampler.work < until_work:
                limit = min(sampler.work + _WORK_PER_PIECE, until_work)
                running[self._executor.submit(sampler.advance, goals[chain], limit, thin)] = chain

        for chain in range(len(self.samplers)):
            start_piece(chain)
        while running:
            for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                chain = running.pop(future)
                if (tables := future.result()) is not None:
                    self._pieces[chain].append(Records(*tables))
                start_piece(chain)
            self._progress.show(stage, sum(reached), sum(goals))

    def call(self, function: Callable[[], _Result]) -> _Result:
        """Run other long work where it does not block Ctrl-C."""
        future = self._executor.submit(function)
        while not wait([future], _POLL_SECONDS).done:
            pass
        return future.result()

    @property
    def has_draws(self) -> bool:
        return any(self._pieces)

    def kept(self) -> list[Records]:
        """The draws of the chains that have any, cut to the same number."""
        self._pieces = [[Records.join(pieces)] if pieces else [] for pieces in self._pieces]
        chains = [pieces[0] for pieces in self._pieces if pieces]
        return [records[: min(map(len, chains))] for records in chains]

    def keep_only(self, kept: slice) -> None:
        self._pieces = [[records[kept]] for records in self.kept()]

    def close(self) -> None:
        """Return at once. A thread that is still busy ends after its present piece."""
        self._executor.shutdown(wait=False, cancel_futures=True)
        self._progress.close()
