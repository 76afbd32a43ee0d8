"""What a hazard mixture assumes. `HazardMixture` documents it, and adds the means to fit it."""

from dataclasses import dataclass, field

from bnpfast.hazards import Box, HazardKernel
from bnpfast.model.priors import Beta, typical_value
from bnpfast.model.processes import Dirichlet, GeneralizedGamma, Stable
from bnpfast.model.sharing import check_z
from bnpfast.survival.defaults import DEFAULT_Z

_LARGEST_MASS = 1e3  # a draw holds several atoms for each unit of mass


@dataclass(frozen=True, kw_only=True)
class HazardModel:
    process: Dirichlet | Stable | GeneralizedGamma = field(default_factory=Dirichlet)
    z: float | Beta = DEFAULT_Z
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
        check_z(self.z)
        mass = getattr(self.process, "mass", None) or 0
        if typical_value(mass) > _LARGEST_MASS:
            raise ValueError(f"mass is {mass}; for hazards, give at most {_LARGEST_MASS:g}")
