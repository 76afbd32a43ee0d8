from typing import Self, final

from bnpfast._base.arrays import FloatArray, LabelArray, SizeArray

CURVES: dict[str, int]
PARTS: dict[str, int]

@final
class Measures:
    def __new__(
        cls,
        tables: tuple[FloatArray, ...],
        family: int,
        dimension: int,
        sharing: str = ...,
        maps: FloatArray | None = None,
    ) -> Self: ...
    def check(self) -> None: ...
    def group_atoms(self, group: int) -> FloatArray: ...
    def shared_weight(self) -> FloatArray: ...
    def common_mass(self) -> FloatArray: ...
    def curves(
        self,
        curve: int,
        points: FloatArray,
        *,
        first_group: int,
        n_groups: int,
        part: int,
        atom_ratio: float = 0.0,
    ) -> FloatArray: ...
    def moments(
        self, maps: FloatArray | None, *, first_group: int, n_groups: int
    ) -> FloatArray: ...
    def sample(self, counts: SizeArray, *, group: int, seed: int) -> FloatArray: ...
    def log_likelihood(
        self, groups: SizeArray, lower: FloatArray, upper: FloatArray | None
    ) -> FloatArray: ...
    def leave_one_out(
        self,
        groups: SizeArray,
        lower: FloatArray,
        upper: FloatArray | None,
        first_entry: int,
        counts: FloatArray | None,
    ) -> FloatArray: ...
    def labels(
        self, groups: SizeArray, lower: FloatArray, upper: FloatArray | None, seed: int
    ) -> LabelArray: ...
    def membership(
        self,
        groups: SizeArray,
        lower: FloatArray,
        upper: FloatArray | None,
        n_clusters: int,
        starts: SizeArray,
        clusters: SizeArray,
        shares: FloatArray,
    ) -> FloatArray: ...

def moments(atoms: FloatArray, family: int, dimension: int) -> FloatArray: ...
def pareto_harmonic_means(log_likelihood: FloatArray) -> FloatArray: ...
