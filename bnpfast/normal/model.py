"""What the conjugate and semi-conjugate families share: given the variance, the mean is normal."""

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base.arrays import FloatArray
from bnpfast.normal import families
from bnpfast.normal.arguments import common_shape, location_array, positive_array
from bnpfast.normal.belief import NormalBelief
from bnpfast.normal.distribution import Distribution
from bnpfast.normal.floats import Floats, quietly, unwrapped
from bnpfast.normal.laws.base import Affine
from bnpfast.normal.laws.standard import StandardNormal
from bnpfast.normal.sample_summary import Data, SampleSummary, summarize


class NormalModel(NormalBelief):
    """One prior or posterior. Updating it gives another, so it can serve as the next prior.

    Examples
    --------
    >>> import bnpfast as bnp
    >>> model = bnp.NormalInverseGamma(mean=0, kappa=4, shape=3, scale=3)
    >>> model.conditional_mean(variance=1), model.conditional_variance(mean=1)
    (Normal(loc=0.0, scale=0.5), InverseGamma(shape=3.5, scale=5.0))
    """

    @abstractmethod
    def update(self, y: Data, *, counts: ArrayLike | None = None) -> "NormalModel":
        """Return the posterior after the data `y`, whose values occur `counts` times each."""

    @quietly
    def log_evidence(self, y: Data, *, counts: ArrayLike | None = None) -> Floats:
        """The logarithm of the marginal likelihood of new data.

        Parameters
        ----------
        y, counts
            As for `update`. In every form the data stand for one ordered sequence of
            observations, so counts bring no multinomial coefficient.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> prior = bnp.NormalInverseGamma(mean=5, kappa=1, shape=2, scale=2)
        >>> print(f"{prior.log_evidence([4.1, 5.2, 6.0]):.4f}")
        -4.6057
        """
        before, data = self._log_variance(), summarize(y, counts)
        after = self.update(data)._log_variance()
        # p(y) = p(y | v) p(v) / p(v | y) at any v. At the posterior's centre, no large terms
        # cancel even if this model has already seen a billion points.
        at = np.asarray(after.loc)
        log_evidence = self._log_likelihood(data, at) + before.logpdf(at) - after.logpdf(at)
        return unwrapped(np.where(data.n > 0, log_evidence, 0.0))

    @quietly
    def conditional_mean(self, variance: ArrayLike) -> Distribution:
        """The distribution of the mean given the `variance`, which is normal."""
        variance = positive_array(variance, "variance")
        common_shape(variance=variance.shape, model=self.batch_shape)
        return families.normal(*self._mean_given(np.log(variance)))

    @quietly
    def conditional_variance(self, mean: ArrayLike) -> Distribution:
        """The distribution of the variance given the `mean`, which is inverse gamma."""
        mean = location_array(mean, "mean")
        common_shape(mean=mean.shape, model=self.batch_shape)
        return families.inverse_gamma(*self._variance_given(mean))

    def _logpdf(self, mean: FloatArray, variance: FloatArray) -> FloatArray:
        log_variance = np.log(variance)
        conditional = Affine(StandardNormal(), *self._mean_given(log_variance))
        return self._log_variance().logpdf(log_variance) - log_variance + conditional.logpdf(mean)

    def _log_likelihood(self, data: SampleSummary, log_variance: FloatArray) -> FloatArray:
        """The log density of the data given the variance, with the mean integrated out."""
        loc, sd = self._mean_given(log_variance)
        spread = np.hypot(sd, np.exp(log_variance / 2) / np.sqrt(data.n))
        of_mean = Affine(StandardNormal(), loc, spread).logpdf(np.asarray(data.mean))
        squares = np.exp(np.log(data.sum_of_squares) - log_variance)
        volume = (data.n - 1) * (np.log(2 * np.pi) + log_variance) + np.log(data.n)
        return np.asarray(of_mean - (squares + volume) / 2)

    @abstractmethod
    def _log_variance(self) -> Affine:
        """The marginal law of the log variance, with `loc` at its mode."""

    @abstractmethod
    def _mean_given(self, log_variance: FloatArray) -> tuple[Floats, Floats]:
        """The centre and standard deviation of the mean."""

    @abstractmethod
    def _variance_given(self, mean: FloatArray) -> tuple[Floats, Floats]:
        """The shape and scale of the variance."""
