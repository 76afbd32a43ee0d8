"""What a run of chains leaves: their draws, and enough to take them further."""

from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Literal, TypeAlias

from bnpfast.results.records import Records

Ending: TypeAlias = Literal["finished", "budget", "interrupt"]


@dataclass(frozen=True)
class Snapshot:
    """Enough to take up a chain where it was left, or to start it if it has no state."""

    index: int
    seed: int
    state: bytes | None = None
    lag: int = 0  # sweeps since the last draw that was kept


@dataclass(frozen=True, eq=False)
class Run:
    """Equally many draws from each of some chains."""

    records: Records  # chain by chain
    n_chains: int
    thin: int
    ending: Ending
    snapshots: tuple[Snapshot, ...] = ()  # none if the chains cannot go on
    ahead: tuple[Records | None, ...] = ()  # each one's further draws, if they stopped unevenly

    def __post_init__(self) -> None:
        is_even = 1 <= self.n_chains <= len(self.records) and len(self.records) % self.n_chains == 0
        lengths = {len(self.snapshots), len(self.ahead)}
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
        return replace(self, snapshots=(), ahead=())
