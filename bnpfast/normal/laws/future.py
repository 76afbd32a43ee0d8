"""The mean and the variance of future observations under a semi-conjugate model."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast.normal.laws.base import Affine, Law
from bnpfast.normal.laws.lattice import Lattice, SemiConjugateDensity
from bnpfast.normal.laws.mixtures import AffineMixture
from bnpfast.normal.laws.standard import LogGamma, StandardNormal

# This far below the narrowest component's peak, nodes that the lattice omits may start to count.
_TRUSTED_DEPTH = 600.0

# The lattice's last node stands for all larger variances, so it cannot place points past this.
_FARTHEST = 1e295


@dataclass(frozen=True, eq=False)
class FutureMean(AffineMixture):
    """The mean of `m` future points. With `m` infinite, it is the model's own mean."""

    lattice: Lattice
    m: float

    @classmethod
    def of(cls, lattice: Lattice, m: float) -> Self:
        return cls(lattice.log_weights, _given(lattice.density, m, lattice.nodes), lattice, m)

    def moments(self) -> tuple[float, float]:
        weights = np.exp(self.log_weights)
        loc, sd = self.lattice.density.mean_given(self.lattice.nodes)
        origin = loc[weights.argmax()]
        shift = weights @ (loc - origin)
        variance = weights @ ((loc - origin - shift) ** 2 + sd**2)
        if np.isinf(self.m):
            return origin + shift, variance
        mean = origin + shift if self.lattice.density.shape > 0.5 else np.nan
        return mean, variance + self.lattice.moments(1)[0] / self.m

    def quantile(self, p: FloatArray, upper: bool) -> FloatArray:
        x = super().quantile(p, upper)
        return np.where(np.abs(x) > _FARTHEST, x * np.inf, x)

    def far_logpdf(self, x: FloatArray) -> FloatArray:
        logs = self.logpdf(x)
        far = np.isfinite(x) & (logs + np.log(np.min(self.components.scale)) < -_TRUSTED_DEPTH)
        logs[far] = [self._logpdf_by_updating(point) for point in x[far]]
        return logs

    def _logpdf_by_updating(self, x: float) -> FloatArray:
        """Use p(x) = p(x | v) p(v) / p(v | x), whose last factor has nodes of its own."""
        density, point = self.lattice.density, np.asarray(x)
        if np.isinf(self.m):
            after = self.lattice.log_variance_given(point)
        else:
            after = Lattice(density.after_mean_of(self.m, x)).log_variance
        at = np.asarray(after.loc)
        before = self.lattice.log_variance
        return _given(density, self.m, at).logpdf(point) + before.logpdf(at) - after.logpdf(at)


def future_log_variance(lattice: Lattice, m: int) -> Law:
    """The log variance of `m` future points: the model's own plus independent noise.

    Nodes go on the narrower of the two, which keeps them few however large `m` is.
    """
    shape, noise_shape = lattice.density.shape, (m - 1) / 2
    if noise_shape <= shape:
        finer = Lattice(lattice.density, extra_shape=noise_shape)
        return AffineMixture(finer.log_weights, Affine(LogGamma(noise_shape), finer.nodes))
    inverse_noise = SemiConjugateDensity(noise_shape, float(np.log(noise_shape)))
    finer = Lattice(inverse_noise, extra_shape=shape)
    return AffineMixture(finer.log_weights, Affine(lattice, lattice.centre - finer.nodes))


def _given(density: SemiConjugateDensity, m: float, log_variance: FloatArray) -> Affine:
    loc, sd = density.mean_given(log_variance)
    return Affine(StandardNormal(), loc, np.hypot(sd, np.exp((log_variance - np.log(m)) / 2)))
