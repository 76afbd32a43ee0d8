"""A mixture's problem, to and from the sections that `storage/schema.py` declares."""

from typing import Any

import numpy as np

from bnpfast._core import native
from bnpfast._core.columns import KERNEL_PREFIX
from bnpfast.data.input.columns import Columns
from bnpfast.data.input.groups import Groups, Roster
from bnpfast.data.input.kept_rows import KeptRows, ShuffledRows
from bnpfast.data.input.table import Table
from bnpfast.data.landmarks import Measurement
from bnpfast.data.layout import Layout
from bnpfast.data.recording.combs import Comb
from bnpfast.data.sample import Sample
from bnpfast.mixture.model import Mixture
from bnpfast.mixture.posterior import MixturePosterior
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.model.kernels import FAMILIES
from bnpfast.model.link import Link
from bnpfast.model.priors import core_parameter
from bnpfast.model.saving import describe_model, model_keywords
from bnpfast.model.scaling import Scaling
from bnpfast.model.support import Mass, Support
from bnpfast.running.saving import SAVED_MODELS, SavedModel
from bnpfast.storage.fields import Fields
from bnpfast.storage.validation import Document

_PROCESS_NAMES = {number: name for name, number in native.PROCESS_FAMILIES.items()}
_COLUMN = Fields(Measurement, "name plot_range inner_ends log_range seen")
_SCALING = Fields(Scaling, "centre spread")
_LINK = Fields(Link, "low high bend")
_MASS = Fields(Mass, "value low high room")
_GRID = Fields(Support, "step origin is_discrete")
_SAMPLE = Fields(Sample, "values", rounding_steps="steps")
_LAYOUT = Fields(Layout, "group_sizes lower upper counts edges by_cells is_coarsened")
_RECORDED = Fields(Table, "group_sizes lower upper counts")
_COMB = Fields(Comb, "cells ranges teeth rows strength groups")
_KEPT = Fields(Columns, "lower upper counts")
_SHUFFLED = Fields(ShuffledRows, "n_rows originals", row_of_entries="order")


def _base_columns(family: str, dimension: int) -> list[str]:
    kernel = FAMILIES[family](dimension)
    if dimension > (kernel.most_columns.most if kernel.has_column_axis else 1):
        raise ValueError("it has too many columns for its kernel")
    return [KERNEL_PREFIX + name for name in kernel.parameter_names()[0]]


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
    z = process.pop("z")
    return {
        "sharing": {"kind": problem.sharing, **(problem.hierarchy or {"z": z})},
        "process": process | {"family": _PROCESS_NAMES[process["family"]]},
        "base": [{"column": names[i], "prior": prior} for i, prior in enumerate(problem.base)],
    }


def _describe_column(column: Measurement) -> Document:
    support = column.scaling.support
    ends = support.low, support.high
    return {
        **_COLUMN.describe(column),
        **_SCALING.describe(column.scaling),
        "support": ends,
        "link": None if support.link == Link(*ends) else _LINK.describe(support.link),
        "masses": list(map(_MASS.describe, support.masses)) or None,
        "grid": _GRID.describe(support) if support.step else None,
    }


def _describe_sample(sample: Sample) -> Document:
    return {
        "fitted": _LAYOUT.describe(sample.layout),
        "intervals": _LAYOUT.describe(sample.intervals),
        "recorded": _RECORDED.describe(sample.recorded),
        "comb": _COMB.describe(sample.comb),
        "rows": sample.rows and _describe_rows(sample.rows),
        **_SAMPLE.describe(sample),  # last, as an array that two fields share is named by the first
    }


def _describe_rows(rows: KeptRows | ShuffledRows) -> Document:
    if isinstance(rows, ShuffledRows):
        return {"kind": "shuffled", **_SHUFFLED.describe(rows)}
    values = _KEPT.describe(rows.columns)
    return {"kind": "kept", **values, "group": rows.columns.groups.codes, "checksum": rows.checksum}


# ---- Reading ----


