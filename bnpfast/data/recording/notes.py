"""Says in words how a sample's values were read."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import islice

from bnpfast._base.text import MOST_LISTED, counted, printable
from bnpfast.data.recording.inference import Recording
from bnpfast.data.recording.rounding import Rounding
from bnpfast.model.support import Support

_MOST_NAMED_GROUPS = 6  # in a sentence


def notes_on_column(
    recording: Recording, labels: Sequence[Hashable], given: Support
) -> Iterator[str]:
    table, support = recording.recorded, recording.scaling.support
    if support.is_discrete:
        yield "Values are taken as counts, and answers are about whole numbers."
    elif table.is_observed.any():
        yield from _rounding_lines(recording.roundings, labels)
    if recording.comb is not None:
        yield (
            f"Some values are far commoner than their neighbours, so the curves are smoothed over "
            f"{recording.comb.cells.shape[1]} cells; a resolution turns that off."
        )
    if step := recording.heap_step:
        yield f"Rows heaped on round numbers are taken at a resolution of {step:.4g}."
    if censored := int(table.counts[~table.is_observed].sum()):
        yield f"Censored: {counted(censored, 'row')}."
    if (support.low, support.high) != (given.low, given.high):
        yield f"Support {support}, as the values suggest; support=(None, None) turns that off."
    elif support.is_bounded:
        yield f"Support {support}."
    for mass in () if support.is_discrete else support.masses:
        n_rows = int(table.counts[table.is_observed & (table.lower == mass.value)].sum())
        yield f"Point mass at {mass.value:.15g}: {counted(n_rows, 'row')}."
    if support.link.is_bounded:
        yield "The parameters below are on a transformed scale."


def notes_on_columns(
    n_columns: int, rounded: Mapping[str, Recording], n_copies: int
) -> Iterator[str]:
    """`rounded` holds the columns that are taken as rounded, by their descriptions."""
    if n_copies:
        yield f"Left out as copies of other rows: {n_copies:,}. A resolution keeps them."
    yield f"Each row has {n_columns} values" + ("." if rounded else ", taken as exact.")
    for description, recording in islice(rounded.items(), MOST_LISTED):
        wordings = set(map(_in_words, recording.roundings))
        wording = wordings.pop() if len(wordings) == 1 else "rounded differently in each group"
        yield f"  {printable(description)} is taken as {wording}."
    if len(rounded) > MOST_LISTED:
        yield "  ... and more are taken as rounded."


def _rounding_lines(roundings: Sequence[Rounding], all_labels: Sequence[Hashable]) -> Iterator[str]:
    groups_by_wording: dict[str, list[Hashable]] = {}
    for label, rounding in zip(all_labels, roundings, strict=True):
        groups_by_wording.setdefault(_in_words(rounding), []).append(label)
    if len(groups_by_wording) == 1:
        yield f"Values are taken as {next(iter(groups_by_wording))}."
        return
    yield "The groups were recorded differently. Values are taken as"
    for wording, labels in islice(groups_by_wording.items(), MOST_LISTED):
        yield f"  {wording} in {_some_groups(labels)}"
    if len(groups_by_wording) > MOST_LISTED:
        yield "  ... and in other ways in the rest"


def _in_words(rounding: Rounding) -> str:
    if rounding.step is None:
        return "rounded where they are tied, to the resolution of the values around them"
    if rounding.step == 0:
        return "exact (resolution 0)"
    rounded = f"rounded to a resolution of {rounding.step:.4g}"
    return f"logarithms of numbers {rounded}" if rounding.before_logarithm else rounded


def _some_groups(labels: Sequence[Hashable]) -> str:
    names = ", ".join(map(printable, labels[:_MOST_NAMED_GROUPS]))
    more = len(labels) - _MOST_NAMED_GROUPS
    return f"group{'s' * (len(labels) > 1)} {names}" + (f" and {more:,} more" if more > 0 else "")
