"""What the runner needs of a model."""

from typing import Protocol, Self, runtime_checkable

from bnpfast._core.columns import Columns, Tables
from bnpfast.data.input.groups import Roster
from bnpfast.results.records import Records
from bnpfast.results.run import Snapshot


class Sampler(Protocol):
    """Any model's chain; `bnp_chain_advance` and `bnp_chain_restore` document it."""

    @property
    def sweeps(self) -> int: ...
    @property
    def work(self) -> float: ...
    def advance(self, until_sweep: int, until_work: float, thin: int) -> Tables | None: ...
    def state(self) -> bytes: ...


class LocalSampler(Sampler, Protocol):
    def restore(self, state: bytes) -> None: ...


@runtime_checkable
class Threaded(Protocol):
    """A chain that can share a sweep among threads, with the same draws at any number of them."""

    threads: int


class Problem(Protocol):
    """A model with its defaults resolved, and its data. Its `saving.py` maps it to a file."""

    @property
    def roster(self) -> Roster: ...
    @property
    def has_data(self) -> bool: ...
    @property
    def draw_columns(self) -> Columns: ...
    @property
    def held_bytes(self) -> float:
        """The memory that an open-ended run aims to keep all of its draws within."""

    def without_data(self) -> Self: ...
    def start_chain(self, index: int, seed: int) -> LocalSampler:
        """The same arguments must give the same chain."""

    def check_draws(self, records: Records) -> None:
        """Raise ValueError if they could not have come from this problem."""


@runtime_checkable
class Trimmable(Protocol):
    """A problem that holds much that its chains never read, which need not travel with them."""

    def for_chains(self) -> Problem: ...


def open_chain(problem: Problem, snapshot: Snapshot) -> Sampler:
    sampler = problem.start_chain(snapshot.index, snapshot.seed)
    if snapshot.state is not None:
        sampler.restore(snapshot.state)
    return sampler
