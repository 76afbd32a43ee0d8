"""Upgrades a file of format 1 to a document of format 2.

Format 1 held the classes of release 0.1, each as ``{"Class": {fields}}``. Its names, enum numbers
and column positions are frozen here, and must never follow the rest of the code.
"""

import json
import re
from typing import Any

import numpy as np

from bnpfast.storage.codec import Encoded, decode, encode
from bnpfast.storage.validation import Document

_PROCESS_FAMILIES = dict(enumerate(["stable", "generalized_gamma", "pitman_yor"]))
_HAZARD_FAMILIES = dict(enumerate(["box", "increasing", "decreasing", "decaying", "adaptive"]))
_MOST_FULL_COLUMNS = 50
_HAZARD_COLUMNS = {
    "draws": ["n_atoms", "sigma", "z", "mass", "tilt", "n_shared_atoms"],
    "groups": ["n_atoms", "n_own_atoms"],
    "atoms": ["start", "end", "level"],
    "parts": [],
}


def upgrade(encoded: Encoded) -> Document:
    content = decode(encoded)["dict"]
    ((kind, fields),) = content["problem"].items()
    upgrade_problem = {"MixtureProblem": _mixture, "SurvivalProblem": _hazard_mixture}[kind]
    problem = _fields(fields)
    (model,) = fields["model"].values()
    model = {name: _given(part) for name, part in model.items()}
    model["sharing"] = {"kind": "urns", "z": model.pop("z")}
    chains = (_run if "run" in content else _checkpoint)(_fields(content))
    return {"model": model, "groups": problem["roster"], **upgrade_problem(problem), **chains}


def _fields(node: Any) -> Any:
    """Without the names of the classes."""
    if isinstance(node, tuple):
        return tuple(map(_fields, node))
    if not isinstance(node, dict):
        return node
    if len(node) == 1 and re.fullmatch(r"dict|[A-Z]\w+", name := next(iter(node))):
        node = node[name]
    return {name: _fields(value) for name, value in node.items()}


def _given(node: Any) -> Any:
    """A part of a model, whose kind is its class's name in snake case."""
    if not isinstance(node, dict):
        return tuple(map(_given, node)) if isinstance(node, tuple) else node
    ((name, fields),) = node.items()
    kind = re.sub(r"\B(?=[A-Z])", "_", name).lower().removesuffix("_gaussian")
    return {"kind": kind} | {name: _given(value) for name, value in fields.items()}


def _pick(fields: Document, names: str) -> Document:
    return {name: fields[name] for name in names.split()}


# ---- Mixtures ----


def _mixture(problem: Document) -> Document:
    base, atom = _kernel_columns(problem["family"], len(problem["columns"]))
    of_urns = ["n_clusters", "sigma", "z", "mass", "strength", "n_shared", "shared_rate", "seed"]
    priors, sample = None, problem["sample"]
    if process := problem["process"]:
        family = _PROCESS_FAMILIES[process["family"]]
        priors = {
            "process": _pick(process, "sigma mass strength tilt") | {"family": family},
            "sharing": {"kind": "urns", "z": process["z"]},
            "base": [{"column": base[i], "prior": it} for i, it in enumerate(problem["base"])],
        }
    return {
        "kind": "mixture",
        "kernel_family": problem["family"],
        "priors": priors,
        "columns": list(map(_column, problem["columns"])),
        "notes": problem["notes"],
        "data": sample and (_one_column if "layout" in sample else _several_columns)(sample),
        "draw_columns": {
            "draws": of_urns + base,
            "groups": ["n_clusters", "share", "own_rate"],
            "atoms": ["urn", "size", "n_groups", "lone_entry", "weight", *atom],
            "parts": [],
        },
    }


def _kernel_columns(family: str, d: int) -> tuple[list[str], list[str]]:
    """Those of the base measure, and those of an atom."""
    if family == "multivariate" and d <= _MOST_FULL_COLUMNS:
        means = [f"mean[{c}]" for c in range(d)]
        triangle = [f"[{row},{c}]" for row in range(d) for c in range(row + 1)]
        base = [*means, "kappa", "df", *(f"scale{entry}" for entry in triangle)]
        atom = [*means, *(f"factor{entry}" for entry in triangle), "log_peak"]
    else:
        suffixes = {"gaussian": [""], "diagonal": [f"[{c}]" for c in range(d)]}[family]
        base = [name + c for c in suffixes for name in ("mean", "kappa", "shape", "scale")]
        atom = [name + c for c in suffixes for name in ("mean", "precision", "log_peak")]
    return [f"kernel.{name}" for name in base], [f"kernel.{name}" for name in atom]


def _column(column: Document) -> Document:
    scaling = column["scaling"]
    support = {"support": (scaling["support"]["low"], scaling["support"]["high"])}
    return _pick(column, "name plot_range inner_ends") | _pick(scaling, "centre spread") | support


def _one_column(sample: Document) -> Document:
    layout, rows = sample["layout"], sample["rows"]
    steps = [0 if it["before_logarithm"] else it["step"] or 0 for it in sample["roundings"]]
    are_apart = layout["by_cells"] or sample["heap_step"]
    if rows:
        columns = rows["columns"]
        rows = {"kind": "kept", "group": columns["groups"]["codes"], "checksum": rows["checksum"]}
        rows |= _pick(columns, "lower upper counts")
    return {
        "rounding_steps": np.array(steps, np.float64)[:, None],
        "fitted": _layout(layout["table"]) | _pick(layout, "edges by_cells is_coarsened"),
        "intervals": _layout(sample["cells"]) if are_apart else None,
        "recorded": sample["recorded"],
        "rows": rows,
    }


