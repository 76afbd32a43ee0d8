"""Closed-form laws: SciPy's special functions, mended where huge or tiny shapes defeat them."""

from dataclasses import dataclass

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast.normal.floats import Floats, Shape
from bnpfast.normal.laws.base import Law

_LOG_2PI = float(np.log(2 * np.pi))

# This far out on a log scale, SciPy's arguments are about to underflow or overflow, while a
# power-law tail equals its leading term to rounding.
_FAR_OUT = 200.0


class StandardNormal(Law):
    def logpdf(self, x: FloatArray) -> FloatArray:
        return -0.5 * (x * x + _LOG_2PI)

    def tail(self, x: FloatArray, upper: bool) -> FloatArray:
        from scipy.special import ndtr

        return ndtr(-x if upper else x)

    def rough_quantile(self, p: FloatArray, upper: bool) -> FloatArray:
        from scipy.special import ndtri

        return -ndtri(p) if upper else ndtri(p)

    def draw(self, shape: Shape, rng: np.random.Generator) -> FloatArray:
        return rng.standard_normal(shape)


@dataclass(frozen=True, eq=False)
class StandardT(Law):
    df: Floats

    def logpdf(self, x: FloatArray) -> FloatArray:
        from scipy.special import poch

        half = np.divide(self.df, 2)
        log_peak = np.log(poch(half, 0.5) / np.sqrt(np.pi * self.df))
        return np.asarray(log_peak - (half + 0.5) * np.logaddexp(0, self._log_ratio(x)))

    def tail(self, x: FloatArray, upper: bool) -> FloatArray:
        from scipy.special import stdtr

        x = -x if upper else x
        power_law = np.exp(self.logpdf(x) + np.log(np.abs(x)) - np.log(self.df))
        far = (self._log_ratio(x) > _FAR_OUT) & np.isfinite(x)
        return np.where(far, np.where(x < 0, power_law, 1 - power_law), stdtr(self.df, x))

    def rough_quantile(self, p: FloatArray, upper: bool) -> FloatArray:
        from scipy.special import stdtrit

        below = np.where(p == 0.5, 0.0, stdtrit(self.df, p))
        return -below if upper else below

    def draw(self, shape: Shape, rng: np.random.Generator) -> FloatArray:
        return rng.standard_normal(shape) * np.exp(-0.5 * LogGamma(self.df / 2).draw(shape, rng))

    def _log_ratio(self, x: FloatArray) -> FloatArray:
        return np.asarray(2 * np.log(np.abs(x)) - np.log(self.df))


@dataclass(frozen=True, eq=False)
class LogGamma(Law):
    """The logarithm of a gamma variate with mean 1."""

    shape: Floats

    def logpdf(self, x: FloatArray) -> FloatArray:
        return self._log_peak() - self.shape * _exp_remainder(x)

    def tail(self, x: FloatArray, upper: bool) -> FloatArray:
        from scipy.special import gammainc, gammaincc

        usual = (gammaincc if upper else gammainc)(self.shape, self.shape * np.exp(x))
        far = x < -_FAR_OUT
        # SciPy's series stops too early here: at shape 5e8 its answer is under half the truth.
        unconverged = (self.shape > 1e5) & (x * np.sqrt(self.shape) < -4)
        if not np.any(far | unconverged):
            return np.asarray(usual, dtype=float)
        below = np.where(far, np.exp(self.logpdf(x)) / self.shape, self._temme_lower_tail(x))
        return np.where(far | unconverged, 1 - below if upper else below, usual)

    def rough_quantile(self, p: FloatArray, upper: bool) -> FloatArray:
        from scipy.special import gammainccinv, gammaincinv

        inverse = gammainccinv if upper else gammaincinv
        return np.asarray(np.log(inverse(self.shape, p) / self.shape))

    def draw(self, shape: Shape, rng: np.random.Generator) -> FloatArray:
        # Gamma(a) is Gamma(a + 1) U^(1/a), whose logarithm survives a tiny a.
        boosted = rng.standard_gamma(self.shape + 1, shape) / self.shape
        return np.asarray(np.log(boosted) - rng.standard_exponential(shape) / self.shape)

    def _log_peak(self) -> FloatArray:
        from scipy.special import gammaln

        a = np.asarray(self.shape)
        stirling = 0.5 * (np.log(a) - _LOG_2PI) - (1 - 1 / (30 * a * a)) / (12 * a)
        return np.asarray(np.where(a > 100, stirling, a * np.log(a) - a - gammaln(a)))

    def _temme_lower_tail(self, x: FloatArray) -> FloatArray:
        """The first term of Temme's uniform expansion; relative error below 3e-9 where used."""
        normal, root = StandardNormal(), np.sqrt(self.shape)
        eta = -np.sqrt(2 * _exp_remainder(x))
        correction = np.exp(normal.logpdf(eta * root)) / root * (1 / eta - 1 / np.expm1(x))
        return np.asarray(normal.tail(eta * root, upper=False) + correction)


@dataclass(frozen=True, eq=False)
class LogF(Law):
    """``LogGamma(top) - LogGamma(bottom)``: the logarithm of F(2 top, 2 bottom)."""

    top: Floats
    bottom: Floats

    def logpdf(self, x: FloatArray) -> FloatArray:
        # p(x) = p(x, d) / p(d | x) for the denominator d. At its mode no large terms cancel.
        total = self.top + self.bottom
        mode = -np.logaddexp(x + np.log(self.top / total), np.log(self.bottom / total))
        joint = LogGamma(self.top).logpdf(x + mode) + LogGamma(self.bottom).logpdf(mode)
        return np.where(np.isinf(x), -np.inf, joint - LogGamma(total).logpdf(np.zeros(())))

    def tail(self, x: FloatArray, upper: bool) -> FloatArray:
        from scipy.special import betainc, betaincc, expit

        # Start from the nearer end of the beta law, as a number near 1 has lost its digits.
        log_odds = x + np.log(self.top / self.bottom)
        near = np.where(log_odds > 0, self.bottom, self.top)
        other = np.where(log_odds > 0, self.top, self.bottom)
        distance, far = expit(-np.abs(log_odds)), np.abs(log_odds) > _FAR_OUT
        power_law = np.exp(self.logpdf(x)) / near
        outer = np.where(far, power_law, betainc(near, other, distance))
        inner = np.where(far, 1 - power_law, betaincc(near, other, distance))
        return np.where((log_odds > 0) == upper, outer, inner)

    def rough_quantile(self, p: FloatArray, upper: bool) -> FloatArray:
        spread = np.sqrt(1 / self.top + 1 / self.bottom)
        return np.asarray(spread * StandardNormal().rough_quantile(p, upper))

    def draw(self, shape: Shape, rng: np.random.Generator) -> FloatArray:
        return LogGamma(self.top).draw(shape, rng) - LogGamma(self.bottom).draw(shape, rng)


def _exp_remainder(x: FloatArray) -> FloatArray:
    """``exp(x) - 1 - x``, without cancellation near 0."""
    series = x * x / 2 * (1 + x / 3 * (1 + x / 4 * (1 + x / 5 * (1 + x / 6 * (1 + x / 7)))))
    return np.where(np.abs(x) < 0.01, series, np.expm1(x) - np.minimum(x, 1e3))
