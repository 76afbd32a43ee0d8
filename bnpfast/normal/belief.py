"""What every distribution over a normal sample's mean and variance can answer."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base.arrays import FloatArray
from bnpfast._base.checks import Seed, generator, whole_number
from bnpfast.normal.arguments import (
    common_shape,
    location_array,
    positive_array,
    require_same_labels,
    sample_shape,
)
from bnpfast.normal.distribution import Distribution
from bnpfast.normal.floats import Floats, Shape, quietly, unwrapped
from bnpfast.normal.frozen import Frozen


class NormalBelief(Frozen, ABC):
    """A prior, a posterior, or an average of posteriors, for the mean and the variance.

    Examples
    --------
    >>> import bnpfast as bnp
    >>> belief = bnp.NormalInverseGamma(mean=0, kappa=1, shape=3, scale=3)
    >>> belief.marginal_variance(), belief.marginal_precision()
    (InverseGamma(shape=3.0, scale=3.0), Gamma(shape=3.0, rate=3.0))
    >>> print(f"{belief.pdf(0, 1):.4f}")
    0.2681
    """

    @property
    def batch_shape(self) -> Shape:
        """How independent beliefs held in one object are laid out; ``()`` for one."""
        return ()

    @abstractmethod
    def marginal_mean(self) -> Distribution:
        """The distribution of the mean."""

    @abstractmethod
    def marginal_variance(self) -> Distribution:
        """The distribution of the variance."""

    @abstractmethod
    def marginal_precision(self) -> Distribution:
        """The distribution of the reciprocal of the variance."""

    def predictive(self) -> Distribution:
        """The distribution of one future observation."""
        return self._future_mean(1)

    def future_mean(self, m: int) -> Distribution:
        """The distribution of the mean of `m` future observations.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> bnp.NormalInverseGamma(mean=0, kappa=2, shape=3, scale=3).future_mean(2)
        StudentT(df=6.0, loc=0.0, scale=1.0)
        """
        return self._future_mean(whole_number(m, "m", least=1))

    def future_variance(self, m: int) -> Distribution:
        """The distribution of the variance, with divisor m - 1, of `m` future observations.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> bnp.NormalInverseGamma(mean=0, kappa=2, shape=3, scale=3).future_variance(5)
        F(dfn=4, dfd=6.0, scale=1.0)
        """
        return self._future_variance(whole_number(m, "m", least=2))

    @quietly
    def logpdf(self, mean: ArrayLike, variance: ArrayLike) -> Floats:
        """The logarithm of the joint density of `mean` and `variance`."""
        require_same_labels(mean=mean, variance=variance)
        mean, variance = location_array(mean, "mean"), positive_array(variance, "variance")
        common_shape(mean=mean.shape, variance=variance.shape, model=self.batch_shape)
        return unwrapped(self._logpdf(mean, variance))

    def pdf(self, mean: ArrayLike, variance: ArrayLike) -> Floats:
        """The joint density of `mean` and `variance`."""
        return unwrapped(np.exp(self.logpdf(mean, variance)))

    @quietly
    def sample(self, size: int, *, rng: Seed = None) -> tuple[FloatArray, FloatArray]:
        """Draw `size` independent pairs of mean and variance.

        Returns
        -------
        means, variances : ndarray of shape (size, *batch_shape)
            A very vague prior can draw a variance beyond the floats, which is given as infinity.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> posterior = bnp.NormalInverseGamma.noninformative().update([4.1, 5.2, 6.0])
        >>> means, variances = posterior.sample(1000, rng=0)
        >>> means.shape, variances.shape
        ((1000,), (1000,))
        """
        shape = sample_shape(whole_number(size, "size", least=0), *self.batch_shape)
        return self._draw(shape, generator(rng))

    def sample_future(self, m: int, size: int, *, rng: Seed = None) -> FloatArray:
        """Draw `size` sets of `m` future observations. Each set shares one mean and variance.

        Returns
        -------
        ndarray of shape (size, *batch_shape, m)

        Examples
        --------
        >>> import bnpfast as bnp
        >>> posterior = bnp.NormalInverseGamma.noninformative().update([4.1, 5.2, 6.0])
        >>> posterior.sample_future(5, 1000, rng=0).shape
        (1000, 5)
        """
        m, rng = whole_number(m, "m", least=1), generator(rng)
        shape = sample_shape(whole_number(size, "size", least=0), *self.batch_shape, m)
        means, variances = self._finite_sample(size, rng)
        values = rng.standard_normal(shape)
        values *= np.sqrt(variances)[..., np.newaxis]
        values += means[..., np.newaxis]
        return values

    @quietly
    def sample_future_summary(
        self, m: int, size: int, *, rng: Seed = None
    ) -> tuple[FloatArray, FloatArray]:
        """Draw the mean and variance of `m` future observations jointly, at a cost free of `m`.

        Returns
        -------
        means, variances : ndarray of shape (size, *batch_shape)
            The variances have divisor m - 1.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> posterior = bnp.NormalInverseGamma.noninformative().update([4.1, 5.2, 6.0])
        >>> means, variances = posterior.sample_future_summary(10**9, 1000, rng=0)
        >>> variances.shape
        (1000,)
        """
        m, rng = whole_number(m, "m", least=2), generator(rng)
        means, variances = self._finite_sample(size, rng)
        ratios = rng.chisquare(m - 1, means.shape) / (m - 1)
        return rng.normal(means, np.sqrt(variances / m)), variances * ratios

    def _finite_sample(self, size: int, rng: np.random.Generator) -> tuple[FloatArray, FloatArray]:
        means, variances = self.sample(size, rng=rng)
        if not np.isfinite(variances).all():
            raise ValueError(
                f"{self!r} drew a variance too large for a float, so it cannot simulate data; "
                "give a larger shape, or update it first"
            )
        return means, variances

    @abstractmethod
    def _logpdf(self, mean: FloatArray, variance: FloatArray) -> FloatArray: ...

    @abstractmethod
    def _draw(self, shape: Shape, rng: np.random.Generator) -> tuple[FloatArray, FloatArray]: ...

    @abstractmethod
    def _future_mean(self, m: int) -> Distribution: ...

    @abstractmethod
    def _future_variance(self, m: int) -> Distribution: ...
