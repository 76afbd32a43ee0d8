from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

MOST_ROWS: int

def draw_partition(
    measures: Mapping[str, float], sizes: NDArray[np.uintp], *, n_later: int, seed: int
) -> tuple[NDArray[np.int32], NDArray[np.uintp], int, int]: ...
def log_count_chance(process: Mapping[str, object], n: int, k: int, *, valley: float) -> float: ...
def tie_factor(process: Mapping[str, object], z: float) -> float: ...
