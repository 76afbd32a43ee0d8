"""Poses a mixture for rows of several measurements."""

from collections.abc import Hashable, Iterable, Sequence
from operator import length_hint
from typing import TYPE_CHECKING, Any, Literal

from numpy.typing import ArrayLike

from bnpfast._base import limits
from bnpfast.data.cloud_reading import read_cloud, require_variation
from bnpfast.data.columns import is_dask
from bnpfast.data.matrix import n_columns_of, read_matrix
from bnpfast.data.reading import Resolution
from bnpfast.data.support import read_support
from bnpfast.mixture.problem import Measurement, MixtureProblem
from bnpfast.model.kernels.gaussian import Gaussian
from bnpfast.model.kernels.multivariate import DiagonalGaussian, MultivariateGaussian
from bnpfast.model.processes import core_process

if TYPE_CHECKING:
    from bnpfast.mixture.model import Mixture


def pose_cloud(
    model: "Mixture",
    y: Any,
    groups: Iterable[Hashable] | None,
    counts: ArrayLike | None,
    resolution: Resolution | Sequence[Resolution],
) -> MixtureProblem:
    if is_dask(y):
        raise TypeError(
            "y is a Dask collection, which a multivariate fit would have to read into memory; "
            "fit one column with the default kernel, or call compute() on it first"
        )
    kernel = _kernel_for(model, n_columns_of(y))
    family: Literal["multivariate", "diagonal"]
    family = "diagonal" if isinstance(kernel, DiagonalGaussian) else "multivariate"
    _require_few_columns(y, family)
    limits.EXACT_ROWS.require(length_hint(y), "y has", "fit a subsample, or one column")
    matrix = read_matrix(y)
    reading = read_cloud(matrix, groups, counts, resolution)
    if kernel.scale is None:
        require_variation(matrix, reading.cloud, jointly=family == "multivariate")
    names = matrix.names or [None] * len(matrix.columns)
    return MixtureProblem(
        model=model,
        process=core_process(model.process, model.z, len(reading.cloud)),
        family=family,
        base=kernel.core_base(reading.columns, reading.tied),
        roster=reading.cloud.roster(),
        columns=tuple(map(Measurement.of, reading.columns, names)),
        notes=reading.notes,
        sample=reading.cloud,
    )


def _kernel_for(model: "Mixture", n_columns: int) -> MultivariateGaussian | DiagonalGaussian:
    if read_support(model.support).is_bounded:
        raise ValueError(
            "support is for one measurement per row; with several, transform the columns yourself"
        )
    if not isinstance(model.kernel, Gaussian):
        return model.kernel
    if model.kernel != Gaussian():
        raise ValueError(
            f"y has {n_columns} columns, but the kernel is {model.kernel}; give "
            "MultivariateGaussian() or DiagonalGaussian()"
        )
    return MultivariateGaussian()


def _require_few_columns(y: Any, family: str) -> None:
    n_columns, widest = n_columns_of(y), limits.DIAGONAL_COLUMNS
    remedy = "leave some out, and check that the rows and the columns are not swapped"
    if family == "multivariate":
        other = f"kernel=DiagonalGaussian() takes {widest.most:,}, or else "
        limits.COLUMNS.require(n_columns, "y has", other + remedy)
    widest.require(n_columns, "y has", remedy)
