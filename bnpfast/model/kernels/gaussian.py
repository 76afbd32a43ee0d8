"""The shape of a mixture's components, and the base measure that they are drawn from."""

from dataclasses import dataclass, replace

from bnpfast._base.arrays import FloatArray
from bnpfast._base.checks import positive_number
from bnpfast._core import native
from bnpfast.data.sample import Sample
from bnpfast.data.scaling import Scaling
from bnpfast.model.priors import Gamma, Normal, check_shape, core_parameter, fixed_value
from bnpfast.storage.codec import saved

# In units of the data's robust centre and spread. docs/priors.md gives the reasons.
_DEFAULT_MEAN = Normal(mean=0, sd=1)
_DEFAULT_KAPPA = Gamma(shape=1, rate=5)
_DEFAULT_SHAPE = 1.0
_DEFAULT_SCALE = Gamma(shape=1, rate=4)

_SCALE_FLOOR = 1e-30
_TIED_SCALE_FLOOR = 1e-6
_HIGHEST_DETAIL_FLOOR = 0.03


@saved
@dataclass(frozen=True, kw_only=True)
class Gaussian:
    """Normal components with ``V ~ InverseGamma(shape, scale)`` and ``M ~ N(mean, V / kappa)``.

    A number fixes a parameter and a prior learns it, both in the units of the data, or of their
    transform if the model has a `support`. One that is left out gets a default scaled to the data.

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
            check_shape(self.shape, "shape")
        for name, parameter in (("kappa", self.kappa), ("scale", self.scale)):
            if parameter is not None and fixed_value(parameter, name, Gamma) is not None:
                positive_number(parameter, name)


def with_defaults(kernel: Gaussian, scaling: Scaling) -> Gaussian:
    """Spell out, in the data's units, what was left out."""
    mean, scale, spread = _DEFAULT_MEAN, _DEFAULT_SCALE, scaling.spread
    defaults = Gaussian(
        mean=Normal(mean=scaling.centre + spread * mean.mean, sd=spread * mean.sd),
        kappa=_DEFAULT_KAPPA,
        shape=_DEFAULT_SHAPE,
        scale=Gamma(shape=scale.shape, rate=scale.rate / spread**2),
    )
    given = {name: value for name, value in vars(kernel).items() if value is not None}
    return replace(defaults, **given)


def core_base(kernel: Gaussian, sample: Sample, *, tied: bool = False) -> list[dict[str, float]]:
    """Describe the base measure in the core's units, with defaults for what was left out.

    `tied` says that the chains will see exact ties, whether or not `sample` shows them.
    """
    centre, spread = sample.scaling.centre, sample.scaling.spread
    # A heap of equal values would drag both defaults to 0, and every small cluster with them.
    detail_floor = min(sample.finest_detail**2 / 2, _HIGHEST_DETAIL_FLOOR)
    base = {
        "mean": core_parameter(_DEFAULT_MEAN),
        "kappa": core_parameter(_DEFAULT_KAPPA, floor=detail_floor),
        "shape": core_parameter(_DEFAULT_SHAPE),
        "scale": core_parameter(_DEFAULT_SCALE, floor=detail_floor),
    }
    units = {"mean": {"origin": centre, "unit": spread}, "scale": {"unit": spread * spread}}
    for name in base:
        if (given := getattr(kernel, name)) is not None:
            base[name] = core_parameter(given, **units.get(name, {}))
            _require_in_range(base[name], name, given)
    if abs(base["mean"]["value"]) < 1 / native.LARGEST_VALUE:  # a saved chain holds nothing tinier
        base["mean"]["value"] = 0.0
    scale = base["scale"]
    if scale["learnt"]:
        floor = _TIED_SCALE_FLOOR if tied or _has_exact_ties(sample) else _SCALE_FLOOR
        scale["floor"] = max(scale["floor"], floor * min(1, scale["a"] / scale["b"]))
    return list(base.values())


def _has_exact_ties(sample: Sample) -> bool:
    """A cluster can collapse onto them. Pairs arise by chance, and are too weak to do it."""
    table = sample.layout.table
    return bool((table.counts[table.is_observed] > 2).any())


def _require_in_range(parameter: dict[str, float], name: str, given: object) -> None:
    numbers = [parameter["a"], parameter["b"]] if parameter["learnt"] else [parameter["value"]]
    if name == "mean":
        numbers[0] = 1 + abs(numbers[0])
    if not all(1 / native.LARGEST_VALUE <= number <= native.LARGEST_VALUE for number in numbers):
        raise ValueError(f"{name} is {given}, out of all proportion to the data; check its units")


def base_in_data_units(base: FloatArray, scaling: Scaling) -> dict[str, FloatArray]:
    """Name draws of the base measure, whose last axis is in the order of `core_base`."""
    return {
        "mean": scaling.centre + scaling.spread * base[..., 0],
        "kappa": base[..., 1],
        "scale": scaling.spread * scaling.spread * base[..., 3],
    }
