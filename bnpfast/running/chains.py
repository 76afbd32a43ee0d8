"""Advances chains on threads, in pieces short enough for the main thread to stay responsive."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import replace
from functools import partial
from threading import Event
from typing import NamedTuple

from bnpfast._base import limits
from bnpfast._core.threads import POLL_SECONDS, Threads
from bnpfast.results.records import Ending, Records, Run, Snapshot
from bnpfast.running.problem import Problem, Sampler, open_chain
from bnpfast.running.remote import REMOTE_PIECES, RemoteChain

_WORK_PER_PIECE = 4e7  # a few hundredths of a second


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def require_room_for_draws(n_draws: int, bytes_each: float) -> None:
    subject = f"draws would come to {n_draws:,} in all chains, and take at least"
    limits.KEPT_BYTES.require(n_draws * bytes_each, subject, "give fewer draws or chains")


class ChainHistory(NamedTuple):
    snapshot: Snapshot
    records: Records | None = None


def gather(chains: Sequence[ChainHistory], thin: int, ending: Ending) -> Run | None:
    """The draws of the chains that have any, cut to the same number."""
    kept = [(snapshot, records) for snapshot, records in chains if records is not None]
    if not kept:
        return None
    n_draws = min(len(records) for _, records in kept)
    joined = Records.join([records[:n_draws] for _, records in kept])
    ahead = tuple(records[n_draws:] if len(records) > n_draws else None for _, records in kept)
    return Run(joined, len(kept), thin, ending, tuple(snapshot for snapshot, _ in kept), ahead)


class ChainSet:
    """Chains take turns on the threads, so at any moment they have about as many draws each."""

    def __init__(
        self,
        problem: Problem,
        chains: Sequence[ChainHistory],
        threads: int | None,
        executor: Executor | None,
    ) -> None:
        self._snapshots = [replace(chain.snapshot, state=None) for chain in chains]
        self._pieces = [[] if chain.records is None else [chain.records] for chain in chains]
        self._running: dict[Future[None], int] = {}
        self._closed = Event()
        self.samplers: list[Sampler]
        if executor is None:
            self.samplers = [open_chain(problem, chain.snapshot) for chain in chains]
            self._work_per_piece, n_threads = _WORK_PER_PIECE, threads or usable_cores()
            for sampler in self.samplers:
                if hasattr(sampler, "threads"):  # its draws are the same at any number
                    sampler.threads = max(1, min(n_threads, usable_cores()) // len(chains))
        else:
            self.samplers = [
                RemoteChain(problem, chain.snapshot, executor, self._closed) for chain in chains
            ]
            self._work_per_piece, n_threads = REMOTE_PIECES * _WORK_PER_PIECE, len(chains)
        self._threads = Threads(min(n_threads, len(chains)))

    def advance(
        self,
        goals: Sequence[int],
        thin: int,
        until_work: float,
        show: Callable[[int, int], None],
        should_pause: Callable[[], bool],
    ) -> bool:
        """Take each chain to its goal in sweeps, keeping every `thin`-th draw, or none for 0.

        Returns False if it paused first. Either way, no chain is then running.
        """
        reached = [sampler.sweeps for sampler in self.samplers]

        def has_further(chain: int) -> bool:
            return reached[chain] < goals[chain] and self.samplers[chain].work < until_work

        def start_piece(chain: int) -> None:
            if thin and len(self._pieces[chain]) == 1:  # its first draws show how large one is
                (kept,), to_come = self._pieces[chain], (goals[chain] - reached[chain]) // thin
                require_room_for_draws(len(goals) * (len(kept) + to_come), kept.nbytes / len(kept))
            piece = partial(self._run_piece, chain, goals[chain], thin, until_work)
            self._running[self._threads.submit(piece)] = chain

        for chain in filter(has_further, range(len(goals))):
            start_piece(chain)
        while self._running:
            for future in wait(self._running, POLL_SECONDS, FIRST_COMPLETED).done:
                chain = self._running.pop(future)
                future.result()
                reached[chain] = self.samplers[chain].sweeps
                if has_further(chain) and not should_pause():
                    start_piece(chain)
            show(sum(reached), sum(goals))
        return not any(map(has_further, range(len(goals))))

    def _run_piece(self, chain: int, goal: int, thin: int, until_work: float) -> None:
        sampler = self.samplers[chain]
        tables = sampler.advance(goal, min(sampler.work + self._work_per_piece, until_work), thin)
        if thin:
            lag = (sampler.sweeps - goal) % thin
            self._snapshots[chain] = replace(self._snapshots[chain], lag=lag)
        if tables is not None:
            self._pieces[chain].append(Records(*tables))

    @property
    def has_draws(self) -> bool:
        return any(self._pieces)

    @property
    def n_draws(self) -> int:
        """The number of draws that every chain has reached."""
        return min(sum(map(len, pieces)) for pieces in self._pieces)

    def goals(self, more_draws: int, thin: int) -> tuple[int, ...]:
        """The sweep at which each chain will have so many more than `n_draws`."""
        wanted = self.n_draws + more_draws
        return tuple(
            sampler.sweeps - snapshot.lag + (wanted - sum(map(len, pieces))) * thin
            for snapshot, sampler, pieces in zip(
                self._snapshots, self.samplers, self._pieces, strict=True
            )
        )

    @property
    def n_bytes(self) -> int:
        return sum(piece.nbytes for pieces in self._pieces for piece in pieces)

    def histories(self, *, with_states: bool) -> list[ChainHistory]:
        self._pieces = [[Records.join(pieces)] if pieces else [] for pieces in self._pieces]
        return [
            ChainHistory(replace(snapshot, state=sampler.state() if with_states else None), *pieces)
            for snapshot, sampler, pieces in zip(
                self._snapshots, self.samplers, self._pieces, strict=True
            )
        ]

    def retire(self) -> tuple[Snapshot, ...]:
        """Snapshots of the chains with draws. Each chain is freed as it is saved, to save room."""
        snapshots = [replace(it, state=self.samplers.pop(0).state()) for it in self._snapshots]
        return tuple(it for it, pieces in zip(snapshots, self._pieces, strict=True) if pieces)

    def keep_only(self, kept: slice) -> None:
        self._pieces = [[Records.join(pieces)[kept]] for pieces in self._pieces]

    def close(self, *, wait: bool = False) -> None:
        """A thread that is still busy ends after its present piece."""
        self._closed.set()
        self._threads.close(wait=wait)
