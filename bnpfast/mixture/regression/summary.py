"""A fit with covariates in words and small tables."""

from collections.abc import Callable, Iterator

from bnpfast._base.text import (
    MOST_LISTED,
    TextTable,
    counted,
    interval_words,
    printable,
    unlisted_note,
)
from bnpfast.mixture.regression.problem import RegressionProblem
from bnpfast.mixture.regression.regimes import KINDS
from bnpfast.results.estimate import Estimate
from bnpfast.results.records import Run
from bnpfast.results.summary import draws_in_words, rows_in_words

_SUBJECTS = ("the centre", "the spread", "the regimes' odds")
_LIKELY, _LEAST_SPILL = 0.5, 0.002


def heading(problem: RegressionProblem, run: Run) -> str:
    regimes, link = counted(problem.regimes.count, "regime"), problem.scaling.support.link
    lines = [f"Regression of {rows_in_words(problem.roster)}, {regimes}, {draws_in_words(run)}."]
    lines += problem.notes
    if problem.row is not None:
        lines.append(f"Curves are at {printable(problem.design.in_words(problem.row))}.")
    elif problem.has_data:
        lines.append("Curves are averaged over the covariates of all rows.")
    if link.is_bounded:
        scale = "logit" if link.high - link.low < float("inf") else "log"
        lines.append(f"Coefficients are on the {scale} scale.")
    if problem.has_data and problem.fitted.hide_their_mean:
        lines.append("Coefficients are for the median, as censored or wild values hide the mean.")
    return "\n".join(lines)


def means_table(problem: RegressionProblem, means: Estimate) -> TextTable:
    roster, found = problem.roster, means._of_first_groups(MOST_LISTED)
    figures = zip(roster.labels, roster.sizes, found.mean, found.lower, found.upper, strict=False)
    rows = [
        [printable(label), f"{size:,.0f}", *interval_words(*it)] for label, size, *it in figures
    ]
    headings = [printable(roster.name or "group"), "rows", "mean", "95% interval"]
    return TextTable([headings, *rows], unlisted_note(len(roster)))


def spill(problem: RegressionProblem, cdf: Callable[[float], Estimate]) -> Iterator[str]:
    """No bound is inferred for positive values, as it would change what coefficients mean."""
    recorded = problem.data.recorded if problem.has_data else None
    if recorded is None or problem.scaling.support.low >= 0 or recorded.lower.min() <= 0:
        return
    if (chance := cdf(0)._of_first_groups(MOST_LISTED).mean.max()) > _LEAST_SPILL:
        yield (
            f"All the values are positive, yet a group has up to {chance:.1%} below 0. "
            'support="positive" rules that out,\nand puts the coefficients on the log scale.'
        )


def departures(problem: RegressionProblem, run: Run) -> TextTable | str:
    """From ordinary regression, with the probability of each where it is likeliest."""
    chances = (problem.regimes.drawn(run.records).scales > 0).mean(axis=0).max(axis=0)
    pairs = zip(_in_words(problem), chances, strict=False)
    rows = [[words, f"{chance:.0%}"] for words, chance in pairs if words and chance > _LIKELY]
    if not rows:
        return "Nothing suggests a curve, an interaction or a changing spread."
    return TextTable([["beyond straight lines", "probability"], *rows])


def _in_words(problem: RegressionProblem) -> Iterator[str]:
    """Each block's effect, or nothing for one that is always there."""
    terms = list(map(printable, problem.design.terms))
    for block in problem.regimes.blocks:
        subject, first = _SUBJECTS[block["predictor"] % len(KINDS)], block["first"]
        if block["by_group"]:
            yield f"groups differ in {'the slopes of ' * (first > 0)}{subject}"
        elif block["partner"]:
            yield f"a curve of {subject} with {terms[block['partner'] - 1]}"
        elif first > len(terms):
            yield "interactions of pairs of terms"
        elif block["log_sd"]:
            yield f"a trend of {subject}" + f" with {terms[first - 1]}" * (block["count"] == 1)
        else:
            yield ""
