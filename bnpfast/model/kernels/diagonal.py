"""Normal components whose columns are independent."""

from collections.abc import Sequence
from dataclasses import dataclass

from bnpfast._base.arrays import FloatArray
from bnpfast.model.kernels.family import as_tuple
from bnpfast.model.kernels.gaussian import Gaussian, IndependentColumns
from bnpfast.model.priors import Gamma, Normal


@dataclass(frozen=True, kw_only=True)
class DiagonalGaussian:
    """Components whose columns are independent, for up to 1,000 of them.

    Each column has the base measure of a `Gaussian`, whose parameters these are. Each may be one
    value or prior for all columns, or a sequence with one for each.

    Examples
    --------
    >>> DiagonalGaussian(shape=2, scale=[1, 100]).scale
    (1, 100)
    """

    mean: float | Normal | Sequence[float | Normal] | FloatArray | None = None
    kappa: float | Gamma | Sequence[float | Gamma] | FloatArray | None = None
    shape: float | Sequence[float] | FloatArray | None = None
    scale: float | Gamma | Sequence[float | Gamma] | FloatArray | None = None

    def __post_init__(self) -> None:
        for name, given in vars(self).items():
            object.__setattr__(self, name, value := as_tuple(given))
            for parameter in value if isinstance(value, tuple) else [value]:
                Gaussian(**{name: parameter})


class DiagonalFamily(IndependentColumns):
    name, description = "diagonal", DiagonalGaussian
