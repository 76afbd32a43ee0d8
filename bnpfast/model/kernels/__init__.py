"""The families of a mixture's components, one in each file."""

from typing import TypeAlias

from bnpfast.model.kernels.diagonal import DiagonalFamily, DiagonalGaussian
from bnpfast.model.kernels.family import Family
from bnpfast.model.kernels.gaussian import Gaussian, GaussianFamily
from bnpfast.model.kernels.multivariate import MultivariateFamily, MultivariateGaussian

Kernel: TypeAlias = Gaussian | MultivariateGaussian | DiagonalGaussian

FAMILIES: dict[str, type[Family]] = {
    family.name: family for family in (GaussianFamily, MultivariateFamily, DiagonalFamily)
}


def family_of(kernel: object) -> type[Family]:
    for family in FAMILIES.values():
        if isinstance(kernel, family.description):
            return family
    *others, last = (f"{family.description.__name__}()" for family in FAMILIES.values())
    raise TypeError(f"kernel is {kernel!r:.60}; give {', '.join(others)} or {last}")


def kernel_for(kernel: Kernel, n_columns: int) -> Kernel:
    """A `Gaussian` with nothing set stands for the default of any number of columns."""
    if n_columns <= 1 or not isinstance(kernel, Gaussian):
        return kernel
    if kernel != Gaussian():
        raise ValueError(
            f"y has {n_columns} columns, but the kernel is {kernel}; give "
            "MultivariateGaussian() or DiagonalGaussian()"
        )
    return MultivariateGaussian()
