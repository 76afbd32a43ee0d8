"""Whether a mixture's chains have converged."""

import numpy as np

from bnpfast.data.landmarks import checked_points
from bnpfast.diagnostics import COUNT_TARGET, CURVE_TARGET, Check, diagnose, judge
from bnpfast.mixture.curves import curves
from bnpfast.mixture.named_draws import cluster_counts
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.running.problem import Run


def check_counts(problem: MixtureProblem, run: Run) -> Check:
    counts = cluster_counts(run.records, run.shape)
    per_group = np.moveaxis(counts["n_clusters"], -1, 0)
    totals = np.stack([counts["n_clusters_total"], counts["n_shared"]])
    names = [
        "the total number of clusters",
        "the number of shared clusters",
        *(f"the number of clusters in group {label!r}" for label in problem.roster.labels),
    ]
    figures = diagnose(np.concatenate([totals, per_group]))
    return judge("cluster counts", figures, COUNT_TARGET, names.__getitem__)


def check_density(problem: MixtureProblem, run: Run) -> Check:
    x, labels = checked_points(problem.data), problem.roster.labels
    figures = np.empty((len(labels), len(x), 2))
    for place, block in curves(problem, run, "density", x).blocks():
        figures[place] = diagnose(block.reshape(*block.shape[:2], *run.shape))

    def describe(group: int, point: int) -> str:
        return f"the density of group {labels[group]!r} at {x[point]:.6g}"

    return judge("density", figures, CURVE_TARGET, describe)
