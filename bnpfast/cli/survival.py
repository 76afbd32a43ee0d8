"""``bnpfast survival``."""

import re
from typing import ClassVar

import numpy as np

from bnpfast._base.arrays import BoolArray
from bnpfast.cli.analysis import Analysis, Tables, comparisons_table, plot_of, shown
from bnpfast.cli.outcomes import InputError, listed
from bnpfast.cli.reading.names import folded
from bnpfast.cli.reading.rows import Rows
from bnpfast.cli.report import Report
from bnpfast.running.options import RunKeywords
from bnpfast.survival.model import HazardMixture
from bnpfast.survival.posterior import SurvivalPosterior

_N_TIMES = 101
_EVENTS, _CENSORINGS = {"1", "true", "t", "yes", "y"}, {"0", "false", "f", "no", "n"}


class SurvivalAnalysis(Analysis):
    table_names = ("survival", "hazard", "restricted_mean", "medians", "comparisons")
    column_options: ClassVar = {"time": "number", "event": "code", "entry": "number"}

    def check(self, rows: Rows) -> None:
        super().check(rows)
        (column,) = rows.all_of("event")
        texts = list(column.cat.remove_unused_categories().cat.categories)
        known = listed((f"{text!r:.60}" for text in texts), len(texts))
        for text in self.options.event_is or []:
            if _code(text) not in map(_code, texts):
                raise InputError(
                    f"--event-is is {text!r:.60}, but column {column.name!r:.60} has only {known}"
                )
        strange = [text for text in texts if _code(text) not in _EVENTS | _CENSORINGS]
        if strange and not self.options.event_is:
            where = rows.where(np.flatnonzero(column == strange[0])[:1])
            raise InputError(
                f"{where}: {strange[0]!r:.60} in column {column.name!r:.60} is neither 1 nor 0; "
                f"correct it, or say which of {known} marks an event with --event-is"
            )

    def _events(self, rows: Rows) -> BoolArray:
        (column,) = rows.all_of("event")
        events = set(map(_code, self.options.event_is or _EVENTS))
        is_event = np.array([_code(text) in events for text in column.cat.categories])
        return np.asarray(is_event[column.cat.codes.to_numpy()])

    def _fit(self, rows: Rows, run: RunKeywords) -> SurvivalPosterior:
        (time,), groups, entry = rows.all_of("time"), rows.get("group"), rows.get("entry")
        return HazardMixture().fit(
            time, self._events(rows), groups, entry=entry, resolution=self._resolution, **run
        )

    def describe(self, posterior: SurvivalPosterior, rows: Rows, report: Report) -> Tables:
        about = "Each group's survival with its 95% band, over its Kaplan-Meier estimate."
        report.add("Survival", about, plot_of(posterior))
        times = np.linspace(posterior.start, posterior.horizon, _N_TIMES)
        yield "survival", posterior.survival(times).to_pandas()
        yield "hazard", posterior.hazard(times).to_pandas()
        yield "restricted_mean", posterior.restricted_mean(times).to_pandas()
        yield "medians", posterior.median().to_pandas()
        if pairs := self._pairs(posterior.groups, report):
            comparisons = [posterior.compare(*pair) for pair in pairs]
            about = "At four times, up to the last at which both groups were followed."
            report.add("Comparisons", about, *shown(comparisons))
            yield "comparisons", comparisons_table(comparisons)


def _code(text: str) -> str:
    """A column of numbers may have been saved as 1.0 or 1,00."""
    return re.sub(r"(?<=\d)[.,]0+(e[-+]?0+)?$", "", folded(text))
