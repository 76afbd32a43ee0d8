"""Gathers rows whose covariates have like effects, so that a few profiles can stand for all."""

import numpy as np

from bnpfast._base.arrays import FloatArray, IndexArray


def like_rows(
    terms: FloatArray, coefficients: FloatArray, most: int, tolerance: float = 0
) -> list[IndexArray]:
    """Halves the cluster that would add most to the error, along its longest axis.

    `terms` has shape (term, row), and `coefficients` (predictor, term, draw). The error is the
    sum of the cubed distances of the rows from their clusters' means, and `tolerance` is enough.
    """
    moments = np.einsum("cad,cbd->ab", coefficients, coefficients) / coefficients.shape[2]
    sizes, axes = np.linalg.eigh(moments)
    places = (axes * np.sqrt(sizes.clip(0))).T @ terms  # as far apart as their predictors are
    clusters = [_halves(places, np.arange(terms.shape[1]))]
    while len(clusters) < most:
        clusters.sort(key=lambda cluster: cluster[0])
        if sum(cluster[0] for cluster in clusters) <= tolerance:
            break
        clusters += [_halves(places, half) for half in clusters.pop()[1:]]
    return [np.concatenate(halves) for _, *halves in clusters]


def _halves(places: FloatArray, members: IndexArray) -> tuple[float, IndexArray, IndexArray]:
    """First, a measure of the cluster's error, which is 0 if it cannot be split."""
    offsets = places[:, members]
    offsets -= offsets.mean(axis=1, keepdims=True)
    is_high = np.linalg.eigh(offsets @ offsets.T)[1][:, -1] @ offsets > 0
    error = float(((offsets**2).sum(axis=0) ** 1.5).sum()) * (0 < is_high.sum() < len(members))
    return error, members[is_high], members[~is_high]
