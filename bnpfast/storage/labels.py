"""The types that group labels may have beyond JSON's own: their parts, and how to rebuild them."""

import datetime as dt
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bnpfast._base.extras import require


class LabelType(NamedTuple):
    take_apart: Callable[[Any], tuple[Any, ...]]
    build: Callable[..., Any]


def _zone_of(moment: dt.datetime | dt.time) -> str | dt.timedelta | None:
    """A zone's name if zoneinfo or pytz knows it, and else its offset at that moment."""
    zone = moment.tzinfo
    return getattr(zone, "key", None) or getattr(zone, "zone", None) or moment.utcoffset()


def _zone(zone: str | dt.timedelta | None) -> Any:
    if isinstance(zone, str):
        return import_module("zoneinfo").ZoneInfo(zone)
    return None if zone is None else dt.timezone(zone)


def _on_the_clock(kind: Any) -> LabelType:
    return LabelType(
        lambda moment: (moment.replace(tzinfo=None).isoformat(), _zone_of(moment), moment.fold),
        lambda text, zone, fold: kind.fromisoformat(text).replace(tzinfo=_zone(zone), fold=fold),
    )


def _numpy_time(kind: Any) -> LabelType:
    return LabelType(lambda time: (int(time.astype(np.int64)), np.datetime_data(time.dtype)), kind)


def _pandas() -> Any:
    return require("pandas", extra="pandas")


def _timestamp(utc: np.datetime64, zone: str | dt.timedelta | None) -> Any:
    stamp = _pandas().Timestamp(utc)
    return stamp if zone is None else stamp.tz_localize("UTC").tz_convert(_zone(zone))


def _text(label: object) -> tuple[str]:
    return (str(label),)


# Each is named by its package and class, so that none need be imported to be recognised.
LABEL_TYPES = {
    "builtins.complex": LabelType(lambda number: (number.real, number.imag), complex),
    "builtins.frozenset": LabelType(lambda items: (sorted(items, key=repr),), frozenset),
    "builtins.range": LabelType(lambda span: (span.start, span.stop, span.step), range),
    "datetime.date": LabelType(_text, dt.date.fromisoformat),
    "datetime.datetime": _on_the_clock(dt.datetime),
    "datetime.time": _on_the_clock(dt.time),
    "datetime.timedelta": LabelType(
        lambda span: (span.days, span.seconds, span.microseconds), dt.timedelta
    ),
    "decimal.Decimal": LabelType(_text, Decimal),
    "fractions.Fraction": LabelType(Fraction.as_integer_ratio, Fraction),
    "numpy.datetime64": _numpy_time(np.datetime64),
    "numpy.timedelta64": _numpy_time(np.timedelta64),
    "pandas.Interval": LabelType(
        lambda span: (span.left, span.right, span.closed), lambda *ends: _pandas().Interval(*ends)
    ),
    "pandas.Period": LabelType(
        lambda period: (period.ordinal, period.freqstr),
        lambda ordinal, freq: _pandas().Period(ordinal=ordinal, freq=freq),
    ),
    "pandas.Timedelta": LabelType(
        lambda span: (span.asm8,), lambda span: _pandas().Timedelta(span)
    ),
    "pandas.Timestamp": LabelType(lambda stamp: (stamp.asm8, _zone_of(stamp)), _timestamp),
    "pathlib.Path": LabelType(_text, Path),
    "uuid.UUID": LabelType(_text, lambda text: import_module("uuid").UUID(text)),
}


def take_apart(label: object) -> tuple[str, tuple[Any, ...]] | None:
    """The name of its type and its parts, or None unless they rebuild something equal to it."""
    for kind in type(label).__mro__:
        name = f"{kind.__module__.partition('.')[0]}.{kind.__name__}"
        if name in LABEL_TYPES:
            parts = LABEL_TYPES[name].take_apart(label)
            return (name, parts) if LABEL_TYPES[name].build(*parts) == label else None
    return None
