"""A chain that makes its sweeps wherever an executor sends them.

Its whole state travels with each piece, so workers keep nothing and any of them may die.
"""

from concurrent.futures import Executor
from dataclasses import replace

from bnpfast.running.problem import Bookmark, Problem, Tables

REMOTE_PIECES = 50  # local pieces in one that travels


def _advance(
    problem: Problem, bookmark: Bookmark, until_sweep: int, until_work: float, thin: int
) -> tuple[Tables | None, bytes, int, float]:
    sampler = bookmark.open(problem)
    tables = sampler.advance(until_sweep, until_work, thin)
    return tables, sampler.state(), sampler.sweeps, sampler.work


class RemoteChain:
    def __init__(self, problem: Problem, bookmark: Bookmark, executor: Executor) -> None:
        self._problem, self._bookmark, self._executor = problem, bookmark, executor
        _, self._state, self.sweeps, self.work = _advance(problem, bookmark, 0, 0, 0)

    def advance(self, until_sweep: int, until_work: float, thin: int) -> Tables | None:
        bookmark = replace(self._bookmark, state=self._state)
        piece = self._executor.submit(
            _advance, self._problem, bookmark, until_sweep, until_work, thin
        )
        tables, self._state, self.sweeps, self.work = piece.result()
        return tables

    def state(self) -> bytes:
        return self._state
