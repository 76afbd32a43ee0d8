"""Whether chains have converged, by rank-normalised R-hat and effective sample size (ESS)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._core import native

_FEWEST_DRAWS = 4


class ConvergenceWarning(UserWarning):
    """A fit used up its budget before its chains agreed."""


@dataclass(frozen=True)
class Target:
    """What a check demands.

    Attributes
    ----------
    rhat, ess : float
        The highest R-hat and the lowest effective sample size that pass.
    """

    rhat: float
    ess: float


CURVE_TARGET = Target(rhat=1.01, ess=400)
COUNT_TARGET = Target(rhat=1.05, ess=0)


@dataclass(frozen=True)
class Check:
    """The worst R-hat and ESS among a family of quantities, such as the density at many points.

    Attributes
    ----------
    name, worst : str
        The name of the family, and of the quantity in it that is furthest from passing.
    rhat, ess : float
        The highest R-hat, and the lowest bulk or tail effective sample size.
    target : Target
        The figures that would pass.
    passed : bool
        Whether both figures meet the target.
    """

    name: str
    rhat: float
    ess: float
    target: Target
    worst: str

    @property
    def passed(self) -> bool:
        return self.rhat <= self.target.rhat and self.ess >= self.target.ess

    @property
    def passed_easily(self) -> bool:
        return self.passed and self.rhat - 1 <= 0.7 * (self.target.rhat - 1)


def diagnose(traces: FloatArray) -> FloatArray:
    """R-hat and ESS along a new last axis, for traces of shape (..., chain, draw)."""
    *shape, n_chains, n_draws = traces.shape
    if n_draws < _FEWEST_DRAWS:
        return np.full((*shape, 2), [np.inf, 0])
    flat = np.ascontiguousarray(traces, dtype=np.float64).reshape(-1, n_chains, n_draws)
    rhat, bulk, tail = native.diagnose(flat).T
    return np.stack([rhat, np.minimum(bulk, tail)], axis=-1).reshape(*shape, 2)


def judge(name: str, figures: FloatArray, target: Target, describe: Callable[..., str]) -> Check:
    """Sum up the result of `diagnose`. `describe` names a quantity, given its indices."""
    rhat, ess = figures[..., 0], figures[..., 1]
    ess_is_to_blame = rhat.max() <= target.rhat and ess.min() < target.ess
    worst = np.unravel_index(ess.argmin() if ess_is_to_blame else rhat.argmax(), rhat.shape)
    return Check(name, float(rhat.max()), float(ess.min()), target, describe(*worst))
