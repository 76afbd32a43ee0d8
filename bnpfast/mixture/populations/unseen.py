"""The populations of the rows of a group that was not in the fit.

Under each of a few draws, EM finds the group's own weights and, in a hierarchy, its shift, stretch
and drifts. Each is shrunk by its prior, so a few rows change little. This is an approximation,
which leaves the atoms as they are.
"""

from dataclasses import astuple, replace

import numpy as np

from bnpfast._base.arrays import FloatArray, IndexArray
from bnpfast._core.threads import interruptible
from bnpfast.mixture.hierarchy.maps import group_maps
from bnpfast.mixture.populations.borders import Borders
from bnpfast.mixture.populations.components import Components
from bnpfast.mixture.populations.tree import Tree
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.mixture.row_functions import block_slices
from bnpfast.results.records import Records

_STEPS = 15
_MOST_FITTED_ROWS = 5000


def label_unseen(
    problem: MixtureProblem, records: Records, tree: Tree, cut: IndexArray, x: FloatArray
) -> IndexArray:
    """`cut` has the leaves' populations, and `x` standardised rows."""
    some = x[np.random.default_rng(0).permutation(len(x))[:_MOST_FITTED_ROWS]]
    priors, draws = _priors(problem, records), tree.draw_of_leaves
    versions = [_fitted(tree.leaves[draws == draw], some, *priors) for draw in np.unique(draws)]
    borders = Borders(
        Components(*map(np.concatenate, zip(*map(astuple, versions), strict=True))), cut
    )
    blocks = (x[block] for block in block_slices(len(x), len(cut)))
    return np.concatenate([borders.labels(block, borders.chances(block)) for block in blocks])


def _priors(problem: MixtureProblem, records: Records) -> tuple[float, float, FloatArray]:
    """The concentration, the drift's variance, and those of each column's shift and stretch."""
    if problem.sharing == "urns":
        return 1, 0, np.zeros((2, problem.dimension))
    concentration, drift = (np.median(records.draw(name)) for name in ("concentration", "drift"))
    return float(concentration), float(drift**2), group_maps(records).var(axis=1).mean(axis=0)


@interruptible
def _fitted(
    common: Components, x: FloatArray, concentration: float, drift2: float, of_maps: FloatArray
) -> Components:
    own, variances = common, common.variances_along(np.eye(x.shape[1])).T
    design = np.stack([np.ones_like(common.means), common.means], axis=-1)
    for _ in range(_STEPS):
        chances = own.chances(x)
        rows = chances.sum(axis=0)[:, None]
        offsets = chances.T @ x / rows - common.means
        # A ridge regression in each column, of the components' offsets on their places.
        weighted = design / (variances * (drift2 + 1 / rows))[..., None] * of_maps.T
        normal = np.einsum("kci,kcj->cij", weighted, design) + np.eye(2)
        moments = np.einsum("kci,kc->ci", weighted, offsets)
        shifts, slopes = np.linalg.solve(normal, moments[..., None])[..., 0].T
        drifts = (offsets - shifts - slopes * common.means) * rows * drift2 / (1 + rows * drift2)
        own = common.mapped(shifts, 1 + slopes.clip(-0.5))
        sizes = rows[:, 0] + concentration * common.sizes / common.sizes.sum()
        own = replace(own, sizes=sizes, means=own.means + drifts)
    return own
