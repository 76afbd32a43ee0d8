"""A fitted mixture in words and small tables."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from bnpfast._base.frames import Draws
from bnpfast._base.text import (
    MOST_LISTED,
    TextTable,
    interval_words,
    mean_and_interval,
    printable,
    unlisted_note,
)
from bnpfast.data.input.groups import Roster
from bnpfast.mixture.checks import check_all_counts
from bnpfast.mixture.curves.draws import curves
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.model.sharing import SCALES
from bnpfast.results.diagnostics import Check
from bnpfast.results.records import Run
from bnpfast.results.summary import aside, draws_in_words, parameter_table, rows_in_words, verdict

_MOST_NAMED = 6  # groups in a sentence
_PARAMETERS = ("sigma", "z", "mass", "strength", "mean", "kappa", "df", "scale")


def sections(
    problem: MixtureProblem, run: Run, draws: Draws, checks: Sequence[Check]
) -> list[str | TextTable]:
    process = type(problem.model.process).__name__
    prior = f"{process} process" + ("" if problem.sharing == "urns" else ", hierarchical sharing")
    title = f"Mixture of {rows_in_words(problem.roster)}, {prior}, {draws_in_words(run)}."
    return [
        "\n".join([title, *problem.notes, *_hidden_lines(problem, run)]),
        *([_group_table(problem.roster, draws)] if problem.roster.n_rows else []),
        _posterior_table(draws, several_groups=len(problem.roster) > 1),
        *_variation_tables(problem, draws),
        f"{verdict(checks, run.ending)}\n{aside(check_all_counts(problem.roster, draws))}",
    ]


def _hidden_lines(problem: MixtureProblem, run: Run) -> Iterator[str]:
    for side, end in zip(("below", "above"), problem.columns[0].seen or (), strict=False):
        if math.isfinite(end):
            labels = problem.roster.labels[:_MOST_NAMED]
            cdf = curves(problem, run, "cdf", np.array([end]))
            shares = [
                f"{it:.1%}" for it in cdf.evaluate(slice(0, len(labels)), slice(1)).mean((1, 2))
            ]
            if len(problem.roster) > 1:
                shares = [
                    f"{it} in {printable(label)}" for it, label in zip(shares, labels, strict=True)
                ]
            more = ", ..." if len(problem.roster) > len(labels) else "."
            yield f"Censoring hides how values lie {side} {end:.6g}, so the data cannot locate"
            yield f"  the quantiles {side} {', '.join(shares)}{more}"


def _group_table(roster: Roster, draws: Draws) -> TextTable:
    rows = [
        [printable(roster.name or "group"), "rows", "clusters", "95% interval", "shared weight"]
    ]
    for group, label in enumerate(roster.labels[:MOST_LISTED]):
        clusters = mean_and_interval(draws["n_clusters"][..., group])
        shared = f"{draws['shared_weight'][..., group].mean():.0%}"
        rows.append([printable(label), f"{roster.sizes[group]:,.0f}", *clusters, shared])
    if len(roster) == 1:
        return TextTable([row[:-1] for row in rows])
    return TextTable(rows, unlisted_note(len(roster), ", in .draws"))


def _variation_tables(problem: MixtureProblem, draws: Draws) -> list[TextTable]:
    """By medians, as the default priors' tails are so heavy that a mean may not exist."""
    shown = {name: draws[name] for name in SCALES if name in draws}
    if shown and problem.kernel.has_column_axis:
        by_column = np.moveaxis(shown.pop("shift"), -1, 0)
        for label, values in zip(problem.column_labels[:MOST_LISTED], by_column, strict=False):
            shown[f"shift in {printable(label)}"] = values
    rows = [
        [name, *interval_words(*np.quantile(values, [0.5, 0.025, 0.975]))]
        for name, values in shown.items()
        if np.ptp(values) > 0
    ]
    return [TextTable([["how groups vary", "median", "95% interval"], *rows])] if rows else []


def _posterior_table(draws: Draws, *, several_groups: bool) -> TextTable | str:
    shown = {}
    if several_groups:
        shown = {"clusters in all": draws["n_clusters_total"], "shared clusters": draws["n_shared"]}
    for name in _PARAMETERS:
        is_learnt = name in draws and draws[name].ndim == 2 and np.ptp(draws[name]) > 0
        if is_learnt and (several_groups or name != "z"):
            shown[name] = draws[name]
    return parameter_table(shown)
