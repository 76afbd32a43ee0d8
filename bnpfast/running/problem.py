"""What the runner needs of a model, and what it hands back."""

from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Literal, Protocol, Self, TypeAlias, runtime_checkable

from bnpfast._arrays import FloatArray
from bnpfast.data.groups import Roster
from bnpfast.records import Records
from bnpfast.storage.codec import saved

Tables: TypeAlias = tuple[FloatArray, FloatArray, FloatArray]
Ending: TypeAlias = Literal["finished", "budget", "interrupt"]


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
    """A model with its defaults resolved, and its data. It is a frozen dataclass marked `saved`."""

    @property
    def roster(self) -> Roster: ...
    @property
    def has_data(self) -> bool: ...
    @property
    def held_bytes(self) -> float:
        """The memory that an open-ended run aims to keep all of its draws within."""

    def without_data(self) -> Self: ...
    def start_chain(self, index: int, seed: int) -> LocalSampler:
        """The same arguments must give the same chain."""

    def check_draws(self, records: Records) -> None:
        """Raise ValueError if they could not have come from this problem."""


@runtime_checkable
class Bulky(Protocol):
    """A problem that holds much that its chains never read, which need not travel with them."""

    def for_chains(self) -> Problem: ...


@saved
@dataclass(frozen=True)
class Bookmark:
    """Enough to take up a chain where it was left, or to start it if it has no state."""

    index: int
    seed: int
    state: bytes | None = None
    lag: int = 0  # sweeps since the last draw that was kept

    def open(self, problem: Problem) -> Sampler:
        sampler = problem.start_chain(self.index, self.seed)
        if self.state is not None:
            sampler.restore(self.state)
        return sampler


@saved
@dataclass(frozen=True, eq=False)
class Run:
    """Equally many draws from each of some chains."""

    records: Records  # chain by chain
    n_chains: int
    thin: int
    ending: Ending
    bookmarks: tuple[Bookmark, ...] = ()  # none if the chains cannot go on
    ahead: tuple[Records | None, ...] = ()  # each one's further draws, if they stopped unevenly

    def __post_init__(self) -> None:
        is_even = 1 <= self.n_chains <= len(self.records) and len(self.records) % self.n_chains == 0
        lengths = {len(self.bookmarks), len(self.ahead)}
        if not (is_even and self.thin >= 1 and lengths <= {0, self.n_chains}):
            raise ValueError("the draws do not match the chains")

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_chains, len(self.records) // self.n_chains

    def by_chain(self) -> list[Records]:
        """All that each chain has drawn."""
        n_chains, n_draws = self.shape
        even = [self.records[chain * n_draws : (chain + 1) * n_draws] for chain in range(n_chains)]
        return [
            own if further is None else Records.join([own, further])
            for own, further in zip_longest(even, self.ahead)
        ]

    def without_chains(self) -> "Run":
        return replace(self, bookmarks=(), ahead=())
