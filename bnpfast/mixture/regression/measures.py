"""Each draw's distribution of the values, at one row of covariates or averaged over all.

Either is a mixture of shifted and stretched copies of the errors' distribution, which the core
evaluates as it does any other.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bnpfast._base.arrays import FloatArray, SizeArray
from bnpfast._core.summaries import PARTS, Measures
from bnpfast.data.profiles import like_rows
from bnpfast.mixture.regression.regimes import CENTRE, LOG_SPREAD, as_laws, spans_of

_MOST_PROFILES = 32
_TOLERANCE = 0.5  # over the root of the rows; see `like_rows`
_WEIGHT_OF_ODDS = 0.5  # as a step in a log odds changes a distribution less than the others do


@dataclass(frozen=True, eq=False)
class Profiles:
    """Sets of like rows. In each draw, a set's centres are taken as normal, with their exact mean
    and variance."""

    shares: FloatArray
    means: FloatArray  # (profile, column)
    covariances: FloatArray  # (profile, column, column)

    @classmethod
    def of(cls, columns: FloatArray, coefficients: FloatArray) -> Self:
        """Some draws of `coefficients` say which rows are alike."""
        sways = coefficients.copy()
        sways[:, :, CENTRE] /= np.exp(sways[:, :, LOG_SPREAD, :1])
        sways[:, :, -1] *= _WEIGHT_OF_ODDS
        sways[..., 0] = 0
        by_predictor = np.moveaxis(sways.reshape(len(sways), -1, len(columns)), 0, -1)
        n_rows = columns.shape[1]
        sets = like_rows(columns, by_predictor, _MOST_PROFILES, _TOLERANCE * n_rows**0.5)
        return cls(
            np.array(list(map(len, sets))) / n_rows,
            np.array([columns[:, rows].mean(axis=1) for rows in sets]),
            np.array([np.cov(columns[:, rows], bias=True) for rows in sets]),
        )

    def maps(self, coefficients: FloatArray) -> FloatArray:
        by_kind = coefficients.transpose(2, 1, 0, 3)
        values = np.tensordot(by_kind, self.means.T, 1)
        moving = np.ascontiguousarray(by_kind[: LOG_SPREAD + 1])
        variances = np.stack(
            [np.einsum("krdc,krdc->krd", moving @ it, moving) for it in self.covariances], axis=-1
        ).clip(0)
        values[LOG_SPREAD] += variances[LOG_SPREAD]  # the root of the mean square
        return as_maps(as_laws(values), self.shares, variances[CENTRE])


def as_maps(laws: FloatArray, shares: Any = 1, blurs: Any = 0) -> FloatArray:
    """From (kind, regime, draw, profile) to the core's (draw, map, field)."""
    centres, spreads, chances = laws
    fields = np.stack(np.broadcast_arrays(chances * shares, centres, spreads, blurs), axis=-1)
    return fields.swapaxes(0, 1).reshape(laws.shape[2], -1, fields.shape[-1])


class MappedMeasures:
    """Answers as `Measures` does. Each group has maps of its own, so they go one at a time."""

    def __init__(self, errors: Measures, of_group: Callable[[int], Measures]) -> None:
        self._of_group = of_group
        self.group_atoms, self.common_mass = errors.group_atoms, errors.common_mass

    def curves(self, *query: Any, first_group: int, n_groups: int, **options: Any) -> FloatArray:
        if options["part"] != PARTS["all"]:
            raise ValueError("part is for a fit without covariates; leave it out")
        groups = range(first_group, first_group + n_groups)
        return np.vstack(
            [self._of_group(g).curves(*query, first_group=g, n_groups=1, **options) for g in groups]
        )

    def moments(self, maps: FloatArray | None, *, first_group: int, n_groups: int) -> FloatArray:
        each = [None] * n_groups if maps is None else np.split(maps, n_groups)
        pairs = enumerate(each, first_group)
        return np.vstack(
            [self._of_group(g).moments(it, first_group=g, n_groups=1) for g, it in pairs]
        )

    def sample(self, counts: SizeArray, *, group: int, seed: int) -> FloatArray:
        return self._of_group(group).sample(counts, group=group, seed=seed)

    def log_likelihood(
        self, groups: SizeArray, lower: FloatArray, upper: FloatArray | None
    ) -> FloatArray:
        return np.hstack(
            [
                self._of_group(group).log_likelihood(
                    groups[rows], lower[:, rows].copy(), None if upper is None else upper[rows]
                )
                for group, rows in spans_of(groups)
            ]
        )
