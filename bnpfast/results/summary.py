"""The parts of a fit's summary that every model shares."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bnpfast._base.frames import DataFrame, DrawAxes, Draws, frame, scalar_draws
from bnpfast._base.text import Readable, TextTable, counted, mean_and_interval
from bnpfast.data.input.groups import Roster
from bnpfast.results.diagnostics import Check, diagnose
from bnpfast.results.records import Ending, Run

_UNSETTLED = {
    "finished": "NOT CONVERGED: ask for more draws, or leave draws=None.",
    "budget": "NOT CONVERGED: the budget ran out. resume() runs the chains for longer.",
    "interrupt": "NOT CONVERGED: the run was interrupted.",
}


@dataclass(frozen=True, repr=False)
class Summary(Readable):
    """A fit in words and small tables.

    Attributes
    ----------
    text : str
        What printing it shows.
    draws : mapping
        The posterior's `draws`.
    """

    sections: Sequence[str | TextTable]
    draws: Draws
    axes: DrawAxes

    def _sections(self) -> Sequence[str | TextTable]:
        return self.sections

    @property
    def text(self) -> str:
        return repr(self)

    def to_pandas(self) -> DataFrame:
        """The mean, 95% interval, R-hat and effective sample size of everything in `draws`."""
        names, traces = zip(*scalar_draws(self.draws, self.axes), strict=True)
        values = np.array(traces, dtype=float)
        lower, upper = np.quantile(values, [0.025, 0.975], axis=(1, 2), method="nearest")
        rhat, ess = diagnose(values).T
        # The squares of a `scale`, which is itself a square, may be beyond the floats.
        powers = np.frexp(np.abs(values).max(axis=(1, 2)))[1]
        sd = np.ldexp(np.ldexp(values, -powers[:, None, None]).std(axis=(1, 2)), powers)
        columns = {"mean": values.mean(axis=(1, 2)), "sd": sd}
        columns |= {"lower": lower, "upper": upper, "rhat": rhat, "ess": ess}
        return frame({"quantity": names, **columns}).set_index("quantity")


def rows_in_words(roster: Roster, row: str = "row") -> str:
    return f"{counted(roster.n_rows, row)} in {counted(len(roster), 'group')}"


def draws_in_words(run: Run) -> str:
    return f"{counted(run.n_chains, 'chain')} of {counted(run.shape[1], 'draw')}"


def parameter_table(draws: Draws) -> TextTable | str:
    rows = [[name, *mean_and_interval(values)] for name, values in draws.items()]
    return TextTable([["", "mean", "95% interval"], *rows]) if rows else "No parameter is learnt."


def aside(check: Check) -> str:
    """A check that is no part of the verdict."""
    state = "settled" if check.passed else "did not settle, so take them as rough"
    return f"The {check.name}, however small, {state}: R-hat {check.rhat:.3f}."


def verdict(checks: Sequence[Check], ending: Ending) -> str:
    failed = [check for check in checks if not check.passed]
    lines = [_UNSETTLED[ending] if failed or ending == "interrupt" else "Converged."]
    for check in checks:
        line = f"  {check.name}: R-hat {check.rhat:.3f} (at most {check.target.rhat})"
        if check.target.ess > 0:
            line += f", effective draws {check.ess:,.0f} (at least {check.target.ess})"
        lines.append(line)
    lines += [f"  Did not settle: {check.worst}." for check in failed]
    return "\n".join(lines)
