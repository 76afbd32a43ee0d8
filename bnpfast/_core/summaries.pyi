from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from bnpfast._base.arrays import FloatArray

CURVES: dict[str, int]
PARTS: dict[str, int]

@final
class Measures:
    def __new__(cls, tables: tuple[FloatArray, ...], family: int, dimension: int) -> Self: ...
    def check(self) -> None: ...
    def group_atoms(self, group: int) -> FloatArray: ...
    def shared_weight(self) -> FloatArray: ...
    def common_mass(self) -> FloatArray: ...
    def curves(
        self, curve: int, points: FloatArray, *, first_group: int, n_groups: int, part: int
    ) -> FloatArray: ...
    def sample(self, counts: NDArray[np.uintp], *, group: int, seed: int) -> FloatArray: ...
    def log_likelihood(
        self, groups: NDArray[np.uintp], lower: FloatArray, upper: FloatArray | None
    ) -> FloatArray: ...
    def leave_one_out(
        self,
        groups: NDArray[np.uintp],
        lower: FloatArray,
        upper: FloatArray | None,
        first_entry: int,
        counts: FloatArray | None,
    ) -> FloatArray: ...
    def labels(
        self, groups: NDArray[np.uintp], lower: FloatArray, upper: FloatArray | None, seed: int
    ) -> NDArray[np.int32]: ...
    def membership(
        self,
        groups: NDArray[np.uintp],
        lower: FloatArray,
        upper: FloatArray | None,
        n_clusters: int,
        starts: NDArray[np.uintp],
        clusters: NDArray[np.uintp],
        shares: FloatArray,
    ) -> FloatArray: ...

def moments(atoms: FloatArray, family: int, dimension: int) -> FloatArray: ...
def pareto_harmonic_means(log_likelihood: FloatArray) -> FloatArray: ...
