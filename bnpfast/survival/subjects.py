"""The columns that users pass, checked row by row and then sorted by group."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bnpfast._base import limits
from bnpfast._base.arrays import DROP_OR_IMPUTE, FloatArray, require_all
from bnpfast.data.input.columns import name_of, one_column, require_length
from bnpfast.data.input.groups import Roster, encode_groups

_LONGEST_TIME = 1e150
FLOAT_NOISE = 1e-15  # times that differ by a smaller share, as 0.1 + 0.2 and 0.3 do, are one time
_EVENT_CODES = "give 1 or True for an event, and 0 or False for a censored time"


@dataclass(frozen=True, eq=False)
class Arm:
    """One group's subjects. Nothing here depends on the order that they came in."""

    events: FloatArray  # sorted
    censorings: FloatArray  # sorted
    event_entries: FloatArray | None  # one for each event, or None without late entry
    other_entries: FloatArray | None


@dataclass(frozen=True, eq=False)
class Subjects:
    """One entry per row of input. Times keep their dtype, so a huge array is not copied."""

    time: NDArray[Any]
    event: NDArray[np.bool_]
    entry: NDArray[Any] | None
    codes: NDArray[np.unsignedinteger[Any]]
    roster: Roster
    time_name: str | None
    n_events_at_entry: int  # which `event` leaves out

    def arms(self) -> Iterator[Arm]:
        order = np.argsort(self.codes, kind="stable")
        for rows in np.split(order, np.cumsum(self.roster.sizes[:-1], dtype=np.intp)):
            time, event = self.time[rows].astype(np.float64, copy=False), self.event[rows]
            events, censorings = time[event], np.sort(time[~event])
            if self.entry is None:
                yield Arm(np.sort(events), censorings, None, None)
                continue
            entry = self.entry[rows].astype(np.float64, copy=False)
            by_time = np.lexsort((entry[event], events))
            yield Arm(events[by_time], censorings, entry[event][by_time], np.sort(entry[~event]))

    def require_time_at_risk(self) -> None:
        """An exact event must come after time 0."""
        is_instant = self.event & (self.time == 0)
        remedy = (
            'that event ends no time at risk, so leave resolution="auto", which puts it in the '
            "first recording interval"
        )
        require_all(~is_instant, self.time, "time", remedy)


def read_subjects(
    time: ArrayLike, event: ArrayLike, groups: Iterable[Hashable] | None, entry: ArrayLike | None
) -> Subjects:
    limits.SUBJECTS.require_length(time, "time", "fit a subsample")
    exits = _times(time, "time")
    is_event = _events(event, len(exits))
    entries = None if entry is None else _entries(entry, exits)
    n_events = np.count_nonzero(is_event)
    if entries is not None:
        # Time at risk begins after a late entry. To count an event at the entry itself, with no
        # time at risk from the others who entered then, would raise the hazard.
        is_event &= (entries < exits * (1 - FLOAT_NOISE)) | (entries == 0)
    found = encode_groups(groups, len(exits))
    sizes = np.bincount(found.codes).astype(np.float64)
    roster = Roster(found.labels, sizes, name_of(groups))
    n_left_out = int(n_events - np.count_nonzero(is_event))
    return Subjects(exits, is_event, entries, found.codes, roster, name_of(time), n_left_out)


def _times(column: ArrayLike, name: str) -> NDArray[Any]:
    times = one_column(column, name)
    require_all(np.isfinite(times), times, name, DROP_OR_IMPUTE)
    require_all(times >= 0, times, name, "count time from 0 up, or drop that row")
    if float(times.max()) > _LONGEST_TIME:
        require_all(times <= _LONGEST_TIME, times, name, "give it in a larger unit")
    return times


def _events(event: ArrayLike, n_rows: int) -> NDArray[np.bool_]:
    codes = one_column(event, "event", _EVENT_CODES)
    require_length(codes, "event", n_rows, "time")
    is_event: NDArray[np.bool_] = codes == 1
    is_valid = is_event | (codes == 0)
    if not is_valid.all():
        looks_like_r = (is_event | (codes == 2)).all()
        hint = "; if 1 is censored and 2 an event, as in R, pass event == 2" if looks_like_r else ""
        require_all(is_valid, codes, "event", _EVENT_CODES + hint)
    return is_event


def _entries(entry: ArrayLike, exits: NDArray[Any]) -> NDArray[Any] | None:
    entries = _times(entry, "entry")
    require_length(entries, "entry", len(exits), "time")
    remedy = "that is after the row's time, so correct or drop the row"
    require_all(entries <= exits, entries, "entry", remedy)
    return entries if entries.any() else None
