"""Normal components with full covariances, and their normal-inverse-Wishart base measure."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base import limits
from bnpfast._base.arrays import FloatArray, finite_array
from bnpfast._base.checks import positive_number
from bnpfast._core import native
from bnpfast.model.kernels.family import PEAK_TOLERANCE, CoreBase, Family, as_tuple, one_for_each
from bnpfast.model.kernels.gaussian import Gaussian, column_base
from bnpfast.model.priors import Gamma, Normal, core_parameter, fixed_value, typical_value
from bnpfast.model.scaling import ColumnScale, Scaling, centres_and_spreads

_LARGEST_DF = 1e6


@dataclass(frozen=True, kw_only=True)
class MultivariateGaussian:
    """Components with ``V ~ InverseWishart(df, scale)`` and ``M ~ N(mean, V / kappa)``.

    It is the default for `y` of shape (n, d), and takes up to 50 columns. What is left out is
    learnt, under a prior that does not depend on the units of any column.

    Parameters
    ----------
    mean : float or Normal, or one for each column, optional
        The centre of the components' means.
    kappa : float or Gamma, optional
        A component's covariance, as a fraction of that of its mean.
    df : float or Gamma, optional
        Above ``d - 1``; larger values make the covariances more alike. A prior is on that excess.
    scale : (d, d) array, its diagonal, or one number for all of its diagonal, optional
        As in `scipy.stats.invwishart`. A typical component has covariance near ``scale / df``.

    Examples
    --------
    >>> MultivariateGaussian(df=5, scale=[[1, 0.2], [0.2, 0.8]]).scale
    ((1.0, 0.2), (0.2, 0.8))
    """

    mean: float | Normal | Sequence[float | Normal] | FloatArray | None = None
    kappa: float | Gamma | None = None
    df: float | Gamma | None = None
    scale: ArrayLike | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "mean", as_tuple(self.mean))
        for mean in self.mean if isinstance(self.mean, tuple) else [self.mean]:
            Gaussian(mean=mean, kappa=self.kappa)  # type: ignore[arg-type]
        if self.df is not None:
            fixed_value(self.df, "df", Gamma)
            if positive_number(typical_value(self.df), "df") > _LARGEST_DF:
                raise ValueError(f"df is {self.df}; give at most {_LARGEST_DF:g}")
        if self.scale is not None:
            scale = _checked_scale(self.scale).tolist()
            frozen = tuple(map(as_tuple, scale)) if isinstance(scale, list) else scale
            object.__setattr__(self, "scale", frozen)


def _checked_scale(scale: ArrayLike) -> FloatArray:
    matrix = finite_array(scale, "scale", "give finite numbers")
    if matrix.ndim < 2 and matrix.size > 0 and (matrix > 0).all():
        return matrix
    if matrix.ndim == 2 and matrix.shape[0] == matrix.shape[1] > 0 and matrix.diagonal().min() > 0:
        correlations = matrix / np.outer(*[np.sqrt(matrix.diagonal())] * 2)
        is_symmetric = np.allclose(correlations, correlations.T, rtol=0, atol=1e-8)
        if is_symmetric and np.linalg.eigvalsh(correlations).min() > 1e-12:
            return matrix
    raise ValueError(
        f"scale is {matrix.tolist()!r:.100}; give a symmetric positive definite matrix, or "
        "positive numbers for its diagonal"
    )


class MultivariateFamily(Family):
    """Each matrix among the parameters is its lower triangle, row by row."""

    name, description = "multivariate", MultivariateGaussian
    most_columns, has_correlations = limits.COLUMNS, True

    @property
    def _places_of_means(self) -> tuple[slice, slice]:
        return np.s_[: self.dimension], np.s_[: self.dimension]

    def parameter_names(self) -> tuple[list[str], list[str]]:
        means = [f"mean[{c}]" for c in range(self.dimension)]
        triangle = [f"[{row},{c}]" for row in range(self.dimension) for c in range(row + 1)]
        base = [*means, "kappa", "df", *(f"scale{entry}" for entry in triangle)]
        return base, [*means, *(f"factor{entry}" for entry in triangle), "log_peak"]

    def core_base(self, given: MultivariateGaussian, columns: Sequence[ColumnScale]) -> CoreBase:
        d = self.dimension
        by_column = [
            column_base(Gaussian(mean=mean, kappa=given.kappa), columns[c])
            for c, mean in enumerate(one_for_each(given.mean, "mean", d))
        ]
        means, kappas, _, scales = zip(*by_column, strict=True)
        kappa = min(kappas, key=lambda parameter: parameter["floor"])
        df, *scale = native.default_model(self.code, d)[1][d + 1 :]
        if given.scale is None:
            learnt = (entry for entry in scale if entry["learnt"])  # the diagonal
            for entry, own in zip(learnt, scales, strict=True):
                entry["floor"] = max(entry["floor"], own["floor"])
        else:
            scale = _fixed_scale(given.scale, centres_and_spreads(c.scaling for c in columns)[1])
        return [*means, kappa, df if given.df is None else _core_df(given.df, d), *scale]

    def named_base(self, base: FloatArray, scalings: Sequence[Scaling]) -> dict[str, FloatArray]:
        d, (centres, spreads) = self.dimension, centres_and_spreads(scalings)
        scale, (i, j) = np.empty((len(base), d, d)), np.tril_indices(d)
        scale[:, i, j] = scale[:, j, i] = base[:, d + 2 :] * spreads[i] * spreads[j]
        mean = centres + spreads * base[:, :d]
        return {"mean": mean, "kappa": base[:, d], "df": base[:, d + 1], "scale": scale}

    def marginal_base(self, base: FloatArray, column: int) -> FloatArray:
        d, diagonal = self.dimension, column * (column + 3) // 2
        mean, kappa, df, scale = base.T[[column, d, d + 1, d + 2 + diagonal]]
        return np.column_stack([mean, kappa, (df - d + 1) / 2, scale / 2])

    def _precision_factors(self, atoms: FloatArray) -> FloatArray:
        """For each atom, the lower triangular R whose precision is R' R."""
        d = self.dimension
        factors = np.zeros((len(atoms), d, d))
        factors[:, *np.tril_indices(d)] = atoms[:, d:-1]
        return factors

    def covariances(self, atoms: FloatArray) -> FloatArray:
        roots = np.linalg.inv(self._precision_factors(atoms))
        return np.asarray(roots @ roots.swapaxes(1, 2))

    def has_true_peaks(self, atoms: FloatArray) -> bool:
        diagonals = atoms[:, self.dimension : -1][:, np.equal(*np.tril_indices(self.dimension))]
        implied = np.log(diagonals / np.sqrt(2 * np.pi)).sum(axis=1)
        return np.allclose(atoms[:, -1], implied, rtol=0, atol=PEAK_TOLERANCE)


def _core_df(df: float | Gamma, d: int) -> dict[str, float]:
    if not isinstance(df, Gamma) and df <= d - 1:
        raise ValueError(f"df is {df}; with {d} columns, give a number above {d - 1}")
    return core_parameter(df)


def _fixed_scale(given: ArrayLike, spreads: FloatArray) -> CoreBase:
    d, scale = len(spreads), np.array(given, dtype=np.float64)
    if scale.shape not in ((), (d,), (d, d)):
        raise ValueError(f"scale has shape {scale.shape}, but y has {d} columns; give {d} by {d}")
    with np.errstate(over="ignore"):
        scale = (scale if scale.ndim == 2 else scale * np.eye(d)) / np.outer(spreads, spreads)
    if not ((scale.diagonal() > 1e-30) & (scale.diagonal() < 1e30)).all():
        raise ValueError("scale is out of all proportion to the data; check its units")
    return [core_parameter(entry) for entry in scale[np.tril_indices(d)]]
