"""One-dimensional distributions, with the methods of SciPy's frozen ones."""

from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._arrays import FloatArray, real_array, require_all
from bnpfast._checks import Seed, credible_level, generator, whole_number
from bnpfast.normal._frozen import Frozen
from bnpfast.normal._numbers import Floats, Shape, common_shape, quietly, unwrapped
from bnpfast.normal.laws.base import Law
from bnpfast.normal.laws.highest_density import multimodal_region, unimodal_interval

Form: TypeAlias = Literal["symmetric", "unimodal", "any"]


class Distribution(Frozen):
    """A marginal, conditional or predictive distribution, as models return them.

    It has the methods of a frozen SciPy distribution and broadcasts as one does. It adds
    `highest_density`, and raises an error where SciPy answers bad input with NaN.

    Examples
    --------
    >>> from bnpfast.normal import NormalInverseGamma
    >>> mean = NormalInverseGamma(mean=10, kappa=4, shape=3, scale=3).marginal_mean()
    >>> mean
    StudentT(df=6.0, loc=10.0, scale=0.5)
    >>> print(mean.cdf(10), np.round(mean.interval(0.95), 3))
    0.5 [ 8.777 11.223]
    """

    _name: str
    _law: Law
    _mean: Floats
    _variance: Floats
    _lowest: float
    _form: Form

    def __init__(
        self,
        name: str,
        law: Law,
        moments: tuple[Floats, Floats],
        *,
        lowest: float = -np.inf,
        form: Form = "any",
    ) -> None:
        mean, variance = np.broadcast_arrays(*moments)
        self._set(_name=name, _law=law, _mean=mean, _variance=variance, _lowest=lowest, _form=form)

    def __repr__(self) -> str:
        return self._name

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    @quietly
    def pdf(self, x: ArrayLike) -> Floats:
        """The density at `x`."""
        return unwrapped(np.exp(self._law.logpdf(self._points(x))))

    @quietly
    def logpdf(self, x: ArrayLike) -> Floats:
        """The logarithm of the density at `x`."""
        return unwrapped(self._law.far_logpdf(self._points(x)))

    def cdf(self, x: ArrayLike) -> Floats:
        """The probability below `x`."""
        return self._tail(x, upper=False)

    def sf(self, x: ArrayLike) -> Floats:
        """The probability above `x`, accurate where ``1 - cdf(x)`` would round to 0."""
        return self._tail(x, upper=True)

    @quietly
    def logcdf(self, x: ArrayLike) -> Floats:
        """The logarithm of `cdf`; minus infinity where that underflows."""
        return unwrapped(np.log(self.cdf(x)))

    @quietly
    def logsf(self, x: ArrayLike) -> Floats:
        """The logarithm of `sf`; minus infinity where that underflows."""
        return unwrapped(np.log(self.sf(x)))

    def ppf(self, q: ArrayLike) -> Floats:
        """The point with probability `q` below it."""
        return self._quantile(self._probabilities(q, "q"), upper=False)

    def isf(self, q: ArrayLike) -> Floats:
        """The point with probability `q` above it."""
        return self._quantile(self._probabilities(q, "q"), upper=True)

    def interval(self, confidence: ArrayLike = 0.95) -> tuple[Floats, Floats]:
        """The equal-tailed interval that holds probability `confidence`."""
        tail = (1 - self._probabilities(confidence, "confidence")) / 2
        return self._quantile(tail, upper=False), self._quantile(tail, upper=True)

    @quietly
    def highest_density(self, level: float = 0.95) -> list[tuple[Floats, Floats]]:
        """The shortest region that holds probability `level`.

        Returns
        -------
        list of (lower, upper)
            Its intervals from left to right. With several modes there may be more than one.

        Examples
        --------
        >>> from bnpfast.normal import NormalInverseGamma
        >>> variance = NormalInverseGamma(mean=0, kappa=1, shape=3, scale=3).marginal_variance()
        >>> np.round(variance.highest_density(0.9), 3)
        array([[0.302, 2.759]])
        """
        level = credible_level(level)
        if self._form == "symmetric":
            return [self.interval(level)]
        if self._form == "unimodal":
            lower, upper = unimodal_interval(self._law, level)
            return [(unwrapped(lower), unwrapped(upper))]
        return [(lower, upper) for lower, upper in multimodal_region(self._law, level)]

    @quietly
    def rvs(self, size: int | Shape | None = None, random_state: Seed = None) -> Floats:
        """Independent draws in shape `size`; by default, one for each set of parameters."""
        shape = batch = np.shape(self._mean)
        if size is not None:
            lengths = size if isinstance(size, tuple | list) else (size,)
            shape = tuple(whole_number(length, "size", least=0) for length in lengths)
        if common_shape(size=shape, distribution=batch) != shape:
            raise ValueError(f"size is {size}; give a shape that ends in {batch}")
        return unwrapped(self._law.draw(shape, generator(random_state)))

    def mean(self) -> Floats:
        """The mean: infinite if the upper tail is too heavy for one, NaN if both are."""
        return self._mean

    def var(self) -> Floats:
        """The variance, which is infinite under heavy tails."""
        return self._variance

    def std(self) -> Floats:
        """The standard deviation."""
        return unwrapped(np.sqrt(self._variance))

    def median(self) -> Floats:
        """The median."""
        return self.ppf(0.5)

    def support(self) -> tuple[float, float]:
        """The ends of the open interval on which the density is positive."""
        return self._lowest, np.inf

    @quietly
    def _tail(self, x: ArrayLike, upper: bool) -> Floats:
        points = self._points(x)
        tail = np.minimum(self._law.tail(points, upper), 1.0)
        # Quadrature weights sum to 1 only to rounding.
        everything = points <= self._lowest if upper else points == np.inf
        return unwrapped(np.where(everything, 1.0, tail))

    @quietly
    def _quantile(self, q: FloatArray, upper: bool) -> Floats:
        smaller_tail = np.minimum(q, 1 - q)
        is_upper = (q <= 0.5) == upper
        x = np.where(is_upper, np.inf, self._lowest) + np.zeros(np.shape(self._mean))
        for side in (False, True):
            wanted = (is_upper == side) & (smaller_tail > 0)
            if np.any(wanted):
                x = np.where(
                    wanted, self._law.quantile(np.where(wanted, smaller_tail, 0.5), side), x
                )
        return unwrapped(x)

    def _points(self, values: ArrayLike, name: str = "x") -> FloatArray:
        points = real_array(values, name, "give a number")
        require_all(~np.isnan(points), points, name, "give a number")
        common_shape(**{name: points.shape, "the distribution": np.shape(self._mean)})
        return points

    def _probabilities(self, values: ArrayLike, name: str) -> FloatArray:
        q = self._points(values, name)
        require_all((q >= 0) & (q <= 1), q, name, "give a probability from 0 to 1")
        return q
