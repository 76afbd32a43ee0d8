"""What a hazard mixture assumes. `HazardMixture` documents it, and adds the means to fit it."""

from dataclasses import dataclass, field

from bnpfast.hazards import Box, HazardKernel, OrnsteinUhlenbeck
from bnpfast.model.priors import Beta, typical_value
from bnpfast.model.processes import Dirichlet, GeneralizedGamma, Stable
from bnpfast.model.sharing import Hierarchical, check_sharing, typical_scale

_LARGEST_MASS = 1e3  # a draw holds several atoms for each unit of mass
_LEAST_SHIFT, _LARGEST_SHIFT = 1e-9, 100


@dataclass(frozen=True, kw_only=True)
class HazardModel:
    process: Dirichlet | Stable | GeneralizedGamma = field(default_factory=Dirichlet)
    sharing: Hierarchical | None = None
    z: float | Beta | None = None
    kernel: HazardKernel = field(default_factory=Box)

    def __post_init__(self) -> None:
        if not isinstance(self.process, Dirichlet | Stable | GeneralizedGamma):
            raise TypeError(
                f"process is {self.process!r:.60}; a hazard needs a completely random measure, so "
                "give Dirichlet(), Stable() or GeneralizedGamma()"
            )
        if not isinstance(self.kernel, HazardKernel):
            raise TypeError(
                f"kernel is {self.kernel!r:.60}; give hazards.Box(), hazards.Increasing(), "
                "hazards.Decreasing() or hazards.OrnsteinUhlenbeck()"
            )
        check_sharing(self.sharing, self.z)
        if drift := getattr(self.sharing, "drift", None):
            raise ValueError(f"drift is {drift}; hazards have none, so leave it out")
        if getattr(self.sharing, "stretch", None) and isinstance(self.kernel, OrnsteinUhlenbeck):
            raise ValueError("stretch is given, but OrnsteinUhlenbeck takes none; leave it out")
        shift = getattr(self.sharing, "shift", None)
        if shift and not _LEAST_SHIFT <= typical_scale(shift) <= _LARGEST_SHIFT:
            raise ValueError(
                f"shift is {shift}; it is on the log scale for hazards, so give 0, or from "
                f"{_LEAST_SHIFT:g} to {_LARGEST_SHIFT}"
            )
        mass = getattr(self.process, "mass", None) or 0
        if typical_value(mass) > _LARGEST_MASS:
            raise ValueError(f"mass is {mass}; for hazards, give at most {_LARGEST_MASS:g}")
