"""Scales a model to its data, and describes it as the core reads it. docs/survival.md says why."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bnpfast._core.hazard import DECAY_RATES, FAMILIES
from bnpfast.data.risk_sets import RiskSet
from bnpfast.hazards import Box, Decreasing, HazardKernel, Increasing, OrnsteinUhlenbeck
from bnpfast.model.priors import Beta, Gamma, core_parameter
from bnpfast.model.processes import Dirichlet, Process, Stable, default_sigma
from bnpfast.survival.peaks import narrowest_width

DEFAULT_Z = Beta(1.7, 1)
_MASS = Gamma(shape=8, rate=8 / 3)
_TILT = Gamma(shape=2, rate=2 / 7)
# Adaptive boxes, in a trial of up to so many events. More events resolve finer detail.
_USUAL_EVENTS = 150
_BEND = 0.5  # times the median event time
_NARROWEST, _WIDEST = 0.25, 0.85
_FEWEST_EVENTS = 8  # that set the scale of the hazard
_LEAST_BEND = 1e-11
_LEAST_MEDIAN = 1e-9
_LENGTH_RANGE = (1e-6, 1e6)  # of the widths and ranges that users give, in horizons
_MANY_EVENTS = 1000  # in a group
LARGE_COHORT_SCHEDULE = {"reach": 0.5, "resizes": 2, "transfers": 1.5, "stretches": 2}


@dataclass(frozen=True)
class Scales:
    """All that the defaults know of the data, with times counted from 0 to 1."""

    n_events: int
    median_event: float
    total_hazard: float  # up to the horizon
    event_rate: float
    risk_sets: Sequence[RiskSet]  # of each measure

    @property
    def growth(self) -> float:
        return max(self.n_events / _USUAL_EVENTS, 1)

    @property
    def usual_narrowest(self) -> float:
        return float(_NARROWEST * self.growth ** (-1 / 3))

    @classmethod
    def of(cls, pooled: RiskSet, groups: Sequence[RiskSet]) -> Self:
        """A scale from very few events would rule out higher hazards that the data allow."""
        n_events, exposure = len(pooled.events), max(pooled.exposure(), _LEAST_MEDIAN)
        least = _FEWEST_EVENTS / (exposure + _FEWEST_EVENTS)
        rate = max(n_events / exposure, least)
        if n_events == 0:
            return cls(0, 0.5, rate, rate, [])
        median = max(float(pooled.events[n_events // 2]), _LEAST_MEDIAN)
        return cls(n_events, median, max(pooled.nelson_aalen(), least), rate, [pooled, *groups])


def core_model(
    process: Process, z: float | Beta, kernel: HazardKernel, scales: Scales, span: float
) -> dict[str, Any]:
    """`span` is the core's unit of time, in the user's units."""
    described = _core_kernel(kernel, scales, span)
    if z == DEFAULT_Z and 0 < described["narrowest"] < scales.usual_narrowest:
        # A group's own atom would have to find each peak anew. The prior makes that so unlikely
        # that groups which differ would be given one curve.
        z = 1.0
    excess = 1.0  # of the kernel's height over the one that the default priors suit
    if kernel.locations is not None:
        low, high = (end / span for end in kernel.locations)
        _require_proportion(high - low, "locations", kernel.locations)
        _require_proportion(max(abs(low), 1), "locations", kernel.locations)
        height = 1.0 if isinstance(kernel, OrnsteinUhlenbeck) else span
        if not 1e-30 <= height <= 1e30:
            raise ValueError(f"time reaches {span:g}; with locations, give it in a nearer unit")
        ranges = (high - low) / (described["high"] - described["low"])
        excess = height / (described["height"] * ranges)
        described |= {"low": low, "high": high, "height": height}
    parameters = _parameters(process, scales.n_events, excess) | {"z": z}
    return {"kernel": described} | {name: core_parameter(p) for name, p in parameters.items()}


def _parameters(process: Process, n_events: int, excess: float) -> dict[str, float | Beta | Gamma]:
    """A kernel v times as high gives the same hazards with tilt * v and mass / v ** sigma."""
    sigma = 0.0 if isinstance(process, Dirichlet) else process.sigma
    sigma = default_sigma(n_events) if sigma is None else sigma
    usual_sigma = sigma.a / (sigma.a + sigma.b) if isinstance(sigma, Beta) else sigma
    mass = getattr(process, "mass", None)
    tilt = 0.0 if isinstance(process, Stable) else getattr(process, "tilt", None)
    return {
        "sigma": sigma,
        "mass": _scaled(_MASS, excess**-usual_sigma) if mass is None else mass,
        "tilt": _scaled(_TILT, excess) if tilt is None else tilt,
    }


def _scaled(prior: Gamma, factor: float) -> Gamma:
    return Gamma(shape=prior.shape, rate=prior.rate / factor)


def _require_proportion(length: float, name: str, value: object) -> None:
    if not _LENGTH_RANGE[0] <= length <= _LENGTH_RANGE[1]:
        raise ValueError(f"{name} is {value}, out of all proportion to time; check its units")


def _core_kernel(kernel: HazardKernel, scales: Scales, span: float) -> dict[str, float]:
    """Heights are such that jumps which sum to 1 give about the hazard that the data show."""
    rate = scales.event_rate
    match kernel:
        case Box(width=None):
            return _adaptive_boxes(scales)
        case Box(width=given) if given is not None:
            width = float(given) / span
            _require_proportion(width, "width", given)
            height = rate * (1 + width) / width
            return _fields("box", height, -width / 2, 1 + width / 2) | {"widest": width}
        case Increasing():
            return _fields("increasing", 2 * rate, -0.25, 1)
        case Decreasing():
            return _fields("decreasing", 2 * rate, 0, 1.25)
    assert isinstance(kernel, OrnsteinUhlenbeck)
    decay = _decay(kernel, scales, span)
    return _fields("decaying", rate * (1 + 2 / decay), -2 / decay, 1) | {"rate": decay}


def _adaptive_boxes(scales: Scales) -> dict[str, float]:
    bend = max(_BEND * scales.median_event * scales.growth**-0.8, _LEAST_BEND)
    return _fields("adaptive", scales.total_hazard, 0, 1) | {
        "narrowest": narrowest_width(scales.risk_sets, bend, scales.usual_narrowest),
        "widest": _WIDEST,
        "bend": bend,
    }


def _decay(kernel: OrnsteinUhlenbeck, scales: Scales, span: float) -> float:
    slowest, fastest = DECAY_RATES
    if kernel.rate is None:
        # A file without the data keeps this, and all of its digits would give away a row's time.
        return float(np.clip(2 ** (round(-4 * np.log2(scales.median_event)) / 4), slowest, fastest))
    if not slowest <= kernel.rate * span <= fastest:
        raise ValueError(
            f"rate is {kernel.rate}; for times up to {span:g}, give one from {slowest / span:.3g} "
            f"to {fastest / span:.3g}"
        )
    return float(kernel.rate) * span


def _fields(family: str, height: float, low: float, high: float) -> dict[str, float]:
    unused = dict.fromkeys(("narrowest", "widest", "bend", "rate"), 0.0)
    return {"family": FAMILIES[family], "height": height, "low": low, "high": high, **unused}


def default_warmup(n_events: int) -> int:
    """More events need more atoms, which start small and take sweeps to grow."""
    return min(100 + 4 * int(n_events**0.5), 1000)


def default_schedule(events_per_group: float) -> dict[str, float] | None:
    """With many events, the slowest thing is an atom's growth from one event to thousands."""
    return LARGE_COHORT_SCHEDULE if events_per_group >= _MANY_EVENTS else None
