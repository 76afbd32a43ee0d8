"""Draws of the cluster labels of a bounded number of rows, which stand for all of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bnpfast._arrays import FloatArray
from bnpfast._core import native
from bnpfast.data.entries import Entries
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.mixture.row_functions import block_slices
from bnpfast.records import Records

_FEWEST_ANCHORS, _ANCHORS_PER_CLUSTER, _MOST_ANCHORS = 4000, 20, 100_000
_LABELS, _FEWEST_DRAWS, _MOST_DRAWS = 3_000_000, 200, 100_000
_SUBSAMPLE_DRAWS = 250
_SCOUTING_DRAWS = 2


@dataclass(frozen=True, eq=False)
class Anchors:
    entries: NDArray[np.intp]  # increasing; one with a count may recur
    weights: FloatArray | None  # the rows that each stands for, or None if every row is here
    records: Records  # the draws that were used
    labels: NDArray[np.int32]  # (draw, anchor)


def draw_labels(problem: MixtureProblem, records: Records, rows: Entries) -> NDArray[np.int32]:
    """The seed is fixed, so that a posterior always gives the same answer."""
    return problem.measures(records).labels(*rows.query, seed=0)


def draw_anchors(problem: MixtureProblem, records: Records) -> Anchors:
    entries = problem.data.entries()
    wanted = _ANCHORS_PER_CLUSTER * records.atom_counts.mean()
    wanted = float(np.clip(wanted, _FEWEST_ANCHORS, _MOST_ANCHORS))
    if problem.roster.n_rows <= wanted:
        chosen, weights = np.repeat(np.arange(len(entries)), entries.weights.astype(np.intp)), None
        n_draws = int(np.clip(_LABELS / len(chosen), _FEWEST_DRAWS, _MOST_DRAWS))
    else:
        chosen, weights = _subsample(entries, _rarity(problem, records, entries), wanted)
        n_draws = _SUBSAMPLE_DRAWS
    records = records.spread_over(n_draws)
    return Anchors(chosen, weights, records, draw_labels(problem, records, entries[chosen]))


def _rarity(problem: MixtureProblem, records: Records, entries: Entries) -> FloatArray:
    """One over the size of each entry's cluster, summed over a few draws."""
    records = records.spread_over(_SCOUTING_DRAWS)
    sizes = np.append(records.atoms[:, native.ATOM_COLUMNS["size"]], 1)
    firsts, counts = records.first_atoms[:, None], records.atom_counts[:, None]
    measures, rarity = problem.measures(records), np.empty(len(entries))
    for block in block_slices(len(entries), 8 * len(entries.lower)):
        labels = measures.labels(*entries[block].query, seed=1 + block.start)
        is_occupied = (labels >= 0) & (labels < counts)
        rarity[block] = (1 / sizes[np.where(is_occupied, firsts + labels, -1)]).sum(axis=0)
    return rarity


def _subsample(
    entries: Entries, rarity: FloatArray, wanted: float
) -> tuple[NDArray[np.intp], FloatArray]:
    """Half go evenly to the rows and half to the clusters, so that a rare one is not missed."""
    counts = entries.weights
    chances = np.minimum(wanted / 2 * (1 / counts.sum() + rarity / (counts @ rarity)), 1)
    copies = np.diff(np.floor(np.cumsum(counts * chances) + 0.5), prepend=0).astype(np.intp)
    chosen = np.repeat(np.arange(len(entries)), copies)
    return chosen, 1 / chances[chosen]
