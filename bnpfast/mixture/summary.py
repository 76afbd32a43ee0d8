"""A fitted mixture in words and small tables."""

from collections.abc import Sequence

import numpy as np

from bnpfast._base.frames import Draws
from bnpfast._base.text import MOST_LISTED, TextTable, mean_and_interval, printable, unlisted_note
from bnpfast.data.input.groups import Roster
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.mixture.urns import dependence
from bnpfast.results.diagnostics import Check
from bnpfast.results.records import Run
from bnpfast.results.summary import draws_in_words, parameter_table, rows_in_words, verdict

_PARAMETERS = ("sigma", *dependence.PARAMETERS, "mass", "strength", "mean", "kappa", "df", "scale")


def sections(
    problem: MixtureProblem, run: Run, draws: Draws, checks: Sequence[Check]
) -> list[str | TextTable]:
    process = type(problem.model.process).__name__
    title = f"Mixture of {rows_in_words(problem.roster)}, {process} process, {draws_in_words(run)}."
    return [
        "\n".join([title, *problem.notes]),
        _group_table(problem.roster, draws),
        _posterior_table(draws, several_groups=len(problem.roster) > 1),
        verdict(checks, run.ending),
    ]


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


def _posterior_table(draws: Draws, *, several_groups: bool) -> TextTable | str:
    shown = {}
    if several_groups:
        shown = {"clusters in all": draws["n_clusters_total"], "shared clusters": draws["n_shared"]}
    for name in _PARAMETERS:
        is_learnt = name in draws and draws[name].ndim == 2 and np.ptp(draws[name]) > 0
        if is_learnt and (several_groups or name not in dependence.PARAMETERS):
            shown[name] = draws[name]
    return parameter_table(shown)