def _layout(table: Document) -> Document:
    lower, upper = table["lower"][None], table["upper"][None]
    ends = {"lower": lower, "upper": None if np.array_equal(lower, upper) else upper}
    return table | ends | {"by_cells": False, "is_coarsened": False}


def _several_columns(cloud: Document) -> Document:
    lower, upper = (cloud["values"], None) if cloud["ends"] is None else cloud["ends"]
    entries = {"group_sizes": cloud["group_sizes"], "lower": lower, "upper": upper}
    rows = {"n_rows": cloud["input_length"], "row_of_entries": cloud["input_rows"]}
    return {
        "rounding_steps": np.array([cloud["steps"]], np.float64),
        "fitted": entries | {"by_cells": False, "is_coarsened": False},
        "values": cloud["values"],
        "rows": {"kind": "shuffled", **rows},
    }


# ---- Hazard mixtures ----


def _hazard_mixture(problem: Document) -> Document:
    priors, window = problem["core_model"], problem["window"]
    if "family" in (kernel := priors["kernel"]):
        kernel["family"] = _HAZARD_FAMILIES[kernel["family"]]
    return {
        "kind": "hazard_mixture",
        "priors": {
            "process": _pick(priors, "sigma mass tilt"),
            "sharing": {"kind": "urns", "z": priors["z"]},
            "kernel": kernel,
        },
        "follow_up": {
            "window": (window["start"], window["horizon"]),
            "rounding_step": problem["step"],
            "n_events_at_entry": problem.get("n_events_at_entry", 0),
            **_pick(problem, "time_name n_events last_times checked_times"),
        },
        "data": problem["cohort"] and _subjects(problem["cohort"], window["start"]),
        "draw_columns": _HAZARD_COLUMNS,
    }


def _lists(lifetimes: Document) -> list[list[Any]]:
    """Each group's events, censorings and late entries, all sorted."""
    *lists, rest = np.split(lifetimes["times"], np.cumsum(lifetimes["sizes"], dtype=np.intp))
    if len(rest) or list(map(len, lists)) != lifetimes["sizes"].ravel().tolist():
        raise ValueError("its times do not match their numbers")
    return [lists[first : first + 3] for first in range(0, len(lists), 3)]


def _subjects(cohort: Document, start: float) -> Document:
    """Which entry went with which exit was not kept, and the likelihood does not ask."""
    times, events, entries = [], [], []
    for event_times, censorings, late_entries in _lists(cohort["fitted"]):
        times.append(time := np.concatenate([event_times, censorings]))
        events.append(np.arange(len(time)) < len(event_times))
        entries.append(entry := np.full(len(time), start, np.float64))
        entry[np.argsort(time, kind="stable")[len(time) - len(late_entries) :]] = late_entries
    recorded = [exits for group in _lists(cohort["recorded"]) for exits in group[:2]]
    return {
        "group_sizes": np.array(list(map(len, times)), np.uint64),
        "time": np.concatenate(times),
        "event": np.concatenate(events),
        "entry": np.concatenate(entries) if cohort["fitted"]["sizes"][:, 2].any() else None,
        "recorded_time": None if cohort["step"] == 0 else np.concatenate(recorded),
    }


# ---- Runs ----


def _run(content: Document) -> Document:
    run, checks = content["run"], content.get("checks")
    chains = zip(run["bookmarks"], run["ahead"] or [None] * len(run["bookmarks"]), strict=False)
    checks = checks and [
        _pick(check, "name worst rhat ess")
        | {"target_rhat": check["target"]["rhat"], "target_ess": check["target"]["ess"]}
        for check in checks
    ]
    return {
        "chains": [chain | {"draws": ahead} for chain, ahead in chains],
        "run": _pick(run, "n_chains thin ending") | {"draws": run["records"], "checks": checks},
    }


def _checkpoint(content: Document) -> Document:
    position, leg = content["position"], content["position"]["leg"]
    stage = {"stage": leg["kind"], "most_draws": leg["held"]} | _pick(leg, "goals thin")
    return {
        "chains": [it["bookmark"] | {"draws": it["records"]} for it in position["chains"]],
        "checkpoint": stage | {"options": content["options"], "ending": position["ending"]},
    }


def batch_digest(encoded: Encoded, key: object, options: Document, seed: object) -> str:
    """What release 0.1 would have put in this file's name, had it made it for such a job."""
    names = ("chains", "draws", "warmup", "thin", "budget")
    job = encode((key, None, list(map(options.get, names)), seed))
    tree = json.loads(job.tree)
    tree[1] = json.loads(encoded.tree)["dict"]["problem"]
    tree[2] = {"dict": dict(zip(names, tree[2], strict=True))}
    arrays = {
        name.replace("problem.", "1.", 1): values
        for name, values in encoded.arrays.items()
        if name.startswith("problem.")
    }
    text = re.sub(r'(\{"(?:array|bytes)": ")problem\.', r"\g<1>1.", json.dumps(tree))
    return Encoded(text, {**job.arrays, **arrays}).digest()
