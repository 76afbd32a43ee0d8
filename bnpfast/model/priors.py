"""Priors for the parameters that a model learns. A plain number fixes a parameter instead."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import TypeAlias

import numpy as np

from bnpfast._base.checks import finite_number, positive_number

# Beyond these a prior is a point mass in effect, and rounding swamps its log density.
_SHAPE_RANGE = (1e-12, 1e12)
# Vague priors give draws that underflow, or round to the end of their range.
SMALLEST_DRAW = 1e-100
_LARGEST_SIGMA = 1 - 2**-53


def check_shape(shape: object, name: str) -> None:
    low, high = _SHAPE_RANGE
    if not low <= positive_number(shape, name) <= high:
        raise ValueError(f"{name} is {shape}; give a number from {low:g} to {high:g}")


@dataclass(frozen=True)
class Beta:
    """The Beta law with mean ``a / (a + b)``, for `sigma` and `z`.

    Examples
    --------
    >>> Beta(1, 3)
    Beta(a=1, b=3)
    """

    a: float
    b: float

    def __post_init__(self) -> None:
        check_shape(self.a, "Beta's a")
        check_shape(self.b, "Beta's b")


@dataclass(frozen=True, kw_only=True)
class Gamma:
    """The Gamma law with mean ``shape / rate``, for `mass`, `strength`, `kappa` and `scale`.

    Examples
    --------
    >>> Gamma(shape=2, rate=0.5)
    Gamma(shape=2, rate=0.5)
    """

    shape: float
    rate: float

    def __post_init__(self) -> None:
        check_shape(self.shape, "Gamma's shape")
        positive_number(self.rate, "Gamma's rate")


@dataclass(frozen=True, kw_only=True)
class Normal:
    """The normal law, for the base measure's `mean`.

    Examples
    --------
    >>> Normal(mean=0, sd=10)
    Normal(mean=0, sd=10)
    """

    mean: float
    sd: float

    def __post_init__(self) -> None:
        finite_number(self.mean, "Normal's mean")
        positive_number(self.sd, "Normal's sd")


@dataclass(frozen=True, kw_only=True)
class LogLogistic:
    """The law with CDF ``1 / (1 + (median / x)**shape)``, for the parameters of `Hierarchical`.

    Its upper tail is heavy, so the data can overrule it. With a `shape` above 1 its density
    vanishes at 0, so that a few groups are not taken to be identical.

    Examples
    --------
    >>> LogLogistic(median=0.5, shape=2)
    LogLogistic(median=0.5, shape=2)
    """

    median: float
    shape: float

    def __post_init__(self) -> None:
        positive_number(self.median, "LogLogistic's median")
        check_shape(self.shape, "LogLogistic's shape")


Parameter: TypeAlias = float | Beta | Gamma | Normal | LogLogistic


def fixed_value(parameter: object, name: str, prior: type[Parameter]) -> float | None:
    """The number that a parameter is fixed at, or None if it has the kind of prior allowed."""
    if isinstance(parameter, prior):
        return None
    if not isinstance(parameter, Real):
        raise TypeError(f"{name} is {parameter!r:.60}; give a number or a {prior.__name__} prior")
    return finite_number(parameter, name)


def typical_value(parameter: float | Gamma) -> float:
    """The number itself, or the mean of its prior."""
    return parameter.shape / parameter.rate if isinstance(parameter, Gamma) else parameter


def core_parameter(
    parameter: Parameter, *, origin: float = 0.0, unit: float = 1.0, floor: float = 0.0
) -> dict[str, float]:
    """Describe ``(parameter - origin) / unit`` as the core reads it."""
    match parameter:
        case Beta(a=a, b=b):
            pass
        case Gamma(shape=a, rate=rate):
            b = float(rate) * unit
        case Normal(mean=mean, sd=sd):
            a, b = (float(mean) - origin) / unit, float(sd) / unit
        case LogLogistic(median=median, shape=a):
            b = float(median) / unit
        case _:
            value = (float(parameter) - origin) / unit
            return {"learnt": False, "value": value, "a": 0, "b": 0, "floor": 0}
    return {"learnt": True, "value": 0, "a": float(a), "b": float(b), "floor": floor}


def draw_parameter(parameter: Parameter, rng: np.random.Generator) -> float:
    match parameter:
        case Beta(a=a, b=b):
            return min(max(rng.beta(a, b), SMALLEST_DRAW), _LARGEST_SIGMA)
        case Gamma(shape=shape, rate=rate):
            return max(rng.standard_gamma(shape), SMALLEST_DRAW) / float(rate)
        case Normal(mean=mean, sd=sd):
            return rng.normal(mean, sd)
        case LogLogistic(median=median, shape=shape):
            widest = -math.log(SMALLEST_DRAW)
            return median * math.exp(min(max(rng.logistic() / shape, -widest), widest))
    return float(parameter)
