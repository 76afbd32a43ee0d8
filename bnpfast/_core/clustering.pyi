from bnpfast._base.arrays import FloatArray, LabelArray

LOSSES: dict[str, int]

def search(
    labels: LabelArray, weights: FloatArray | None, *, loss: int, seed: int
) -> LabelArray: ...
def distances(
    labels: LabelArray, weights: FloatArray | None, estimate: LabelArray, *, loss: int
) -> FloatArray: ...
def coclustering(labels: LabelArray) -> FloatArray: ...
