"""What the groups' own weights and versions of the atoms say together."""

import numpy as np

from bnpfast._base.arrays import FloatArray, IndexArray
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.results.records import Records


def member_moments(problem: MixtureProblem, records: Records) -> FloatArray:
    """Each atom's mean and variance where its rows are, with shape (2, atom, column).

    A hierarchy's atom is not itself identified, as it trades against the groups' maps. So this
    blends the groups' versions by their rows.
    """
    if problem.sharing == "urns":
        return problem.kernel.moments(records.parameters("atoms"))
    draws, positions = (records.part(name).astype(np.intp) for name in ("draw", "atom"))
    atoms = records.first_atoms[draws] + positions
    shares = records.part("size") / records.atom("size")[atoms]
    return blended(problem.kernel.moments(records.parameters("parts")), shares, atoms)


def blended(moments: FloatArray, shares: FloatArray, blends: IndexArray) -> FloatArray:
    """The means and variances of mixtures, given each component's, its share and its mixture."""

    def blend(values: FloatArray) -> FloatArray:
        return np.column_stack([np.bincount(blends, shares * column) for column in values.T])

    means, variances = moments
    centres = blend(means)
    return np.stack([centres, blend(variances + (means - centres[blends]) ** 2)])


def shared_mass(problem: MixtureProblem, records: Records, pair: tuple[int, int]) -> FloatArray:
    """The overlap of two groups' weights for the occupied atoms, in each draw."""
    draws = records.draw_of_atoms
    weights = (problem.in_group(records, group).atom("weight") for group in pair)
    a, b = (own / np.bincount(draws, own)[draws] for own in weights)
    return np.minimum(np.bincount(draws, np.minimum(a, b)), 1, dtype=np.float64)
