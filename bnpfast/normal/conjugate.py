"""The conjugate prior and its non-informative limit, in closed form."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base.arrays import FloatArray, require_all
from bnpfast.normal import families
from bnpfast.normal.arguments import (
    common_shape,
    location_array,
    moderate_array,
    positive_array,
    require_same_labels,
)
from bnpfast.normal.distribution import Distribution
from bnpfast.normal.floats import Floats, Shape, quietly
from bnpfast.normal.laws.base import Affine
from bnpfast.normal.model import NormalModel
from bnpfast.normal.sample_summary import (
    Data,
    SampleSummary,
    pooled_mean,
    require_no_overflow,
    summarize,
)


class NormalInverseGamma(NormalModel):
    """``v ~ InverseGamma(shape, scale)`` and ``mu | v ~ Normal(mean, v / kappa)``.

    Array parameters broadcast, and stand for that many independent models.

    Parameters
    ----------
    mean : array_like
        The centre of the mean.
    kappa : array_like
        How many observations that centre is worth; above 0.
    shape, scale : array_like
        The parameters of the variance; above 0.

    Examples
    --------
    >>> import bnpfast as bnp
    >>> prior = bnp.NormalInverseGamma(mean=5, kappa=1, shape=2, scale=2)
    >>> posterior = prior.update([4.0, 6.0, 8.0])
    >>> posterior
    NormalInverseGamma(mean=5.75, kappa=4.0, shape=3.5, scale=6.375)
    >>> np.round(posterior.marginal_mean().interval(0.95), 2)
    array([4.15, 7.35])
    """

    mean: Floats
    kappa: Floats
    shape: Floats
    scale: Floats

    def __init__(
        self, *, mean: ArrayLike, kappa: ArrayLike, shape: ArrayLike, scale: ArrayLike
    ) -> None:
        self._set(**_parameters(mean, kappa=kappa, shape=shape, scale=scale))

    @classmethod
    def from_prior_variance(
        cls, *, mean: ArrayLike, kappa: ArrayLike, df: ArrayLike, variance: ArrayLike
    ) -> Self:
        """Build the prior from the textbook's mu0, kappa0, nu0 and prior variance.

        Parameters
        ----------
        mean, kappa : array_like
            mu0 and kappa0, as in the constructor.
        df, variance : array_like
            A guess of the variance that is worth `df` (nu0) observations.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> bnp.NormalInverseGamma.from_prior_variance(mean=1.9, kappa=1, df=1, variance=0.01)
        NormalInverseGamma(mean=1.9, kappa=1.0, shape=0.5, scale=0.005)
        """
        given = _parameters(mean, kappa=kappa, df=df, variance=variance)
        shape = given["df"] / 2
        return cls(mean=mean, kappa=kappa, shape=shape, scale=shape * given["variance"])

    @classmethod
    def noninformative(cls) -> Self:
        """The improper prior with density proportional to ``1 / v``.

        It can only be updated, with at least two different values.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> bnp.NormalInverseGamma.noninformative().update([4.0, 6.0, 8.0])
        NormalInverseGamma(mean=6.0, kappa=3.0, shape=1.0, scale=4.0)
        """
        prior = object.__new__(cls)
        prior._set(mean=0.0, kappa=0.0, shape=-0.5, scale=0.0)
        return prior

    def __repr__(self) -> str:
        return super().__repr__() if self._is_proper else "NormalInverseGamma.noninformative()"

    @property
    def batch_shape(self) -> Shape:
        """The shape to which the parameters broadcast."""
        return np.broadcast(self.mean, self.kappa, self.shape, self.scale).shape

    @property
    def df(self) -> Floats:
        """The textbook's nu: twice the shape."""
        return 2 * self.shape

    @property
    def variance(self) -> Floats:
        """The textbook's prior or posterior variance parameter: scale over shape."""
        self._require_proper()
        return self.scale / self.shape

    @quietly
    def update(self, y: Data, *, counts: ArrayLike | None = None) -> Self:
        """Return the posterior after the data `y`.

        Parameters
        ----------
        y : array_like or SampleSummary
            Observations along the last axis. Other axes hold separate samples, and broadcast
            against the parameters.
        counts : array_like, optional
            How many times each value occurred. Zeros let samples differ in size.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> prior = bnp.NormalInverseGamma(mean=0, kappa=1, shape=2, scale=2)
        >>> prior.update([[1.0, 2.0], [4.0, 8.0]]).mean
        array([1., 4.])
        >>> prior.update([1.0, 2.0], counts=[5, 2]).kappa
        8.0
        """
        data = summarize(y, counts)
        common_shape(model=self.batch_shape, samples=data.batch_shape)
        if not self._is_proper:
            _require_spread(data)
        mean, conflict = pooled_mean(self.kappa, self.mean, data.n, data.mean)
        scale = self.scale + (data.sum_of_squares + conflict) / 2
        require_no_overflow(scale)
        kappa, shape = self.kappa + data.n, self.shape + data.n / 2
        return type(self)(mean=mean, kappa=kappa, shape=shape, scale=scale)

    def marginal_mean(self) -> Distribution:
        """The distribution of the mean, which is Student's t."""
        return self._future_mean(np.inf)

    def marginal_variance(self) -> Distribution:
        """The distribution of the variance, which is inverse gamma."""
        self._require_proper()
        return families.inverse_gamma(self.shape, self.scale)

    def marginal_precision(self) -> Distribution:
        """The distribution of the reciprocal of the variance, which is gamma."""
        self._require_proper()
        return families.gamma(self.shape, self.scale)

    def _future_mean(self, m: float) -> Distribution:
        self._require_proper()
        # A power of 4 is taken out, so that the product neither overflows nor gains rounding error.
        halvings = np.frexp(self.scale)[1] // 2
        square = np.ldexp(self.scale, -2 * halvings) / self.shape * (1 / self.kappa + 1 / m)
        scale = np.ldexp(np.sqrt(square), halvings)
        return families.student_t(self.df, self.mean, scale)

    def _future_variance(self, m: int) -> Distribution:
        self._require_proper()
        return families.sample_variance(m, self.shape, self.scale)

    def _draw(self, shape: Shape, rng: np.random.Generator) -> tuple[FloatArray, FloatArray]:
        log_variances = self._log_variance().draw(shape, rng)
        loc, sd = self._mean_given(log_variances)
        return loc + sd * rng.standard_normal(shape), np.exp(log_variances)

    def _log_variance(self) -> Affine:
        self._require_proper()
        return families.log_inverse_gamma(self.shape, self.scale)

    def _mean_given(self, log_variance: FloatArray) -> tuple[Floats, Floats]:
        self._require_proper()
        return self.mean, np.exp(log_variance / 2) / np.sqrt(self.kappa)

    def _variance_given(self, mean: FloatArray) -> tuple[Floats, Floats]:
        self._require_proper()
        return self.shape + 0.5, self.scale + self.kappa * (mean - self.mean) ** 2 / 2

    @property
    def _is_proper(self) -> bool:
        return bool(np.all(self.kappa))

    def _require_proper(self) -> None:
        if not self._is_proper:
            raise ValueError(
                "the non-informative prior is improper: its constant is arbitrary, so it has no "
                "evidence, density or draws; update it with data first, or give a proper prior"
            )


def _parameters(mean: ArrayLike, **positives: ArrayLike) -> dict[str, FloatArray]:
    require_same_labels(mean=mean, **positives)
    arrays = {"mean": location_array(mean, "mean")}
    for name, value in positives.items():
        has_units = name in ("scale", "variance")
        arrays[name] = (positive_array if has_units else moderate_array)(value, name)
    common_shape(**{name: array.shape for name, array in arrays.items()})
    return arrays


def _require_spread(data: SampleSummary) -> None:
    remedy = (
        "the non-informative prior needs at least 2 observations and cannot take constant data, "
        "so add data or give a proper prior"
    )
    require_all(data.n >= 2, data.n, "the size of y", remedy)
    require_all(data.variance > 0, data.variance, "the variance of y", remedy)
