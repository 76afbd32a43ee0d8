"""The random measures behind a mixture, which decide how many clusters it tends to have."""

from dataclasses import dataclass, fields, replace
from typing import Any, TypeAlias

from bnpfast._core import native
from bnpfast.model.priors import Beta, Gamma, core_parameter, fixed_value, typical_value

_URNS_MASS = Gamma(shape=2, rate=2)
_FITTED_LINK_MASS = Gamma(shape=16, rate=8)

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
    if not low <= typical_value(mass) <= high:
        raise ValueError(f"{name} is {mass}; give a positive one, from {low:g} to {high:g}{hint}")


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


@dataclass(frozen=True, kw_only=True)
class Dirichlet:
    """The Dirichlet process, under which n rows form about ``mass * log(n)`` clusters.

    Parameters
    ----------
    mass : float or Gamma, optional
        Positive. By default it is learnt, under a prior that suits the model.

    Examples
    --------
    >>> Dirichlet(mass=1)
    Dirichlet(mass=1)
    """

    mass: float | Gamma | None = None

    def __post_init__(self) -> None:
        if self.mass is not None:
            _check_mass(self.mass, "mass")


@dataclass(frozen=True, kw_only=True)
class GeneralizedGamma:
    """The process with intensity ``mass * s**(-1-sigma) * exp(-tilt * s) / Gamma(1 - sigma)``.

    Parameters
    ----------
    sigma : float or Beta, optional
        From 0, which is the Dirichlet process, to below 1.
    mass : float or Gamma, optional
        Positive. By default it is learnt, under a prior that suits the model.
    tilt : float or Gamma, optional
        From 0, which is the stable process, up. Only a `HazardMixture` can learn it, and does so
        by default. A `Mixture`'s default is 1.

    Examples
    --------
    >>> GeneralizedGamma(sigma=0.3, mass=2)
    GeneralizedGamma(sigma=0.3, mass=2, tilt=None)
    """

    sigma: float | Beta | None = None
    mass: float | Gamma | None = None
    tilt: float | Gamma | None = None

    def __post_init__(self) -> None:
        if self.tilt is not None and fixed_value(self.tilt, "tilt", Gamma) != 0:
            _check_mass(self.tilt, "tilt", ", or 0")
        _check_sigma(self.sigma, zero_allowed=self.tilt != 0)
        if self.mass is not None:
            _check_mass(self.mass, "mass")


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


def check_process(process: object) -> None:
    if not isinstance(process, Process):
        raise TypeError(
            f"process is {process!r:.60}; give Stable(), Dirichlet(), GeneralizedGamma() or "
            "PitmanYor(), or a model's .process"
        )


def default_process(*, urns: bool) -> Process:
    """The core's choice for a way of sharing, with its parameters left out."""
    process = native.default_model(urns=urns)[0]
    if process["family"] == native.PROCESS_FAMILIES["stable"]:
        return Stable()
    return GeneralizedGamma() if process["sigma"]["learnt"] else Dirichlet()


def default_mass(n_rows: float, *, urns: bool) -> Gamma:
    if urns:
        return _URNS_MASS
    mass = native.default_model(n_rows=int(n_rows))[0]["mass"]
    return Gamma(shape=mass["a"], rate=mass["b"])


def for_fitted_link(process: Process) -> Process:
    """A link fitted to the data flatters a lone component, whose tails would be too sure.

    So a `mass` that was left out cannot fall far, and keeps several components in play.
    """
    return Dirichlet(mass=_FITTED_LINK_MASS) if process == Dirichlet() else process


def default_sigma(n_rows: float) -> Beta:
    """Clusters multiply as ``n ** sigma``, so larger samples expect less; see docs/priors.md."""
    sigma = native.default_model(n_rows=int(n_rows), urns=True)[0]["sigma"]
    return Beta(sigma["a"], sigma["b"])


def mixture_tilt(process: Process) -> float:
    """Normalising a measure hides its scale, so a mixture could not learn this."""
    tilt = getattr(process, "tilt", None)
    if isinstance(tilt, Gamma):
        raise TypeError(f"tilt is {tilt}; give a number, as only a HazardMixture can learn it")
    return 1.0 if tilt is None else tilt


def with_mixture_defaults(process: Process, n_rows: float, *, urns: bool = True) -> Process:
    """Fill in the parameters that were left out."""
    defaults: dict[str, Any] = {
        "sigma": default_sigma(n_rows),
        "mass": default_mass(n_rows, urns=urns),
        "tilt": mixture_tilt(process),
    }
    left_out = [field.name for field in fields(process) if getattr(process, field.name) is None]
    return replace(process, **{name: defaults[name] for name in left_out})


def core_process(process: Process, z: float | Beta | None, n_rows: float = 1) -> dict[str, object]:
    """Describe the process as the core reads it. A hierarchy has no `z`."""
    process = with_mixture_defaults(process, n_rows, urns=z is not None)
    parameters = {name: getattr(process, name, 0.0) for name in ("sigma", "mass", "strength")}
    return {
        "family": native.PROCESS_FAMILIES[_FAMILIES.get(type(process), "generalized_gamma")],
        "tilt": mixture_tilt(process),
        "z": core_parameter(z or 0.0),
        **{name: core_parameter(parameter) for name, parameter in parameters.items()},
    }
