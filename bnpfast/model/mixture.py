"""The description of a mixture, which `Mixture` documents and fits."""

from dataclasses import dataclass, field, replace
from typing import Self

from bnpfast.model.kernels import Kernel, family_of
from bnpfast.model.kernels.gaussian import Gaussian
from bnpfast.model.priors import Beta
from bnpfast.model.processes import Process, check_process, default_process
from bnpfast.model.sharing import DEFAULT_Z, Hierarchical, check_sharing
from bnpfast.model.support import SupportOption, read_support


@dataclass(frozen=True, kw_only=True)
class MixtureModel:
    """The default process depends on the way of sharing, and is filled in once that is known."""

    process: Process | None = None
    sharing: Hierarchical | None = None
    z: float | Beta | None = None
    kernel: Kernel = field(default_factory=Gaussian)
    support: SupportOption = None

    def __post_init__(self) -> None:
        if self.process is not None:
            check_process(self.process)
        family_of(self.kernel)
        read_support(self.support)
        check_sharing(self.sharing, self.z)
        if self.process is None and (self.sharing is not None or self.z is not None):
            object.__setattr__(self, "process", default_process(urns=self.z is not None))

    def _for_groups(self, n_groups: int) -> Self:
        """With a process, and either `sharing` or `z`. One group has nothing to share."""
        if self.sharing is not None or self.z is not None:
            return self
        if n_groups == 1:
            return replace(self, z=DEFAULT_Z)
        return replace(self, sharing=Hierarchical())
