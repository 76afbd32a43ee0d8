"""The dependent hazard mixture model."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

from numpy.typing import ArrayLike

from bnpfast.data.input.groups import Labels
from bnpfast.data.input.pairing import in_memory
from bnpfast.data.recording.inference import Resolution, given_width
from bnpfast.running.identity import digest_of_inputs, twice
from bnpfast.running.options import RunKeywords, read_options
from bnpfast.running.runner import Job, run_job
from bnpfast.survival.defaults import default_warmup
from bnpfast.survival.description import HazardModel
from bnpfast.survival.posterior import SurvivalPosterior
from bnpfast.survival.problem import SurvivalProblem


@dataclass(frozen=True, kw_only=True)
class HazardMixture(HazardModel):
    """A hazard for each of several groups, made from one shared random measure and their own.

    A number fixes a parameter and a prior learns it. The defaults need no tuning, in any unit.

    Parameters
    ----------
    process : Dirichlet, Stable or GeneralizedGamma
        The random measures, not normalised: `Dirichlet` stands for the gamma process. A mass or a
        tilt that is left out is learnt.
    z : float or Beta
        The weight of each group's own measure: 0 pools the groups, and 1 separates them. The
        default is learnt, but is 1 where the default kernel finds a sharp peak in the hazard.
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
        time: ArrayLike,
        event: ArrayLike,
        groups: Labels = None,
        *,
        entry: ArrayLike | None = None,
        resolution: Resolution = "auto",
        horizon: float | None = None,
        **run: Unpack[RunKeywords],
    ) -> SurvivalPosterior:
        """Draw from the posterior.

        Parameters
        ----------
        time : array_like of shape (n,)
            When each subject had the event or was last seen, from 0 up.
        event : array_like of shape (n,)
            1 or True for an event, and 0 or False for a censored time.
        groups : iterable of n labels, optional
            Each subject's group. Without it, all form one group.
        entry : array_like of shape (n,), optional
            When each subject came under observation, if later than 0. An event at the very time of
            a late entry is left out, as the subject was never at risk.
        resolution : "auto" or float
            The unit in which `time` was recorded, or 0 for exact times. An event then happened in
            the unit that ends at its time. "auto" reads it from ties.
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
        given: dict[str, Any] = {"entry": entry, "resolution": resolution, "horizon": horizon}
        return run_job(self._prepare(time, event, groups, **given, **run))

    def _prepare(
        self,
        time: ArrayLike,
        event: ArrayLike,
        groups: Labels = None,
        *,
        entry: ArrayLike | None = None,
        resolution: Resolution = "auto",
        horizon: float | None = None,
        **run: Unpack[RunKeywords],
    ) -> Job[SurvivalPosterior]:
        options, width = read_options(run), given_width(resolution)
        time, event, groups, entry = in_memory(time=time, event=event, groups=groups, entry=entry)
        groups, same_groups = twice(groups)
        problem = SurvivalProblem.of(self, time, event, groups, entry, width, horizon)
        options.require_room(problem.n_events.sum())
        columns = {"time": time, "event": event, "entry": entry}
        settings = {"resolution": resolution, "horizon": horizon, "names": [problem.time_name]}
        inputs = partial(digest_of_inputs, problem, columns, same_groups, settings)
        warmup = default_warmup(int(problem.n_events.sum()))
        return Job(problem, SurvivalPosterior, options, warmup, inputs)
