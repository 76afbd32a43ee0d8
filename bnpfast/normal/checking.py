"""Posterior predictive checks, for any posterior that can simulate data sets."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base.arrays import FloatArray, finite_array, real_array
from bnpfast._base.checks import Seed, generator, whole_number
from bnpfast.normal.arguments import sample_shape
from bnpfast.normal.frozen import Frozen

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_VALUES_PER_BLOCK = 2**19  # replicates of a large sample stay in the cache


class Simulator(Protocol):
    """Draws `size` data sets of `m` points, each set from one draw of the parameters."""

    def __call__(self, m: int, size: int, /, *, rng: np.random.Generator) -> ArrayLike: ...


class Replicating(Protocol):
    """A posterior whose `sample_future` is a `Simulator`."""

    def sample_future(self, m: int, size: int, /, *, rng: np.random.Generator) -> ArrayLike: ...


class PredictiveCheck(Frozen):
    """A statistic of the data beside its values in replicates, as `predictive_check` returns it.

    Attributes
    ----------
    name : str
        The statistic's name.
    observed : float
        Its value in the data.
    replicated : ndarray
        Its value in each replicate data set.
    """

    name: str
    observed: float
    replicated: FloatArray

    def __init__(self, name: str, observed: float, replicated: FloatArray) -> None:
        self._set(name=name, observed=observed, replicated=replicated)

    def __repr__(self) -> str:
        return (
            f"PredictiveCheck({self.name}: observed {self.observed:.6g}; of "
            f"{len(self.replicated):,} replicates, {self.p_lower:.1%} are as low and "
            f"{self.p_upper:.1%} as high)"
        )

    @property
    def p_lower(self) -> float:
        """The share of replicates at or below the observed value."""
        return float(np.mean(self.replicated <= self.observed))

    @property
    def p_upper(self) -> float:
        """The share of replicates at or above the observed value."""
        return float(np.mean(self.replicated >= self.observed))

    @property
    def p_value(self) -> float:
        """Twice the smaller share, up to 1. Near 0, the model fails to reproduce the statistic."""
        return min(1.0, 2 * self.p_lower, 2 * self.p_upper)

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the replicates' histogram and the observed value on `ax`, and return the axes."""
        from bnpfast.plots.predictive_check import plot_predictive_check

        title = f"{self.p_lower:.1%} of replicates are as low, {self.p_upper:.1%} as high"
        return plot_predictive_check(self.name, self.observed, self.replicated, title, ax)


def predictive_check(
    posterior: Replicating | Simulator,
    y: ArrayLike,
    statistic: Callable[[FloatArray], ArrayLike],
    *,
    size: int = 4000,
    rng: Seed = None,
) -> PredictiveCheck:
    """Compare a statistic of the data with its values in data sets drawn from the posterior.

    Parameters
    ----------
    posterior : object or callable
        Anything with a method ``sample_future(m, size, rng=)`` that returns `size` data sets
        of `m` points, or such a function itself.
    y : array_like
        The data, one observation per row.
    statistic : callable
        Turns one data set into one number, as ``np.min`` does.
    size : int
        The number of replicates. A share p has standard error ``sqrt(p (1 - p) / size)``.
    rng : int or numpy.random.Generator, optional

    Examples
    --------
    >>> import bnpfast as bnp
    >>> y = np.append(np.linspace(-1, 1, 50), -10)
    >>> posterior = bnp.NormalInverseGamma.noninformative().update(y)
    >>> bnp.predictive_check(posterior, y, np.min, rng=0).p_value < 0.01
    True
    """
    simulate = getattr(posterior, "sample_future", posterior)
    if not callable(simulate):
        raise TypeError(
            f"posterior is {posterior!r:.60}; give one with a method sample_future(m, size, rng=)"
        )
    if not callable(statistic):
        raise TypeError(f"statistic is {statistic!r:.60}; give a function, such as np.min")
    y, size, rng = finite_array(y, "y"), whole_number(size, "size", least=1), generator(rng)
    if y.ndim == 0 or y.size == 0:
        raise ValueError(f"y has shape {y.shape}; give a sequence of observations")

    observed = _evaluate(statistic, y.copy(), "y")  # the statistic may sort in place
    replicated = np.empty(sample_shape(size))
    block = max(1, _VALUES_PER_BLOCK // y.size)
    for start in range(0, size, block):
        replicates = _replicates(simulate, y, min(block, size - start), rng)
        for index, replicate in enumerate(replicates, start):
            replicated[index] = _evaluate(statistic, replicate, f"replicate {index}")
    name = getattr(statistic, "__name__", "")
    return PredictiveCheck(name if name.isidentifier() else "statistic", observed, replicated)


def _replicates(
    simulate: Simulator, y: FloatArray, size: int, rng: np.random.Generator
) -> FloatArray:
    replicates = real_array(simulate(len(y), size, rng=rng), "replicates")
    if replicates.shape != (size, *y.shape):
        raise ValueError(
            f"posterior drew data sets of shape {replicates.shape[1:]}, {len(replicates)} in all, "
            f"for {size} of shape {y.shape}; check one sample against its own posterior"
        )
    return replicates


def _evaluate(statistic: Callable[[FloatArray], ArrayLike], data: FloatArray, name: str) -> float:
    found = statistic(data)
    if isinstance(found, float) and math.isfinite(found):  # spares thousands of checks
        return float(found)
    label, remedy = f"the statistic of {name}", "give a statistic that returns one finite number"
    value = finite_array(found, label, remedy)
    if value.ndim:
        raise ValueError(f"{label} has shape {value.shape}; {remedy}")
    return float(value)
