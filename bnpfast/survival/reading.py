"""Checks the columns that users pass, row by row."""

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base import limits
from bnpfast._base.arrays import DROP_OR_IMPUTE, AnyArray, BoolArray, require_all
from bnpfast.data.input.columns import one_column, require_length
from bnpfast.data.input.groups import Groups, Labels, encode_groups
from bnpfast.survival.subjects import FLOAT_NOISE, Subjects

_LONGEST_TIME = 1e150
_EVENT_CODES = "give 1 or True for an event, and 0 or False for a censored time"
_NO_TIME_AT_RISK = (
    'that event ends no time at risk, so leave resolution="auto", which puts it in the first '
    "recording interval"
)


def read_subjects(
    time: ArrayLike,
    event: ArrayLike,
    groups: Labels,
    entry: ArrayLike | None,
    *,
    is_exact: bool,
) -> tuple[Subjects, Groups, int]:
    """The rows in their given order, their groups, and the number of events that are left out."""
    limits.SUBJECTS.require_length(time, "time", "fit a subsample")
    exits = _times(time, "time")
    is_event = _events(event, len(exits))
    entries = None if entry is None else _entries(entry, exits)
    n_events = np.count_nonzero(is_event)
    if entries is not None:
        # Time at risk begins after a late entry. To count an event at the entry itself, with no
        # time at risk from the others who entered then, would raise the hazard.
        is_event &= (entries < exits * (1 - FLOAT_NOISE)) | (entries == 0)
    if is_exact:
        require_all(~is_event | (exits > 0), exits, "time", _NO_TIME_AT_RISK)
    found = encode_groups(groups, len(exits))
    subjects = Subjects(
        np.bincount(found.codes).astype(np.uintp),
        exits.astype(np.float64, copy=False),
        is_event,
        None if entries is None else entries.astype(np.float64, copy=False),
    )
    return subjects, found, int(n_events - np.count_nonzero(is_event))


def _times(column: ArrayLike, name: str) -> AnyArray:
    times = one_column(column, name)
    require_all(np.isfinite(times), times, name, DROP_OR_IMPUTE)
    require_all(times >= 0, times, name, "count time from 0 up, or drop that row")
    if float(times.max()) > _LONGEST_TIME:
        require_all(times <= _LONGEST_TIME, times, name, "give it in a larger unit")
    return times


def _events(event: ArrayLike, n_rows: int) -> BoolArray:
    codes = one_column(event, "event", _EVENT_CODES)
    require_length(codes, "event", n_rows, "time")
    is_event: BoolArray = codes == 1
    is_valid = is_event | (codes == 0)
    if not is_valid.all():
        looks_like_r = (is_event | (codes == 2)).all()
        hint = "; if 1 is censored and 2 an event, as in R, pass event == 2" if looks_like_r else ""
        require_all(is_valid, codes, "event", _EVENT_CODES + hint)
    return is_event


def _entries(entry: ArrayLike, exits: AnyArray) -> AnyArray | None:
    entries = _times(entry, "entry")
    require_length(entries, "entry", len(exits), "time")
    remedy = "that is after the row's time, so correct or drop the row"
    require_all(entries <= exits, entries, "entry", remedy)
    return entries if entries.any() else None
