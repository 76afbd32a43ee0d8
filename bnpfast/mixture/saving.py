"""A mixture's problem, to and from the sections that `storage/schema.py` declares."""

from typing import Any

import numpy as np

from bnpfast._core import native
from bnpfast._core.columns import KERNEL_PREFIX, mixture_columns
from bnpfast.data.input.columns import Columns
from bnpfast.data.input.groups import Groups, Roster
from bnpfast.data.input.kept_rows import KeptRows, ShuffledRows
from bnpfast.data.input.table import Table
from bnpfast.data.landmarks import Measurement
from bnpfast.data.layout import Layout
from bnpfast.data.sample import Sample
from bnpfast.mixture.model import Mixture
from bnpfast.mixture.posterior import MixturePosterior
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.mixture.soundness import is_sound
from bnpfast.model.saving import describe_model, model_keywords
from bnpfast.model.scaling import Scaling
from bnpfast.model.support import Support
from bnpfast.running.saving import SAVED_MODELS, SavedModel
from bnpfast.storage.validation import Document

_PROCESS_NAMES = {number: name for name, number in native.PROCESS_FAMILIES.items()}


def _base_columns(family: str, dimension: int) -> list[str]:
    if dimension > native.MOST_DIMENSIONS.get(family, 1):
        raise ValueError("it has too many columns for its kernel")
    return [
        it for it in mixture_columns(family, dimension)["draws"] if it.startswith(KERNEL_PREFIX)
    ]


# ---- Writing ----


def _describe(problem: MixtureProblem) -> Document:
    return {
        "model": describe_model(problem.model, Mixture),
        "kernel_family": problem.family,
        "priors": _describe_priors(problem) if problem.process else None,
        "columns": list(map(_describe_column, problem.columns)),
        "notes": problem.notes,
        "data": problem.sample and _describe_sample(problem.sample),
    }


def _describe_priors(problem: MixtureProblem) -> Document:
    process, names = dict(problem.process), _base_columns(problem.family, problem.dimension)
    return {
        "sharing": {"kind": "urns", "z": process.pop("z")},
        "process": process | {"family": _PROCESS_NAMES[process["family"]]},
        "base": [{"column": names[i], "prior": prior} for i, prior in enumerate(problem.base)],
    }


def _describe_column(column: Measurement) -> Document:
    scaling = column.scaling
    return {
        "name": column.name,
        "support": (scaling.support.low, scaling.support.high),
        "centre": scaling.centre,
        "spread": scaling.spread,
        "plot_range": column.plot_range,
        "inner_ends": column.inner_ends,
    }


def _describe_sample(sample: Sample) -> Document:
    return {
        "rounding_steps": sample.steps,
        "fitted": _describe_layout(sample.layout),
        "intervals": sample.intervals and _describe_layout(sample.intervals),
        "recorded": sample.recorded and _describe_entries(sample.recorded),
        "values": sample.values,
        "rows": sample.rows and _describe_rows(sample.rows),
    }


def _describe_entries(it: Table | Layout) -> Document:
    return {
        "group_sizes": it.group_sizes,
        "lower": it.lower,
        "upper": it.upper,
        "counts": it.counts,
    }


def _describe_layout(it: Layout) -> Document:
    cells = {"edges": it.edges, "by_cells": it.by_cells, "is_coarsened": it.is_coarsened}
    return _describe_entries(it) | cells


def _describe_rows(rows: KeptRows | ShuffledRows) -> Document:
    if isinstance(rows, ShuffledRows):
        return {"kind": "shuffled", "n_rows": rows.n_rows, "row_of_entries": rows.order}
    it = rows.columns
    values = {"lower": it.lower, "upper": it.upper, "counts": it.counts, "group": it.groups.codes}
    return {"kind": "kept", **values, "checksum": rows.checksum}


# ---- Reading ----


def _build(document: Document, roster: Roster) -> MixtureProblem:
    family, priors, data = document["kernel_family"], document["priors"], document["data"]
    columns = tuple(map(_build_column, document["columns"]))
    names = _base_columns(family, len(columns))
    base = {it["column"]: it["prior"] for it in priors["base"]} if priors else {}
    problem = MixtureProblem(
        model=Mixture(**model_keywords(document["model"])),
        process=_build_process(priors) if priors else {},
        family=family,
        base=[base[name] for name in names] if base else [],
        roster=roster,
        columns=columns,
        notes=document["notes"],
        sample=data and _build_sample(data, roster, columns),
    )
    if not is_sound(problem):
        raise ValueError("the parts of its data do not match")
    return problem


def _build_process(priors: Document) -> Document:
    family = native.PROCESS_FAMILIES[priors["process"]["family"]]
    return {**priors["process"], "family": family, "z": priors["sharing"]["z"]}


def _build_column(it: Document) -> Measurement:
    scaling = Scaling(Support(*it["support"]), it["centre"], it["spread"])
    return Measurement(it["name"], scaling, it["plot_range"], it["inner_ends"])


def _build_sample(data: Document, roster: Roster, columns: tuple[Measurement, ...]) -> Sample:
    return Sample(
        roster=roster,
        scalings=tuple(column.scaling for column in columns),
        steps=data["rounding_steps"],
        layout=_build_layout(data["fitted"]),
        rows=data["rows"] and _build_rows(data["rows"], roster, columns[0].name),
        intervals=data["intervals"] and _build_layout(data["intervals"]),
        recorded=data["recorded"] and Table(*_entries(data["recorded"])),
        values=data["values"],
    )


def _entries(it: Document) -> tuple[Any, Any, Any, Any]:
    return it["group_sizes"].astype(np.uintp), it["lower"], it["upper"], it["counts"]


def _build_layout(it: Document) -> Layout:
    return Layout(*_entries(it), it["edges"], it["by_cells"], it["is_coarsened"])


def _build_rows(it: Document, roster: Roster, name: str | None) -> KeptRows | ShuffledRows:
    if it["kind"] == "shuffled":
        return ShuffledRows(it["row_of_entries"], it["n_rows"])
    groups = Groups(roster.labels, it["group"])
    columns = Columns(it["lower"], it["upper"], it["counts"], groups, name, roster.name)
    return KeptRows(columns, it["checksum"])


SAVED_MODELS["mixture"] = SavedModel(MixtureProblem, MixturePosterior, _describe, _build)
