"""A fitted hazard mixture in words and small tables."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from bnpfast._base.text import MOST_LISTED, TextTable, counted, printable, unlisted_note
from bnpfast.model.priors import Beta
from bnpfast.results.estimate import Estimate
from bnpfast.results.records import Run
from bnpfast.results.summary import draws_in_words, parameter_table, rows_in_words, verdict
from bnpfast.running.posterior import Posterior
from bnpfast.survival.curves import Medians
from bnpfast.survival.problem import SurvivalProblem

_MeanUntil: TypeAlias = Callable[[float], Estimate]

_PARAMETERS = ("sigma", "z", "mass", "tilt")


def sections(
    posterior: Posterior[SurvivalProblem], medians: Medians, restricted_mean: _MeanUntil
) -> list[str | TextTable]:
    problem, run = posterior._problem, posterior._run
    learnt = [name for name in _PARAMETERS if problem.core_model[name]["learnt"]]
    return [
        "\n".join([_title(problem, run), *_notes(problem)]),
        _group_table(problem, medians, restricted_mean),
        parameter_table({name: posterior.draws[name] for name in learnt}),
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
    if problem.step != 0:
        length = "" if problem.step is None else f" of {problem.step:.4g}"
        notes.append(f"Times are rounded: events are spread over the interval{length} before each.")
    is_z_dropped = isinstance(problem.model.z, Beta) and not problem.core_model["z"]["learnt"]
    if is_z_dropped and len(problem.roster) > 1:
        notes.append("The hazard has a sharp peak, so the groups share no atoms: z is 1.")
    if problem.n_events_at_entry > 0:
        left_out = counted(problem.n_events_at_entry, "event")
        notes.append(f"Left out: {left_out} at the time of a late entry, with no time at risk.")
    return notes


def _group_table(
    problem: SurvivalProblem, medians: Medians, restricted_mean: _MeanUntil
) -> TextTable:
    roster, medians = problem.roster, medians._of_first_groups(MOST_LISTED)
    until = np.sort(problem.last_times)[(len(roster) - 1) // 2]  # half the groups get this far
    means = restricted_mean(until)._of_first_groups(MOST_LISTED)
    headings = ["subjects", "events", "median", "95% interval", f"mean to {until:.4g}"]
    rows = [[printable(roster.name or "group"), *headings, "95% interval"]]
    for group, label in enumerate(roster.labels[:MOST_LISTED]):
        counts = (f"{count[group]:,.0f}" for count in (roster.sizes, problem.n_events))
        mean, lower, upper = (f"{x[group, 0]:.4g}" for x in (means.mean, means.lower, means.upper))
        rows.append(
            [printable(label), *counts, *medians.in_words(group), mean, f"{lower} to {upper}"]
        )
    return TextTable(rows, unlisted_note(len(roster)))
