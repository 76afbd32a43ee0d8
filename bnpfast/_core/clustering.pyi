import numpy as np
from numpy.typing import NDArray

from bnpfast._base.arrays import FloatArray

LOSSES: dict[str, int]

def search(
    labels: NDArray[np.int32], weights: FloatArray | None, *, loss: int, seed: int
) -> NDArray[np.int32]: ...
def distances(
    labels: NDArray[np.int32], weights: FloatArray | None, estimate: NDArray[np.int32], *, loss: int
) -> FloatArray: ...
def coclustering(labels: NDArray[np.int32]) -> FloatArray: ...
