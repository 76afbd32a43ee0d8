"""Independent priors on the mean and the variance, solved by quadrature."""

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base.arrays import FloatArray
from bnpfast._base.caching import cached_property
from bnpfast._base.checks import finite_number, positive_number
from bnpfast.normal import families
from bnpfast.normal.arguments import moderate_array
from bnpfast.normal.distribution import Distribution
from bnpfast.normal.floats import Floats, Shape, quietly
from bnpfast.normal.laws.base import Affine, Law
from bnpfast.normal.laws.future import FutureMean, future_log_variance
from bnpfast.normal.laws.lattice import Lattice, SemiConjugateDensity
from bnpfast.normal.model import NormalModel
from bnpfast.normal.sample_summary import Data, SampleSummary, combined, single_sample

_NO_DATA = SampleSummary(n=0, mean=0, variance=0)

# Beyond this, rounding in the log density could hide a mode from the search for nodes.
_LARGEST_SHAPE = 1e15
_WIDEST_GAP = 1e280  # between the means, past which the variance could lie beyond the nodes


class _SemiConjugateModel(NormalModel):
    @abstractmethod
    def _prior_and_data(self) -> tuple["SemiConjugateNormal", SampleSummary]: ...

    def update(self, y: Data, *, counts: ArrayLike | None = None) -> "SemiConjugatePosterior":
        """Return the posterior after the data `y`.

        Parameters
        ----------
        y : array_like or SampleSummary
            One sample.
        counts : array_like, optional
            How many times each value occurred.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> prior = bnp.SemiConjugateNormal(mean=5, sd=2, shape=2, scale=2)
        >>> prior.update([4.0, 6.0]).update([8.0]).data
        SampleSummary(n=3.0, mean=6.0, variance=4.0)
        """
        prior, seen = self._prior_and_data()
        data = single_sample(y, counts, "a semi-conjugate model")
        return SemiConjugatePosterior(prior, combined(seen, data))

    def marginal_mean(self) -> Distribution:
        """The distribution of the mean."""
        return self._mean_of(np.inf, "marginal_mean()")

    @quietly
    def marginal_variance(self) -> Distribution:
        """The distribution of the variance."""
        law, moments = self._log_variance(), self._lattice.moments(1)
        return self._positive("marginal_variance()", law, moments, self._density.shape)

    @quietly
    def marginal_precision(self) -> Distribution:
        """The distribution of the reciprocal of the variance."""
        law = self._log_variance().negated()
        return self._positive("marginal_precision()", law, self._lattice.moments(-1), np.inf)

    def _future_mean(self, m: int) -> Distribution:
        return self._mean_of(m, "predictive()" if m == 1 else f"future_mean({m})")

    @quietly
    def _future_variance(self, m: int) -> Distribution:
        law = future_log_variance(self._lattice, m)
        moments = families.sample_variance_moments(m, *self._lattice.moments(1))
        return self._positive(f"future_variance({m})", law, moments, self._density.shape)

    @quietly
    def _mean_of(self, m: float, call: str) -> Distribution:
        law = FutureMean.of(self._lattice, m)
        # The mean keeps its prior's normal tails; future points inherit the variance's.
        tail_index = np.inf if np.isinf(m) else 2 * self._density.shape
        return Distribution(f"{self!r}.{call}", law, law.moments(), tail_index=tail_index)

    def _positive(
        self, call: str, log_law: Law, moments: tuple[Floats, Floats], tail_index: float
    ) -> Distribution:
        return families.positive(f"{self!r}.{call}", log_law, moments, tail_index, form="any")

    def _draw(self, shape: Shape, rng: np.random.Generator) -> tuple[FloatArray, FloatArray]:
        means, log_variances = self._lattice.draw_pairs(shape, rng)
        return means, np.exp(log_variances)

    def _log_variance(self) -> Affine:
        return self._lattice.log_variance

    def _mean_given(self, log_variance: FloatArray) -> tuple[Floats, Floats]:
        return self._density.mean_given(log_variance)

    def _variance_given(self, mean: FloatArray) -> tuple[Floats, Floats]:
        return self._density.shape, np.exp(self._density.log_scale_given(mean))

    @cached_property
    def _density(self) -> SemiConjugateDensity:
        prior, data = self._prior_and_data()
        shape = prior.shape + float(data.n) / 2
        if shape > _LARGEST_SHAPE:
            raise ValueError(
                f"shape + n / 2 is {shape:g}, too large for quadrature; keep it below "
                f"{_LARGEST_SHAPE:g}, or use NormalInverseGamma"
            )
        log_scale = float(np.log(prior.scale + data.sum_of_squares / 2))
        sample_mean = float(data.mean) if data.n else prior.mean
        if abs(sample_mean - prior.mean) > _WIDEST_GAP:
            raise ValueError(f"mean is {prior.mean}, too far from y for floats; check its units")
        return SemiConjugateDensity(
            shape, log_scale, prior.mean, prior.sd, float(data.n), sample_mean
        )

    @cached_property
    def _lattice(self) -> Lattice:
        return Lattice(self._density)


class SemiConjugateNormal(_SemiConjugateModel):
    """``mu ~ Normal(mean, sd^2)`` and, independently, ``v ~ InverseGamma(shape, scale)``.

    Answers come from quadrature with a bounded error, not from a Markov chain.

    Parameters
    ----------
    mean, sd : float
        The centre and standard deviation of the mean.
    shape, scale : float
        The parameters of the variance; above 0.

    Examples
    --------
    >>> import bnpfast as bnp
    >>> prior = bnp.SemiConjugateNormal(mean=5, sd=2, shape=2, scale=2)
    >>> np.round(prior.update([4.0, 6.0, 8.0]).marginal_mean().interval(0.95), 2)
    array([4.07, 7.46])
    """

    mean: float
    sd: float
    shape: float
    scale: float

    def __init__(self, *, mean: float, sd: float, shape: float, scale: float) -> None:
        self._set(
            mean=finite_number(mean, "mean"),
            sd=positive_number(sd, "sd"),
            shape=positive_number(shape, "shape"),
            scale=positive_number(scale, "scale"),
        )
        moderate_array(self.sd, "sd")
        moderate_array(self.shape, "shape")

    def _prior_and_data(self) -> tuple["SemiConjugateNormal", SampleSummary]:
        return self, _NO_DATA


class SemiConjugatePosterior(_SemiConjugateModel):
    """What `SemiConjugateNormal.update` returns. It has the same methods as the prior.

    Attributes
    ----------
    prior : SemiConjugateNormal
        The prior before any update.
    data : SampleSummary
        All the data seen so far.

    Examples
    --------
    When prior and data conflict, either may be right:

    >>> import bnpfast as bnp
    >>> prior = bnp.SemiConjugateNormal(mean=0, sd=1, shape=1, scale=0.1)
    >>> posterior = prior.update([7.8, 7.9, 8.0, 8.0, 8.1, 8.2, 8.3, 7.7])
    >>> np.round(posterior.marginal_mean().highest_density(0.95), 2)
    array([[-0.5 ,  3.76],
           [ 7.58,  8.18]])
    """

    prior: SemiConjugateNormal
    data: SampleSummary

    def __init__(self, prior: SemiConjugateNormal, data: SampleSummary) -> None:
        self._set(prior=prior, data=data)

    def _prior_and_data(self) -> tuple[SemiConjugateNormal, SampleSummary]:
        return self.prior, self.data
