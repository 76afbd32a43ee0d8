"""The random measures behind a mixture, which decide how many clusters it tends to have."""

from dataclasses import dataclass
from typing import TypeAlias

from bnpfast._checks import finite_number
from bnpfast._core import native
from bnpfast.priors import Beta, Gamma, core_parameter, fixed_value
from bnpfast.storage.codec import saved

_DEFAULT_MASS = Gamma(shape=2, rate=2)

# Beyond these, a fit is indistinguishable from one at the limit, or has one cluster per row.
_SMALLEST_SIGMA = 1e-6
_MASS_RANGE = (1e-12, 1e12)


def _check_sigma(sigma: object, *, zero_allowed: bool) -> None:
    value = None if sigma is None else fixed_value(sigma, "sigma", Beta)
    if value is None or _SMALLEST_SIGMA <= value < 1 or (zero_allowed and value == 0):
        return
    zero = "or 0" if zero_allowed else "or use Dirichlet for 0"
    raise ValueError(f"sigma is {sigma}; give a number from {_SMALLEST_SIGMA} to below 1, {zero}")


def _check_mass(mass: float | Gamma, name: str, hint: str = "") -> None:
    fixed_value(mass, name, Gamma)
    low, high = _MASS_RANGE
    if not low <= (mass.shape / mass.rate if isinstance(mass, Gamma) else mass) <= high:
        raise ValueError(f"{name} is {mass}; give a positive one, from {low:g} to {high:g}{hint}")


@saved
@dataclass(frozen=True, kw_only=True)
class Stable:
    """The normalised stable process, under which n rows form about ``n ** sigma`` clusters.

    Parameters
    ----------
    sigma : float or Beta, optional
        Between 0 and 1.

    Examples
    --------
    >>> Stable(sigma=0.25)
    Stable(sigma=0.25)
    """

    sigma: float | Beta | None = None

    def __post_init__(self) -> None:
        _check_sigma(self.sigma, zero_allowed=False)


@saved
@dataclass(frozen=True, kw_only=True)
class Dirichlet:
    """The Dirichlet process, under which n rows form about ``mass * log(n)`` clusters.

    Parameters
    ----------
    mass : float or Gamma
        Positive.

    Examples
    --------
    >>> Dirichlet(mass=1)
    Dirichlet(mass=1)
    """

    mass: float | Gamma = _DEFAULT_MASS

    def __post_init__(self) -> None:
        _check_mass(self.mass, "mass")


@saved
@dataclass(frozen=True, kw_only=True)
class GeneralizedGamma:
    """The process with intensity ``mass * s**(-1-sigma) * exp(-tilt * s) / Gamma(1 - sigma)``.

    Parameters
    ----------
    sigma : float or Beta, optional
        From 0, which is the Dirichlet process, to below 1.
    mass : float or Gamma
        Positive.
    tilt : float
        From 0, which is the stable process, up.

    Examples
    --------
    >>> GeneralizedGamma(sigma=0.3, mass=2)
    GeneralizedGamma(sigma=0.3, mass=2, tilt=1.0)
    """

    sigma: float | Beta | None = None
    mass: float | Gamma = _DEFAULT_MASS
    tilt: float = 1.0

    def __post_init__(self) -> None:
        if finite_number(self.tilt, "tilt") != 0:
            _check_mass(self.tilt, "tilt", ", or 0")
        _check_sigma(self.sigma, zero_allowed=self.tilt > 0)
        _check_mass(self.mass, "mass")


@saved
@dataclass(frozen=True, kw_only=True)
class PitmanYor:
    """Groups that are each a Pitman-Yor process with discount `sigma`.

    The groups share one random mass, so even ``z=1`` leaves them slightly dependent.

    Parameters
    ----------
    sigma : float or Beta, optional
        Between 0 and 1.
    strength : float or Gamma
        Positive.

    Examples
    --------
    >>> PitmanYor(sigma=0.25)
    PitmanYor(sigma=0.25, strength=1.0)
    """

    sigma: float | Beta | None = None
    strength: float | Gamma = 1.0

    def __post_init__(self) -> None:
        _check_sigma(self.sigma, zero_allowed=False)
        _check_mass(self.strength, "strength", ", or use Stable for 0")


Process: TypeAlias = Stable | Dirichlet | GeneralizedGamma | PitmanYor

_FAMILIES = {Stable: "stable", PitmanYor: "pitman_yor"}


def default_sigma(n_rows: float) -> Beta:
    """Clusters multiply as ``n ** sigma``, so larger samples expect less; see docs/priors.md."""
    return Beta(1, max(3.0, n_rows ** (1 / 3)))


def core_process(process: Process, z: float | Beta, n_rows: float = 1) -> dict[str, object]:
    """Describe the process as the core reads it."""
    parameters = {name: getattr(process, name, 0.0) for name in ("sigma", "mass", "strength")}
    if parameters["sigma"] is None:
        parameters["sigma"] = default_sigma(n_rows)
    return {
        "family": native.PROCESS_FAMILIES[_FAMILIES.get(type(process), "generalized_gamma")],
        "tilt": getattr(process, "tilt", 1.0),
        "z": core_parameter(z),
        **{name: core_parameter(parameter) for name, parameter in parameters.items()},
    }
