"""A hazard mixture's problem, to and from the sections that `storage/schema.py` declares."""

import numpy as np

from bnpfast._core import hazard
from bnpfast.data.input.groups import Roster
from bnpfast.model.saving import describe_model, model_keywords
from bnpfast.running.saving import SAVED_MODELS, SavedModel
from bnpfast.storage.validation import Document
from bnpfast.survival.model import HazardMixture
from bnpfast.survival.posterior import SurvivalPosterior
from bnpfast.survival.problem import SurvivalProblem
from bnpfast.survival.subjects import Subjects
from bnpfast.survival.window import Window

_FAMILY_NAMES = {number: name for name, number in hazard.FAMILIES.items()}
# Stands in for what a file without the data leaves out.
_ANY_KERNEL = {
    "family": 0,
    "low": 0,
    "high": 1,
    "height": 1,
    "narrowest": 0,
    "widest": 1,
    "bend": 0,
}


def _describe(problem: SurvivalProblem) -> Document:
    process, subjects = dict(problem.core_model), problem.subjects
    kernel, z = process.pop("kernel"), process.pop("z")
    return {
        "model": describe_model(problem.model, HazardMixture),
        "priors": {
            "process": process,
            "sharing": {"kind": "urns", "z": z},
            "kernel": kernel | {"family": _FAMILY_NAMES.get(kernel.get("family"))},
        },
        "follow_up": {
            "window": (problem.window.start, problem.window.horizon),
            "time_name": problem.time_name,
            "rounding_step": problem.step,
            "n_events": problem.n_events,
            "n_events_at_entry": problem.n_events_at_entry,
            "last_times": problem.last_times,
            "checked_times": problem.checked_times,
        },
        "data": None if subjects is None else _describe_subjects(subjects),
    }


def _describe_subjects(it: Subjects) -> Document:
    times = {"time": it.time, "entry": it.entry, "recorded_time": it.recorded_time}
    return {"group_sizes": it.sizes, "event": it.event, **times}


def _build(document: Document, roster: Roster) -> SurvivalProblem:
    priors, follow_up, data = document["priors"], document["follow_up"], document["data"]
    kernel = priors["kernel"] | {"family": hazard.FAMILIES.get(priors["kernel"]["family"])}
    kernel = {name: value for name, value in kernel.items() if value is not None}
    problem = SurvivalProblem(
        model=HazardMixture(**model_keywords(document["model"])),
        core_model={**priors["process"], "z": priors["sharing"]["z"], "kernel": kernel},
        roster=roster,
        n_events=follow_up["n_events"],
        last_times=follow_up["last_times"],
        window=Window(*follow_up["window"]),
        step=follow_up["rounding_step"],
        time_name=follow_up["time_name"],
        checked_times=follow_up["checked_times"],
        subjects=data and _build_subjects(data),
        n_events_at_entry=follow_up["n_events_at_entry"],
    )
    whole = {**problem.core_model, "kernel": _ANY_KERNEL | kernel}
    hazard.Target(whole, np.ones(1, np.uintp), np.ones(1), np.zeros(1, bool))  # checks the priors
    if data and not (
        np.array_equal(data["group_sizes"], roster.sizes) and len(data["time"]) == roster.n_rows
    ):
        raise ValueError("the parts of its data do not match")
    return problem


def _build_subjects(it: Document) -> Subjects:
    sizes = it["group_sizes"].astype(np.uintp)
    return Subjects(sizes, it["time"], it["event"], it["entry"], it["recorded_time"])


SAVED_MODELS["hazard_mixture"] = SavedModel(SurvivalProblem, SurvivalPosterior, _describe, _build)
