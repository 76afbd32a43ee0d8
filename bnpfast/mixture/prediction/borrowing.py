"""What borrowing strength gained, against fitting the groups apart or as one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._base.frames import frame
from bnpfast._base.text import (
    MORE_IN_PANDAS,
    MOST_LISTED,
    Readable,
    TextTable,
    printable,
)
from bnpfast.data.sample import Sample
from bnpfast.mixture.prediction.likelihood import leave_one_out
from bnpfast.mixture.prediction.scores import LeaveOneOut, total_and_error
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.model.sharing import core_sharing

if TYPE_CHECKING:
    import pandas as pd

    from bnpfast.mixture.posterior import MixturePosterior


class Borrowing(Readable):
    """Leave-one-out scores of the dependent fit, of each group fitted alone, and of all pooled.

    Attributes
    ----------
    scores : dict of LeaveOneOut
        The three scores, under "dependent", "separate" and "pooled".
    gain, gain_se : dict of float
        The dependent fit's score minus that of "separate" or "pooled", and its standard error.
    converged : bool
        Whether all of the fits converged.
    """

    def __init__(self, sample: Sample, scores: Mapping[str, LeaveOneOut], converged: bool) -> None:
        self._sample, self.scores, self.converged = sample, dict(scores), converged
        weights, self.gain, self.gain_se = sample.entries().weights, {}, {}
        for rival in ("separate", "pooled"):
            self.gain[rival], self.gain_se[rival] = total_and_error(self._gains(rival), weights)

    def _gains(self, rival: str) -> FloatArray:
        return self.scores["dependent"]._terms - self.scores[rival]._terms

    def _gains_by_group(self, rival: str) -> list[tuple[float, float]]:
        entries = self._sample.entries()
        starts = np.flatnonzero(np.diff(entries.groups)) + 1
        parts = (np.split(values, starts) for values in (self._gains(rival), entries.weights))
        return list(map(total_and_error, *parts))

    def _sections(self) -> Sequence[str | TextTable]:
        roster = self._sample.roster
        names = ["all", *map(printable, roster.labels[:MOST_LISTED])]
        columns = [
            [(self.gain[rival], self.gain_se[rival]), *self._gains_by_group(rival)]
            for rival in self.gain
        ]
        rows = [
            [name, *(f"{gain:+,.1f} ({error:,.1f})" for gain, error in gains)]
            for name, *gains in zip(names, *columns, strict=False)
        ]
        headings = [printable(roster.name or "group"), "over separate fits", "over a pooled fit"]
        footnote = MORE_IN_PANDAS if len(roster) > MOST_LISTED else ""
        doubts = [f"{name}: {score}" for name, score in self.scores.items() if score.n_unreliable]
        return [
            "What the dependent fit gains in leave-one-out log score, with standard errors.",
            TextTable([headings, *rows], footnote),
            *doubts,
            *([] if self.converged else ["NOT CONVERGED: some of the fits did not settle."]),
        ]

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each group, with its three scores and two gains."""
        columns = {"group": self._sample.roster.labels}
        columns |= {name: tuple(score.by_group) for name, score in self.scores.items()}
        for rival in self.gain:
            gains, errors = zip(*self._gains_by_group(rival), strict=True)
            columns |= {f"gain_over_{rival}": gains, f"se_over_{rival}": errors}
        return frame(columns)


def _rival(problem: MixtureProblem, sample: Sample, z: float) -> MixtureProblem:
    """It keeps the priors and the reading of the values, so only the dependence differs."""
    process = {**problem.process, **core_sharing(z)}
    model = replace(problem.model, z=z)
    return replace(problem, model=model, process=process, roster=sample.roster, sample=sample)


def score_borrowing(
    posterior: "MixturePosterior", fit: Callable[[MixtureProblem], "MixturePosterior"]
) -> Borrowing:
    problem, sample = posterior._problem, posterior._problem.data
    pooled = fit(_rival(problem, sample, z=0))
    converged, parts = posterior.converged and pooled.converged, []
    for group in range(len(problem.roster)):
        alone = fit(_rival(problem, sample.of_group(group), z=1))
        converged &= alone.converged
        parts.append(leave_one_out(alone._problem, alone._run.records))
    terms, shapes, n_draws = zip(*parts, strict=True)
    separate = LeaveOneOut(sample, np.concatenate(terms), np.concatenate(shapes), min(n_draws))
    scores = {"dependent": posterior.loo(), "separate": separate, "pooled": pooled.loo()}
    return Borrowing(sample, scores, converged)
