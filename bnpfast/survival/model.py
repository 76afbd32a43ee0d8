"""The dependent hazard mixture model."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

from numpy.typing import ArrayLike

from bnpfast.data.input.columns import Values
from bnpfast.data.input.covariates import named_columns
from bnpfast.data.input.groups import Labels
from bnpfast.data.input.pairing import in_memory
from bnpfast.data.recording.inference import Resolution, given_width
from bnpfast.running.identity import digest_of_inputs, digest_of_sections, twice
from bnpfast.running.options import RunKeywords, read_options
from bnpfast.running.runner import Job, run_job
from bnpfast.running.saving import describe_problem
from bnpfast.survival.defaults import default_warmup
from bnpfast.survival.description import HazardModel
from bnpfast.survival.posterior import SurvivalPosterior
from bnpfast.survival.problem import SurvivalProblem
from bnpfast.survival.rounding import Direction, checked_direction


@dataclass(frozen=True, kw_only=True)
class HazardMixture(HazardModel):
    """A hazard for each of several groups, which borrow strength through shared atoms.

    A number fixes a parameter and a prior learns it. The defaults need no tuning, in any unit.

    Parameters
    ----------
    process : Dirichlet, Stable or GeneralizedGamma
        The random measures, not normalised: `Dirichlet` stands for the gamma process. A mass or a
        tilt that is left out is learnt.
    sharing : Hierarchical
        The default: all groups weigh the same atoms, each with its own factor and weights.
    z : float or Beta
        Selects the paper's prior, where it is the weight of each group's own measure beside a
        shared one: 0 pools the groups, and 1 separates them.
    kernel : one of `bnpfast.hazards`
        The shapes that a hazard can take. The default allows any.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> lifetime, dropout = rng.exponential(np.repeat([1, 3], 100)), rng.exponential(6, 200)
    >>> time, event = np.minimum(lifetime, dropout), lifetime <= dropout
    >>> post = HazardMixture().fit(time, event, np.repeat(["control", "treated"], 100), rng=0)
    >>> post.converged, bool(post.compare("treated", "control").probability_greater(2)[0] > 0.99)
    (True, True)
    """

    def fit(
        self,
        time: Values,
        event: ArrayLike | None = None,
        groups: Labels = None,
        *,
        entry: ArrayLike | None = None,
        covariates: Any = None,
        cause: Labels = None,
        resolution: Resolution = "auto",
        rounding: Direction = "up",
        horizon: float | None = None,
        **run: Unpack[RunKeywords],
    ) -> SurvivalPosterior:
        """Draw from the posterior.

        Parameters
        ----------
        time : array_like of shape (n,), or Interval
            When each subject had the event or was last seen, from 0 up. With an `Interval`, the
            event came between its ends, the upper of which is infinite if none was seen.
        event : array_like of shape (n,)
            1 or True for an event, and 0 or False for a censored time. An `Interval` needs none.
        groups : iterable of n labels, optional
            Each subject's group. Without it, all form one group.
        entry : array_like of shape (n,), optional
            When each subject came under observation, if later than 0.
        covariates : data frame, mapping of columns or array_like of shape (n, p), optional
            They multiply the hazard. Columns of text or categories get a term for each level.
        cause : array_like of n labels, optional
            Which of several competing causes each event was. A censored row's is ignored.
        resolution : "auto" or float
            The unit in which `time` was recorded, or 0 for exact times. "auto" reads it from ties.
        rounding : "up", "down" or "nearest"
            How the time of an event was rounded to that unit.
        horizon : float, optional
            The latest time to be asked about. By default, the last of `time`.
        **run
            The options of `Mixture.fit`, from `chains` on. By default the chains run until the
            survival curves have converged, after a `warmup` that grows with the number of events.

        Returns
        -------
        SurvivalPosterior

        Raises
        ------
        Interrupted
            On Ctrl-C, holding the finished draws.

        Warns
        -----
        ConvergenceWarning
            If the budget runs out first.

        Examples
        --------
        >>> post = HazardMixture().fit([2.1, 3.4, 7.0, 9.5], [1, 1, 1, 0], draws=100, rng=0)
        >>> post.survival([1, 5, 9]).draws.shape
        (4, 100, 1, 3)
        """
        given: dict[str, Any] = {"entry": entry, "covariates": covariates, "cause": cause}
        given |= {"resolution": resolution, "rounding": rounding, "horizon": horizon}
        return run_job(self._prepare(time, event, groups, **given, **run))

    def _prepare(
        self,
        time: Values,
        event: ArrayLike | None = None,
        groups: Labels = None,
        *,
        entry: ArrayLike | None = None,
        covariates: Any = None,
        cause: Labels = None,
        resolution: Resolution = "auto",
        rounding: Direction = "up",
        horizon: float | None = None,
        **run: Unpack[RunKeywords],
    ) -> Job[SurvivalPosterior]:
        options, width = read_options(run), given_width(resolution)
        columns: dict[str, Any] = {"time": time, "event": event, "groups": groups, "entry": entry}
        columns["cause"] = cause
        columns["covariates"] = None if covariates is None else named_columns(covariates)
        columns = dict(zip(columns, in_memory(**columns), strict=True))
        columns["groups"], same_groups = twice(columns["groups"])
        problem = SurvivalProblem.of(self, columns, width, checked_direction(rounding), horizon)
        options.require_room(problem.n_events.sum())
        numbers = {name: columns[name] for name in ("time", "event", "entry")}
        settings: dict[str, Any] = {
            "resolution": resolution,
            "horizon": horizon,
            "names": [problem.time_name],
        }
        settings["rounding"] = None if rounding == "up" else rounding
        inputs = partial(_digest, problem, numbers, same_groups, settings)
        warmup = default_warmup(int(problem.n_events.sum()))
        return Job(problem, SurvivalPosterior, options, warmup, inputs)


def _digest(
    problem: SurvivalProblem, numbers: dict[str, Any], groups: Labels, settings: dict[str, Any]
) -> str:
    """Covariates and causes may be text, so they count as they were read."""
    digest = digest_of_inputs(problem, numbers, groups, settings)
    if problem.design is None and problem.cause_roster is None:
        return digest
    document = describe_problem(problem)
    read = {name: document[name] for name in ("covariates", "causes", "data")}
    return digest_of_sections({"inputs": digest, **read})
