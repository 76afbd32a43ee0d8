from collections.abc import Mapping, Sequence
from typing import Any, Self, final

from typing_extensions import disjoint_base

from bnpfast._base.arrays import FloatArray, LabelArray, SizeArray
from bnpfast._core.columns import Columns, Tables

LARGEST_VALUE: float
SCALE_RANGE: tuple[float, float]
WIDEST_LOG_STRETCH: float
MOST_REGIMES: int
MOST_BLOCK_COLUMNS: int
PROCESS_FAMILIES: dict[str, int]
KERNEL_FAMILIES: dict[str, int]
MOST_DIMENSIONS: dict[str, int]

def instruction_sets() -> list[str]: ...
def robust_centre_and_spread(
    ordered: FloatArray, counts: FloatArray | None = None
) -> tuple[float, float]: ...
def default_shift(smallest_group: int) -> float: ...
def default_model(
    family: int = ..., dimension: int = 1, n_rows: int = 1, urns: bool = False
) -> tuple[dict[str, Any], list[dict[str, float]], dict[str, dict[str, Any]]]: ...

@disjoint_base
class _AnyChain:
    @property
    def sweeps(self) -> int: ...
    @property
    def work(self) -> float: ...
    def advance(self, until_sweep: int, until_work: float, thin: int) -> Tables | None: ...
    def state(self) -> bytes: ...
    def restore(self, state: bytes) -> None: ...

@final
class Chain(_AnyChain):
    schedule: dict[str, float]
    threads: int
    def __new__(
        cls,
        process: Mapping[str, object],
        base: Sequence[Mapping[str, float]],
        group_sizes: SizeArray,
        lower: FloatArray,
        upper: FloatArray | None = None,
        counts: FloatArray | None = None,
        edges: FloatArray | None = None,
        by_cells: bool = False,
        *,
        seed: int,
        start_shared: bool,
        start_fragmented: bool,
        columns: Columns,
        hierarchy: Mapping[str, Any] | None = None,
        family: int = ...,
        dimension: int = 1,
        borrowed_stride: int = 0,
        instruction_set: bytes | None = None,
    ) -> Self: ...
    @property
    def trajectory_acceptance(self) -> float: ...
    def limit_warm_up(self, work: float) -> None: ...
    def regress(
        self,
        basis: FloatArray,
        blocks: Sequence[Mapping[str, Any]],
        start: FloatArray,
        *,
        n_regimes: int,
        n_group_columns: int,
        shift: Mapping[str, Any],
        shift_unit: float,
    ) -> None: ...
    def labels(self) -> LabelArray: ...
    def set_values(self, values: FloatArray) -> None: ...

def diagnose(traces: FloatArray) -> FloatArray: ...
def log_marginal(
    base: Sequence[Mapping[str, float]], values: FloatArray, family: int = ..., dimension: int = 1
) -> float: ...
