"""The prior correlation between two groups."""

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base.arrays import FloatArray, real_array, require_all
from bnpfast._base.checks import whole_number
from bnpfast._core import prior as core
from bnpfast.model.priors import Beta
from bnpfast.model.processes import Process, check_process, core_process
from bnpfast.model.sharing import Hierarchical, check_sharing
from bnpfast.prior.hierarchy import concentration_of, mean_over

# The tie factor is analytic for z above -1, so each degree divides the error by about 5.8.
_DEGREE = 10
_Z_REMEDY = "give numbers from 0 to 1, or a Beta prior"


def correlation(
    process: Process,
    z: ArrayLike | Beta | None = None,
    *,
    sharing: Hierarchical | None = None,
    n: int = 1,
) -> float | FloatArray:
    """The prior correlation between the probabilities that two groups give to one set of atoms.

    It is the chance that rows of two groups are in one cluster, over that chance for two rows of
    one group, so it is the same for every set. It also holds for the groups' densities at any one
    point, unless they shift, stretch or drift. Both chances are averaged over the priors, to within
    1e-6. The base measure is taken as given: learning it adds dependence.

    Parameters
    ----------
    process : Stable, Dirichlet, GeneralizedGamma or PitmanYor
    z : float, array_like or Beta, optional
        For the paper's prior, from 0 to 1. A prior gives the one correlation of a model that
        learns z.
    sharing : Hierarchical, optional
        In place of `z`; ``Hierarchical()`` by default. Only its `concentration` matters.
    n : int
        The rows in all groups, which matter only to the default prior of `sigma`.

    Returns
    -------
    float, or ndarray of the shape of `z`

    Examples
    --------
    >>> from bnpfast import Dirichlet, Hierarchical, Stable
    >>> round(correlation(Dirichlet(mass=1), sharing=Hierarchical(concentration=3)), 3)
    0.8
    >>> correlation(Stable(sigma=0.5), [0, 0.5, 1]).round(3)
    array([1.   , 0.429, 0.   ])
    """
    check_process(process)
    check_sharing(sharing, None if z is None else 0)
    n = whole_number(n, "n", least=1, most=2**53)
    described = core_process(process, None if z is None else 0, n)
    if z is None:
        # Two rows of a group are in one cluster if they are at one table, or if their tables are.
        concentration = concentration_of(sharing or Hierarchical())
        one_table = float(mean_over(concentration, lambda value: 1 / (1 + value)))
        tie = core.tie_factor(described, 0)
        return tie / (one_table + (1 - one_table) * tie)
    if not isinstance(z, Beta):
        values = real_array(z, "z", _Z_REMEDY)
        require_all((values >= 0) & (values <= 1), values, "z", _Z_REMEDY)
    factor = np.polynomial.Chebyshev.interpolate(
        lambda nodes: np.array([core.tie_factor(described, node) for node in nodes]),
        _DEGREE,
        domain=[0, 1],
    )
    if isinstance(z, Beta):
        powers = np.asarray(factor.convert(kind=np.polynomial.Polynomial).coef, float)
        return float(powers @ _moments_times_rest(z)[: len(powers)] / factor(0))
    result = (1 - values) * factor(values) / factor(0)
    return float(result) if values.ndim == 0 else np.asarray(result)


def _moments_times_rest(prior: Beta) -> FloatArray:
    """The means of ``(1 - z) * z ** j``, for j up to the degree."""
    a, b, steps = float(prior.a), float(prior.b), np.arange(_DEGREE)
    return np.cumprod(np.append(b / (a + b), (a + steps) / (a + b + 1 + steps)))
