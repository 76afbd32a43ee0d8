"""A hazard mixture's problem, to and from the sections that `storage/schema.py` declares."""

import numpy as np

from bnpfast._core import hazard
from bnpfast.data.input.covariates import build_design, describe_design
from bnpfast.data.input.groups import Roster
from bnpfast.model.saving import describe_model, model_keywords
from bnpfast.running.saving import SAVED_MODELS, SavedModel
from bnpfast.storage.fields import Fields
from bnpfast.storage.validation import Document
from bnpfast.survival.cause import Cause
from bnpfast.survival.centre import Clock
from bnpfast.survival.model import HazardMixture
from bnpfast.survival.posterior import SurvivalPosterior
from bnpfast.survival.problem import SurvivalProblem
from bnpfast.survival.subjects import Subjects
from bnpfast.survival.window import Window

_FAMILY_NAMES = {number: name for name, number in hazard.FAMILIES.items()}
_SUBJECTS = Fields(
    Subjects, "time event entry lower cause terms recorded_time", group_sizes="sizes"
)
_FOLLOW_UP = Fields(
    SurvivalProblem,
    "time_name n_events n_events_at_entry n_intervals last_times checked_times rounding",
    rounding_step="step",
)
_CAUSE = Fields(Cause, "reference first_coefficients")
_CLOCK = Fields(Clock, "times readings")
_CAUSE_ROSTER = Fields(Roster, "labels sizes name")


def _describe_cause(cause: Cause) -> Document:
    process = dict(cause.core_model)
    kernel, sharing = process.pop("kernel"), process.pop("sharing")
    family = _FAMILY_NAMES.get(kernel.get("family"))
    tables = {} if family == "tabulated" else dict.fromkeys(["times", "lengths"])
    return {
        "process": process,
        "sharing": sharing,
        "kernel": kernel | tables | {"family": family},
        "clock": _CLOCK.describe(cause.clock),
        **_CAUSE.describe(cause),
    }


def _build_cause(priors: Document) -> Cause:
    kernel = priors["kernel"] | {"family": hazard.FAMILIES.get(priors["kernel"]["family"])}
    kernel = {name: value for name, value in kernel.items() if value is not None}
    model = {**priors["process"], "sharing": priors["sharing"], "kernel": kernel}
    cause: Cause = _CAUSE.build(priors, core_model=model, clock=_CLOCK.build(priors["clock"]))
    cause.target(Subjects(np.ones(1, np.uintp), np.ones(1), np.zeros(1, bool)))  # checks the priors
    return cause


def _describe(problem: SurvivalProblem) -> Document:
    first, *others = map(_describe_cause, problem.causes)
    window, design = problem.window, problem.design
    return {
        "model": describe_model(problem.model, HazardMixture),
        "priors": first,
        "other_priors": others or None,
        "causes": _CAUSE_ROSTER.describe(problem.cause_roster),
        "covariates": design and describe_design(design, problem.row),
        "follow_up": {"window": (window.start, window.horizon), **_FOLLOW_UP.describe(problem)},
        "data": _SUBJECTS.describe(problem.subjects),
    }


def _build(document: Document, roster: Roster) -> SurvivalProblem:
    follow_up, design = document["follow_up"], document["covariates"]
    problem: SurvivalProblem = _FOLLOW_UP.build(
        follow_up,
        model=HazardMixture(**model_keywords(document["model"])),
        causes=tuple(map(_build_cause, [document["priors"], *(document["other_priors"] or ())])),
        roster=roster,
        cause_roster=_CAUSE_ROSTER.build(document["causes"]),
        design=design and build_design(design),
        row=design and design["row"],
        window=Window(*follow_up["window"]),
        subjects=_SUBJECTS.build(document["data"]),
    )
    if not _fits_together(problem):
        raise ValueError("the parts of its data do not match")
    return problem


def _fits_together(problem: SurvivalProblem) -> bool:
    causes, design, data = problem.causes, problem.design, problem.subjects
    return (
        len(causes) == len(problem.named_causes()) <= hazard.MOST_CAUSES
        and len({cause.sharing for cause in causes}) == 1
        and (design is None or len(design.terms) == len(design.units))
        and all(
            (it is None) == (design is None)
            for c in causes
            for it in (c.reference, c.first_coefficients)
        )
        and (
            data is None
            or (
                np.array_equal(data.sizes, problem.roster.sizes)
                and len(data.time) == problem.roster.n_rows
                and problem.checked_times is not None
                and (data.terms is None) == (design is None)
                and (data.cause is None) == (problem.cause_roster is None)
            )
        )
    )


SAVED_MODELS["hazard_mixture"] = SavedModel(SurvivalProblem, SurvivalPosterior, _describe, _build)
