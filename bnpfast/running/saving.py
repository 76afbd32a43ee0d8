"""The sections of a saved file that every model has: its groups, draws, chains and checks."""

from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast.data.input.groups import Roster
from bnpfast.results.diagnostics import Check, Target
from bnpfast.results.records import Records
from bnpfast.results.run import Run, Snapshot
from bnpfast.running.chains import ChainHistory, gather
from bnpfast.running.problem import Problem
from bnpfast.storage.validation import Document

_TABLES = ("draws", "groups", "atoms", "parts")


class SavedModel(NamedTuple):
    """A model's own sections. `build` raises ValueError if they do not fit together."""

    problem_type: type
    posterior_type: Callable[[Any, Run, list[Check] | None], Any]
    describe: Callable[[Any], Document]
    build: Callable[[Document, Roster], Problem]


# By the file's "kind". Each model's saving.py adds its own.
SAVED_MODELS: dict[str, SavedModel] = {}


# ---- Writing ----


def describe_problem(problem: Problem) -> Document:
    (kind,) = (kind for kind, it in SAVED_MODELS.items() if it.problem_type is type(problem))
    roster = problem.roster
    return {
        "kind": kind,
        **SAVED_MODELS[kind].describe(problem),
        "groups": {"labels": roster.labels, "sizes": roster.sizes, "name": roster.name},
        "draw_columns": dict(problem.draw_columns),
    }


def describe_posterior(problem: Problem, run: Run, checks: list[Check]) -> Document:
    chains = zip_longest(run.snapshots, run.ahead) if run.snapshots else ()
    return describe_problem(problem) | {
        "chains": describe_chains(ChainHistory(*chain) for chain in chains),
        "run": {
            "draws": _describe_draws(run.records),
            "n_chains": run.n_chains,
            "thin": run.thin,
            "ending": run.ending,
            "checks": list(map(_describe_check, checks)),
        },
    }


def describe_chains(chains: Iterable[ChainHistory]) -> list[Document]:
    return [
        {"index": it.index, "seed": it.seed, "state": it.state, "lag": it.lag}
        | {"draws": None if records is None else _describe_draws(records)}
        for it, records in chains
    ]


def _describe_draws(records: Records) -> Document:
    tables: Document = dict(zip(_TABLES, records.tables, strict=True))
    return tables if len(records.parts) else tables | {"parts": None}


def _describe_check(check: Check) -> Document:
    figures = {"name": check.name, "worst": check.worst, "rhat": check.rhat, "ess": check.ess}
    return figures | {"target_rhat": check.target.rhat, "target_ess": check.target.ess}


# ---- Reading ----


def build_problem(document: Document) -> Problem:
    groups = document["groups"]
    roster = Roster(groups["labels"], groups["sizes"], groups["name"])
    return SAVED_MODELS[document["kind"]].build(document, roster)


def build_posterior(document: Document) -> Any:
    """For a checkpoint, that of the draws so far."""
    problem, checks = build_problem(document), None
    chains = build_chains(document, problem)
    if (section := document["run"]) is None:
        run = gather(chains, document["checkpoint"]["thin"], document["checkpoint"]["ending"])
        if run is None:
            raise ValueError("it is a checkpoint of chains that are still warming up")
    else:
        records = _build_draws(section["draws"], document, problem)
        plan = section["n_chains"], section["thin"], section["ending"]
        run = Run(records, *plan, *zip(*chains, strict=True))
        checks = list(map(_build_check, section["checks"])) if section["checks"] else None
    return SAVED_MODELS[document["kind"]].posterior_type(problem, run, checks)


def build_chains(document: Document, problem: Problem) -> list[ChainHistory]:
    return [
        ChainHistory(
            Snapshot(chain["index"], chain["seed"], chain["state"], chain["lag"]),
            chain["draws"] and _build_draws(chain["draws"], document, problem),
        )
        for chain in document["chains"]
    ]


def _build_draws(tables: Document, document: Document, problem: Problem) -> Records:
    saved, wanted = document["draw_columns"], problem.draw_columns
    draws, groups, atoms, parts = (_in_order(tables[t], saved[t], wanted[t]) for t in _TABLES)
    problem.check_draws(records := Records(draws, groups, atoms, parts, wanted))
    return records


def _in_order(table: FloatArray | None, saved: Sequence[str], wanted: Sequence[str]) -> FloatArray:
    """The columns as the core now lays them out. They are copied only if they must move."""
    if table is None:
        return np.empty((0, len(wanted)))
    if tuple(saved) == tuple(wanted):
        return table
    if sorted(saved) != sorted(wanted):
        raise ValueError("the columns of its draws are not those of its model")
    positions = {name: position for position, name in enumerate(saved)}
    return table.take([positions[name] for name in wanted], axis=-1)


def _build_check(check: Document) -> Check:
    target = Target(check["target_rhat"], check["target_ess"])
    return Check(check["name"], check["rhat"], check["ess"], target, check["worst"])
