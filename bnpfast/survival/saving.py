"""A hazard mixture's problem, to and from the sections that `storage/schema.py` declares."""

import numpy as np

from bnpfast._core import hazard
from bnpfast.data.input.groups import Roster
from bnpfast.model.saving import describe_model, model_keywords
from bnpfast.running.saving import SAVED_MODELS, SavedModel
from bnpfast.storage.fields import Fields
from bnpfast.storage.validation import Document
from bnpfast.survival.model import HazardMixture
from bnpfast.survival.posterior import SurvivalPosterior
from bnpfast.survival.problem import SurvivalProblem
from bnpfast.survival.subjects import Subjects
from bnpfast.survival.window import Window

_FAMILY_NAMES = {number: name for name, number in hazard.FAMILIES.items()}
# Stands in for what a file without the data leaves out.
_ANY_KERNEL = dict.fromkeys(["family", "low", "narrowest", "bend"], 0)
_ANY_KERNEL |= dict.fromkeys(["high", "height", "widest"], 1)
_SUBJECTS = Fields(Subjects, "time event entry recorded_time", group_sizes="sizes")
_FOLLOW_UP = Fields(
    SurvivalProblem,
    "time_name n_events n_events_at_entry last_times checked_times",
    rounding_step="step",
)


def _describe(problem: SurvivalProblem) -> Document:
    process, window = dict(problem.core_model), problem.window
    kernel, z = process.pop("kernel"), process.pop("z")
    return {
        "model": describe_model(problem.model, HazardMixture),
        "priors": {
            "process": process,
            "sharing": {"kind": "urns", "z": z},
            "kernel": kernel | {"family": _FAMILY_NAMES.get(kernel.get("family"))},
        },
        "follow_up": {"window": (window.start, window.horizon), **_FOLLOW_UP.describe(problem)},
        "data": _SUBJECTS.describe(problem.subjects),
    }


def _build(document: Document, roster: Roster) -> SurvivalProblem:
    priors, follow_up, data = document["priors"], document["follow_up"], document["data"]
    kernel = priors["kernel"] | {"family": hazard.FAMILIES.get(priors["kernel"]["family"])}
    kernel = {name: value for name, value in kernel.items() if value is not None}
    problem: SurvivalProblem = _FOLLOW_UP.build(
        follow_up,
        model=HazardMixture(**model_keywords(document["model"])),
        core_model={**priors["process"], "z": priors["sharing"]["z"], "kernel": kernel},
        roster=roster,
        window=Window(*follow_up["window"]),
        subjects=_SUBJECTS.build(data),
    )
    whole = {**problem.core_model, "kernel": _ANY_KERNEL | kernel}
    hazard.Target(whole, np.ones(1, np.uintp), np.ones(1), np.zeros(1, bool))  # checks the priors
    if data and not (
        np.array_equal(data["group_sizes"], roster.sizes)
        and len(data["time"]) == roster.n_rows
        and problem.checked_times is not None
    ):
        raise ValueError("the parts of its data do not match")
    return problem


SAVED_MODELS["hazard_mixture"] = SavedModel(SurvivalProblem, SurvivalPosterior, _describe, _build)
