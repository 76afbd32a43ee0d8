"""The priors of the coefficients, and what their draws say about any rows of covariates."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from bnpfast._base.arrays import AnyArray, FloatArray
from bnpfast._core import native
from bnpfast._core.columns import Columns
from bnpfast.mixture.regression.basis import Basis, Points
from bnpfast.results.records import Records

KINDS = ("centre", "log_spread", "log_odds")
CENTRE, LOG_SPREAD, LOG_ODDS = range(len(KINDS))

_WAVES_OF_SPREAD, _WAVES_OF_ODDS = 8, 4  # rows say less about these than about a centre
_LEAST_LOG_SPREAD = -60
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def blocks_of(
    basis: Basis, regime: int, *, by_group: bool, unit: float, span: float, pins: bool = True
) -> Iterator[dict[str, Any]]:
    """One regime's, as the core reads them. docs/regression.md lists these priors.

    `unit` is the errors' spread and `span` the range of y, both in spreads of y. A block that the
    regime lacks has a chance of 0, so that all regimes have as many.
    """

    def block(kind: int, first: int, count: int, *prior: float, **more: Any) -> dict[str, Any]:
        is_held = regime == 0 and (kind == LOG_ODDS or (first == 0 and pins))
        chance, median, log_sd = prior
        place = {"predictor": len(KINDS) * regime + kind, "first": first, "count": count}
        law = {"chance": 0.0 if is_held else chance, "median": median, "log_sd": log_sd}
        return {**place, "partner": 0, "by_group": False, **law, **more}

    p, firsts, vague, between = basis.n_terms, basis.firsts, min(max(10, span), 1e6), unit**0.5
    yield block(CENTRE, 0, 1, 1, vague, 0)
    yield block(CENTRE, 1, p, 1, vague, 0)
    yield block(LOG_SPREAD, 0, 1, 1, 3, 0)
    yield block(LOG_SPREAD, 1, p, 0.3, 0.2, 0.7)
    yield block(LOG_ODDS, 0, 1, 1, 3, 0)
    for term in np.flatnonzero(~basis.is_held).tolist():
        yield block(LOG_ODDS, 1 + term, 1, 0.5, 2, 0.7)
    for curve, first in zip(basis.curves, firsts, strict=False):
        waves, line = curve.heights.shape[1], {"partner": 1 + curve.term}
        yield block(CENTRE, first, waves, 0.5, between, 1.2, **line)
        yield block(LOG_SPREAD, first, min(waves, _WAVES_OF_SPREAD), 0.1, 0.7, 0.7, **line)
        yield block(LOG_ODDS, first, min(waves, _WAVES_OF_ODDS), 0.2, 2, 0.7, **line)
    if basis.pairs:
        yield block(CENTRE, firsts[-2], len(basis.pairs), 0.3, 0.15 * between, 1)
    if by_group:
        yield block(CENTRE, 1, p, 0.4, 0.2 * between, 1, by_group=True)
        yield block(LOG_SPREAD, 1, p, 0.1, 0.15, 0.7, by_group=True)
        yield block(LOG_ODDS, 0, 1, 0.7, 0.7, 0.7, by_group=True)


class Drawn(NamedTuple):
    """The columns that `bnp_chain_regress` adds to some draws, as views."""

    common: FloatArray  # (draw, regime, kind, column)
    scales: FloatArray  # (draw, regime, block)
    shift: FloatArray  # (draw,)
    own: FloatArray  # (draw, group, regime, kind, column)

    def flat(self) -> FloatArray:
        """The last draw, as a chain's start."""
        return np.concatenate([part[-1].ravel() for part in self])

    def with_own(self, own: FloatArray) -> FloatArray:
        """The common coefficients plus those of one group."""
        total = self.common.copy()
        total[..., : own.shape[-1]] += own
        return total


