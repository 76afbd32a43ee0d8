"""Checks the columns that users pass, row by row."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base import limits
from bnpfast._base.arrays import (
    DROP_OR_IMPUTE,
    AnyArray,
    BoolArray,
    FloatArray,
    is_missing,
    require_all,
)
from bnpfast.data.input.columns import Interval, Values, name_of, one_column, require_length
from bnpfast.data.input.covariates import Design
from bnpfast.data.input.groups import Groups, Labels, Roster, encode_groups, encode_labels
from bnpfast.survival.subjects import Subjects

_LONGEST_TIME = 1e150
_EVENT_CODES = "give 1 or True for an event, and 0 or False for a censored time"


@dataclass(frozen=True, eq=False)
class Rows:
    """The subjects in their given order, and what their codes stand for."""

    subjects: Subjects
    groups: Groups
    causes: Roster | None  # its sizes are numbers of events
    design: Design | None


def read_rows(
    *,
    time: Values,
    event: ArrayLike | None,
    groups: Labels,
    entry: ArrayLike | None,
    cause: Labels,
    covariates: Any,
) -> Rows:
    if isinstance(time, Interval):
        if event is not None:
            raise TypeError(
                "time is an Interval, which shows the events; leave event out, and name any groups="
            )
        subjects = _intervals(time)
    elif event is None:
        raise TypeError(f"event is missing; {_EVENT_CODES}, or give time as an Interval")
    else:
        exits = _times(time, "time")
        subjects = Subjects(np.zeros(0, np.uintp), exits, _events(event, len(exits)))
    found = encode_groups(groups, len(subjects.time))
    subjects = replace(subjects, sizes=np.bincount(found.codes).astype(np.uintp))
    if entry is not None:
        subjects = _with_entries(subjects, entry)
    causes, codes = (None, None) if cause is None else _causes(cause, subjects.event)
    design, terms = (None, None) if covariates is None else Design.of(covariates, found)
    return Rows(replace(subjects, cause=codes, terms=terms), found, causes, design)


def _times(column: ArrayLike, name: str) -> FloatArray:
    limits.SUBJECTS.require_length(column, name, "fit a subsample")
    times = one_column(column, name)
    require_all(np.isfinite(times), times, name, DROP_OR_IMPUTE)
    require_all(times >= 0, times, name, "count time from 0 up, or drop that row")
    if float(times.max()) > _LONGEST_TIME:
        require_all(times <= _LONGEST_TIME, times, name, "give it in a larger unit")
    return times.astype(np.float64, copy=False)


def _intervals(time: Interval) -> Subjects:
    lower, upper = time._checked_ends("time")
    lower = _times(np.where(lower == -np.inf, 0, lower), "time.lower")
    is_event = upper < np.inf
    exits = _times(np.where(is_event, upper, lower), "time.upper")
    return Subjects(
        np.zeros(0, np.uintp), exits, is_event, lower=lower if (lower < exits).any() else None
    )


def _events(event: ArrayLike, n_rows: int) -> BoolArray:
    codes = one_column(event, "event", _EVENT_CODES)
    require_length(codes, "event", n_rows, "time")
    is_event: BoolArray = codes == 1
    is_valid = is_event | (codes == 0)
    if not is_valid.all():
        looks_like_r = (is_event | (codes == 2)).all()
        hint = (
            "; if 1 is censored and 2 an event, as in R, pass event == 2"
            if looks_like_r
            else "; if these are competing causes, pass event != 0 and cause=event"
        )
        require_all(is_valid, codes, "event", _EVENT_CODES + hint)
    return is_event


def _with_entries(subjects: Subjects, entry: ArrayLike) -> Subjects:
    """An event comes after its entry, even if its interval begins before."""
    entries = _times(entry, "entry")
    require_length(entries, "entry", len(subjects.time), "time")
    remedy = "that is after the row's time, so correct or drop the row"
    require_all(entries <= subjects.time, entries, "entry", remedy)
    lower = None if subjects.lower is None else np.maximum(subjects.lower, entries)
    return replace(subjects, entry=entries, lower=lower) if entries.any() else subjects


def _causes(cause: Any, is_event: BoolArray) -> tuple[Roster, AnyArray]:
    """Whatever a censored row holds is ignored."""
    labels = np.asarray(cause, None if hasattr(cause, "dtype") else object)
    if labels.shape != is_event.shape:
        raise ValueError(f"cause has shape {labels.shape}; give one label for each row of time")
    if not is_event.any():
        raise ValueError("cause is given, but no row has an event; leave it out")
    is_known = ~is_event
    is_known[is_event] = [not is_missing(label) for label in labels[is_event].tolist()]
    require_all(is_known, "missing", "cause", "give the cause of that row's event")
    # The column's own type keeps a categorical's order, and whole numbers beside missing ones.
    rows, column = np.flatnonzero(is_event), cause if hasattr(cause, "dtype") else labels
    found = encode_labels(getattr(column, "iloc", column)[rows], len(rows), "cause")
    limits.CAUSES.require(len(found.labels), "cause has", "merge the rare ones")
    codes = np.zeros(len(labels), np.uint8)
    codes[is_event] = found.codes
    return Roster(found.labels, np.bincount(found.codes).astype(np.float64), name_of(cause)), codes
