"""Each draw's distribution of the values, at one row of covariates or averaged over all.

Either is a mixture of shifted and stretched copies of the errors' distribution, which the core
evaluates as it does any other.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bnpfast._base.arrays import FloatArray, IndexArray, SizeArray
from bnpfast._core.summaries import PARTS, Measures
from bnpfast.data.profiles import like_rows
from bnpfast.mixture.regression.regimes import (
    CENTRE,
    LOG_ODDS,
    LOG_SPREAD,
    Regimes,
    spans_of,
    times,
)
from bnpfast.mixture.row_functions import block_slices

_MOST_SETS, _FEWEST_IN_SET = 32, 8
_MOST_ROWS, _MOST_ROWS_IN_REGIMES = 256, 2048  # whose chances are far from linear within a set
_BLOCK_FACTOR = 64  # so that a block of draws stays in the cache
_TOLERANCE = 0.1  # over the root of the rows; see `like_rows`
_LEAST_CHANCE = 0.05


@dataclass(frozen=True, eq=False)
class Profiles:
    """Each regime's sets of like rows. In each draw, a set's centres are taken as normal, with
    their mean and variance over its rows, each weighted by the regime's chance there. Their mean
    spread keeps the mean exact, and bends the CDF less than the root mean square does."""

    columns: FloatArray  # (column, row)
    weights: FloatArray  # (regime, row, set)

    @classmethod
    def of(cls, columns: FloatArray, coefficients: FloatArray, regimes: Regimes) -> Self:
        """Some draws of `coefficients` say which rows are alike."""
        sways = coefficients.copy()
        sways[:, :, CENTRE] /= np.exp(sways[:, :, LOG_SPREAD, :1])
        sways[..., 0] = 0
        sways = np.moveaxis(sways, 0, -1)  # (regime, kind, column, draw)
        most = _MOST_ROWS if regimes.count == 1 else _MOST_ROWS_IN_REGIMES
        columns, shares = _stand_ins(columns, _sets(columns, np.vstack(list(sways))), most)
        chances = regimes.as_laws(times(coefficients, columns))[-1].mean(axis=1)
        weights = np.zeros((*chances.shape, 1 + _MOST_SETS))
        for own, chance, sway in zip(weights, chances, sways, strict=True):
            likely = np.flatnonzero(chance >= min(_LEAST_CHANCE, chance.max()))
            places = np.zeros(len(shares), np.intp)  # the unlikely rows are one set
            for place, rows in enumerate(_sets(columns[:, likely], sway[:LOG_ODDS]), 1):
                places[likely[rows]] = place
            own[np.arange(len(shares)), places] = shares
        return cls(columns, weights[..., weights.any(axis=(0, 1))])

    def maps(self, coefficients: FloatArray, regimes: Regimes) -> FloatArray:
        blocks = block_slices(len(coefficients), _BLOCK_FACTOR * self.weights[..., 0].size)
        return np.vstack([self._maps(coefficients[draws], regimes) for draws in blocks])

    def _maps(self, coefficients: FloatArray, regimes: Regimes) -> FloatArray:
        centres, spreads, chances = regimes.as_laws(times(coefficients, self.columns))
        middles = centres.mean(axis=-1, keepdims=True)
        centres -= middles  # so that their squares keep their precision
        shares = (chances @ self.weights).clip(1e-280, 1)
        means, squares, stretches = (
            (chances * it) @ self.weights / shares for it in (centres, centres**2, spreads)
        )
        laws = np.array([middles + means, stretches.clip(1e-30), shares])
        return as_maps(laws, (squares - means**2).clip(0))


def _sets(columns: FloatArray, sways: FloatArray) -> list[IndexArray]:
    return like_rows(columns, sways, _MOST_SETS, _TOLERANCE * columns.shape[1] ** 0.5)


def _stand_ins(
    columns: FloatArray, sets: list[IndexArray], most: int
) -> tuple[FloatArray, FloatArray]:
    """Some rows of each set, moved so that they have its mean, and the share that each holds."""
    n_rows, chosen, shares = columns.shape[1], [], []
    for rows in sets:
        count = min(len(rows), max(_FEWEST_IN_SET, most * len(rows) // n_rows))
        some = columns[:, rows[np.arange(count) * len(rows) // count]]
        chosen.append(some + (columns[:, rows].mean(axis=1) - some.mean(axis=1))[:, None])
        shares += [len(rows) / n_rows / count] * count
    return np.hstack(chosen), np.array(shares)


def as_maps(laws: FloatArray, blurs: Any = 0) -> FloatArray:
    """From (kind, regime, draw, profile) to the core's (draw, map, field)."""
    centres, spreads, chances = laws
    fields = np.stack(np.broadcast_arrays(chances, centres, spreads, blurs), axis=-1)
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
