"""Comparing priors by their evidence, and averaging over them."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base.arrays import FloatArray, finite_array, require_all
from bnpfast.normal.arguments import common_shape
from bnpfast.normal.belief import NormalBelief
from bnpfast.normal.distribution import Distribution
from bnpfast.normal.floats import Floats, Shape, quietly
from bnpfast.normal.laws.base import log_sum_exp
from bnpfast.normal.laws.mixtures import Average, choose
from bnpfast.normal.model import NormalModel
from bnpfast.normal.sample_summary import Data, SampleSummary, single_sample, summarize


class ModelAverage(NormalBelief):
    """Posteriors weighted by their probabilities, as `average_models` returns them.

    Marginals, predictives and draws are those of the mixture.

    Attributes
    ----------
    probabilities : ndarray
        The posterior probability of each model.
    log_evidences : ndarray
        The log evidence of each model. Their differences are log Bayes factors.
    posteriors : tuple
        The posterior under each model.
    """

    probabilities: FloatArray
    log_evidences: FloatArray
    posteriors: tuple[NormalModel, ...]
    _log_probabilities: FloatArray

    @quietly
    def __init__(
        self, posteriors: tuple[NormalModel, ...], log_evidences: FloatArray, weights: FloatArray
    ) -> None:
        logs = np.log(weights) + (log_evidences - log_evidences[weights > 0].max())
        logs -= log_sum_exp(logs)
        self._set(probabilities=np.exp(logs), log_evidences=log_evidences, posteriors=posteriors)
        self._set(_log_probabilities=logs)

    def __repr__(self) -> str:
        rows = zip(self.probabilities, self.log_evidences, self.posteriors, strict=True)
        lines = [f"{chance:11.4g}  {log:12.6g}  {posterior!r}" for chance, log, posterior in rows]
        return "\n".join(["probability  log evidence  posterior", *lines])

    def marginal_mean(self) -> Distribution:
        """The distribution of the mean."""
        return self._mixed(lambda model: model.marginal_mean())

    def marginal_variance(self) -> Distribution:
        """The distribution of the variance."""
        return self._mixed(lambda model: model.marginal_variance())

    def marginal_precision(self) -> Distribution:
        """The distribution of the reciprocal of the variance."""
        return self._mixed(lambda model: model.marginal_precision())

    def _future_mean(self, m: int) -> Distribution:
        return self._mixed(lambda model: model.future_mean(m))

    def _future_variance(self, m: int) -> Distribution:
        return self._mixed(lambda model: model.future_variance(m))

    def _logpdf(self, mean: FloatArray, variance: FloatArray) -> FloatArray:
        logs = np.stack([model.logpdf(mean, variance) for model in self.posteriors], axis=-1)
        return log_sum_exp(logs + self._log_probabilities)

    def _draw(self, shape: Shape, rng: np.random.Generator) -> tuple[FloatArray, FloatArray]:
        chosen = choose(self._log_probabilities, shape, rng)
        means, variances = np.empty(shape), np.empty(shape)
        for index, model in enumerate(self.posteriors):
            own = chosen == index
            means[own], variances[own] = model.sample(int(own.sum()), rng=rng)
        return means, variances

    @quietly
    def _mixed(self, ask: Callable[[NormalModel], Distribution]) -> Distribution:
        possible = np.flatnonzero(self._log_probabilities > -np.inf)
        parts = [ask(self.posteriors[index]) for index in possible]
        weights = self.probabilities[possible]
        name = " + ".join(f"{w:.4g} * {part!r}" for w, part in zip(weights, parts, strict=True))
        law = Average(self._log_probabilities[possible], tuple(part._law for part in parts))
        moments = _mixed_moments(weights, parts)
        tail_index = min(float(part._tail_index) for part in parts)
        return Distribution(name, law, moments, lowest=parts[0]._lowest, tail_index=tail_index)


def average_models(
    priors: Iterable[NormalModel],
    y: Data,
    weights: ArrayLike | None = None,
    *,
    counts: ArrayLike | None = None,
) -> ModelAverage:
    """Weigh each prior by its evidence, and average the posteriors.

    Parameters
    ----------
    priors : iterable of NormalInverseGamma or SemiConjugateNormal
        Proper priors; an improper one has no evidence. Posteriors from other data will do too.
    y : array_like or SampleSummary
        One sample.
    weights : array_like, optional
        Proportional to the models' prior probabilities. Equal by default.
    counts : array_like, optional
        How many times each value occurred.

    Examples
    --------
    >>> import bnpfast as bnp
    >>> priors = [bnp.NormalInverseGamma(mean=m, kappa=1, shape=2, scale=2) for m in (3, 5)]
    >>> bnp.average_models(priors, [4.1, 5.2, 6.0]).probabilities.round(3)
    array([0.172, 0.828])
    """
    models = _single_models(priors)
    prior_weights = np.ones(len(models)) if weights is None else _weights(weights, len(models))
    data = single_sample(y, counts, "average_models")
    logs = [_log_evidence(model, f"priors[{index}]", data) for index, model in enumerate(models)]
    _require_comparable(np.array(logs)[prior_weights > 0].max())
    posteriors = tuple(model.update(data) for model in models)
    return ModelAverage(posteriors, np.array(logs), prior_weights)


def log_bayes_factor(
    first: NormalModel, second: NormalModel, y: Data, *, counts: ArrayLike | None = None
) -> Floats:
    """The logarithm of the Bayes factor; positive if the data favour `first`.

    Parameters
    ----------
    first, second : NormalInverseGamma or SemiConjugateNormal
        Proper priors.
    y, counts
        As for `update`.

    Examples
    --------
    >>> import bnpfast as bnp
    >>> near, far = (bnp.NormalInverseGamma(mean=m, kappa=1, shape=2, scale=2) for m in (5, 3))
    >>> print(f"{bnp.log_bayes_factor(near, far, [4.1, 5.2, 6.0]):.3f}")
    1.570
    """
    first, second, data = _model(first, "first"), _model(second, "second"), summarize(y, counts)
    common_shape(first=first.batch_shape, second=second.batch_shape)
    logs = _log_evidence(first, "first", data), _log_evidence(second, "second", data)
    _require_comparable(np.maximum(*logs))
    return logs[0] - logs[1]


def _require_comparable(best: Floats) -> None:
    remedy = "y is too far from every prior for floats to compare them, so check their units"
    require_all(np.isfinite(best), best, "the highest log evidence", remedy)


def _log_evidence(model: NormalModel, name: str, data: SampleSummary) -> Floats:
    try:
        return model.log_evidence(data)
    except ValueError as error:
        raise ValueError(f"{name} cannot be compared: {error}") from error


def _model(prior: object, name: str) -> NormalModel:
    if not isinstance(prior, NormalModel):
        raise TypeError(
            f"{name} is {prior!r:.60}; give a NormalInverseGamma or a SemiConjugateNormal"
        )
    return prior


def _single_models(priors: object) -> list[NormalModel]:
    if not np.iterable(priors):
        raise TypeError(f"priors is {priors!r:.60}; give a list of priors")
    models = [_model(prior, f"priors[{index}]") for index, prior in enumerate(priors)]
    if not models:
        raise ValueError("priors is empty; give at least one prior")
    for index, model in enumerate(models):
        if model.batch_shape:
            raise ValueError(
                f"priors[{index}] has parameters of shape {model.batch_shape}; list them one by one"
            )
    return models


def _weights(weights: ArrayLike, count: int) -> FloatArray:
    remedy = "give a number from 0 up"
    array = finite_array(weights, "weights", remedy)
    if array.shape != (count,):
        raise ValueError(f"weights has shape {array.shape}; give one for each of {count} priors")
    require_all(array >= 0, array, "weights", remedy)
    if not array.any():
        raise ValueError("weights are all 0; give at least one prior a weight above 0")
    return array


def _mixed_moments(weights: FloatArray, parts: list[Distribution]) -> tuple[float, float]:
    means, variances = np.array([(part.mean(), part.var()) for part in parts]).T
    # A heavy tail decides the moment however little weight it has.
    if not np.isfinite(means).all():
        return means.sum(), np.inf
    origin = means[weights.argmax()]
    mean = origin + weights @ (means - origin)
    if np.isinf(variances).any():
        return mean, np.inf
    return mean, weights @ variances + np.sum((np.sqrt(weights) * (means - mean)) ** 2)
