"""The sections of a saved file that every model has: its groups, draws, chains and checks."""

from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast.data.input.groups import Roster
from bnpfast.results.diagnostics import Check, Target
from bnpfast.results.records import Records, Run, Snapshot
from bnpfast.running.chains import ChainHistory, gather
from bnpfast.running.problem import Problem
from bnpfast.storage.fields import Fields
from bnpfast.storage.validation import Document

_TABLES = ("draws", "groups", "atoms", "parts")
_ROSTER = Fields(Roster, "labels sizes name")
_SNAPSHOT = Fields(Snapshot, "index seed state lag")
_CHECK = Fields(Check, "name worst rhat ess")
_TARGET = Fields(Target, "", target_rhat="rhat", target_ess="ess")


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
    return {
        "kind": kind,
        **SAVED_MODELS[kind].describe(problem),
        "groups": _ROSTER.describe(problem.roster),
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
            "checks": [_CHECK.describe(it) | _TARGET.describe(it.target) for it in checks],
        },
    }


def describe_chains(chains: Iterable[ChainHistory]) -> list[Document]:
    return [
        _SNAPSHOT.describe(it) | {"draws": None if records is None else _describe_draws(records)}
        for it, records in chains
    ]


def _describe_draws(records: Records) -> Document:
    tables: Document = dict(zip(_TABLES, records.tables, strict=True))
    return tables if len(records.parts) else tables | {"parts": None}


# ---- Reading ----


def build_problem(document: Document) -> Problem:
    return SAVED_MODELS[document["kind"]].build(document, _ROSTER.build(document["groups"]))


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
        checks = [_CHECK.build(it, target=_TARGET.build(it)) for it in section["checks"] or ()]
    return SAVED_MODELS[document["kind"]].posterior_type(problem, run, checks or None)


def build_chains(document: Document, problem: Problem) -> list[ChainHistory]:
    return [
        ChainHistory(
            _SNAPSHOT.build(chain),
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
