"""Normal components for one measurement, and the base measure that they are drawn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._base.checks import positive_number
from bnpfast._core import native
from bnpfast.model.kernels.family import PEAK_TOLERANCE, CoreBase, Family, one_for_each
from bnpfast.model.priors import Gamma, Normal, check_shape, core_parameter, fixed_value
from bnpfast.model.scaling import ColumnScale, Scaling, centres_and_spreads

_BASE, _ATOM = ("mean", "kappa", "shape", "scale"), ("mean", "precision", "log_peak")
_BASE_SIZE, _ATOM_SIZE = len(_BASE), len(_ATOM)

# In units of the data's robust centre and spread.
_DEFAULTS = dict(zip(_BASE, native.default_model()[1], strict=True))
# A learnt scale stays above these fractions of its prior mean.
_SCALE_FLOOR = _DEFAULTS["scale"]["floor"] * _DEFAULTS["scale"]["b"] / _DEFAULTS["scale"]["a"]
_TIED_SCALE_FLOOR = 1e-6
_HIGHEST_DETAIL_FLOOR = 0.03


@dataclass(frozen=True, kw_only=True)
class Gaussian:
    """Normal components with ``V ~ InverseGamma(shape, scale)`` and ``M ~ N(mean, V / kappa)``.

    A number fixes a parameter and a prior learns it, both in the units of the data, or of their
    logarithm or logit if the model has a `support`. One that is left out is scaled to the data.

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
    (mean, kappa, shape, scale), spread = _DEFAULTS.values(), scaling.spread
    defaults = Gaussian(
        mean=Normal(mean=scaling.centre + spread * mean["a"], sd=spread * mean["b"]),
        kappa=Gamma(shape=kappa["a"], rate=kappa["b"]),
        shape=shape["value"],
        scale=Gamma(shape=scale["a"], rate=scale["b"] / spread**2),
    )
    given = {name: value for name, value in vars(kernel).items() if value is not None}
    return replace(defaults, **given)


def column_base(kernel: Gaussian, column: ColumnScale) -> CoreBase:
    """One column's priors in the core's units, with defaults for those left out."""
    centre, spread = column.scaling.centre, column.scaling.spread
    # A heap of equal values would drag both defaults to 0, and every small cluster with them.
    detail_floor = min(column.finest_detail**2 / 2, _HIGHEST_DETAIL_FLOOR)
    detail_floor = detail_floor and max(detail_floor, 1 / native.LARGEST_VALUE)  # the core's least
    base = {name: dict(default) for name, default in _DEFAULTS.items()}
    base["kappa"]["floor"] = base["scale"]["floor"] = detail_floor
    if column.peak_sd:  # no component is much narrower than `scale` allows
        base["scale"]["b"] = max(base["scale"]["b"], column.peak_sd**-2)
    units = {"mean": {"origin": centre, "unit": spread}, "scale": {"unit": spread * spread}}
    for name in base:
        if (given := getattr(kernel, name)) is not None:
            base[name] = core_parameter(given, **units.get(name, {}))
            _require_in_range(base[name], name, given)
    if abs(base["mean"]["value"]) < 1 / native.LARGEST_VALUE:  # a saved chain holds nothing tinier
        base["mean"]["value"] = 0.0
    scale = base["scale"]
    if scale["learnt"]:
        floor = max(_SCALE_FLOOR, min((column.tied_detail / 10) ** 2, _TIED_SCALE_FLOOR))
        scale["floor"] = max(scale["floor"], floor * min(1, scale["a"] / scale["b"]))
    return list(base.values())


def _require_in_range(parameter: dict[str, float], name: str, given: object) -> None:
    numbers = [parameter["a"], parameter["b"]] if parameter["learnt"] else [parameter["value"]]
    if name == "mean":
        numbers[0] = 1 + abs(numbers[0])
    if not all(1 / native.LARGEST_VALUE <= number <= native.LARGEST_VALUE for number in numbers):
        raise ValueError(f"{name} is {given}, out of all proportion to the data; check its units")


class IndependentColumns(Family):
    """Each column has the parameters of a `Gaussian`, one column after another."""

    @property
    def _places_of_means(self) -> tuple[slice, slice]:
        return np.s_[::_BASE_SIZE], np.s_[::_ATOM_SIZE]

    def parameter_names(self) -> tuple[list[str], list[str]]:
        columns = [f"[{c}]" for c in range(self.dimension)] if self.has_column_axis else [""]
        return [n + c for c in columns for n in _BASE], [n + c for c in columns for n in _ATOM]

    def core_base(self, given: Any, columns: Sequence[ColumnScale]) -> CoreBase:
        each = {name: one_for_each(v, name, self.dimension) for name, v in vars(given).items()}
        return [
            parameter
            for c, column in enumerate(columns)
            for parameter in column_base(Gaussian(**{n: v[c] for n, v in each.items()}), column)
        ]

    def named_base(self, base: FloatArray, scalings: Sequence[Scaling]) -> dict[str, FloatArray]:
        centres, spreads = centres_and_spreads(scalings)
        mean, kappa, _, scale = np.moveaxis(base.reshape(-1, self.dimension, _BASE_SIZE), -1, 0)
        named = {"mean": centres + spreads * mean, "kappa": kappa, "scale": spreads**2 * scale}
        return named if self.has_column_axis else {name: v[:, 0] for name, v in named.items()}

    def marginal_base(self, base: FloatArray, column: int) -> FloatArray:
        return base.reshape(-1, self.dimension, _BASE_SIZE)[:, column]

    def _precisions(self, atoms: FloatArray) -> FloatArray:
        return atoms[:, 1::_ATOM_SIZE]

    def covariances(self, atoms: FloatArray) -> FloatArray:
        return np.eye(self.dimension) / self._precisions(atoms)[..., None]

    def has_true_peaks(self, atoms: FloatArray) -> bool:
        implied = np.log(self._precisions(atoms) / (2 * np.pi)) / 2
        return np.allclose(atoms[:, 2::_ATOM_SIZE], implied, rtol=0, atol=PEAK_TOLERANCE)


class GaussianFamily(IndependentColumns):
    name, description = "gaussian", Gaussian
    has_column_axis, has_cdf, takes_table = False, True, True

    @staticmethod
    def atoms_with(means: FloatArray, variances: FloatArray) -> FloatArray:
        """Such as one column's marginals of another family's atoms."""
        return np.column_stack([means, 1 / variances, -0.5 * np.log(2 * np.pi * variances)])
