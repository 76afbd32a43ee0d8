"""Scales a model to its data, and describes it as the core reads it. docs/survival.md says why."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._core import native
from bnpfast._core.hazard import DECAY_RATES, FAMILIES, LEAST_PIVOT, N_KNOTS
from bnpfast.data.risk_sets import RiskSet
from bnpfast.hazards import Box, Decreasing, HazardKernel, Increasing, OrnsteinUhlenbeck
from bnpfast.model.priors import Beta, Gamma, LogLogistic, core_parameter
from bnpfast.model.processes import Dirichlet, Process, Stable, default_sigma
from bnpfast.model.sharing import Hierarchical, core_scale
from bnpfast.survival.centre import Centre
from bnpfast.survival.description import HazardModel

_MASS = Gamma(shape=8, rate=8 / 3)
_TILT = Gamma(shape=2, rate=2 / 7)
_CENTRED_MASS = Gamma(shape=10, rate=10 / 5)
_CENTRED_TILT = Gamma(shape=2, rate=2 / 3)
_CONCENTRATION = LogLogistic(median=10, shape=3)
_SHIFT = LogLogistic(median=0.5, shape=3)
_STRETCH = LogLogistic(median=0.2, shape=3)
_NARROWEST, _WIDEST = 0.01, 1.5  # of the default boxes
_FEWEST_EVENTS = 8  # that set the scale of the hazard
_LEAST_MEDIAN = 1e-9
_LENGTH_RANGE = (1e-6, 1e6)  # of the widths and ranges that users give, in horizons
_MANY_EVENTS = 1000  # in a group
LARGE_COHORT_SCHEDULE = {"reach": 0.5, "resizes": 2, "transfers": 1.5, "stretches": 2}
NO_KERNEL: dict[str, Any] = {
    **dict.fromkeys(["family", "low", "narrowest", "widest", "bend", "rate"], 0),
    **dict.fromkeys(["high", "height"], 1),
    **dict.fromkeys(["times", "lengths"], (0.0,) * N_KNOTS),
}


@dataclass(frozen=True)
class Scales:
    """What the kernels other than the default know of the data, with times counted from 0 to 1."""

    median_event: float
    event_rate: float

    @classmethod
    def of(cls, pooled: RiskSet) -> Self:
        """A scale from very few events would rule out higher hazards that the data allow."""
        n_events, exposure = len(pooled.events), max(pooled.exposure(), _LEAST_MEDIAN)
        rate = max(n_events / exposure, _FEWEST_EVENTS / (exposure + _FEWEST_EVENTS))
        median = float(pooled.events[n_events // 2]) if n_events else 0.5
        return cls(max(median, _LEAST_MEDIAN), rate)


def is_centred(kernel: HazardKernel) -> bool:
    return isinstance(kernel, Box) and kernel.width is None


def core_model(
    model: HazardModel, n_groups: int, pooled: RiskSet, centre: Centre, span: float
) -> dict[str, Any]:
    """`span` is the core's unit of time, in the user's units."""
    kernel, usual, events = model.kernel, (_MASS, _TILT), pooled.events
    if is_centred(kernel):
        described = _fields("tabulated", centre.total_hazard, 0, 1)
        described |= {"narrowest": _NARROWEST, "widest": _WIDEST}
        described |= centre.box_scale(events := centre.clock.read(events))
        usual = _CENTRED_MASS, _CENTRED_TILT
    else:
        described = _core_kernel(kernel, Scales.of(pooled), span)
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
    parameters = _parameters(model.process, len(pooled.events), *usual, excess)
    priors = {name: core_parameter(prior) for name, prior in parameters.items()}
    return {"kernel": described, **priors, "sharing": _sharing(model, n_groups, events, excess)}


def _sharing(
    model: HazardModel, n_groups: int, events: FloatArray, excess: float
) -> dict[str, Any]:
    """A lone group has a single measure."""
    if n_groups == 1 or model.z is not None:
        return {
            "kind": "urns",
            "z": core_parameter(1.0 if n_groups == 1 or model.z is None else model.z),
        }
    given = model.sharing or Hierarchical()
    least, greatest = native.SCALE_RANGE
    median = float(np.clip(_CONCENTRATION.median * excess, 1e3 * least, greatest / 1e3))
    usual = LogLogistic(median=median, shape=_CONCENTRATION.shape)
    # A trend would undo the shape that another kernel was chosen for.
    stretch = (
        (_STRETCH if is_centred(model.kernel) else 0.0) if given.stretch is None else given.stretch
    )
    # Where a slope leaves the level alone. It is rounded, as a file without the data keeps it.
    pivot = 2 ** (np.rint(2 * np.log2(np.append(events, 0.4).clip(LEAST_PIVOT)).mean()) / 2)
    return {
        "kind": "hierarchy",
        "stretch": core_scale(stretch),
        "pivot": max(float(pivot), LEAST_PIVOT) if stretch else 0.0,
        "concentration": core_scale(usual if given.concentration is None else given.concentration),
        "shift": core_scale(_SHIFT if given.shift is None else given.shift),
    }


def _parameters(
    process: Process, n_events: int, usual_mass: Gamma, usual_tilt: Gamma, excess: float
) -> dict[str, float | Beta | Gamma]:
    """A kernel v times as high gives the same hazards with tilt * v and mass / v ** sigma."""
    sigma = 0.0 if isinstance(process, Dirichlet) else process.sigma
    sigma = default_sigma(n_events) if sigma is None else sigma
    usual_sigma = sigma.a / (sigma.a + sigma.b) if isinstance(sigma, Beta) else sigma
    mass = getattr(process, "mass", None)
    tilt = 0.0 if isinstance(process, Stable) else getattr(process, "tilt", None)
    return {
        "sigma": sigma,
        "mass": _scaled(usual_mass, excess**-usual_sigma) if mass is None else mass,
        "tilt": _scaled(usual_tilt, excess) if tilt is None else tilt,
    }


def _scaled(prior: Gamma, factor: float) -> Gamma:
    return Gamma(shape=prior.shape, rate=prior.rate / factor)


def _require_proportion(length: float, name: str, value: object) -> None:
    if not _LENGTH_RANGE[0] <= length <= _LENGTH_RANGE[1]:
        raise ValueError(f"{name} is {value}, out of all proportion to time; check its units")


def _core_kernel(kernel: HazardKernel, scales: Scales, span: float) -> dict[str, Any]:
    """Heights are such that jumps which sum to 1 give about the hazard that the data show."""
    rate = scales.event_rate
    match kernel:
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


def _fields(family: str, height: float, low: float, high: float) -> dict[str, Any]:
    return NO_KERNEL | {"family": FAMILIES[family], "height": height, "low": low, "high": high}


def default_warmup(n_events: int) -> int:
    """More events need more atoms, which start small and take sweeps to grow."""
    return min(100 + 4 * int(n_events**0.5), 1000)


def default_schedule(events_per_group: float) -> dict[str, float] | None:
    """With many events, the slowest thing is an atom's growth from one event to thousands."""
    return LARGE_COHORT_SCHEDULE if events_per_group >= _MANY_EVENTS else None
