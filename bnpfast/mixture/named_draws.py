"""Turns the core's tables into the arrays that users read by name."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnpfast._base.arrays import FloatArray
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.model.processes import PitmanYor
from bnpfast.results.records import Records
from bnpfast.results.run import Run


def cluster_counts(records: Records, shape: tuple[int, int]) -> dict[str, NDArray[np.int64]]:
    """`shape` is (chain, draw)."""
    counts = {
        "n_clusters": records.group("n_clusters").reshape(*shape, -1),
        "n_clusters_total": records.draw("n_clusters").reshape(shape),
        "n_shared": records.draw("n_shared").reshape(shape),
    }
    return {name: values.astype(np.int64) for name, values in counts.items()}


def named_draws(problem: MixtureProblem, run: Run) -> dict[str, NDArray[Any]]:
    records, shape, process = run.records, run.shape, problem.model.process
    base = records.parameters("draws")
    names = ["sigma", "z", "mass", *(["strength"] if isinstance(process, PitmanYor) else [])]
    named_base = problem.kernel.named_base(base, [column.scaling for column in problem.columns])
    draws: dict[str, NDArray[Any]] = {
        **{name: records.draw(name).reshape(shape) for name in names},
        **{name: values.reshape(shape + values.shape[1:]) for name, values in named_base.items()},
        **cluster_counts(records, shape),
        "shared_weight": _shared_weight(records).reshape(*shape, -1),
    }
    for values in draws.values():
        values.flags.writeable = False
    return draws


def _shared_weight(records: Records) -> FloatArray:
    n_draws, n_groups, _ = records.groups.shape
    urn, weight, members = (records.atom(c) for c in ("urn", "weight", "n_groups"))
    # One more column after the urns collects the shared clusters.
    column = np.where(members > 1, n_groups + 1, urn.astype(np.intp))
    cell = records.draw_of_atoms * (n_groups + 2) + column
    sums = np.bincount(cell, weight, n_draws * (n_groups + 2)).reshape(n_draws, -1)
    share = records.group("share")
    shared = share * sums[:, -1:]
    total = shared + share * sums[:, :1] + sums[:, 1:-1]
    return np.divide(shared, total, out=np.zeros_like(total), where=total > 0)
