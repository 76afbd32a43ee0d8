"""A fitted hazard mixture in words and small tables."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from bnpfast._base.checks import finite_number
from bnpfast._base.text import MOST_LISTED, TextTable, counted, printable, unlisted_note
from bnpfast.data.strays import notes_on_strays
from bnpfast.results.estimate import Estimate
from bnpfast.results.records import Run
from bnpfast.results.summary import draws_in_words, parameter_table, rows_in_words
from bnpfast.survival.curves import Curve, DrawnCurves
from bnpfast.survival.estimates import Coefficients, Medians
from bnpfast.survival.problem import SurvivalProblem

_LEVEL = 0.95
_ROUNDED = {"up": "up to", "down": "down to", "nearest": "to the nearest"}


def sections(drawn: DrawnCurves, run: Run, until: float | None) -> list[str | TextTable]:
    problem = drawn.problem
    notes = [_title(problem, run), *_notes(problem), *_strays(problem)]
    if (design := problem.design) is not None:
        if problem.row is not None:
            notes.append(f"Curves are at {printable(design.in_words(problem.row))}.")
        elif problem.has_data:
            notes.append("Curves are averaged over the covariates of all subjects.")
        else:
            notes.append("Curves are at the mean covariates, as the subjects were not saved.")
            drawn = DrawnCurves(replace(problem, row=np.zeros(len(design.units))), run)
    if until is None:
        until = problem.window.round_down(
            np.sort(problem.last_times)[(len(problem.roster) - 1) // 2]
        )
    (time,) = problem.window.read_times(finite_number(until, "until"), "until")
    suffixes = enumerate(problem.named_causes().values() if design else ())
    return [
        "\n".join(notes),
        _group_table(drawn, time),
        *([] if problem.cause_roster is None else [_incidence_table(drawn, time)]),
        *(Coefficients._of(drawn, i, _LEVEL)._table(f"term{suffix}") for i, suffix in suffixes),
        _parameter_table(drawn),
    ]


def _title(problem: SurvivalProblem, run: Run) -> str:
    kernel, process = type(problem.model.kernel).__name__, type(problem.model.process).__name__
    return (
        f"Hazard mixture of {rows_in_words(problem.roster, 'subject')}, {kernel} kernel, "
        f"{process} process, {draws_in_words(run)}."
    )


def _notes(problem: SurvivalProblem) -> list[str]:
    window = problem.window
    notes = [f"The horizon is {window.horizon:.6g}."]
    if window.start > 0:
        notes.append(f"Curves are given survival to the first entry, at {window.start:.6g}.")
    if problem.n_intervals:
        notes.append(f"Interval-censored: {counted(problem.n_intervals, 'event')}.")
    if problem.rounding is not None:
        notes.append(
            f"Times of events are taken as rounded {_ROUNDED[problem.rounding]} {problem.step:.4g}."
        )
    elif problem.step != 0:
        length = "" if problem.step is None else f" of {problem.step:.4g}"
        notes.append(f"Times are rounded: events are spread over the interval{length} before each.")
    if problem.n_events_at_entry > 0:
        left_out = counted(problem.n_events_at_entry, "event")
        notes.append(f"Left out: {left_out} at the time of a late entry, with no time at risk.")
    if problem.cause_roster is not None:
        counts = zip(problem.cause_roster.labels, problem.cause_roster.sizes, strict=True)
        listed = ", ".join(f"{printable(label)} ({count:,.0f})" for label, count in counts)
        notes.append(f"Survival is free of all causes: {listed}.")
    return notes


def _strays(problem: SurvivalProblem) -> Iterator[str]:
    if (subjects := problem.subjects) is None:
        return
    times, counts = np.unique(subjects.time, return_counts=True)
    # Follow-up often ends for many at once, long after the last event. A code is all nines.
    is_code = np.isin(times, 10.0 ** np.arange(2, 10) - 1)
    is_suspect = is_code | np.isin(times, subjects.time[subjects.event])
    yield from notes_on_strays(times, np.where(is_suspect, counts, 1), " of the times")
    if problem.design is not None and subjects.terms is not None:
        design = problem.design
        for name, centre, unit, term in zip(
            design.terms, design.centres, design.units, subjects.terms, strict=True
        ):
            values, counts = np.unique(term, return_counts=True)
            where = f" of {printable(name)}"
            yield from notes_on_strays(centre + unit * values, counts.astype(float), where)


def _in_words(drawn: DrawnCurves, curve: Curve, time: float, digits: int) -> list[list[str]]:
    """Each listed group's mean and interval."""
    found = Estimate(drawn.at(curve, np.array([time])), _LEVEL)._of_first_groups(MOST_LISTED)
    values = zip(found.mean[:, 0], found.lower[:, 0], found.upper[:, 0], strict=True)
    return [
        [f"{mean:.{digits}g}", f"{low:.{digits}g} to {high:.{digits}g}"]
        for mean, low, high in values
    ]


def _group_table(drawn: DrawnCurves, until: float) -> TextTable:
    problem, medians = drawn.problem, Medians._of(drawn, _LEVEL)._of_first_groups(MOST_LISTED)
    roster = problem.roster
    headings = ["subjects", "events", "median", "95% interval", f"mean to {until:.6g}"]
    rows = [[printable(roster.name or "group"), *headings, "95% interval"]]
    for group, mean in enumerate(_in_words(drawn, drawn.restricted_mean, until, 4)):
        counts = (f"{count[group]:,.0f}" for count in (roster.sizes, problem.n_events))
        rows.append([printable(roster.labels[group]), *counts, *medians.in_words(group), *mean])
    return TextTable(rows, unlisted_note(len(roster)))


def _incidence_table(drawn: DrawnCurves, until: float) -> TextTable:
    roster = drawn.problem.roster
    rows = [
        ["cause", printable(roster.name or "group"), f"incidence by {until:.6g}", "95% interval"]
    ]
    for position, cause in enumerate(drawn.problem.named_causes()):
        found = enumerate(_in_words(drawn, partial(drawn.incidence, cause=position), until, 3))
        rows += [[printable(cause), printable(roster.labels[group]), *it] for group, it in found]
    return TextTable(rows, unlisted_note(len(roster)))


def _parameter_table(drawn: DrawnCurves) -> TextTable | str:
    causes = zip(drawn.causes, drawn.problem.named_causes().values(), strict=True)
    return parameter_table(
        {
            name + suffix: draws
            for (model, records), suffix in causes
            for name, draws in model.parameters(records).items()
            if model.is_learnt(name)
        }
    )
