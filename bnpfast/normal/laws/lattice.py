"""Quadrature over the log variance, for the semi-conjugate family.

Given the mean, the variance is inverse gamma with a shape that does not depend on the mean. The
joint density is thus a mixture of shifted copies of one curve in t = log v. That gives two facts:

- The trapezoid rule with step h has relative error about 2 |Gamma(shape + 2 pi i / h)| /
  Gamma(shape) on each copy. One step therefore serves every mean, every tail and every mode.
- The log density of t never falls faster than ``shape`` per unit. Its value at the right end of a
  gap between nodes bounds it over the gap, so a search from coarse to fine cannot miss a mode.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._base.caching import cached_property
from bnpfast.normal.floats import Floats, Shape
from bnpfast.normal.laws.base import Affine, Law, in_blocks, log_sum_exp
from bnpfast.normal.laws.mixtures import NEGLIGIBLE, choose
from bnpfast.normal.laws.standard import LogGamma

_DEPTH = 750.0  # nodes this far below the peak's log density have weights that underflow
_CEILING = 1400.0  # of t: its standard deviation is still a float, and the tail a pure power law
_BRANCHES = 32
_PANEL_ORDER = 48  # integrates a panel to rounding even where the density falls by e^200 over it


def lattice_step(shape: float) -> float:
    """A step with relative error below 1e-14, for shapes up to two more than this one."""
    return 0.7 / float(np.sqrt(shape + 10))


@dataclass(frozen=True)
class SemiConjugateDensity:
    """``N(mu; mean, sd^2) v^(-shape - 1) exp(-(scale + n (mu - sample_mean)^2 / 2) / v)``.

    The scale is held as a logarithm, since a remote point can push it beyond the floats.
    """

    shape: float
    log_scale: float
    mean: float = 0.0
    sd: float = 1.0
    n: float = 0.0
    sample_mean: float = 0.0

    def mean_given(self, t: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The centre and standard deviation of the mean at log variance `t`."""
        log_odds = t - self._balance  # of the prior against the data
        step = (self.sample_mean - self.mean) * np.exp(_log_expit(-np.abs(log_odds)))
        loc = np.where(log_odds > 0, self.mean + step, self.sample_mean - step)
        return loc, self.sd * np.exp(_log_expit(log_odds) / 2)

    def log_scale_given(self, mean: FloatArray) -> FloatArray:
        return np.logaddexp(self.log_scale, _log_half_square(mean - self.sample_mean, self.n))

    def after_mean_of(self, m: float, x: float) -> Self:
        """Condition on the mean of `m` more points being `x`, with their spread unseen."""
        n, gap = self.n + m, np.asarray(x - self.sample_mean)
        log_scale = float(np.logaddexp(self.log_scale, _log_half_square(gap, self.n * m / n)))
        sample_mean = self.sample_mean * (self.n / n) + x * (m / n)
        return replace(
            self, shape=self.shape + 0.5, log_scale=log_scale, n=n, sample_mean=sample_mean
        )

    def log_marginal(self, t: FloatArray) -> FloatArray:
        """The log density of `t` up to a constant. Its rounding error grows with the shape."""
        log_odds = t - self._balance
        misfit = np.exp(self.log_scale - t) + np.exp(self._log_conflict + _log_expit(-log_odds))
        return np.asarray(_log_expit(log_odds) / 2 - self.shape * t - misfit)

    def log_marginal_rise(self, t: float, offset: FloatArray) -> FloatArray:
        """``log_marginal(t + offset) - log_marginal(t)``, rearranged so that nothing cancels."""
        log_odds = np.asarray(t - self._balance)
        left, right = np.minimum(offset, 0), np.maximum(offset, 0)
        log_shares = _log_expit(log_odds + right) + _log_expit(-log_odds - left)
        pull = np.exp(self.log_scale - t - left) + np.exp(self._log_conflict + log_shares)
        relief = pull * np.copysign(np.expm1(-np.abs(offset)), offset)
        widening = (_log_expit(log_odds + offset) - _log_expit(log_odds)) / 2
        return np.where(np.isinf(offset), -np.inf, widening - self.shape * offset + relief)

    @cached_property
    def _balance(self) -> float:
        """The log variance at which prior and data weigh the same."""
        return float(np.log(self.n) + 2 * np.log(self.sd))

    @cached_property
    def _log_conflict(self) -> float:
        gap = np.asarray(self.sample_mean - self.mean)
        return float(_log_half_square(gap, 1.0) - 2 * np.log(self.sd))


