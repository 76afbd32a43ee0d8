"""Which rows are events, by the texts in a column of codes."""

import re
from argparse import Namespace

import numpy as np
import pandas as pd

from bnpfast._base.arrays import BoolArray
from bnpfast._base.text import counted
from bnpfast.cli.outcomes import InputError, listed
from bnpfast.cli.reading.names import folded
from bnpfast.cli.reading.rows import Rows
from bnpfast.cli.reading.staging import MISSING_NUMBERS

_EVENTS, _CENSORINGS = {"1", "true", "t", "yes", "y"}, {"0", "false", "f", "no", "n"}
_BLANK = ""


class EventCodes:
    """Reads the column of --event or, without one, that of --cause."""

    def __init__(self, options: Namespace) -> None:
        self.option = "cause" if options.event is None else "event"
        self._named = {"event-is": options.event_is or [], "censored-is": options.censored_is or []}
        self._events, self._censorings = ({*map(_code, texts)} for texts in self._named.values())
        if both := self._events & self._censorings:
            raise ValueError(f"event-is and --censored-is both name {min(both)!r:.60}; choose one")

    @property
    def allows_blanks(self) -> bool:
        return _BLANK in self._events | self._censorings

    def events(self, rows: Rows) -> BoolArray:
        (column,) = rows.all_of(self.option)
        is_event = [self._is_event(_code(text)) for text in [*column.cat.categories, _BLANK]]
        return np.asarray(np.array(is_event)[column.cat.codes.to_numpy()])

    def _is_event(self, code: str) -> bool:
        if self._events:
            return code in self._events
        if self._censorings or self.option == "cause":
            return code not in (self._censorings or _CENSORINGS)
        return code in _EVENTS

    def check(self, rows: Rows) -> None:
        (column,) = rows.all_of(self.option)
        texts = _texts(column)
        codes, name, known = {*map(_code, texts), _BLANK}, f"{column.name!r:.60}", _listed(texts)
        for option, given in self._named.items():
            for text in (text for text in given if _code(text) not in codes):
                raise InputError(f"--{option} is {text!r:.60}, but column {name} has only {known}")
        if self._events and self._censorings:
            complaint = "is neither an --event-is nor a --censored-is; correct it, or name it"
            _require(rows, column, self._events | self._censorings, complaint)
        elif self._censorings:
            complaint = "usually marks a censored row; name it with --censored-is or --event-is"
            _require(rows, column, codes - (_CENSORINGS - self._censorings), complaint)
        elif not self._events and self.option == "event":
            complaint = (
                f"is neither 1 nor 0; correct it, or say which of {known} marks an event with "
                "--event-is, or give the column as --cause if it tells competing causes apart"
            )
            _require(rows, column, _EVENTS | _CENSORINGS, complaint)
        elif not self._events and not codes & _CENSORINGS:
            raise InputError(
                f"column {name} has no 0 for a censored row; say which of {known} marks one with "
                "--censored-is, or pass --censored-is '' if such a row would be empty"
            )

    def notes(self, rows: Rows) -> list[str]:
        """Says what became of the texts that no option names."""
        (column,) = rows.all_of(self.option)
        plain = _CENSORINGS if self._events else _EVENTS
        others = [
            x for x in _texts(column) if _code(x) not in self._events | self._censorings | plain
        ]
        if not others or (self.option == "cause" and not self._events):
            return []
        counts = column.value_counts()
        each = (f"{text!r:.60} ({counted(counts[text], 'row')})" for text in others)
        taken = f"In column {column.name!r:.60}, took {listed(each, len(others))}"
        if not self._events:
            return [f"{taken} as the event."] if self._censorings else []
        return [
            f"{taken} as censored. If that hides a competing event, such as a death of another "
            "cause, one minus survival overstates the incidence: give the column as --cause, with "
            "--censored-is and no --event-is."
        ]


def _require(rows: Rows, column: pd.Series, codes: set[str], complaint: str) -> None:
    for text in (text for text in _texts(column) if _code(text) not in codes):
        where = rows.where(np.flatnonzero(column == text)[:1])
        raise InputError(f"{where}: {text!r:.60} in column {column.name!r:.60} {complaint}")


def _texts(column: pd.Series) -> list[str]:
    return list(column.cat.remove_unused_categories().cat.categories)


def _listed(texts: list[str]) -> str:
    return listed((f"{text!r:.60}" for text in texts), len(texts)) if texts else "empty fields"


def _code(text: str) -> str:
    """A column of numbers may have been saved as 1.0 or 1,00."""
    code = re.sub(r"(?<=\d)[.,]0+(e[-+]?0+)?$", "", folded(text))
    return _BLANK if code in MISSING_NUMBERS else code
