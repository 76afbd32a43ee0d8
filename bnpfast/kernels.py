"""The shape of a mixture's components, and the base measure that they are drawn from."""

from dataclasses import dataclass

from bnpfast._arrays import FloatArray
from bnpfast._checks import positive_number
from bnpfast._scaling import Scaling
from bnpfast.priors import Gamma, Normal, core_parameter, fixed_value

# In units of the data's robust centre and spread. docs/priors.md gives the reasons.
_DEFAULT_MEAN = Normal(mean=0, sd=1)
_DEFAULT_KAPPA = Gamma(shape=1, rate=5)
_DEFAULT_SHAPE = 1.0
_DEFAULT_SCALE = Gamma(shape=1, rate=4)

_SCALE_FLOOR = 1e-12
_TIED_SCALE_FLOOR = 1e-6


@dataclass(frozen=True, kw_only=True)
class Gaussian:
    """Normal components with ``V ~ InverseGamma(shape, scale)`` and ``M ~ N(mean, V / kappa)``.

    A number fixes a parameter and a prior learns it, both in the units of the data. One that is
    left out gets a default that is scaled to the data.

    Parameters
    ----------
    mean : float or Normal, optional
        The centre of the components' means.
    kappa : float or Gamma, optional
        A component's variance, as a fraction of the variance of its mean.
    shape : float, optional
        Larger values make the components' variances more alike.
    scale : float or Gamma, optional
        A typical component has variance near ``scale / shape``.

    Examples
    --------
    >>> Gaussian(mean=20, kappa=0.01)
    Gaussian(mean=20, kappa=0.01, shape=None, scale=None)
    """

    mean: float | Normal | None = None
    kappa: float | Gamma | None = None
    shape: float | None = None
    scale: float | Gamma | None = None

    def __post_init__(self) -> None:
        if self.mean is not None:
            fixed_value(self.mean, "mean", Normal)
        if self.shape is not None:
            positive_number(self.shape, "shape")
        for name, parameter in (("kappa", self.kappa), ("scale", self.scale)):
            if parameter is not None and fixed_value(parameter, name, Gamma) is not None:
                positive_number(parameter, name)


def core_base(kernel: Gaussian, scaling: Scaling, *, has_ties: bool) -> list[dict[str, float]]:
    """Describe the base measure in the core's units, with defaults for what was left out."""
    mean = core_parameter(_DEFAULT_MEAN)
    if kernel.mean is not None:
        mean = core_parameter(kernel.mean, origin=scaling.centre, unit=scaling.spread)
    scale = core_parameter(_DEFAULT_SCALE)
    if kernel.scale is not None:
        scale = core_parameter(kernel.scale, unit=scaling.spread * scaling.spread)
    if scale["learnt"]:
        floor = _TIED_SCALE_FLOOR if has_ties else _SCALE_FLOOR
        scale["floor"] = floor * min(1, scale["a"] / scale["b"])
    kappa = core_parameter(kernel.kappa or _DEFAULT_KAPPA)
    return [mean, kappa, core_parameter(kernel.shape or _DEFAULT_SHAPE), scale]


def base_in_data_units(base: FloatArray, scaling: Scaling) -> dict[str, FloatArray]:
    """Name draws of the base measure, whose last axis is in the order of `core_base`."""
    return {
        "mean": scaling.restore(base[..., 0]),
        "kappa": base[..., 1],
        "scale": scaling.spread * scaling.spread * base[..., 3],
    }
