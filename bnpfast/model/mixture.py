"""The description of a mixture, which `Mixture` documents and fits."""

from dataclasses import dataclass, field

from bnpfast.model.kernels import Kernel, family_of
from bnpfast.model.kernels.gaussian import Gaussian
from bnpfast.model.priors import Beta
from bnpfast.model.processes import Process, Stable, check_process
from bnpfast.model.scaling import SupportOption, read_support
from bnpfast.model.sharing import DEFAULT_Z, check_z


@dataclass(frozen=True, kw_only=True)
class MixtureModel:
    process: Process = field(default_factory=Stable)
    z: float | Beta = DEFAULT_Z
    kernel: Kernel = field(default_factory=Gaussian)
    support: SupportOption = None

    def __post_init__(self) -> None:
        check_process(self.process)
        family_of(self.kernel)
        read_support(self.support)
        check_z(self.z)
