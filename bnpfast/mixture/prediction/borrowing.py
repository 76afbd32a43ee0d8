"""What borrowing strength gained, against fitting the groups apart or as one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._base.frames import DataFrame, frame
from bnpfast._base.text import MORE_IN_PANDAS, MOST_LISTED, Readable, TextTable, printable
from bnpfast.data.sample import Sample
from bnpfast.mixture.prediction.answers import PredictionAnswers
from bnpfast.mixture.prediction.likelihood import leave_one_out
from bnpfast.mixture.prediction.scores import LeaveOneOut, total_and_error
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.mixture.urns.dependence import with_extreme_sharing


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
        warnings = [f"{name}: {score}" for name, score in self.scores.items() if score.n_unreliable]
        return [
            "What the dependent fit gains in leave-one-out log score, with standard errors.",
            TextTable([headings, *rows], footnote),
            *warnings,
            *([] if self.converged else ["NOT CONVERGED: some of the fits did not settle."]),
        ]

    def to_pandas(self) -> DataFrame:
        """A row for each group, with its three scores and two gains."""
        columns = {"group": self._sample.roster.labels}
        columns |= {name: tuple(score.by_group) for name, score in self.scores.items()}
        for rival in self.gain:
            gains, errors = zip(*self._gains_by_group(rival), strict=True)
            columns |= {f"gain_over_{rival}": gains, f"se_over_{rival}": errors}
        return frame(columns)


def score_borrowing(
    dependent: PredictionAnswers, fit: Callable[[MixtureProblem], PredictionAnswers]
) -> Borrowing:
    """The other fits keep the priors and the reading of the values; only the sharing differs."""
    problem, sample = dependent._problem, dependent._problem.data
    pooled = fit(with_extreme_sharing(problem, identical=True))
    apart = with_extreme_sharing(problem, identical=False)
    converged, parts = dependent.converged and pooled.converged, []
    for own in map(sample.of_group, range(len(problem.roster))):
        alone = fit(replace(apart, roster=own.roster, sample=own))
        converged &= alone.converged
        parts.append(leave_one_out(alone._problem, alone._run.records))
    terms, shapes, n_draws = zip(*parts, strict=True)
    separate = LeaveOneOut(sample, np.concatenate(terms), np.concatenate(shapes), min(n_draws))
    scores = {"dependent": dependent.loo(), "separate": separate, "pooled": pooled.loo()}
    return Borrowing(sample, scores, converged)
