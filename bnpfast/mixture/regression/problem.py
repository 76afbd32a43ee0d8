"""A mixture's problem with covariates. Its priors and its atoms are those of the errors."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._base.caching import cached_property
from bnpfast._core import native
from bnpfast._core.columns import Columns
from bnpfast._core.summaries import Measures
from bnpfast.data.entries import Entries
from bnpfast.data.input.covariates import Design
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.mixture.regression.basis import Basis, Points
from bnpfast.mixture.regression.measures import MappedMeasures, Profiles, as_maps
from bnpfast.mixture.regression.regimes import Regimes
from bnpfast.mixture.regression.rows import Rows
from bnpfast.results.records import Records


@dataclass(frozen=True, eq=False, kw_only=True)
class RegressionProblem(MixtureProblem):
    design: Design
    basis: Basis
    regimes: Regimes
    rows: Rows | None
    row: FloatArray | None = None  # the standardised terms at which curves are taken
    slopes: FloatArray | None = None  # (term, draw), if the rows that they come from were not saved
    guide: FloatArray | None = None  # a few draws of the coefficients, which a posterior sets

    @property
    def draw_columns(self) -> Columns:
        return self.regimes.extend(super().draw_columns)

    @property
    def fitted(self) -> Rows:
        if self.rows is None:
            raise ValueError(
                "answers that average over the rows need their covariates, which a file saved with "
                "data=False leaves out; ask for those of one profile, through at(row)"
            )
        return self.rows

    @property
    def terms(self) -> FloatArray:
        """Of the fitted rows, standardised."""
        return self.fitted.columns[1 : 1 + self.basis.n_terms, : len(self.fitted)]

    @property
    def n_swept_rows(self) -> int:
        return self.roster.n_rows

    def without_data(self) -> Self:
        return replace(self, sample=None, rows=None, regimes=replace(self.regimes, start=None))

    def start_chain(
        self,
        index: int,
        seed: int,
        instruction_set: str | None = None,
        data: Mapping[str, Any] | None = None,
    ) -> native.Chain:
        chain = super().start_chain(index, seed, instruction_set, self._core_data)
        self.regimes.attach(chain, self.fitted.columns)
        return chain

    @cached_property
    def _core_data(self) -> dict[str, Any]:
        return self.fitted.layout().core_data()

    def check_draws(self, records: Records) -> None:
        self.of_errors().check_draws(self.regimes.errors(records))
        if not all(
            (np.abs(it) <= native.LARGEST_VALUE).all() for it in self.regimes.drawn(records)
        ):
            raise ValueError("its coefficients are out of range")
        if self.slopes is not None and self.slopes.shape[1] != len(records):
            raise ValueError("its coefficients do not match its draws")

    def of_errors(self) -> MixtureProblem:
        """For the draws that `Regimes.errors` leaves."""
        unscaled = replace(self.columns[0], scaling=replace(self.scaling, centre=0.0, spread=1.0))
        fields = {name: getattr(self, name) for name in MixtureProblem.__dataclass_fields__}
        return replace(MixtureProblem(**fields), columns=(unscaled,), sample=None)

    def error_measures(self, records: Records) -> Measures:
        return super().measures(self.regimes.errors(records))

    def measures(self, records: Records) -> Measures:
        errors = self.regimes.errors(records)

        def of_group(group: int) -> Measures:
            maps = self._maps(records, group)
            return Measures(errors.tables, self.kernel.code, 1, self.sharing, maps)

        return cast(Measures, MappedMeasures(super().measures(errors), of_group))

    def _maps(self, records: Records, group: int) -> FloatArray:
        if self.row is not None:
            return as_maps(self.regimes.predict(records, self._point, np.array([group])))
        drawn = self.regimes.drawn(records)
        return self._profiles.maps(drawn.with_own(drawn.own[:, group]), self.regimes)

    @cached_property
    def _point(self) -> Points:
        assert self.row is not None
        return self.basis.at(self.row[:, None])

    @cached_property
    def _profiles(self) -> Profiles:
        assert self.guide is not None
        return Profiles.of(self.fitted.points().columns, self.guide, self.regimes)

    def log_likelihood(
        self, records: Records, entries: Entries, points: Points, first_left_out: int | None = None
    ) -> FloatArray:
        """Of rows with covariates of their own, as (draw, row) and in the core's units.

        Rows that are left out are consecutive fitted ones; see `bnp_posterior_leave_one_out`.
        """
        measures, terms = self.error_measures(records), []
        is_exact = entries.upper is None or entries.upper == entries.lower[0]
        laws = self.regimes.predict(records, points, entries.groups)
        for centres, spreads, chances in laws.swapaxes(0, 1):
            with np.errstate(over="ignore", divide="ignore"):
                upper = None if entries.upper is None else (entries.upper - centres) / spreads
                query = Entries(entries.groups, (entries.lower - centres) / spreads, upper).query
                factors = np.log(np.where(is_exact, chances / spreads, chances))
            if first_left_out is None:
                terms.append(factors + measures.log_likelihood(*query))
            else:
                terms.append(factors + measures.leave_one_out(*query, first_left_out, None))
        return np.asarray(np.logaddexp.reduce(terms))
