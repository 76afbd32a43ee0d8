"""The rows to fit, with every field checked and nothing left out unasked."""

import re
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnpfast._base.arrays import AnyArray, IndexArray
from bnpfast._base.text import counted
from bnpfast.cli.outcomes import InputError, listed
from bnpfast.cli.reading.names import position, settle_similar, tidy
from bnpfast.cli.reading.sources import Shape, Source, open_source
from bnpfast.cli.reading.staging import Staged

Kind: TypeAlias = Literal["number", "label", "code"]

_OR_FOOTER = ", or --footer 1 if that row is not data"
_TOTAL = re.compile(r"\b(totals?|sum)\b", re.IGNORECASE)
_FEWEST_FOR_A_BARE_TOTAL = 20  # rows; among fewer, one may be the sum of the rest by chance


@dataclass(frozen=True)
class Wanted:
    """A column that an option names. In a "code", unlike a "label", NA is missing."""

    option: str
    name: str
    kind: Kind


@dataclass(frozen=True, eq=False)
class Rows:
    """Each column has the name that the file gives it."""

    columns: dict[Wanted, pd.Series]
    records: AnyArray
    unit: str
    places: Callable[[int], NDArray[np.int64]]
    notes: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.records)

    def all_of(self, option: str) -> list[pd.Series]:
        return [column for wanted, column in self.columns.items() if wanted.option == option]

    def get(self, option: str) -> pd.Series | None:
        return next(iter(self.all_of(option)), None)

    def take(self, rows: AnyArray) -> Self:
        columns = {w: pd.Series(c.array[rows], name=c.name) for w, c in self.columns.items()}
        return replace(self, columns=columns, records=self.records[rows])

    def lines(self, rows: IndexArray | slice) -> NDArray[np.int64]:
        records = self.records[rows]
        return self.places(int(records.max()) + 1).take(records)

    def where(self, rows: IndexArray) -> str:
        """Such as "lines 3, 7 and 9"."""
        return f"{self.unit}{'s' * (len(rows) > 1)} {listed(self.lines(rows[:10]), len(rows))}"


@contextmanager
def reading(options: Namespace, wanted: Sequence[Wanted]) -> Iterator[Rows]:
    """The file stays at hand, so that a later message can name a line."""
    with open_source(options, [column.name for column in wanted]) as source:
        rows = _Reader(source, wanted, options).read()
        source.database.close()  # frees the staged copy
        yield rows


