from collections.abc import Mapping
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from bnpfast._arrays import FloatArray

DECAY_RATES: tuple[float, float]
DEFAULT_SCHEDULE: dict[str, float]
FAMILIES: dict[str, int]
CURVES: dict[str, int]
DRAW_COLUMNS: dict[str, int]
GROUP_COLUMNS: dict[str, int]

@final
class Target:
    def __new__(
        cls, model: Mapping[str, object], sizes: NDArray[np.uintp], times: FloatArray
    ) -> Self: ...

@final
class Chain:
    def __new__(
        cls,
        target: Target,
        *,
        seed: int,
        start_shared: bool,
        schedule: dict[str, float] | None = None,
        instruction_set: bytes | None = None,
    ) -> Self: ...
    @property
    def sweeps(self) -> int: ...
    @property
    def work(self) -> float: ...
    def advance(
        self, until_sweep: int, until_work: float, thin: int
    ) -> tuple[FloatArray, FloatArray, FloatArray] | None: ...
    def state(self) -> bytes: ...
    def restore(self, state: bytes) -> None: ...

def curves(
    draws: FloatArray,
    groups: FloatArray,
    atoms: FloatArray,
    points: FloatArray,
    *,
    curve: int,
    rate: float,
    first_group: int,
    n_groups: int,
) -> FloatArray: ...
