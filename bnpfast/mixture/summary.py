"""A fitted mixture in words and small tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnpfast._text import MOST_LISTED, TextTable, counted, mean_and_interval, printable
from bnpfast.data.groups import Roster
from bnpfast.diagnostics import Check
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.running.problem import Run
from bnpfast.summary import verdict

_PARAMETERS = ("sigma", "z", "mass", "strength", "mean", "kappa", "df", "scale")


def sections(
    problem: MixtureProblem, run: Run, draws: Mapping[str, NDArray[Any]], checks: Sequence[Check]
) -> list[str | TextTable]:
    return [
        _heading(problem, run),
        _group_table(problem.roster, draws),
        _posterior_table(draws, several_groups=len(problem.roster) > 1),
        verdict(checks, run.ending),
    ]


def _heading(problem: MixtureProblem, run: Run) -> str:
    title = (
        f"Mixture of {counted(problem.roster.n_rows, 'row')} in "
        f"{counted(len(problem.roster), 'group')}, {type(problem.model.process).__name__} process, "
        f"{counted(run.shape[0], 'chain')} of {counted(run.shape[1], 'draw')}."
    )
    return "\n".join([title, *problem.notes])


def _group_table(roster: Roster, draws: Mapping[str, NDArray[Any]]) -> TextTable:
    rows = [
        [printable(roster.name or "group"), "rows", "clusters", "95% interval", "shared weight"]
    ]
    for group, label in enumerate(roster.labels[:MOST_LISTED]):
        clusters = mean_and_interval(draws["n_clusters"][..., group])
        shared = f"{draws['shared_weight'][..., group].mean():.0%}"
        rows.append([printable(label), f"{roster.sizes[group]:,.0f}", *clusters, shared])
    if len(roster) == 1:
        return TextTable([row[:-1] for row in rows])
    unlisted = len(roster) - MOST_LISTED
    return TextTable(rows, f"... and {unlisted:,} more, in .draws" if unlisted > 0 else "")


def _posterior_table(draws: Mapping[str, NDArray[Any]], *, several_groups: bool) -> TextTable | str:
    shown = {}
    if several_groups:
        shown = {"clusters in all": draws["n_clusters_total"], "shared clusters": draws["n_shared"]}
    for name in _PARAMETERS:
        is_learnt = name in draws and draws[name].ndim == 2 and np.ptp(draws[name]) > 0
        if is_learnt and (several_groups or name != "z"):
            shown[name] = draws[name]
    if not shown:
        return "No parameter is learnt."
    rows = [[name, *mean_and_interval(values)] for name, values in shown.items()]
    return TextTable([["", "mean", "95% interval"], *rows])
