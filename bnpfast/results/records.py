"""The draws that chains keep, and a run of them with enough to take its chains further."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Literal, Self, TypeAlias

import numpy as np

from bnpfast._base.arrays import BoolArray, FloatArray, IndexArray
from bnpfast._core.columns import KERNEL_PREFIX, Columns

Ending: TypeAlias = Literal["finished", "budget", "interrupt"]


@dataclass(frozen=True, eq=False)
class Records:
    """The four tables of `bnp_draws`, and the names of their columns."""

    draws: FloatArray  # (draw, column), starting with its number of atoms
    groups: FloatArray  # (draw, group, column)
    atoms: FloatArray  # (atom, column), draw by draw
    parts: FloatArray  # (part, column), starting with its draw
    columns: Columns

    # ---- Columns ----

    def draw(self, name: str) -> FloatArray:
        return self.draws[:, self.columns["draws"].index(name)]

    def group(self, name: str) -> FloatArray:
        return self.groups[..., self.columns["groups"].index(name)]

    def atom(self, name: str) -> FloatArray:
        return self.atoms[:, self.columns["atoms"].index(name)]

    def part(self, name: str) -> FloatArray:
        return self.parts[:, self.columns["parts"].index(name)]

    def parameters(self, table: str) -> FloatArray:
        """The kernel's columns: the base measure for "draws", or an atom for "atoms" or "parts"."""
        values: FloatArray = getattr(self, table)
        return values[:, self._first_parameter(table) :]

    def with_parameters(self, columns: Columns, **parameters: FloatArray) -> "Records":
        """The same draws under another kernel, given its columns of each table."""
        tables = {
            table: np.hstack([getattr(self, table)[:, : self._first_parameter(table)], values])
            for table, values in parameters.items()
        }
        return replace(self, columns=columns, **tables)

    def _first_parameter(self, table: str) -> int:
        return next(i for i, n in enumerate(self.columns[table]) if n.startswith(KERNEL_PREFIX))

    @property
    def atom_counts(self) -> IndexArray:
        return self.draws[:, 0].astype(np.intp)

    @property
    def first_atoms(self) -> IndexArray:
        return np.cumsum(self.atom_counts) - self.atom_counts

    @property
    def draw_of_atoms(self) -> IndexArray:
        return np.repeat(np.arange(len(self)), self.atom_counts)

    @property
    def tables(self) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
        return self.draws, self.groups, self.atoms, self.parts

    @property
    def nbytes(self) -> int:
        return sum(table.nbytes for table in self.tables)

    # ---- Draws ----

    def __len__(self) -> int:
        return len(self.draws)

    def __getitem__(self, kept: slice | BoolArray) -> "Records":
        is_kept = np.zeros(len(self), bool)
        is_kept[kept] = True
        if is_kept.all():
            return self
        atoms = self.atoms.compress(np.repeat(is_kept, self.atom_counts), axis=0)
        parts = self._parts_renumbered(np.where(is_kept, np.cumsum(is_kept) - 1, -1))
        return Records(self.draws[is_kept], self.groups[is_kept], atoms, parts, self.columns)

    def in_pieces(self, length: int) -> Iterator["Records"]:
        """So many consecutive draws at a time, without copying their atoms."""
        cuts = np.arange(length, len(self), length)
        parts = self._parts_renumbered(np.arange(len(self)) % length)
        for tables in zip(
            np.split(self.draws, cuts),
            np.split(self.groups, cuts),
            np.split(self.atoms, self.first_atoms[cuts]),
            np.split(parts, np.searchsorted(self.parts[:, :1].ravel(), cuts)),
            strict=True,
        ):
            yield Records(*tables, self.columns)

    def spread_over(self, most: int) -> "Records":
        """At most so many draws, evenly spaced."""
        return self[:: -(-len(self) // max(most, 1))]

    @classmethod
    def join(cls, pieces: Sequence[Self]) -> Self:
        if len(pieces) == 1:
            return pieces[0]
        draws, groups, atoms, parts = map(
            np.concatenate, zip(*(piece.tables for piece in pieces), strict=True)
        )
        if len(parts) > 0:
            firsts = np.cumsum([0, *map(len, pieces[:-1])])
            parts[:, 0] += firsts.repeat([len(piece.parts) for piece in pieces])
        return cls(draws, groups, atoms, parts, pieces[0].columns)

    def _parts_renumbered(self, numbers: IndexArray) -> FloatArray:
        """Given each draw's new number, or -1 to drop it."""
        if len(self.parts) == 0:
            return self.parts
        new = numbers[self.parts[:, 0].astype(np.intp)]
        return np.column_stack([new[new >= 0], self.parts[new >= 0, 1:]])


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
