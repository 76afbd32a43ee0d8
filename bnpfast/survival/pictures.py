"""What a plot shows of a fit and its data. It needs matplotlib, so it is imported on use."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from bnpfast.plots.survival import Steps, SurvivalFit
from bnpfast.results.estimate import Estimate
from bnpfast.survival.problem import SurvivalProblem


def picture(
    problem: SurvivalProblem,
    curve: Callable[..., Estimate],
    t: ArrayLike | None,
    level: float,
    cause: int | None = None,
) -> SurvivalFit:
    """Of survival, or of a cause's incidence."""
    window = problem.window
    # Closer together at first, where curves are often steepest.
    usual = window.start + window.span * np.linspace(0, 1, 200) ** 1.5
    times = np.unique(usual if t is None else window.read_times(t))
    risk_sets = steps = None
    # Intervals do not say who was at risk, and nobody need have been at one row of covariates.
    if problem.subjects is not None and not problem.n_intervals and problem.row is None:
        subjects = problem.subjects.as_recorded()
        risk_sets = subjects.risk_sets(window.start)
        if problem.design is None and cause is None:
            steps = Steps("Kaplan-Meier", 1, [it.kaplan_meier() for it in risk_sets])
        elif problem.design is None and cause is not None:
            pairs = zip(risk_sets, subjects.of_cause(cause).risk_sets(window.start), strict=True)
            steps = Steps("Aalen-Johansen", 0, [it.aalen_johansen(own.events) for it, own in pairs])
    return SurvivalFit(
        roster=problem.roster,
        time_name=problem.time_name,
        name=_name(problem, cause),
        note=_note(problem),
        risk_sets=risk_sets,
        steps=steps,
        times=times,
        band=curve(times, level=level),
        is_rising=cause is not None,
    )


def _name(problem: SurvivalProblem, cause: int | None) -> str:
    if cause is None:
        return "survival" if problem.cause_roster is None else "survival free of all causes"
    return "incidence" + list(problem.named_causes().values())[cause]


def _note(problem: SurvivalProblem) -> str:
    if problem.design is None:
        return ""
    if problem.row is None:
        return "averaged over the covariates"
    return f"at {problem.design.in_words(problem.row)}"
