"""A fitted hazard mixture in words and small tables."""

from typing import TYPE_CHECKING

import numpy as np

from bnpfast._base.checks import finite_number
from bnpfast._base.text import MOST_LISTED, TextTable, counted, printable, unlisted_note
from bnpfast.results.estimate import Estimate
from bnpfast.results.records import Run
from bnpfast.results.summary import draws_in_words, parameter_table, rows_in_words, verdict
from bnpfast.survival.problem import SurvivalProblem

if TYPE_CHECKING:
    from bnpfast.survival.posterior import SurvivalPosterior

_ROUNDED = {"up": "up to", "down": "down to", "nearest": "to the nearest"}


def sections(posterior: "SurvivalPosterior", until: float | None) -> list[str | TextTable]:
    problem, run = posterior._problem, posterior._run
    notes = [_title(problem, run), *_notes(problem)]
    if problem.design is not None:
        if posterior._row is not None:
            notes.append("Curves are at the given covariates.")
        elif problem.has_data:
            notes.append("Curves are averaged over the covariates of all subjects.")
        else:
            notes.append("Curves are at the mean covariates, as the subjects were not saved.")
            mean = np.zeros(len(problem.design.units))
            posterior = type(posterior)(problem, run, posterior.checks, mean)
    if until is None:
        reached = np.sort(problem.last_times)[(len(problem.roster) - 1) // 2]
        until = problem.window.round_times(reached, most=10)[-1]
    (time,) = problem.window.read_times(finite_number(until, "until"), "until")
    causes = problem.named_causes().items() if problem.design else ()
    return [
        "\n".join(notes),
        _group_table(posterior, time),
        *([_incidence_table(posterior, time)] if posterior.causes else []),
        *(posterior.coefficients(cause)._table(f"term{suffix}") for cause, suffix in causes),
        _parameter_table(posterior),
        verdict(posterior.checks, run.ending),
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
        notes.append("Times are rounded: events are spread over the interval before each.")
    if problem.n_events_at_entry > 0:
        left_out = counted(problem.n_events_at_entry, "event")
        notes.append(f"Left out: {left_out} at the time of a late entry, with no time at risk.")
    if problem.cause_roster is not None:
        counts = zip(problem.cause_roster.labels, problem.cause_roster.sizes, strict=True)
        listed = ", ".join(f"{printable(label)} ({count:,.0f})" for label, count in counts)
        notes.append(f"Survival is free of all causes: {listed}.")
    return notes


def _in_words(estimate: Estimate, digits: int) -> list[list[str]]:
    """Each listed group's mean and interval, at the only point."""
    found = estimate._of_first_groups(MOST_LISTED)
    values = zip(found.mean[:, 0], found.lower[:, 0], found.upper[:, 0], strict=True)
    return [
        [f"{mean:.{digits}g}", f"{low:.{digits}g} to {high:.{digits}g}"]
        for mean, low, high in values
    ]


def _group_table(posterior: "SurvivalPosterior", until: float) -> TextTable:
    problem, medians = posterior._problem, posterior.median()._of_first_groups(MOST_LISTED)
    roster = problem.roster
    headings = ["subjects", "events", "median", "95% interval", f"mean to {until:.6g}"]
    rows = [[printable(roster.name or "group"), *headings, "95% interval"]]
    for group, mean in enumerate(_in_words(posterior.restricted_mean(until), 4)):
        counts = (f"{count[group]:,.0f}" for count in (roster.sizes, problem.n_events))
        rows.append([printable(roster.labels[group]), *counts, *medians.in_words(group), *mean])
    return TextTable(rows, unlisted_note(len(roster)))


def _incidence_table(posterior: "SurvivalPosterior", until: float) -> TextTable:
    roster = posterior._problem.roster
    rows = [
        ["cause", printable(roster.name or "group"), f"incidence by {until:.6g}", "95% interval"]
    ]
    for cause in posterior.causes or ():
        found = enumerate(_in_words(posterior.incidence(until, cause), 3))
        rows += [[printable(cause), printable(roster.labels[group]), *it] for group, it in found]
    return TextTable(rows, unlisted_note(len(roster)))


def _parameter_table(posterior: "SurvivalPosterior") -> TextTable | str:
    problem, learnt = posterior._problem, {}
    for position, suffix in enumerate(problem.named_causes().values()):
        model, draws = problem.causes[position].core_model, posterior._draws_of(position)
        priors = {name: model[name] for name in ("sigma", "mass", "tilt")} | model["sharing"]
        for name in draws.keys() & priors.keys():
            if priors[name].get("parameter", priors[name])["learnt"]:
                learnt[name + suffix] = draws[name]
    return parameter_table(dict(sorted(learnt.items())))
