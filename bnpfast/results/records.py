"""The draws that chains keep: a few numbers each, and their occupied atoms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bnpfast._base.arrays import FloatArray
from bnpfast.storage.codec import saved


@saved
@dataclass(frozen=True, eq=False)
class Records:
    """The core's three tables, whose columns `bnpfast.h` describes."""

    draws: FloatArray  # (draw, column)
    groups: FloatArray  # (draw, group, column)
    atoms: FloatArray  # (atom, column), draw by draw

    def __len__(self) -> int:
        return len(self.draws)

    def __getitem__(self, kept: slice | NDArray[np.bool_]) -> "Records":
        is_kept = np.zeros(len(self), bool)
        is_kept[kept] = True
        if is_kept.all():
            return self
        atoms = self.atoms.compress(np.repeat(is_kept, self.atom_counts), axis=0)
        return Records(self.draws[is_kept], self.groups[is_kept], atoms)

    def in_pieces(self, length: int) -> Iterator["Records"]:
        """Views of so many consecutive draws."""
        cuts = np.arange(length, len(self), length)
        draws, groups = np.split(self.draws, cuts), np.split(self.groups, cuts)
        return map(Records, draws, groups, np.split(self.atoms, self.first_atoms[cuts]))

    def spread_over(self, most: int) -> "Records":
        """At most so many draws, evenly spaced."""
        return self[:: -(-len(self) // max(most, 1))]

    @property
    def first_atoms(self) -> NDArray[np.intp]:
        return np.cumsum(self.atom_counts) - self.atom_counts

    @property
    def draw_of_atoms(self) -> NDArray[np.intp]:
        return np.repeat(np.arange(len(self)), self.atom_counts)

    @property
    def tables(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        return self.draws, self.groups, self.atoms

    @property
    def atom_counts(self) -> NDArray[np.intp]:
        return self.draws[:, 0].astype(np.intp)

    @property
    def nbytes(self) -> int:
        return sum(table.nbytes for table in self.tables)

    @classmethod
    def join(cls, pieces: Sequence[Self]) -> Self:
        if len(pieces) == 1:
            return pieces[0]
        return cls(
            np.concatenate([piece.draws for piece in pieces]),
            np.concatenate([piece.groups for piece in pieces]),
            np.concatenate([piece.atoms for piece in pieces]),
        )
