"""``bnpfast survival``."""

from argparse import Namespace
from collections.abc import Callable, Collection, Hashable
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from bnpfast.cli.analysis import Analysis, Tables, comparisons_table, plot_of, shown
from bnpfast.cli.events import EventCodes
from bnpfast.cli.outcomes import InputError
from bnpfast.cli.reading.names import settle_similar
from bnpfast.cli.reading.rows import Rows
from bnpfast.cli.report import Report
from bnpfast.data.input.columns import Interval
from bnpfast.model.priors import Beta
from bnpfast.results.summary import Summary
from bnpfast.running.options import RunKeywords
from bnpfast.running.runner import run_job
from bnpfast.survival.model import HazardMixture
from bnpfast.survival.posterior import SurvivalPosterior

_MOST_TIMES = 100
_PAPER_Z = Beta(1.7, 1)  # more weight near 0 would pull different arms together
_ABOUT_COEFFICIENTS = "For one more unit of a number, or for a category against its column's first."
_ABOUT_COMPARISONS = (
    "Hazard ratios are at equal covariates. The average one weights each time by the chance that "
    "a subject of each group is still at risk."
)


class SurvivalAnalysis(Analysis):
    table_names = (
        "survival",
        "hazard",
        "restricted_mean",
        "medians",
        "incidence",
        "coefficients",
        "comparisons",
    )
    column_options: ClassVar = {
        **dict.fromkeys(["time", "upper", "entry", "covariate"], "number"),
        **dict.fromkeys(["event", "cause"], "code"),
        "factor": "label",
    }

    def __init__(self, options: Namespace) -> None:
        super().__init__(options)
        self._model = HazardMixture(z=_PAPER_Z if options.sharing == "paper" else options.z)
        if options.upper is None and options.event is None and options.cause is None:
            raise ValueError("event is missing; give it, or --cause, or --upper for intervals")
        if options.upper is not None and (options.event or options.event_is or options.censored_is):
            raise ValueError(
                "upper shows which rows are events, so leave out the other options that do"
            )
        self._codes = EventCodes(options) if options.upper is None else None

    @property
    def open_options(self) -> Collection[str]:
        if self._codes is None:
            return {"time", "upper", "cause"}
        return {"cause", "event"} - (set() if self._codes.allows_blanks else {self._codes.option})

    def tables(self) -> list[str]:
        options = self.options
        needs = {"incidence": options.cause, "coefficients": options.covariate or options.factor}
        return [name for name in super().tables() if needs.get(name, True)]

    def check(self, rows: Rows) -> None:
        super().check(rows)
        if self._codes is not None:
            self._codes.check(rows)
        elif len(empty := np.flatnonzero(rows.frame("time", "upper").isna().all(axis=1))):
            raise InputError(
                f"neither end of the time is given on {rows.where(empty)}; fill one in"
            )

    def notes(self, rows: Rows) -> list[str]:
        if self._codes is not None:
            return self._codes.notes(rows)
        (time,) = rows.all_of("time")
        empty = np.flatnonzero(time.isna())
        return [f"Took an empty {time.name!r:.60} as 0 on {rows.where(empty)}."] * bool(len(empty))

    def _fit(self, rows: Rows, run: RunKeywords) -> SurvivalPosterior:
        options, cause = self.options, rows.get("cause")
        has_covariates = options.covariate or options.factor
        job = self._model._prepare(
            *self._lifetimes(rows),
            rows.get("group"),
            entry=rows.get("entry"),
            covariates=rows.frame("covariate", "factor") if has_covariates else None,
            cause=None if cause is None else settle_similar(cause, options.similar_labels),
            resolution=self._resolution,
            rounding=options.rounding,
            horizon=options.horizon,
            **run,
        )
        problem: Any = job.problem
        if options.times and options.times[-1] > (horizon := problem.window.horizon):
            raise InputError(
                f"--times reaches {options.times[-1]:.10g}, but the fit ends at {horizon:.10g}; "
                "give earlier times, or extrapolate with --horizon"
            )
        return run_job(job)

    def _lifetimes(self, rows: Rows) -> tuple[Any, Any]:
        (time,) = rows.all_of("time")
        if self._codes is not None:
            return time, self._codes.events(rows)
        return Interval(time.fillna(0), rows.all_of("upper")[0].fillna(np.inf)), None

    def summary(self, posterior: SurvivalPosterior) -> Summary:
        return posterior.summary(self.options.times and self.options.times[-1])

    def describe(self, posterior: SurvivalPosterior, rows: Rows, report: Report) -> Tables:
        report.add("Survival", "Each group's survival, with its 95% band.", plot_of(posterior))
        usual = posterior._problem.window.round_times(posterior.horizon, _MOST_TIMES)
        times = self.options.times or [posterior.start, *usual]
        yield "survival", posterior.survival(times).to_pandas()
        yield "hazard", posterior.hazard(times).to_pandas()
        yield "restricted_mean", posterior.restricted_mean(times).to_pandas()
        yield "medians", posterior.median().to_pandas()
        if posterior.causes:
            plot = partial(posterior.plot_incidence, groups=shown(posterior.groups))
            about = "The probability of each cause by each time, before any other."
            report.add("Incidence", about, *(partial(plot, cause) for cause in posterior.causes))
            yield "incidence", _by_cause(posterior, partial(posterior.incidence, times))
        if "coefficient" in posterior.draws:
            for cause, suffix in posterior._problem.named_causes().items():
                found = posterior.coefficients(cause)
                forest = partial(found.hazard_ratios.plot_forest, sort=False)
                report.add(f"Hazard ratios{suffix}", _ABOUT_COEFFICIENTS, found, forest)
            yield "coefficients", _by_cause(posterior, posterior.coefficients)
        if pairs := self._pairs(posterior.groups, report):
            comparisons = [posterior.compare(*pair, t=self.options.times) for pair in pairs]
            report.add("Comparisons", _ABOUT_COMPARISONS, *shown(comparisons))
            yield "comparisons", comparisons_table(comparisons)


def _by_cause(posterior: SurvivalPosterior, answer: Callable[[Hashable], Any]) -> pd.DataFrame:
    if posterior.causes is None:
        return pd.DataFrame(answer(None).to_pandas())
    tables: list[pd.DataFrame] = [answer(cause).to_pandas() for cause in posterior.causes]
    return pd.concat(tables, keys=posterior.causes, names=["cause"]).reset_index(level=0)
