"""Components for rows of several measurements, and their base measures."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base.arrays import FloatArray, finite_array
from bnpfast._base.checks import positive_number
from bnpfast.data.sample import Sample
from bnpfast.data.scaling import Scaling
from bnpfast.model.kernels import gaussian
from bnpfast.model.kernels.gaussian import Gaussian
from bnpfast.model.priors import Gamma, Normal, core_parameter, fixed_value, typical_value
from bnpfast.storage.codec import saved

CoreBase: TypeAlias = list[dict[str, float]]

_LARGEST_DF = 1e6
_SMALLEST_VARIANCE = 1e-12  # of a typical cluster, in the core's units


def _one_for_each(value: Any, name: str, d: int) -> list[Any]:
    if not isinstance(value, tuple):
        return [value] * d
    if len(value) != d:
        raise ValueError(f"{name} has {len(value)} entries, but y has {d} columns; give one each")
    return list(value)


def _as_tuple(value: Any) -> Any:
    """A sequence that cannot change, so that a model can be compared and hashed."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else value


@saved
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
        object.__setattr__(self, "mean", _as_tuple(self.mean))
        for mean in self.mean if isinstance(self.mean, tuple) else [self.mean]:
            Gaussian(mean=mean, kappa=self.kappa)  # type: ignore[arg-type]
        if self.df is not None:
            fixed_value(self.df, "df", Gamma)
            if positive_number(typical_value(self.df), "df") > _LARGEST_DF:
                raise ValueError(f"df is {self.df}; give at most {_LARGEST_DF:g}")
        if self.scale is not None:
            scale = _checked_scale(self.scale).tolist()
            frozen = tuple(map(_as_tuple, scale)) if isinstance(scale, list) else scale
            object.__setattr__(self, "scale", frozen)

    def core_base(self, columns: Sequence[Sample], tied: Container[int] = ()) -> CoreBase:
        """In the core's units, with defaults for what was left out."""
        d = len(columns)
        by_column = [
            gaussian.core_base(Gaussian(mean=mean, kappa=self.kappa), columns[c], tied=c in tied)
            for c, mean in enumerate(_one_for_each(self.mean, "mean", d))
        ]
        means, kappas, _, scales = zip(*by_column, strict=True)
        kappa = min(kappas, key=lambda parameter: parameter["floor"])
        spreads = np.array([column.scaling.spread for column in columns])
        scale = _learnt_scale(scales) if self.scale is None else self._fixed_scale(spreads)
        return [*means, kappa, self._core_df(d), *scale]

    def _core_df(self, d: int) -> dict[str, float]:
        if self.df is None:
            return core_parameter(Gamma(shape=2, rate=2 / (d + 10)), floor=1)
        if not isinstance(self.df, Gamma) and self.df <= d - 1:
            raise ValueError(f"df is {self.df}; with {d} columns, give a number above {d - 1}")
        return core_parameter(self.df)

    def _fixed_scale(self, spreads: FloatArray) -> CoreBase:
        d, scale = len(spreads), np.array(self.scale, dtype=np.float64)
        if scale.shape not in ((), (d,), (d, d)):
            raise ValueError(
                f"scale has shape {scale.shape}, but y has {d} columns; give {d} by {d}"
            )
        with np.errstate(over="ignore"):
            scale = (scale if scale.ndim == 2 else scale * np.eye(d)) / np.outer(spreads, spreads)
        if not ((scale.diagonal() > 1e-30) & (scale.diagonal() < 1e30)).all():
            raise ValueError("scale is out of all proportion to the data; check its units")
        return [core_parameter(entry) for entry in scale[np.tril_indices(d)]]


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


def _learnt_scale(by_column: Sequence[dict[str, float]]) -> CoreBase:
    """A Wishart law with d + 1 degrees of freedom, and the columns' own floors.

    Its mean rises from a lone column's toward the data's own variance as d grows. A Wishart law is
    harsh on wider clusters than its mean, and most of many columns do not separate the clusters.
    """
    d, packed = len(by_column), []
    for row, scale in enumerate(by_column):
        mean = 1 - (1 - scale["a"] / scale["b"]) / d
        prior = Gamma(shape=(d + 1) / 2, rate=(d + 1) / 2 / mean)
        floor = max(scale["floor"], _SMALLEST_VARIANCE)
        packed += [*[core_parameter(0)] * row, core_parameter(prior, floor=floor)]
    return packed


@saved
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
            object.__setattr__(self, name, value := _as_tuple(given))
            for parameter in value if isinstance(value, tuple) else [value]:
                Gaussian(**{name: parameter})

    def core_base(self, columns: Sequence[Sample], tied: Container[int] = ()) -> CoreBase:
        """In the core's units, with defaults for what was left out."""
        given = {name: _one_for_each(v, name, len(columns)) for name, v in vars(self).items()}
        return [
            parameter
            for c, column in enumerate(columns)
            for parameter in gaussian.core_base(
                Gaussian(**{n: v[c] for n, v in given.items()}), column, tied=c in tied
            )
        ]


def column_bases(family: str, base: FloatArray, d: int) -> FloatArray:
    """The `Gaussian` base measure that each column has on its own, with shape (draw, column, 4)."""
    if family != "multivariate":
        return base.reshape(len(base), d, 4)
    kappa, df = base[:, d, None], base[:, d + 1, None]
    scales = base[:, d + 2 :][:, np.cumsum(np.arange(1, d + 1)) - 1]
    return np.stack(np.broadcast_arrays(base[:, :d], kappa, (df - d + 1) / 2, scales / 2), axis=-1)


def bases_in_data_units(
    family: str, base: FloatArray, scalings: Sequence[Scaling]
) -> dict[str, FloatArray]:
    """Name draws of the base measure, of shape (draw, parameter)."""
    d = len(scalings)
    by_column = map(
        gaussian.base_in_data_units, column_bases(family, base, d).swapaxes(0, 1), scalings
    )
    columns = list(by_column)
    named = {name: np.stack([column[name] for column in columns], axis=-1) for name in columns[0]}
    if family == "diagonal":
        return named
    spreads, (rows, cols) = np.array([scaling.spread for scaling in scalings]), np.tril_indices(d)
    scale = np.empty((len(base), d, d))
    scale[:, rows, cols] = scale[:, cols, rows] = base[:, d + 2 :] * spreads[rows] * spreads[cols]
    return {"mean": named["mean"], "kappa": base[:, d], "df": base[:, d + 1], "scale": scale}


def atom_covariances(family: str, parameters: FloatArray, d: int) -> FloatArray:
    """From the atoms' parameters, of shape (atom, parameter), in the core's units."""
    if family == "diagonal":
        return np.asarray(np.eye(d) / parameters[:, 1::3, None])
    roots = np.linalg.inv(precision_factors(parameters, d))
    return np.asarray(roots @ roots.swapaxes(1, 2))


def precision_factors(parameters: FloatArray, d: int) -> FloatArray:
    """For each `MultivariateGaussian` atom, the lower triangular R whose precision is R' R."""
    factors = np.zeros((len(parameters), d, d))
    factors[:, *np.tril_indices(d)] = parameters[:, d:-1]
    return factors
