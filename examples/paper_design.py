"""The simulation design of Lijoi, Nipoti and Prünster: two groups that share two components.

The first group has seven normal components and the second has three, each of equal weight.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

MEANS = np.arange(-7.0, 8.0, 2.0)
SDS = np.array([3, 2, 4, 2, 4, 2, 3, 2]) / 8
_MEMBERSHIP = np.array([[1, 1, 1, 0, 1, 1, 1, 1], [0, 1, 0, 1, 0, 1, 0, 0]])
N_COMPONENTS = _MEMBERSHIP.sum(axis=1)
WEIGHTS = _MEMBERSHIP / N_COMPONENTS[:, None]


def simulate(
    n: int = 300, *, rng: int | np.random.Generator | None = None
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Draw n values and their groups, two thirds in group 1 and the rest in group 2.

    Examples
    --------
    >>> y, groups = simulate(300, rng=0)
    >>> np.bincount(groups)[1:]
    array([200, 100])
    """
    generator = np.random.default_rng(rng)
    sizes = (n - n // 3, n // 3)
    components = np.concatenate(
        [generator.choice(len(MEANS), size, p=p) for size, p in zip(sizes, WEIGHTS, strict=True)]
    )
    return generator.normal(MEANS[components], SDS[components]), np.repeat([1, 2], sizes)


def true_densities(x: ArrayLike) -> NDArray[np.float64]:
    """Each group's density at the points `x`, with shape (group, point).

    Examples
    --------
    >>> true_densities([-1.0]).round(2).tolist()
    [[0.0], [0.53]]
    """
    distances = (np.asarray(x, dtype=np.float64) - MEANS[:, None]) / SDS[:, None]
    components = np.exp(-(distances**2) / 2) / (np.sqrt(2 * np.pi) * SDS[:, None])
    return np.asarray(WEIGHTS @ components)
