"""What the runner needs of a model."""

from abc import ABC, abstractmethod
from typing import Any, Protocol, Self

from bnpfast._core.columns import Columns, Tables
from bnpfast._core.threads import interruptible
from bnpfast.data.input.groups import Roster
from bnpfast.results.records import Records, Snapshot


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


class Problem(ABC):
    """A model with its defaults resolved, and its data. Its `saving.py` maps it to a file."""

    model: Any
    roster: Roster

    @property
    @abstractmethod
    def has_data(self) -> bool: ...
    @property
    @abstractmethod
    def draw_columns(self) -> Columns: ...
    @abstractmethod
    def without_data(self) -> Self: ...

    @abstractmethod
    def start_chain(self, index: int, seed: int) -> LocalSampler:
        """The same arguments must give the same chain."""

    @abstractmethod
    def check_draws(self, records: Records) -> None:
        """Raise ValueError if they could not have come from this problem."""

    def held_bytes(self) -> float:
        """The memory that an open-ended run aims to keep all of its draws within."""
        return 256e6

    def with_warm_up_limit(self, work: float) -> Self:
        """Its chains cut short any warm-up on subsamples, once they have spent this much."""
        return self

    def for_chains(self) -> Self:
        """Without whatever its chains never read, which need not travel with them."""
        return self


@interruptible
def open_chain(problem: Problem, snapshot: Snapshot) -> Sampler:
    sampler = problem.start_chain(snapshot.index, snapshot.seed)
    if snapshot.state is not None:
        sampler.restore(snapshot.state)
    return sampler