def _build(document: Document, roster: Roster) -> MixtureProblem:
    family, priors, data = document["kernel_family"], document["priors"], document["data"]
    columns = tuple(
        _COLUMN.build(it, scaling=_SCALING.build(it, support=_build_support(it)))
        for it in document["columns"]
    )
    names = _base_columns(family, len(columns))
    base = {it["column"]: it["prior"] for it in priors["base"]} if priors else {}
    problem = MixtureProblem(
        model=Mixture(**model_keywords(document["model"])),
        process=_build_process(priors) if priors else {},
        hierarchy=priors and _build_hierarchy(priors["sharing"]),
        family=family,
        base=[base[name] for name in names] if base else [],
        roster=roster,
        columns=columns,
        notes=document["notes"],
        sample=data and _build_sample(data, roster, columns),
    )
    if priors and priors["sharing"]["kind"] != problem.sharing:
        raise ValueError("its priors do not match its model")
    if not _is_sound(problem):
        raise ValueError("the parts of its data do not match")
    return problem


def _build_support(column: Document) -> Support:
    (low, high), masses = column["support"], tuple(map(_MASS.build, column["masses"] or ()))
    link = _LINK.build(column["link"]) or Link(low, high)
    return Support(low, high, link, masses, **column["grid"] or {})


def _build_process(priors: Document) -> Document:
    family = native.PROCESS_FAMILIES[priors["process"]["family"]]
    z = priors["sharing"].get("z", core_parameter(0.0))
    return {**priors["process"], "family": family, "z": z}


def _build_hierarchy(sharing: Document) -> Document | None:
    if sharing["kind"] == "urns":
        return None
    return {name: part for name, part in sharing.items() if name != "kind"}


def _build_sample(data: Document, roster: Roster, columns: tuple[Measurement, ...]) -> Any:
    return _SAMPLE.build(
        data,
        roster=roster,
        scalings=tuple(column.scaling for column in columns),
        layout=_LAYOUT.build(data["fitted"]),
        rows=data["rows"] and _build_rows(data["rows"], roster, columns[0].name),
        intervals=_LAYOUT.build(data["intervals"]),
        recorded=_RECORDED.build(data["recorded"]),
        comb=_COMB.build(data["comb"]),
    )


def _build_rows(it: Document, roster: Roster, name: str | None) -> Any:
    if it["kind"] == "shuffled":
        return _SHUFFLED.build(it)
    groups = Groups(roster.labels, it["group"])
    columns = _KEPT.build(it, groups=groups, value_name=name, group_name=roster.name)
    return KeptRows(columns, it["checksum"])


def _is_sound(problem: MixtureProblem) -> bool:
    """What the schema cannot say: that its parts agree."""
    if problem.roster.sizes.min() < 1:
        return problem.sharing == "hierarchy" and problem.sample is None
    if (sample := problem.sample) is None:
        return True
    one_row = {"group_sizes": np.ones(1, np.uintp), "lower": np.zeros(problem.dimension)}
    problem.start_chain(0, 0, data=one_row)  # so that the core checks the priors
    has_sound_entries = _is_sound_tabulated if problem.kernel.takes_table else _is_sound_shuffled
    return len(sample.steps) in (1, len(sample.roster)) and has_sound_entries(sample)


def _is_sound_tabulated(sample: Sample) -> bool:
    recorded, entries = sample.recorded, sample.intervals or sample.layout
    if recorded is None or entries.counts is None or sample.layout.counts is None:
        return False
    return (
        sample.values is None
        and not isinstance(sample.rows, ShuffledRows)
        and np.array_equal(recorded.group_sizes, entries.group_sizes)
        and all(
            sum(table.group_sizes.tolist()) == len(table.counts)
            and (table.lower <= table.upper).all()
            and np.array_equal(table.group_rows, sample.roster.sizes)
            for table in (recorded, entries.table, sample.layout.table)
        )
    )


def _is_sound_shuffled(sample: Sample) -> bool:
    layout, values, rows = sample.layout, sample.values, sample.rows
    if values is None or not isinstance(rows, ShuffledRows):
        return False
    return (
        all(part is None for part in (sample.recorded, sample.intervals, layout.counts))
        and values.shape == layout.lower.shape
        and len(rows.order) == sample.roster.n_rows <= values.shape[1]
        and int(rows.order.max()) < rows.n_rows
        and (rows.originals is None or len(rows.originals) == rows.n_rows)
        and np.array_equal(layout.group_sizes, sample.roster.sizes)
    )


SAVED_MIXTURE = SavedModel(MixtureProblem, MixturePosterior, _describe, _build)
SAVED_MODELS["mixture"] = SAVED_MIXTURE
