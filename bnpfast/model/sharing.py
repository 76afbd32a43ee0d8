"""How groups share: through a hierarchy, or through the urns of the paper's prior.

In the urns, `z` weighs a group's own measure against the shared one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._base.checks import finite_number
from bnpfast._core import native
from bnpfast.model.priors import Beta, Gamma, LogLogistic, core_parameter, fixed_value
from bnpfast.model.scaling import Scaling, centres_and_spreads

ScaleParameter: TypeAlias = float | Gamma | LogLogistic

DEFAULT_Z = Beta(1, 1)


@dataclass(frozen=True, kw_only=True)
class Hierarchical:
    """All groups use the same components, each with its own weights, shift, stretch and drift.

    The process gives components with means ``M``, variances ``V`` and weights ``beta``. Group g
    has the weights ``DirichletProcess(concentration * beta)``, and its version of a component is
    ``Normal(centre + a_g + b_g * (M + d - centre), b_g**2 * V)``, where `centre` is the median of
    all rows. Each column has its own ``a_g`` and ``b_g``.

    For hazards, group g has the weights ``exp(a_g) * Gamma(shape=concentration * J,
    rate=concentration)`` on the process's jumps ``J``. `stretch` is the standard deviation of
    the power of time that also multiplies its hazard, and there is no drift.

    A number fixes a parameter, and a `Gamma` or `LogLogistic` prior learns it. Each of the last
    three may be 0, which leaves that part out. docs/priors.md gives the defaults.

    Parameters
    ----------
    concentration : float, Gamma or LogLogistic, optional
        Larger values make the groups' weights more alike.
    shift : float, Gamma or LogLogistic, optional
        The standard deviation of ``a_g``, in the units of the data, or of their transform if the
        model has a `support`. The default is scaled to each column, and narrows as groups grow.
    stretch : float, Gamma or LogLogistic, optional
        The standard deviation of ``log(b_g)``.
    drift : float, Gamma or LogLogistic, optional
        That of ``d``, which moves one component in one group, as a fraction of the component's own.

    Examples
    --------
    >>> Hierarchical(shift=0, stretch=0, drift=0)  # the hierarchical Dirichlet process
    Hierarchical(concentration=None, shift=0, stretch=0, drift=0)
    """

    concentration: ScaleParameter | None = None
    shift: ScaleParameter | None = None
    stretch: ScaleParameter | None = None
    drift: ScaleParameter | None = None

    def __post_init__(self) -> None:
        for name in SCALES:
            if (given := getattr(self, name)) is not None:
                _check_scale(given, name)


SCALES = tuple(field.name for field in fields(Hierarchical))


def _check_scale(given: ScaleParameter, name: str) -> None:
    if not isinstance(given, Gamma | LogLogistic):
        if not isinstance(given, Real):
            raise TypeError(
                f"{name} is {given!r:.60}; give a number, or a Gamma or LogLogistic prior"
            )
        if finite_number(given, name) == 0 and name != "concentration":
            return
    # A shift has units, so its range waits for the data.
    least, greatest = (0, np.inf) if name == "shift" else native.SCALE_RANGE
    if not least <= typical_scale(given) <= greatest:
        sizes = "" if name == "shift" else f" from {least:g} to {greatest:g}"
        zero = "" if name == "concentration" else ", or 0"
        raise ValueError(f"{name} is {given}; give a positive one{sizes}{zero}")


def typical_scale(given: ScaleParameter) -> float:
    if isinstance(given, LogLogistic):
        return given.median
    return given.shape / given.rate if isinstance(given, Gamma) else given


def check_z(z: object) -> None:
    value = fixed_value(z, "z", Beta)
    if value is not None and not 0 <= value <= 1:
        raise ValueError(f"z is {z}; give a number from 0 to 1, or a Beta prior")


def check_sharing(sharing: object, z: object) -> None:
    if sharing is not None and not isinstance(sharing, Hierarchical):
        raise TypeError(
            f"sharing is {sharing!r:.60}; give Hierarchical(), or give z for the paper's prior"
        )
    if z is not None:
        check_z(z)
    if sharing is not None and z is not None:
        raise ValueError("z selects the paper's prior; give either z or sharing, and not both")


def default_hierarchy(dimension: int, smallest_group: int = 1) -> Hierarchical:
    """The defaults spelt out, with the shift in units of each column's spread."""
    scales = native.default_model(native.KERNEL_FAMILIES["diagonal"], dimension)[2]
    scales["shift"]["parameter"]["b"] = native.default_shift(smallest_group)
    return Hierarchical(**{name: _scale_from_core(**scales[name]) for name in SCALES})


def for_shared_mass(sharing: Hierarchical) -> Hierarchical:
    """A shift would move a point mass's narrow cluster too, so the data would hold it at 0.

    Drift takes its place, as that is in proportion to a cluster's width.
    """
    if sharing.shift is sharing.stretch is sharing.drift is None:
        return replace(sharing, shift=0, stretch=0, drift=LogLogistic(median=0.5, shape=2))
    return sharing


def _scale_from_core(parameter: dict[str, float], is_log_logistic: bool) -> ScaleParameter:
    if not parameter["learnt"]:
        return parameter["value"]
    a, b = parameter["a"], parameter["b"]
    return LogLogistic(median=b, shape=a) if is_log_logistic else Gamma(shape=a, rate=b)


def shift_units(sharing: Hierarchical, scalings: Sequence[Scaling]) -> FloatArray:
    """What the core's shift is multiplied by in each standardised column.

    The default is the same fraction of every column's spread. One that is given is the same in the
    data's units, and the core has it as a fraction of the first column's spread.
    """
    spreads = centres_and_spreads(scalings)[1]
    return np.asarray(spreads[0] / spreads) if sharing.shift else np.ones(len(spreads))


def core_scale(prior: ScaleParameter, unit: float = 1.0) -> dict[str, Any]:
    parameter = core_parameter(prior, unit=unit)
    return {"parameter": parameter, "is_log_logistic": isinstance(prior, LogLogistic)}


def core_hierarchy(
    sharing: Hierarchical, scalings: Sequence[Scaling], smallest_group: int = 1
) -> dict[str, Any]:
    """Describe it as the core reads it, with defaults for the parameters that were left out."""
    defaults = default_hierarchy(len(scalings), smallest_group)
    units = shift_units(sharing, scalings)
    described: dict[str, Any] = {"shift_units": units.tolist()}
    for name in SCALES:
        given = getattr(sharing, name)
        prior = getattr(defaults, name) if given is None else given
        unit = scalings[0].spread if name == "shift" and given is not None else 1.0
        described[name] = core_scale(prior, unit)
    if sharing.shift:
        least, greatest = native.SCALE_RANGE
        fractions = typical_scale(sharing.shift) / centres_and_spreads(scalings)[1]
        if not least <= fractions.min() <= fractions.max() <= greatest:
            raise ValueError(
                f"shift is {sharing.shift}, out of all proportion to the data; check its units"
            )
    return described
