"""Draws of the Gaussian kernel's base measure, atoms and values, on the whole line."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from bnpfast._base.arrays import FloatArray, LabelArray
from bnpfast.model.kernels.gaussian import Gaussian
from bnpfast.model.priors import SMALLEST_DRAW, draw_parameter

_BLOCK = 2**18  # densities held at once


def draw_base(kernel: Gaussian, rng: np.random.Generator) -> dict[str, float]:
    """No parameter of the kernel is left to its default."""
    return {name: draw_parameter(parameter, rng) for name, parameter in vars(kernel).items()}


@dataclass(frozen=True, eq=False)
class GaussianAtoms:
    """The components of simulated clusters.

    Attributes
    ----------
    mean, sd : ndarray of shape (cluster,)
        Each cluster's moments, on the transformed scale if there is a `support`.
    """

    mean: FloatArray
    sd: FloatArray

    @classmethod
    def draw(cls, base: dict[str, float], count: int, rng: np.random.Generator) -> Self:
        precisions = rng.standard_gamma(base["shape"], count).clip(SMALLEST_DRAW)
        with np.errstate(all="ignore"):
            sd = math.sqrt(base["scale"]) / np.sqrt(precisions)
            mean = rng.normal(base["mean"], sd / math.sqrt(base["kappa"]))
        if not np.isfinite([*base.values(), np.abs(mean).max(initial=0)]).all():
            raise ValueError(f"the kernel drew {base}, whose atoms overflow; check its units")
        return cls(mean, sd)

    def followed_by(self, other: Self) -> Self:
        return type(self)(np.append(self.mean, other.mean), np.append(self.sd, other.sd))

    def draw_values(self, labels: LabelArray, rng: np.random.Generator) -> FloatArray:
        return self.mean[labels] + self.sd[labels] * rng.standard_normal(len(labels))

    def mean_density(self, labels: LabelArray, points: FloatArray) -> FloatArray:
        """The average of the densities of these rows' atoms."""
        clusters, counts = np.unique(labels, return_counts=True)
        mean, sd = self.mean[clusters], self.sd[clusters]
        peaks = counts / (len(labels) * math.sqrt(2 * math.pi) * sd)
        blocks = np.array_split(points, 1 + len(points) * len(clusters) // _BLOCK)
        with np.errstate(over="ignore"):
            sums = [np.exp(-0.5 * ((block[:, None] - mean) / sd) ** 2) @ peaks for block in blocks]
        return np.concatenate(sums)
