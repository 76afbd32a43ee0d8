"""A normal sample reduced to its sufficient statistics."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base.arrays import FloatArray, finite_array, real_array, require_all
from bnpfast.normal.arguments import common_shape, count_array, location_array, require_same_labels
from bnpfast.normal.floats import Floats, Shape, quietly
from bnpfast.normal.frozen import Frozen


class SampleSummary(Frozen):
    """The size, mean and variance of a sample. Accepted wherever data are.

    Parameters
    ----------
    n : array_like
        The number of observations.
    mean : array_like
        Their mean.
    variance : array_like
        Their variance with divisor n - 1, as from ``np.var(y, ddof=1)``; 0 if n is below 2.

    Examples
    --------
    >>> import bnpfast as bnp
    >>> summary = bnp.SampleSummary(n=9, mean=1.8, variance=0.5)
    >>> bnp.NormalInverseGamma.noninformative().update(summary)
    NormalInverseGamma(mean=1.8, kappa=9.0, shape=4.0, scale=2.0)
    """

    n: Floats
    mean: Floats
    variance: Floats

    def __init__(self, *, n: ArrayLike, mean: ArrayLike, variance: ArrayLike) -> None:
        require_same_labels(n=n, mean=mean, variance=variance)
        n = count_array(n, "n")
        mean = location_array(mean, "mean")
        variance = finite_array(variance, "variance", "give a finite number, or 0 if n is below 2")
        common_shape(n=n.shape, mean=mean.shape, variance=variance.shape)
        require_all(variance >= 0, variance, "variance", "give a number from 0 up")
        require_all((n > 1) | (variance == 0), variance, "variance", "give 0 if n is below 2")
        self._set(n=n, mean=mean, variance=variance)

    @property
    def batch_shape(self) -> Shape:
        """How the samples are laid out; ``()`` for one sample."""
        return np.broadcast(self.n, self.mean, self.variance).shape

    @property
    def sum_of_squares(self) -> Floats:
        """The sum of squared deviations from the mean."""
        return (self.n - 1) * self.variance


Data: TypeAlias = ArrayLike | SampleSummary


@quietly
def summarize(y: Data, counts: ArrayLike | None) -> SampleSummary:
    """Reduce the last axis of `y`, whose values occur `counts` times each."""
    if isinstance(y, SampleSummary):
        if counts is not None:
            raise TypeError("counts came with a SampleSummary, which has its own n; drop counts")
        return y
    require_same_labels(y=y, counts=counts)
    values = _observations(y)
    weights = None if counts is None else _counts_of(values, counts)
    if values.shape[-1] == 0:
        return SampleSummary(n=np.zeros(values.shape[:-1]), mean=0, variance=0)
    n, mean, squares = _moments(values) if weights is None else _counted_moments(values, weights)
    if not np.isfinite(squares).all():
        finite_array(values, "y")  # only now, which spares good data a pass
    return _from_squares(n, mean, squares)


def single_sample(y: Data, counts: ArrayLike | None, caller: str) -> SampleSummary:
    """Like `summarize`, for a `caller` that does not broadcast."""
    data = summarize(y, counts)
    if data.batch_shape:
        raise ValueError(
            f"y holds samples in shape {data.batch_shape}, but {caller} takes one; "
            "pass a one-dimensional y"
        )
    return data


@quietly
def combined(first: SampleSummary, second: SampleSummary) -> SampleSummary:
    """Summarize two samples taken together."""
    mean, between = pooled_mean(first.n, first.mean, second.n, second.mean)
    within = first.sum_of_squares + second.sum_of_squares
    return _from_squares(first.n + second.n, mean, within + between)


def pooled_mean(
    weight: Floats, mean: Floats, other_weight: Floats, other_mean: Floats
) -> tuple[FloatArray, FloatArray]:
    """Return the weighted mean of two means, and their sum of squares about it."""
    gap = np.subtract(other_mean, mean)
    total = weight + other_weight
    lighter_share = np.minimum(weight, other_weight) / np.where(total > 0, total, 1.0)
    # Step from the heavier mean, so that a distant light one cannot round it away.
    pooled = np.where(
        weight >= other_weight, mean + lighter_share * gap, other_mean - lighter_share * gap
    )
    return pooled, np.maximum(weight, other_weight) * lighter_share * gap * gap


def require_no_overflow(squares: Floats) -> None:
    require_all(np.isfinite(squares), squares, "the sum of squares of y", "rescale the data")


def _from_squares(n: Floats, mean: Floats, squares: Floats) -> SampleSummary:
    require_no_overflow(squares)
    return SampleSummary(n=n, mean=mean, variance=squares / np.maximum(n - 1, 1))


def _observations(y: ArrayLike) -> FloatArray:
    values = np.atleast_1d(real_array(y, "y"))
    if values.ndim > 1 and values.shape[-1] == 1 and values.size > 1:
        raise ValueError(
            f"y has shape {values.shape}, and observations run along the last axis; flatten it "
            "for one sample, or pass SampleSummary(n=1, mean=y, variance=0) for many samples of one"
        )
    return values


def _counts_of(values: FloatArray, counts: ArrayLike) -> FloatArray:
    weights = np.atleast_1d(count_array(counts, "counts"))
    if weights.shape[-1] != values.shape[-1]:
        raise ValueError(
            f"counts has shape {weights.shape} and y has {values.shape}; give one count per value"
        )
    return np.broadcast_to(weights, common_shape(y=values.shape, counts=weights.shape))


def _moments(values: FloatArray) -> tuple[Floats, Floats, Floats]:
    # Measuring from an observation cancels any offset exactly, and gives constant data no spread.
    origin = values[..., :1]
    deviations = values - origin
    shift = deviations.mean(axis=-1, keepdims=True)
    deviations -= shift
    squares = np.einsum("...i,...i", deviations, deviations)
    return values.shape[-1], (origin + shift)[..., 0], squares


def _counted_moments(values: FloatArray, counts: FloatArray) -> tuple[Floats, Floats, Floats]:
    values = np.broadcast_to(values, counts.shape)
    n = counts.sum(axis=-1, keepdims=True)
    origin = np.take_along_axis(values, counts.argmax(axis=-1, keepdims=True), axis=-1)
    deviations = values - origin
    shift = (counts * deviations).sum(axis=-1, keepdims=True) / np.maximum(n, 1)
    deviations -= shift
    return n[..., 0], (origin + shift)[..., 0], (counts * deviations * deviations).sum(axis=-1)
