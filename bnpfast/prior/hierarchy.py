"""The priors of a hierarchy: its scales, its groups' tables, and their versions of the atoms."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np

from bnpfast._base.arrays import FloatArray, IndexArray, SizeArray
from bnpfast._core import native
from bnpfast.model.priors import Gamma, LogLogistic
from bnpfast.model.scaling import Scaling
from bnpfast.model.sharing import (
    SCALES,
    Hierarchical,
    ScaleParameter,
    core_hierarchy,
    default_hierarchy,
)
from bnpfast.prior.gaussian import GaussianAtoms

_QUADRATURE_ERROR = 1e-9


def with_hierarchy_defaults(
    sharing: Hierarchical, scaling: Scaling, sizes: SizeArray
) -> Hierarchical:
    """For one measurement per row. The shift is in its units."""
    defaults = default_hierarchy(1, int(sizes.min()))
    defaults = replace(defaults, shift=_multiplied(_scale(defaults, "shift"), scaling.spread))
    core_hierarchy(sharing, [scaling])  # refuses what a fit would
    left_out = [name for name in SCALES if getattr(sharing, name) is None]
    return replace(sharing, **{name: getattr(defaults, name) for name in left_out})


def concentration_of(sharing: Hierarchical) -> ScaleParameter:
    return _scale(sharing, "concentration")


def _scale(sharing: Hierarchical, name: str) -> ScaleParameter:
    given: ScaleParameter | None = getattr(sharing, name)
    return getattr(default_hierarchy(1), name) if given is None else given


def _multiplied(scale: ScaleParameter, factor: float) -> ScaleParameter:
    if isinstance(scale, LogLogistic):
        return replace(scale, median=scale.median * factor)
    return replace(scale, rate=scale.rate / factor) if isinstance(scale, Gamma) else scale * factor


# ---- The law of a scale, which the core truncates ----


def draw_scale(scale: ScaleParameter, rng: np.random.Generator) -> float:
    if isinstance(scale, Gamma | LogLogistic):
        return _exceeded_by(scale, rng.random())
    return float(scale)


def mean_over(scale: ScaleParameter, function: Callable[[float], Any]) -> FloatArray:
    """Integrating over quantiles suits both the sharpest priors and the vaguest."""
    if not isinstance(scale, Gamma | LogLogistic):
        return np.asarray(function(float(scale)))
    from scipy.integrate import quad_vec

    def at(share: float) -> Any:
        return function(_exceeded_by(scale, share))

    return np.asarray(quad_vec(at, 0, 1, epsabs=_QUADRATURE_ERROR, epsrel=0)[0])


def _exceeded_by(scale: Gamma | LogLogistic, share: float) -> float:
    """The value that this share of the truncated prior lies above."""
    from scipy import special

    ends = np.array(native.SCALE_RANGE, float)
    if isinstance(scale, Gamma):
        tails = special.gammaincc(scale.shape, scale.rate * ends)
        value = special.gammainccinv(scale.shape, tails @ [share, 1 - share]) / scale.rate
    else:  # tails are measured from a half, which keeps the digits of a tiny shape
        tails = np.tanh(scale.shape * np.log(scale.median / ends) / 2)
        with np.errstate(divide="ignore"):
            value = scale.median * np.exp(-2 * np.arctanh(tails @ [share, 1 - share]) / scale.shape)
    return float(np.clip(value, *ends))


# ---- Tables ----


@lru_cache(maxsize=1)  # `calibrate` asks for the same one many times
def chances_of_tables(concentration: ScaleParameter, n: int) -> FloatArray:
    """That `n` rows of one group sit at 1, 2, ... `n` tables, by Ewens's formula."""
    log_stirling = np.zeros(1)
    for seated in range(1, n):
        joins, opens = np.append(log_stirling, -np.inf), np.append(-np.inf, log_stirling)
        log_stirling = np.logaddexp(joins + np.log(seated), opens)

    def given(value: float) -> FloatArray:
        logs = log_stirling + np.arange(n) * np.log(value)
        chances = np.exp(logs - logs.max())
        return np.asarray(chances / chances.sum())

    return mean_over(concentration, given)


# ---- Versions ----


@dataclass(frozen=True, eq=False)
class Variation:
    """One draw of how the groups differ, apart from their weights."""

    centre: float
    truth: dict[str, Any]  # under the names of a posterior's draws

    @classmethod
    def draw(
        cls, sharing: Hierarchical, scaling: Scaling, n_groups: int, rng: np.random.Generator
    ) -> Self:
        from scipy.special import erf, erfinv

        in_spreads = _multiplied(_scale(sharing, "shift"), 1 / scaling.spread)
        shift = scaling.spread * draw_scale(in_spreads, rng)
        stretch, drift = (draw_scale(_scale(sharing, name), rng) for name in ("stretch", "drift"))
        # A truncated normal, by inverting its distribution function.
        width = stretch * 2**0.5
        reach = erf(native.WIDEST_LOG_STRETCH / width) if stretch else 0
        truth = {
            "shift": shift,
            "stretch": stretch,
            "drift": drift,
            "group_shift": shift * rng.standard_normal(n_groups),
            "group_stretch": np.exp(width * erfinv(rng.uniform(-reach, reach, n_groups))),
        }
        return cls(scaling.centre, truth)

    def draw_versions(
        self, atoms: GaussianAtoms, parts: IndexArray, rng: np.random.Generator
    ) -> GaussianAtoms:
        """A part is a cluster in a group, and is numbered ``cluster * n_groups + group``."""
        shifts, stretches = self.truth["group_shift"], self.truth["group_stretch"]
        clusters, groups = np.divmod(parts, len(shifts))
        mean, sd = atoms.mean[clusters], atoms.sd[clusters]
        offsets = mean - self.centre + self.truth["drift"] * sd * rng.standard_normal(len(parts))
        stretch = stretches[groups]
        return GaussianAtoms(self.centre + shifts[groups] + stretch * offsets, stretch * sd)
