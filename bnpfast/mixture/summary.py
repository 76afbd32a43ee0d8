"""A fitted mixture in words and small tables."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bnpfast.data.rounding import Rounding
from bnpfast.data.sample import Sample
from bnpfast.diagnostics import Check
from bnpfast.sampling import Ending

if TYPE_CHECKING:
    from bnpfast.mixture.model import Mixture

_MOST_LISTED_GROUPS = 40
_MOST_NAMED_GROUPS = 6  # in a sentence
_PARAMETERS = ("sigma", "z", "mass", "strength", "mean", "kappa", "scale")
_UNSETTLED = {
    "finished": "NOT CONVERGED: ask for more draws, or leave draws=None.",
    "budget": "NOT CONVERGED: the budget ran out. A larger budget= runs the chains for longer.",
    "interrupt": "NOT CONVERGED: the run was interrupted.",
}


@dataclass(frozen=True, repr=False)
class Summary:
    """Text that shows as it is, whether printed or echoed at a prompt."""

    text: str

    def __repr__(self) -> str:
        return self.text


def summarise(
    model: "Mixture",
    sample: Sample,
    draws: Mapping[str, NDArray[Any]],
    checks: Sequence[Check],
    ending: Ending,
) -> Summary:
    sections = [
        _heading(model, sample, draws["z"].shape),
        _group_table(sample, draws),
        _posterior_table(draws, several_groups=len(sample.labels) > 1),
        _verdict(checks, ending),
    ]
    return Summary("\n\n".join(sections))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for name, *cells in rows
    )


def _mean_and_interval(values: NDArray[Any]) -> list[str]:
    low, high = np.quantile(values, [0.025, 0.975], method="nearest")
    if values.dtype.kind == "i":
        return [f"{values.mean():.1f}", f"{low} to {high}"]
    # Enough digits to tell the ends apart, whatever the offset.
    digits = 3 + int(np.log10(max(1, abs(high) / (high - low)))) if low < high else 3
    return [f"{values.mean():.{digits}g}", f"{low:.{digits}g} to {high:.{digits}g}"]


def _heading(model: "Mixture", sample: Sample, shape: tuple[int, ...]) -> str:
    title = (
        f"Mixture of {_counted(int(sample.recorded.counts.sum()), 'row')} in "
        f"{_counted(len(sample.labels), 'group')}, {type(model.process).__name__} process, "
        f"{_counted(shape[0], 'chain')} of {_counted(shape[1], 'draw')}."
    )
    return "\n".join([title, *_how_values_were_read(sample)])


def _how_values_were_read(sample: Sample) -> Iterator[str]:
    table, support = sample.recorded, sample.scaling.support
    if table.is_observed.any():
        yield from _rounding_lines(sample)
    if sample.heap_step:
        yield f"Rows heaped on round numbers are taken at a resolution of {sample.heap_step:.4g}."
    if censored := int(table.counts[~table.is_observed].sum()):
        yield f"Censored: {_counted(censored, 'row')}."
    if support.is_bounded:
        yield f"Support {support}; mean and scale below are on the transformed scale."
    at_ends = (table.upper == support.low) | (table.lower == support.high)
    if on_boundary := int(table.counts[at_ends].sum()):
        yield f"On the boundary, and taken as too near it to tell: {_counted(on_boundary, 'row')}."
    if sample.layout.is_coarsened and sample.layout.edges is not None:
        yield f"The line is cut into {len(sample.layout.edges) + 1:,} fine cells, for speed."


def _rounding_lines(sample: Sample) -> Iterator[str]:
    groups_by_wording: dict[str, list[Hashable]] = {}
    for label, rounding in zip(sample.labels, sample.roundings, strict=True):
        groups_by_wording.setdefault(_in_words(rounding), []).append(label)
    if len(groups_by_wording) == 1:
        yield f"Values are taken as {next(iter(groups_by_wording))}."
        return
    yield "The groups were recorded differently. Values are taken as"
    for wording, labels in islice(groups_by_wording.items(), _MOST_LISTED_GROUPS):
        yield f"  {wording} in {_some_groups(labels)}"
    if len(groups_by_wording) > _MOST_LISTED_GROUPS:
        yield "  ... and in other ways in the rest"


def _in_words(rounding: Rounding) -> str:
    if rounding.step is None:
        return "rounded where they are tied, to the resolution of the values around them"
    if rounding.step == 0:
        return "exact (resolution 0)"
    rounded = f"rounded to a resolution of {rounding.step:.4g}"
    return f"logarithms of numbers {rounded}" if rounding.before_logarithm else rounded


def _some_groups(labels: Sequence[Hashable]) -> str:
    names = ", ".join(map(_printable, labels[:_MOST_NAMED_GROUPS]))
    more = len(labels) - _MOST_NAMED_GROUPS
    return f"group{'s' * (len(labels) > 1)} {names}" + (f" and {more:,} more" if more > 0 else "")


def _printable(label: Hashable) -> str:
    return str(label) if str(label).isprintable() else repr(label)


def _group_table(sample: Sample, draws: Mapping[str, NDArray[Any]]) -> str:
    rows = [[sample.group_name or "group", "rows", "clusters", "95% interval", "shared weight"]]
    sizes = sample.recorded.group_rows
    for group, label in enumerate(sample.labels[:_MOST_LISTED_GROUPS]):
        clusters = _mean_and_interval(draws["n_clusters"][..., group])
        shared = f"{draws['shared_weight'][..., group].mean():.0%}"
        rows.append([_printable(label), f"{sizes[group]:,.0f}", *clusters, shared])
    if len(sample.labels) == 1:
        return _table([row[:-1] for row in rows])
    unlisted = len(sample.labels) - _MOST_LISTED_GROUPS
    return _table(rows) + (f"\n... and {unlisted:,} more, in .draws" if unlisted > 0 else "")


def _posterior_table(draws: Mapping[str, NDArray[Any]], *, several_groups: bool) -> str:
    shown = {}
    if several_groups:
        shown = {"clusters in all": draws["n_clusters_total"], "shared clusters": draws["n_shared"]}
    for name in _PARAMETERS:
        if name in draws and np.ptp(draws[name]) > 0 and (several_groups or name != "z"):
            shown[name] = draws[name]
    if not shown:
        return "No parameter is learnt."
    rows = [[name, *_mean_and_interval(values)] for name, values in shown.items()]
    return _table([["", "mean", "95% interval"], *rows])


def _verdict(checks: Sequence[Check], ending: Ending) -> str:
    failed = [check for check in checks if not check.passed]
    lines = [_UNSETTLED[ending] if failed or ending == "interrupt" else "Converged."]
    for check in checks:
        line = f"  {check.name}: R-hat {check.rhat:.3f} (at most {check.target.rhat})"
        if check.target.ess > 0:
            line += f", effective draws {check.ess:,.0f} (at least {check.target.ess})"
        lines.append(line)
    lines += [f"  Did not settle: {check.worst}." for check in failed]
    return "\n".join(lines)
