"""What the rest of the package knows of a mixture's kernel.

Arrays named `base` have shape (draw, parameter), and those named `atoms` (atom, parameter). They
hold the core's parameters in the core's units, which only a family reads by position.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np

from bnpfast._base import limits
from bnpfast._base.arrays import FloatArray
from bnpfast._core import native, summaries
from bnpfast._core.columns import Columns, mixture_columns
from bnpfast.model.scaling import ColumnScale, Scaling

CoreBase: TypeAlias = list[dict[str, float]]

PEAK_TOLERANCE = 1e-6  # of a log density; far above any rounding error


@dataclass(frozen=True)
class Family(ABC):
    """A family of components, for rows of `dimension` values."""

    dimension: int

    name: ClassVar[str]  # in the core and in saved files
    description: ClassVar[type]  # the class with which users choose it and give its priors

    most_columns: ClassVar[limits.Limit] = limits.DIAGONAL_COLUMNS
    has_column_axis: ClassVar[bool] = True  # in its points, rows and results
    has_cdf: ClassVar[bool] = False  # and so quantiles and comparisons
    takes_table: ClassVar[bool] = False  # and so intervals, a support, cells and Dask input
    has_correlations: ClassVar[bool] = False

    @property
    def code(self) -> int:
        return native.KERNEL_FAMILIES[self.name]

    @abstractmethod
    def parameter_names(self) -> tuple[list[str], list[str]]:
        """Those of the base measure, and those of an atom, in the core's order."""

    def draw_columns(self, sharing: str = "urns") -> Columns:
        return mixture_columns(*self.parameter_names(), sharing, self.dimension)

    def require_few_columns(self) -> None:
        widest = limits.DIAGONAL_COLUMNS
        remedy = "leave some out, and check that the rows and the columns are not swapped"
        if self.most_columns.most < widest.most:
            remedy = f"kernel=DiagonalGaussian() takes {widest.most:,}, or else {remedy}"
        self.most_columns.require(self.dimension, "y has", remedy)

    @abstractmethod
    def core_base(self, given: Any, columns: Sequence[ColumnScale]) -> CoreBase:
        """The priors of a `description` in the core's units, with defaults for those left out."""

    @abstractmethod
    def named_base(self, base: FloatArray, scalings: Sequence[Scaling]) -> dict[str, FloatArray]:
        """The draws that users read, in the data's units."""

    @abstractmethod
    def marginal_base(self, base: FloatArray, column: int) -> FloatArray:
        """The `Gaussian` base measure that one column has on its own."""

    @abstractmethod
    def covariances(self, atoms: FloatArray) -> FloatArray:
        """With shape (atom, column, column). A block of them is a marginal's."""

    @abstractmethod
    def has_true_peaks(self, atoms: FloatArray) -> bool:
        """Whether the peak density that each atom records is the one that its shape implies."""

    @property
    @abstractmethod
    def _places_of_means(self) -> tuple[slice, slice]:
        """Among the base measure's parameters, and among an atom's."""

    def means(self, atoms: FloatArray) -> FloatArray:
        """A view, with shape (atom, column)."""
        return atoms[:, self._places_of_means[1]]

    def moments(self, atoms: FloatArray) -> FloatArray:
        """Their means and variances, with shape (2, atom, column)."""
        return summaries.moments(np.ascontiguousarray(atoms), self.code, self.dimension)

    def base_means(self, base: FloatArray) -> FloatArray:
        """A view, with shape (draw, column)."""
        return base[:, self._places_of_means[0]]


def one_for_each(value: Any, name: str, d: int) -> list[Any]:
    if not isinstance(value, tuple):
        return [value] * d
    if len(value) != d:
        raise ValueError(f"{name} has {len(value)} entries, but y has {d} columns; give one each")
    return list(value)


def as_tuple(value: Any) -> Any:
    """A sequence that cannot change, so that a model can be compared and hashed."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else value
