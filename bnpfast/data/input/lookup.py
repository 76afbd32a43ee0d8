"""Finds a group by its label, in any of the types in which libraries hold a time."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Any

import numpy as np

from bnpfast._base.checks import can_hash


class Lookup:
    def __init__(self, labels: Sequence[Hashable]) -> None:
        # A date and its midnight may both be labels, so each one's own form comes out on top.
        self._positions = {
            form(label): position
            for form in (_in_microseconds, _in_utc)
            for position, label in enumerate(labels)
        }

    def find(self, label: object) -> int | None:
        if not can_hash(label):
            return None
        return self._positions.get(_in_utc(label), self._positions.get(_in_microseconds(label)))


def _is_zoned(label: object) -> bool:
    return isinstance(label, datetime) and label.tzinfo is not None


def _in_utc(label: Any) -> Any:
    """Within a zone, Python takes the two passes of an hour that clocks repeat for the same."""
    return label.astimezone(UTC) if _is_zoned(label) else label


def _in_microseconds(label: Any) -> Any:
    """Equal times of different types or units need not have the same hash."""
    if _is_zoned(label):
        return _in_utc(label)
    time = getattr(label, "asm8", label)  # pandas' own may have nanoseconds
    with suppress(TypeError, OverflowError):  # months, or more microseconds than NumPy can count
        if isinstance(time, date | timedelta):
            time = np.datetime64(time) if isinstance(time, date) else np.timedelta64(time)
        if isinstance(time, np.datetime64 | np.timedelta64):
            coarse = time.astype(f"{time.dtype.kind}8[us]")
            return coarse if coarse == time else time
    return label


def in_zone(times: Sequence[Any], zone: str) -> tuple[Hashable, ...]:
    """From NumPy's times, which have no zone. They stay if Python's could not tell them apart."""
    from zoneinfo import ZoneInfo

    naive = np.array(times).astype("M8[us]").tolist()
    if len(set(naive)) < len(naive):
        return tuple(times)
    return tuple(time.replace(tzinfo=UTC).astimezone(ZoneInfo(zone)) for time in naive)
