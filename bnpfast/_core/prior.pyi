from collections.abc import Mapping

from bnpfast._base.arrays import LabelArray, SizeArray

MOST_ROWS: int
URNS: int
HIERARCHY: int

def draw_partition(
    measures: Mapping[str, float], sizes: SizeArray, *, n_later: int, seed: int
) -> tuple[LabelArray, SizeArray, int, int]: ...
def log_count_chance(process: Mapping[str, object], n: int, k: int, *, valley: float) -> float: ...
def tie_factor(process: Mapping[str, object], z: float) -> float: ...
