"""One-dimensional distributions, with the methods of SciPy's frozen ones."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base.arrays import BoolArray, FloatArray, real_array, require_all
from bnpfast._base.checks import Seed, credible_level, generator, whole_number
from bnpfast.normal.arguments import common_shape, sample_shape
from bnpfast.normal.floats import Floats, Shape, quietly, unwrapped
from bnpfast.normal.frozen import Frozen
from bnpfast.normal.laws.base import Law
from bnpfast.normal.laws.expectation import normal_expectation
from bnpfast.normal.laws.highest_density import multimodal_region, unimodal_interval
from bnpfast.normal.laws.standard import StandardNormal

Form: TypeAlias = Literal["symmetric", "unimodal", "any"]

_NEGLIGIBLE_TAIL = 1e-16
_UNRESOLVED_LEVEL = 1e-10  # below it, rounding can put an interval's ends out of order


class Distribution(Frozen):
    """A marginal, conditional or predictive distribution, as models return them.

    It has the methods of a frozen SciPy distribution and broadcasts as one does. It adds
    `highest_density`.

    Examples
    --------
    >>> import bnpfast as bnp
    >>> mean = bnp.NormalInverseGamma(mean=10, kappa=4, shape=3, scale=3).marginal_mean()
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
    _tail_index: Floats  # moments are finite below this order

    def __init__(
        self,
        name: str,
        law: Law,
        moments: tuple[Floats, Floats],
        *,
        lowest: float = -np.inf,
        form: Form = "any",
        tail_index: Floats = np.inf,
    ) -> None:
        mean, variance = np.broadcast_arrays(*moments)
        self._set(_name=name, _law=law, _mean=mean, _variance=variance, _lowest=lowest, _form=form)
        self._set(_tail_index=tail_index)

    def __repr__(self) -> str:
        return self._name

    def __eq__(self, other: object) -> bool:
        return self is other

    __hash__ = object.__hash__

    @quietly
    def pdf(self, x: ArrayLike) -> Floats:
        """The density at `x`."""
        return unwrapped(np.exp(self._evaluate(self._law.logpdf, x)))

    def logpdf(self, x: ArrayLike) -> Floats:
        """The logarithm of the density at `x`."""
        return self._evaluate(self._law.far_logpdf, x)

    def cdf(self, x: ArrayLike) -> Floats:
        """The probability below `x`."""
        return self._tail(x, upper=False)

    def sf(self, x: ArrayLike) -> Floats:
        """The probability above `x`, accurate where ``1 - cdf(x)`` would round to 0."""
        return self._tail(x, upper=True)

    def logcdf(self, x: ArrayLike) -> Floats:
        """The logarithm of `cdf`; minus infinity where that underflows."""
        return self._log_tail(x, upper=False)

    def logsf(self, x: ArrayLike) -> Floats:
        """The logarithm of `sf`; minus infinity where that underflows."""
        return self._log_tail(x, upper=True)

    def ppf(self, q: ArrayLike) -> Floats:
        """The point with probability `q` below it."""
        return self._quantile(self._points(q, "q"), upper=False)

    def isf(self, q: ArrayLike) -> Floats:
        """The point with probability `q` above it."""
        return self._quantile(self._points(q, "q"), upper=True)

    def interval(self, confidence: ArrayLike = 0.95) -> tuple[Floats, Floats]:
        """The equal-tailed interval that holds probability `confidence`."""
        level = self._points(confidence, "confidence")
        outside = (level < 0) | (level > 1)
        require_all(~outside, level, "confidence", "give a probability from 0 to 1")
        tail = (1 - level) / 2
        lower, upper = self._quantile(tail, upper=False), self._quantile(tail, upper=True)
        if np.any(level < _UNRESOLVED_LEVEL):
            return np.minimum(lower, self.median()), np.maximum(upper, self.median())
        return lower, upper

    @quietly
    def highest_density(self, level: float = 0.95) -> list[tuple[Floats, Floats]]:
        """The shortest region that holds probability `level`.

        Returns
        -------
        list of (lower, upper)
            Its intervals from left to right. With several modes there may be more than one.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> variance = bnp.NormalInverseGamma(mean=0, kappa=1, shape=3, scale=3).marginal_variance()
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
            shape = sample_shape(*(whole_number(length, "size", least=0) for length in lengths))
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

    def support(self) -> tuple[Floats, Floats]:
        """The ends of the open interval on which the density is positive."""
        return self.interval(1)

    @quietly
    def moment(self, order: int) -> Floats:
        """The mean of ``x ** order``; under heavy tails, infinite or NaN as for `mean`."""
        order = whole_number(order, "order", least=0)
        if order == 1:
            return self._mean
        return self._standardized_moment(order, centre=0.0, unit=1.0)

    @quietly
    def stats(self, moments: str = "mv") -> Floats | tuple[Floats, ...]:
        """The mean, variance, skewness and excess kurtosis, chosen by the letters of ``"mvsk"``.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> prior = bnp.NormalInverseGamma(mean=0, kappa=1, shape=4, scale=2)
        >>> np.round(prior.marginal_precision().stats("mvsk"), 6)
        array([2. , 1. , 1. , 1.5])
        """
        answers: dict[str, Callable[[], Floats]] = {
            "m": self.mean,
            "v": self.var,
            "s": lambda: self._standardized_moment(3, self._mean, self.std()),
            "k": lambda: self._standardized_moment(4, self._mean, self.std()) - 3,
        }
        if not isinstance(moments, str) or not set(moments) <= set(answers):
            raise ValueError(f"moments is {moments!r:.60}; give letters from 'mvsk'")
        chosen = tuple(answer() for letter, answer in answers.items() if letter in moments)
        return chosen[0] if len(chosen) == 1 else chosen

    def entropy(self) -> Floats:
        """The differential entropy, in nats."""
        return -self.expect(self.logpdf)

    @quietly
    def expect(
        self,
        func: Callable[[Any], Floats] | None = None,
        lb: ArrayLike | None = None,
        ub: ArrayLike | None = None,
        conditional: bool = False,
    ) -> Floats:
        """The mean of ``func(x)``, by quadrature. It warns if the integral does not converge.

        Parameters
        ----------
        func : callable, optional
            Takes one point for each set of parameters. By default, the point itself.
        lb, ub : array_like, optional
            Count only the points between these bounds.
        conditional : bool
            Whether to divide by the probability between the bounds.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> variance = bnp.NormalInverseGamma(mean=0, kappa=1, shape=3, scale=3).marginal_variance()
        >>> print(f"{variance.expect(np.sqrt):.4f}")
        1.1512
        """
        low = self._normal_score(-np.inf if lb is None else lb)
        high = self._normal_score(np.inf if ub is None else ub)
        total = normal_expectation(lambda z: self._at_score(func or np.positive, z), low, high)
        if conditional:
            total = total / normal_expectation(np.ones_like, low, high)
        return unwrapped(total)

    def _standardized_moment(self, order: int, centre: Floats, unit: Floats) -> Floats:
        finite = order < self._tail_index
        integral = self.expect(lambda x: np.where(finite, ((x - centre) / unit) ** order, 0.0))
        undefined = np.isinf(unit) | (order % 2 == 1 and self._lowest < 0)
        return unwrapped(np.where(finite, integral, np.where(undefined, np.nan, np.inf)))

    def _normal_score(self, x: ArrayLike) -> FloatArray:
        """The point that has the same tails under the standard normal."""
        from scipy.special import ndtri_exp

        return ndtri_exp(np.asarray(self.logcdf(x)))

    def _at_score(self, func: Callable[[Any], Floats], z: FloatArray) -> FloatArray:
        tail = StandardNormal().tail(np.abs(z), upper=True)
        x = self._quantile(tail, upper=z > 0)
        # A heavy tail leaves the floats, where `func` has no value to give.
        lost = (np.isinf(x) | (x == self._lowest)) & (tail < _NEGLIGIBLE_TAIL)
        return np.where(lost, 0.0, func(unwrapped(np.where(lost, 1.0, x))))

    @quietly
    def _evaluate(self, function: Callable[[FloatArray], FloatArray], x: ArrayLike) -> Floats:
        """Answer NaN with NaN, as SciPy does, and keep it from the laws."""
        points = self._points(x, "x")
        missing = np.isnan(points)
        return unwrapped(np.where(missing, np.nan, function(np.where(missing, np.inf, points))))

    def _tail(self, x: ArrayLike, upper: bool) -> Floats:
        def tail(points: FloatArray) -> FloatArray:
            # Quadrature weights sum to 1 only to rounding.
            everything = points <= self._lowest if upper else points == np.inf
            return np.where(everything, 1.0, np.clip(self._law.tail(points, upper), 0.0, 1.0))

        return self._evaluate(tail, x)

    @quietly
    def _log_tail(self, x: ArrayLike, upper: bool) -> Floats:
        # A tail near 1 has lost the digits that the other one keeps.
        tail, other = self._tail(x, upper), self._tail(x, not upper)
        return unwrapped(np.where(tail < 0.5, np.log(tail), np.log1p(-other)))

    @quietly
    def _quantile(self, q: FloatArray, upper: bool | BoolArray) -> Floats:
        smaller_tail = np.minimum(q, 1 - q)
        is_upper = (q <= 0.5) == upper
        x = np.where(is_upper, np.inf, self._lowest) + np.zeros(np.shape(self._mean))
        for side in (False, True):
            wanted = (is_upper == side) & (smaller_tail > 0)
            if np.any(wanted):
                x = np.where(
                    wanted, self._law.quantile(np.where(wanted, smaller_tail, 0.5), side), x
                )
        return unwrapped(np.where(smaller_tail >= 0, x, np.nan))

    def _points(self, values: ArrayLike, name: str) -> FloatArray:
        points = real_array(values, name, "give a number")
        common_shape(**{name: points.shape, "the distribution": np.shape(self._mean)})
        return points
