"""Draws of the cluster labels of a bounded number of rows, which stand for all of them."""

from dataclasses import dataclass, replace

import numpy as np

from bnpfast._base.arrays import BoolArray, FloatArray, IndexArray, LabelArray
from bnpfast.data.entries import Entries
from bnpfast.mixture.populations.tree import Tree
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.mixture.row_functions import block_slices
from bnpfast.results.records import Records

_FEWEST_ANCHORS, _ANCHORS_PER_CLUSTER, _MOST_ANCHORS = 4000, 20, 100_000
_LABELS, _FEWEST_DRAWS, _MOST_DRAWS = 3_000_000, 200, 100_000
_SUBSAMPLE_DRAWS = 250
_SCOUTING_DRAWS = 2
_FEWEST_STACKED_ROWS, _WIDEST_STACK = 10, 1.5  # the second in standard deviations


@dataclass(frozen=True, eq=False)
class Anchors:
    entries: IndexArray  # increasing; one with a count may recur
    weights: FloatArray | None  # the rows that each stands for, or None if every row is here
    records: Records  # the draws that were used
    atoms: LabelArray  # (draw, anchor)
    labels: LabelArray  # the same, but a merged stack of atoms has one label
    is_shared: BoolArray  # for each atom, whether its label has rows of several groups


def draw_labels(problem: MixtureProblem, records: Records, rows: Entries) -> LabelArray:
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
    atoms = draw_labels(problem, records, entries[chosen])
    is_shared = records.atom("n_groups") > 1
    return Anchors(chosen, weights, records, atoms, atoms, is_shared)


def with_stacks_merged(problem: MixtureProblem, anchors: Anchors, tree: Tree) -> Anchors:
    """An atom joins the largest of its population, if that lies under it in another urn."""
    records, atoms = anchors.records, anchors.atoms
    sizes, urns = records.atom("size"), records.atom("urn")
    kinds = tree.cut(None)[tree.leaves_of(records)] * len(records) + records.draw_of_atoms
    by_size = np.argsort(-sizes, kind="stable")
    _, firsts, kind_of = np.unique(kinds[by_size], return_index=True, return_inverse=True)
    roots = by_size[firsts][kind_of][np.argsort(by_size)]
    means, variances = problem.kernel.moments(records.parameters("atoms"))
    gaps = 2 * (means - means[roots]) ** 2 / (variances + variances[roots])
    is_on_top = gaps.max(axis=1) < _WIDEST_STACK**2
    joins = is_on_top & (urns != urns[roots]) & (sizes >= _FEWEST_STACKED_ROWS)
    roots = np.where(joins, roots, np.arange(len(roots)))
    is_stacked = np.bincount(roots)[roots] > 1
    if not is_stacked.any():
        return anchors
    positions = (roots - records.first_atoms[records.draw_of_atoms]).astype(np.int32)
    draws, labels = np.unique(records.draw_of_atoms[is_stacked]), atoms.copy()
    atoms = atoms[draws]
    is_occupied = (atoms >= 0) & (atoms < records.atom_counts[draws, None])
    merged = positions.take(records.first_atoms[draws, None] + atoms, mode="clip")
    labels[draws] = np.where(is_occupied, merged, atoms)
    return replace(anchors, labels=labels, is_shared=anchors.is_shared | is_stacked)


def _rarity(problem: MixtureProblem, records: Records, entries: Entries) -> FloatArray:
    """One over the size of each entry's cluster, summed over a few draws."""
    records = records.spread_over(_SCOUTING_DRAWS)
    sizes = np.append(records.atom("size"), 1)
    firsts, counts = records.first_atoms[:, None], records.atom_counts[:, None]
    measures, rarity = problem.measures(records), np.empty(len(entries))
    for block in block_slices(len(entries), 8 * len(entries.lower)):
        labels = measures.labels(*entries[block].query, seed=1 + block.start)
        is_occupied = (labels >= 0) & (labels < counts)
        rarity[block] = (1 / sizes[np.where(is_occupied, firsts + labels, -1)]).sum(axis=0)
    return rarity


def _subsample(
    entries: Entries, rarity: FloatArray, wanted: float
) -> tuple[IndexArray, FloatArray]:
    """Half go evenly to the rows and half to the clusters, so that a rare one is not missed."""
    counts = entries.weights
    chances = np.minimum(wanted / 2 * (1 / counts.sum() + rarity / (counts @ rarity)), 1)
    copies = np.diff(np.floor(np.cumsum(counts * chances) + 0.5), prepend=0).astype(np.intp)
    chosen = np.repeat(np.arange(len(entries)), copies)
    return chosen, 1 / chances[chosen]
