"""Exact draws of a process's parameters and of the partition of the rows, for any kernel."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bnpfast._base.arrays import LabelArray, SizeArray
from bnpfast._core import prior as core
from bnpfast.model.priors import SMALLEST_DRAW, Beta, draw_parameter
from bnpfast.model.processes import PitmanYor, Process, Stable, mixture_tilt
from bnpfast.model.sharing import Hierarchical
from bnpfast.prior.hierarchy import concentration_of, draw_scale


@dataclass(frozen=True, eq=False)
class Partition:
    labels: LabelArray
    later_labels: LabelArray  # (group, row) of further rows from the same measures
    truth: dict[str, Any]  # parameters and counts, under the names of a posterior's draws


def draw_partition(
    process: Process,
    sharing: Hierarchical | float | Beta,
    sizes: SizeArray,
    rng: np.random.Generator,
    n_later: int = 0,
) -> Partition:
    """`sharing` is a hierarchy, or the urns' z. No parameter of the process is left out."""
    if isinstance(sharing, Hierarchical):
        kind, truth = core.HIERARCHY, {"concentration": draw_scale(concentration_of(sharing), rng)}
    else:
        kind, truth = core.URNS, {"z": draw_parameter(sharing, rng)}
    truth |= _draw_process_parameters(process, rng)
    tilt = 0.0 if isinstance(process, Stable) else float(mixture_tilt(process))
    mass = truth.get("mass", 1.0) * (tilt ** truth["sigma"] if tilt else 1)
    # Beyond these bounds, the law of the partition is that of the limit.
    mass = min(max(mass, SMALLEST_DRAW), 1 / SMALLEST_DRAW)
    labels, by_group, total, shared = core.draw_partition(
        {"z": 0, "concentration": 0, **truth, "mass": mass, "tilted": tilt > 0, "sharing": kind},
        sizes,
        n_later=n_later,
        seed=int(rng.integers(2**63)),
    )
    counts = {
        "n_clusters": by_group.astype(np.int64),
        "n_clusters_total": total,
        "n_shared": shared,
    }
    n_rows = len(labels) - len(sizes) * n_later
    return Partition(labels[:n_rows], labels[n_rows:].reshape(len(sizes), n_later), truth | counts)


def _draw_process_parameters(process: Process, rng: np.random.Generator) -> dict[str, float]:
    drawn = {"sigma": 0.0} | {
        name: draw_parameter(getattr(process, name), rng)
        for name in ("sigma", "mass", "strength")
        if hasattr(process, name)
    }
    if isinstance(process, PitmanYor):
        drawn["mass"] = drawn["sigma"] * rng.standard_gamma(drawn["strength"] / drawn["sigma"])
    return drawn
