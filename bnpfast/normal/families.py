"""The named distributions that the closed forms lead to."""

import numpy as np

from bnpfast.normal.distribution import Distribution, Form
from bnpfast.normal.floats import Floats, quietly
from bnpfast.normal.frozen import call_text
from bnpfast.normal.laws.base import Affine, Exponentiated, Law
from bnpfast.normal.laws.standard import LogF, LogGamma, StandardNormal, StandardT


@quietly
def normal(loc: Floats, scale: Floats) -> Distribution:
    law = Affine(StandardNormal(), loc, scale)
    name = call_text("Normal", loc=loc, scale=scale)
    return Distribution(name, law, (loc, np.square(scale)), form="symmetric")


@quietly
def student_t(df: Floats, loc: Floats, scale: Floats) -> Distribution:
    moments = np.where(df > 1, loc, np.nan), np.square(scale * np.sqrt(df / _excess(df, 2)))
    name = call_text("StudentT", df=df, loc=loc, scale=scale)
    law = Affine(StandardT(df), loc, scale)
    return Distribution(name, law, moments, form="symmetric", tail_index=df)


@quietly
def gamma(shape: Floats, rate: Floats) -> Distribution:
    mean = np.divide(shape, rate)
    law = log_inverse_gamma(shape, rate).negated()
    return positive(call_text("Gamma", shape=shape, rate=rate), law, (mean, mean / rate), np.inf)


@quietly
def inverse_gamma(shape: Floats, scale: Floats) -> Distribution:
    name = call_text("InverseGamma", shape=shape, scale=scale)
    law = log_inverse_gamma(shape, scale)
    return positive(name, law, _inverse_gamma_moments(shape, scale), shape)


@quietly
def sample_variance(m: int, shape: Floats, scale: Floats) -> Distribution:
    """The variance of `m` normal points whose own variance is inverse gamma."""
    law = Affine(LogF((m - 1) / 2, shape), np.log(scale) - np.log(shape))
    name = call_text("F", dfn=m - 1, dfd=2 * shape, scale=scale / shape)
    moments = sample_variance_moments(m, *_inverse_gamma_moments(shape, scale))
    return positive(name, law, moments, shape)


def positive(
    name: str,
    log_law: Law,
    moments: tuple[Floats, Floats],
    tail_index: Floats,
    form: Form = "unimodal",
) -> Distribution:
    law = Exponentiated(log_law)
    return Distribution(name, law, moments, lowest=0.0, form=form, tail_index=tail_index)


def log_inverse_gamma(shape: Floats, scale: Floats) -> Affine:
    return Affine(LogGamma(shape), np.log(scale) - np.log(shape), mirrored=True)


def sample_variance_moments(m: int, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """Turn the moments of the true variance into those of the variance of `m` points."""
    return mean, variance + 2 / (m - 1) * (variance + mean * mean)


def _inverse_gamma_moments(shape: Floats, scale: Floats) -> tuple[Floats, Floats]:
    mean = scale / _excess(shape, 1)
    return mean, mean * (mean / _excess(shape, 2))


def _excess(value: Floats, limit: float) -> Floats:
    """Dividing by this makes a moment infinite unless `value` exceeds `limit`."""
    return np.asarray(np.maximum(value - limit, 0.0))
