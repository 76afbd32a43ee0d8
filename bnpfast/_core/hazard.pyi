from collections.abc import Mapping
from typing import Self, final

from bnpfast._base.arrays import BoolArray, FloatArray, SizeArray
from bnpfast._core.columns import Columns
from bnpfast._core.native import _AnyChain

MOST_CAUSES: int
MOST_COVARIATES: int
N_KNOTS: int
LEAST_PIVOT: float
TREND_STEPS: int
DECAY_RATES: tuple[float, float]
DEFAULT_SCHEDULE: dict[str, float]
FAMILIES: dict[str, int]
SHARINGS: dict[str, int]
CURVES: dict[str, int]

@final
class Target:
    def __new__(
        cls,
        model: Mapping[str, object],
        sizes: SizeArray,
        times: FloatArray,
        events: BoolArray,
        entries: FloatArray | None = None,
        lowers: FloatArray | None = None,
        covariates: FloatArray | None = None,
        coefficients: FloatArray | None = None,
    ) -> Self: ...

@final
class Chain(_AnyChain):
    def __new__(
        cls,
        targets: tuple[Target, ...],
        *,
        columns: Columns,
        seed: int,
        start_shared: bool,
        schedule: dict[str, float] | None = None,
        instruction_set: bytes | None = None,
    ) -> Self: ...

def curves(
    tables: tuple[FloatArray, ...],
    points: FloatArray,
    *,
    curve: int,
    rate: float,
    pivot: float = 0.0,
    first_group: int,
    n_groups: int,
) -> FloatArray: ...
