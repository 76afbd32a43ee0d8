"""Turns the core's tables into the arrays that users read by name."""

import numpy as np
from numpy.typing import NDArray

from bnpfast._base.arrays import AnyArray
from bnpfast.mixture.hierarchy import maps
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.model.processes import PitmanYor
from bnpfast.results.records import Records, Run


def _cluster_counts(records: Records, shape: tuple[int, int]) -> dict[str, NDArray[np.int64]]:
    """`shape` is (chain, draw)."""
    counts = {
        "n_clusters": records.group("n_clusters").reshape(*shape, -1),
        "n_clusters_total": records.draw("n_clusters").reshape(shape),
        "n_shared": records.draw("n_shared").reshape(shape),
    }
    return {name: values.astype(np.int64) for name, values in counts.items()}


def named_draws(problem: MixtureProblem, run: Run) -> dict[str, AnyArray]:
    records, shape, process = run.records, run.shape, problem.model.process
    base = records.parameters("draws")
    names = ["sigma", "z", "mass"] if problem.sharing == "urns" else ["sigma", "mass"]
    names += ["strength"] if isinstance(process, PitmanYor) else []
    named_base = problem.kernel.named_base(base, problem.scalings)
    draws: dict[str, AnyArray] = {
        **{name: records.draw(name).reshape(shape) for name in names},
        **{name: values.reshape(shape + values.shape[1:]) for name, values in named_base.items()},
        **_cluster_counts(records, shape),
        "shared_weight": problem.measures(records).shared_weight().reshape(*shape, -1),
    }
    if problem.sharing == "hierarchy":
        for name, values in maps.named_draws(problem, records).items():
            draws[name] = values.reshape(shape + values.shape[1:])
    for values in draws.values():
        values.flags.writeable = False
    return draws