class Lattice(Law):
    """The law of the log variance less `centre`, its mode, with nodes that integrate over it.

    `extra_shape` refines the step for integrands that add that much to the shape.
    """

    def __init__(self, density: SemiConjugateDensity, extra_shape: float = 0.0) -> None:
        self.density = density
        self.step = lattice_step(density.shape + extra_shape)
        self.centre, self.offsets = _find_nodes(density, self.step)
        self._rises = density.log_marginal_rise(self.centre, self.offsets)
        terms = self._with_tail(self._rises, density.shape)
        self._log_total = float(log_sum_exp(terms))
        self.log_weights = terms - self._log_total

    @property
    def nodes(self) -> FloatArray:
        return self.centre + self.offsets

    @property
    def log_variance(self) -> Affine:
        return Affine(self, self.centre)

    def moments(self, power: int) -> tuple[float, float]:
        """The mean and variance of the variance (`power` 1) or of the precision (-1)."""
        logs = power * self.offsets
        log_mean = self._log_expectation(logs, growth=power)
        mean = np.exp(power * self.centre + log_mean)
        if np.isinf(log_mean):
            return mean, np.inf
        excess = logs - log_mean
        log_deviation = np.maximum(excess, 0) + np.log(-np.expm1(-np.abs(excess)))
        log_square = self._log_expectation(2 * log_deviation, growth=max(2 * power, 0))
        return mean, np.exp(2 * (power * self.centre + log_mean) + log_square)

    def draw_pairs(self, shape: Shape, rng: np.random.Generator) -> tuple[FloatArray, FloatArray]:
        """Draw means and log variances. A node only picks the mean; the variance is redrawn."""
        loc, sd = self.density.mean_given(self.nodes[choose(self.log_weights, shape, rng)])
        means = loc + sd * rng.standard_normal(shape)
        return means, self.log_variance_given(means).draw(shape, rng)

    def log_variance_given(self, mean: FloatArray) -> Affine:
        shape = self.density.shape
        loc = self.density.log_scale_given(mean) - np.log(shape)
        return Affine(LogGamma(shape), loc, mirrored=True)

    def draw(self, shape: Shape, rng: np.random.Generator) -> FloatArray:
        return self.draw_pairs(shape, rng)[1] - self.centre

    def logpdf(self, x: FloatArray) -> FloatArray:
        log_constant = self._log_total + float(np.log(self.step))
        return self.density.log_marginal_rise(self.centre, x) - log_constant

    def tail(self, x: FloatArray, upper: bool) -> FloatArray:
        panel = np.maximum(np.searchsorted(self.offsets, x, side="right") - 1, 0)
        start = self.offsets[panel]
        inside = np.clip(x, start, start + self.step)
        beyond = self._power_law_tail(x)
        below, above = self._cumulative
        if upper:
            within = above[panel] + self._integral(inside, start + self.step)
            return np.where(x < self._end, within, beyond)
        return np.where(x < self._end, below[panel] + self._integral(start, inside), 1 - beyond)

    def rough_quantile(self, p: FloatArray, upper: bool) -> FloatArray:
        below, above = self._cumulative
        if upper:
            return np.asarray(np.interp(p, above[::-1], self.offsets[::-1] + self.step))
        return np.asarray(np.interp(p, below, self.offsets))

    def landmarks(self) -> FloatArray:
        return self.offsets[self.log_weights > NEGLIGIBLE]

    @property
    def _end(self) -> float:
        return float(self.offsets[-1] + self.step)

    @cached_property
    def _cumulative(self) -> tuple[FloatArray, FloatArray]:
        """The probability to the left and to the right of the panel that starts at each node."""
        masses = self._integral(self.offsets, self.offsets + self.step)
        beyond = self._power_law_tail(np.asarray(self._end))
        below = np.cumsum(np.append(0.0, masses[:-1]))
        return below, np.cumsum(np.append(beyond, masses[:0:-1]))[::-1]

    def _power_law_tail(self, x: FloatArray) -> FloatArray:
        return np.exp(self.logpdf(x)) / self.density.shape

    def _integral(self, low: FloatArray, high: FloatArray) -> FloatArray:
        points, weights = _gauss_legendre()

        def average(starts: FloatArray, widths: FloatArray) -> FloatArray:
            return np.asarray((np.exp(self.logpdf(starts + widths * points)) * weights).sum(axis=1))

        return (high - low) * in_blocks(average, low, high - low, width=_PANEL_ORDER)

    def _with_tail(self, log_terms: FloatArray, decay: float) -> FloatArray:
        """Fold into the last term the geometric series of all those after it."""
        return np.append(log_terms[:-1], log_terms[-1] - np.log(-np.expm1(-decay * self.step)))

    def _log_expectation(self, logs: FloatArray, growth: float) -> float:
        """Average ``exp(logs)``, which for large variances grows as their power `growth`."""
        if growth >= self.density.shape:
            return np.inf
        terms = self._with_tail(self._rises + logs, self.density.shape - growth)
        return float(log_sum_exp(terms)) - self._log_total


def _find_nodes(density: SemiConjugateDensity, step: float) -> tuple[float, FloatArray]:
    """Return the densest node, and the offsets from it of all whose weights do not underflow."""
    shape = density.shape
    # Every mode is right of log(scale / shape), and the density falls at least this fast below it.
    floor = density.log_scale - float(np.log(shape) + np.log(2 + 2 * _DEPTH / shape))
    last = max(int((_CEILING - floor) / step), 1)
    width = _BRANCHES
    while width < last:
        width *= _BRANCHES
    ends = np.array([last])  # the right end of each stretch that may hold nodes
    while width > 1:
        width //= _BRANCHES
        ends = (ends[:, np.newaxis] - width * np.arange(_BRANCHES)[::-1]).ravel()
        ends = ends[ends >= 0]
        heights = density.log_marginal(floor + step * ends)
        hopeful = heights + shape * step * (width - 1) >= heights.max() - _DEPTH
        peak, ends = ends[heights.argmax()], ends[hopeful]
    return floor + step * float(peak), step * (ends - peak)


def _log_expit(x: FloatArray) -> FloatArray:
    from scipy.special import log_expit

    return log_expit(x)


def _log_half_square(gap: FloatArray, weight: Floats) -> FloatArray:
    return np.asarray(2 * np.log(np.abs(gap)) + np.log(weight / 2))


@cache
def _gauss_legendre() -> tuple[FloatArray, FloatArray]:
    points, weights = np.polynomial.legendre.leggauss(_PANEL_ORDER)
    return (points + 1) / 2, weights / 2