@dataclass(frozen=True, eq=False)
class Regimes:
    """The rest of the core's `bnp_regression`, for standardised values."""

    count: int
    n_columns: int
    n_group_columns: int
    blocks: Sequence[Mapping[str, Any]]
    shift: Mapping[str, Any]
    shift_unit: float
    start: FloatArray | None  # None without the data

    def attach(self, chain: native.Chain, basis: FloatArray) -> None:
        assert self.start is not None
        given: dict[str, Any] = {"shift": self.shift, "shift_unit": self.shift_unit}
        given |= {"n_regimes": self.count, "n_group_columns": self.n_group_columns}
        chain.regress(basis, self.blocks, self.start, **given)

    def extend(self, columns: Columns) -> Columns:
        """Given those of the errors' tables."""

        def coefficients(width: int) -> list[str]:
            places = np.ndindex(self.count, len(KINDS), width)
            return [f"{KINDS[kind]}[{regime},{column}]" for regime, kind, column in places]

        scales = [f"block_scale[{block}]" for block in range(len(self.blocks))]
        return {
            **columns,
            "draws": (*columns["draws"], *coefficients(self.n_columns), *scales, "shift_sd"),
            "groups": (*columns["groups"], *coefficients(self.n_group_columns)),
        }

    def _widths(self) -> tuple[int, int, int]:
        """Of the common coefficients, of all that a draw gains, and of what a group does."""
        n_common, n_own = (
            self.count * len(KINDS) * width for width in (self.n_columns, self.n_group_columns)
        )
        return n_common, n_common + len(self.blocks) + 1, n_own

    def errors(self, records: Records) -> Records:
        """The draws of the errors' mixture alone."""
        _, n_shared, n_own = self._widths()
        ends = {"draws": -n_shared, "groups": -n_own or None}
        tables = {t: np.ascontiguousarray(getattr(records, t)[..., :e]) for t, e in ends.items()}
        columns = {t: names[: ends.get(t)] for t, names in records.columns.items()}
        return replace(records, columns=columns, **tables)

    def drawn(self, records: Records) -> Drawn:
        (n_common, n_shared, n_own), (n_draws, n_groups, end) = self._widths(), records.groups.shape
        shared, own = records.draws[:, -n_shared:], records.groups[..., end - n_own :]
        return Drawn(
            shared[:, :n_common].reshape(n_draws, self.count, len(KINDS), -1),
            shared[:, n_common:-1].reshape(n_draws, self.count, -1),
            shared[:, -1],
            own.reshape(n_draws, n_groups, self.count, len(KINDS), self.n_group_columns),
        )

    def predict(self, records: Records, points: Points, groups: AnyArray) -> FloatArray:
        """For rows that are sorted by group; see `as_laws`."""
        drawn = self.drawn(records)
        values = predictors(drawn, points, groups)
        if points.onward is not None and points.doubts is not None:
            values[CENTRE] += predictors(drawn, Points(points.onward), groups)[CENTRE]
            values[CENTRE] += _deviates(records)[:, None] * points.doubts
        return self.as_laws(values)

    def as_laws(self, values: FloatArray) -> FloatArray:
        """Turns predictors of shape (kind, regime, ...) to centres, spreads and chances, in place.

        A spread grows exponentially towards an outlying row that another regime or group holds. So
        it stops at the prior's spread of a centre, which is wider than all the values.
        """
        centres, logs, odds = values
        centres.clip(-native.LARGEST_VALUE, native.LARGEST_VALUE, out=centres)
        np.exp(logs.clip(_LEAST_LOG_SPREAD, np.log(self.blocks[0]["median"]), out=logs), out=logs)
        if self.count == 1:
            odds[:] = 1
        else:
            np.exp(odds - odds.max(axis=0), out=odds)
            odds /= odds.sum(axis=0)
        return values


def predictors(drawn: Drawn, points: Points, groups: AnyArray) -> FloatArray:
    """With shape (kind, regime, draw, row), for rows that are sorted by group."""
    values = times(drawn.common, points.columns)
    for group, rows in spans_of(groups) if (width := drawn.own.shape[-1]) else ():
        values[..., rows] += times(drawn.own[:, group], points.columns[:width, rows])
    return values


def spans_of(groups: AnyArray) -> Iterator[tuple[int, slice]]:
    labels, firsts = np.unique(groups, return_index=True)
    return zip(labels.tolist(), map(slice, firsts, [*firsts[1:], None]), strict=True)


def times(coefficients: FloatArray, columns: FloatArray) -> FloatArray:
    """From (draw, regime, kind, column) and (column, row) to (kind, regime, draw, row)."""
    return np.tensordot(coefficients.transpose(2, 1, 0, 3), columns, 1)


def _deviates(records: Records) -> FloatArray:
    """A standard logistic variate for each draw, which its seed fixes."""
    uniforms = ((records.draw("seed").astype(np.uint64) * _GOLDEN >> np.uint64(12)) + 0.5) / 2**52
    return np.asarray(np.log(uniforms / (1 - uniforms)) * 3**0.5 / np.pi)
