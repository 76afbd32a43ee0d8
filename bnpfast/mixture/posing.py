"""Poses a mixture for rows of several measurements."""

from collections.abc import Hashable, Iterable, Sequence
from operator import length_hint
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from bnpfast._base import limits
from bnpfast.data.cloud_reading import read_cloud, require_variation
from bnpfast.data.input.columns import is_dask
from bnpfast.data.input.matrix import n_columns_of, read_matrix
from bnpfast.data.reading import Resolution
from bnpfast.mixture.problem import Measurement, MixtureProblem
from bnpfast.model.kernels import family_of, kernel_for
from bnpfast.model.processes import core_process
from bnpfast.model.support import read_support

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
    if read_support(model.support).is_bounded:
        raise ValueError(
            "support is for one measurement per row; with several, transform the columns yourself"
        )
    kernel = kernel_for(model.kernel, n_columns_of(y))
    family = family_of(kernel)(n_columns_of(y))
    family.require_few_columns()
    limits.EXACT_ROWS.require(length_hint(y), "y has", "fit a subsample, or one column")
    matrix = read_matrix(y)
    reading = read_cloud(matrix, groups, counts, resolution)
    if kernel.scale is None:
        require_variation(matrix, reading.cloud, jointly=family.has_correlations)
    names = matrix.names or [None] * len(matrix.columns)
    return MixtureProblem(
        model=model,
        process=core_process(model.process, model.z, len(reading.cloud)),
        family=family.name,
        base=type(family)(len(names)).core_base(
            kernel, [s.column_scale(c in reading.tied) for c, s in enumerate(reading.columns)]
        ),
        roster=reading.cloud.roster(),
        columns=tuple(map(Measurement.of, reading.columns, names)),
        notes=reading.notes,
        sample=reading.cloud,
    )