class _Reader:
    def __init__(self, source: Source, wanted: Sequence[Wanted], options: Namespace) -> None:
        self._source, self._options, self._positions = source, options, _positions(source, wanted)
        self._numbers = {w: k for w, k in self._positions.items() if w.kind == "number"}
        labels = [k for w, k in self._positions.items() if w.kind != "number"]
        self._staged = Staged(source, list(self._numbers.values()), labels, options)

    def read(self) -> Rows:
        rows = self._aligned(self._body())
        for wanted, k in self._numbers.items():
            if rows.columns[wanted].hasnans:
                self._refuse_text(rows, k, rows.columns[wanted].name)
        rows = self._complete(rows)
        if len(rows) == 0:
            raise InputError("the file has a header but no complete row; give it some")
        if self._options.footer is None:
            self._refuse_total(rows)
        for wanted, column in rows.columns.items():
            if wanted.kind == "label":
                rows.columns[wanted] = settle_similar(column, self._options.similar_labels)
        return rows

    def _body(self) -> Rows:
        """Without the header and what is above it, blank rows and the footer."""
        source, staged = self._source, self._staged
        is_kept = ~staged.array("is_blank")
        source.check_quotes(in_full=staged.array("coalesce(bool_or(spans_lines), false)")[0])
        is_kept[: source.n_leading] = False
        records = np.flatnonzero(is_kept).astype(np.int32 if len(is_kept) < 2**31 else np.int64)
        records = records[: max(0, len(records) - (self._options.footer or 0))]
        columns = {wanted: self._column(wanted, records) for wanted in self._positions}
        notes = [staged.notation.note] if staged.notation.note else []
        return Rows(columns, records, source.unit, _remembering(source.places), notes)

    def _column(self, wanted: Wanted, records: AnyArray) -> pd.Series:
        k, staged = self._positions[wanted], self._staged
        values: Any = (
            staged.numbers(k)
            if wanted.kind == "number"
            else staged.labels(k, may_be_na=wanted.kind == "label")
        )
        return pd.Series(values[records], name=tidy(self._source.header[k]), copy=False)

    def _aligned(self, rows: Rows) -> Rows:
        """A delimiter too many or too few moves the fields after it into other columns."""
        shapes, width = self._staged.array("shape")[rows.records], len(self._source.header)
        is_uneven = bool((shapes != shapes[:1]).any())
        # An unquoted 1,500 adds a field at the end. That is empty if the last column is left blank.
        may_hide_a_shift = is_uneven and width - 1 not in self._positions.values()
        long = np.flatnonzero(shapes >= (Shape.PADDED if may_hide_a_shift else Shape.LONG))
        if len(long):
            raise InputError(
                f"there are more fields than the header's {width} on {rows.where(long)}; quote any "
                "field that holds the delimiter, as a decimal comma may, or pass --header-line or "
                "--delimiter"
            )
        if is_uneven and len(short := np.flatnonzero(shapes == Shape.SHORT)):
            note = f"Took the fields that are lacking on {rows.where(short)} to be the last ones."
            return replace(rows, notes=[*rows.notes, note])
        return rows

    def _refuse_text(self, rows: Rows, column: int, name: object) -> None:
        """Dropping a field such as "<5" along with the missing ones would bias the fit."""
        if len(bad := np.flatnonzero(self._staged.unreadable(column)[rows.records])):
            text = self._staged.text(column, int(rows.records[bad[0]]))
            fault = self._staged.notation.objection(text) or _not_a_number(int(bad[0]), len(rows))
            others = f" See also {rows.where(bad[1:])}." if len(bad) > 1 else ""
            raise InputError(
                f"{rows.where(bad[:1])}: {text!r:.60} in column {name!r:.60} {fault}.{others}"
            )

    def _complete(self, rows: Rows) -> Rows:
        gaps = {c.name: np.flatnonzero(c.isna()) for c in rows.columns.values() if c.hasnans}
        if not gaps:
            return rows
        if not self._options.drop_missing:
            found = (
                f"column {name!r:.60} has no value on {rows.where(at)}" for name, at in gaps.items()
            )
            is_last = all(at[0] == len(rows) - 1 for at in gaps.values())
            remedy = "Fill it in, or pass --drop-missing" + _OR_FOOTER * is_last
            raise InputError(f"{'; '.join(found)}. {remedy}")
        is_kept = np.ones(len(rows), bool)
        is_kept[np.concatenate(list(gaps.values()))] = False
        dropped = np.flatnonzero(~is_kept)
        note = (
            f"Dropped {counted(len(dropped), 'row')} with a missing value: {rows.where(dropped)}."
        )
        return replace(rows.take(is_kept), notes=[*rows.notes, note])

    def _refuse_total(self, rows: Rows) -> None:
        """A spreadsheet's row of totals would pass for one wild measurement."""
        for wanted in self._numbers:
            values = rows.columns[wanted].to_numpy()
            others, last = values[:-1], values[-1]
            with np.errstate(over="ignore", invalid="ignore"):
                if len(others) < 2 or last == 0 or not np.isclose(others.sum(), last, 1e-3, 0):
                    continue
            is_wild = len(others) >= _FEWEST_FOR_A_BARE_TOTAL and abs(last) > np.abs(others).max()
            if is_wild or any(map(_TOTAL.search, self._staged.fields(int(rows.records[-1])))):
                raise InputError(
                    f"{rows.where(np.array([len(others)]))} looks like a total, as its "
                    f"{rows.columns[wanted].name!r:.60} is the sum of those above; pass --footer 1 "
                    "to leave it out, or --footer 0 to fit it"
                )


def _positions(source: Source, wanted: Sequence[Wanted]) -> dict[Wanted, int]:
    users: dict[int, Wanted] = {}
    for column in wanted:
        k = position(column.name, source.header, source.header_remedy)
        if k in users:
            raise InputError(
                f"--{users[k].option} and --{column.option} both name {column.name!r:.60}; give "
                "different columns"
            )
        users[k] = column
    return {column: k for k, column in users.items()}


def _not_a_number(row: int, n_rows: int) -> str:
    remedy = "correct it, or name it with --missing and pass --drop-missing"
    return f"is not a finite number; {remedy}{_OR_FOOTER * (row == n_rows - 1)}"


def _remembering(places: Callable[[int], NDArray[np.int64]]) -> Callable[[int], NDArray[np.int64]]:
    """Finding lines takes a pass over the file, and every level of --by may ask."""
    remembered = cache(places)
    return lambda n_records: remembered(1 << n_records.bit_length())
