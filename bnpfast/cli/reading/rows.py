"""The rows to fit, with every field checked and nothing left out unasked."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, TypeAlias

import numpy as np
import pandas as pd

from bnpfast._base.arrays import AnyArray, IndexArray
from bnpfast._base.limits import Limit
from bnpfast._base.text import counted
from bnpfast.cli.outcomes import InputError, listed
from bnpfast.cli.reading.files import open_source
from bnpfast.cli.reading.names import folded, position, settle_similar, tidy
from bnpfast.cli.reading.sources import Fault, Source
from bnpfast.cli.reading.staging import MISSING_NUMBERS, Staged
from bnpfast.cli.reading.totals import are_totals, ends_in_a_total
from bnpfast.data.input.columns import Interval

# An option's lone "censored" column may have limits such as <5. In a "code", NA is missing unasked.
Kind: TypeAlias = Literal["number", "censored", "label", "code"]

_NUMERIC = ("number", "censored")
_OR_FOOTER = ", or --footer 1 if that row is not data"
_DOUBTFUL_LABELS = MISSING_NUMBERS - {"none", "-"}
_QUOTE_FAULTS = {
    Fault.STRAY_QUOTE: 'a quote (") that is not closed at the end of its field; close or remove it',
    Fault.DITTO_MARK: (
        'a lone quote (") as a field, which joins it to a later line; if that is a ditto mark, '
        "write out what it stands for"
    ),
}


@dataclass(frozen=True)
class Wanted:
    """A column that an option names."""

    option: str
    name: str
    kind: Kind
    most_labels: Limit | None = None
    may_be_open: bool = False  # so that a missing value is NaN, and a number may be infinite


@dataclass(frozen=True, eq=False)
class Rows:
    """Each column has the name that the file gives it."""

    columns: dict[Wanted, pd.Series]
    records: AnyArray
    unit: str
    first: int  # the line of record 0
    notes: Sequence[str] = ()
    sides: dict[str, AnyArray] = field(default_factory=dict)  # by option: -1 for <, and 1 for >

    def __len__(self) -> int:
        return len(self.records)

    def all_of(self, option: str) -> list[pd.Series]:
        return [column for wanted, column in self.columns.items() if wanted.option == option]

    def get(self, option: str) -> pd.Series | None:
        return next(iter(self.all_of(option)), None)

    def frame(self, *options: str) -> pd.DataFrame:
        """The options' columns side by side. Those of labels are categorical."""
        return pd.concat([column for option in options for column in self.all_of(option)], axis=1)

    def interval(self, option: str) -> pd.Series | Interval:
        """A "censored" column, which is plain if none of its fields is a limit."""
        (column,), sides = self.all_of(option), self.sides.get(option)
        if sides is None or not sides.any():
            return column
        return Interval(column.mask(sides < 0, -np.inf), column.mask(sides > 0, np.inf))

    def take(self, rows: AnyArray) -> Self:
        columns = {w: pd.Series(c.array[rows], name=c.name) for w, c in self.columns.items()}
        sides = {option: each[rows] for option, each in self.sides.items()}
        return replace(self, columns=columns, records=self.records[rows], sides=sides)

    def without(self, rows: IndexArray, reason: str) -> Self:
        is_kept = np.ones(len(self), bool)
        is_kept[rows] = False
        note = f"Dropped {counted(len(rows), 'row')} {reason}: {self.where(rows)}."
        return replace(self.take(is_kept), notes=[*self.notes, note])

    def lines(self, rows: IndexArray | slice) -> AnyArray:
        return self.records[rows].astype(np.int64) + self.first

    def required(self) -> list[pd.Series]:
        """The columns in which every row must have a value."""
        return [column for wanted, column in self.columns.items() if not wanted.may_be_open]

    def where(self, rows: IndexArray) -> str:
        """Such as "lines 3, 7 and 9"."""
        return f"{self.unit}{'s' * (len(rows) > 1)} {listed(self.lines(rows[:10]), len(rows))}"


def read_rows(options: Namespace, wanted: Sequence[Wanted]) -> Rows:
    with open_source(options, [column.name for column in wanted]) as source:
        return _Reader(source, wanted, options).read()


class _Reader:
    def __init__(self, source: Source, wanted: Sequence[Wanted], options: Namespace) -> None:
        self._source, self._options, self._positions = source, options, _positions(source, wanted)
        self._numbers = {w: k for w, k in self._positions.items() if w.kind in _NUMERIC}
        labels = [k for w, k in self._positions.items() if w not in self._numbers]
        self._staged = Staged(source, list(self._numbers.values()), labels, options)

    def read(self) -> Rows:
        source, staged = self._source, self._staged
        is_kept = ~staged.array("is_blank")
        records = np.flatnonzero(is_kept).astype(np.int32 if len(is_kept) < 2**31 else np.int64)
        records = records[: max(0, len(records) - (self._options.footer or 0))]
        notes = [staged.notation.note] if staged.notation.note else []
        rows = self._aligned(_not_empty(Rows({}, records, source.unit, source.first, notes)))
        for wanted, k in self._positions.items():
            read = self._read_numbers if wanted in self._numbers else self._read_labels
            values = read(rows, wanted, k)
            rows.columns[wanted] = pd.Series(values, name=tidy(source.header[k]), copy=False)
        rows = _not_empty(self._complete(self._without_totals(rows)))
        for wanted, column in rows.columns.items():
            if wanted.kind == "label":
                rows.columns[wanted] = settle_similar(column, self._options.similar_labels)
                self._refuse_doubtful_label(rows, rows.columns[wanted])
        return rows

    def _aligned(self, rows: Rows) -> Rows:
        """A delimiter too many or too few moves the fields after it into other columns."""
        faults, n_spare = (self._staged.array(name)[rows.records] for name in ("fault", "n_spare"))
        for fault, words in _QUOTE_FAULTS.items():
            if len(bad := np.flatnonzero(faults == fault)):
                raise InputError(f"{rows.where(bad[:1])} has {words}")
        header, is_long = self._source.header, faults == Fault.SURPLUS
        # An unquoted 1,500 adds a field at the end. That is empty if the last column is left blank.
        if len(header) - 1 not in self._positions.values():
            is_long |= n_spare > max(0, n_spare.min())
        if is_long.any():
            raise InputError(
                f"there are more fields than the header's {len(header)} on "
                f"{rows.where(np.flatnonzero(is_long))}; quote any field that holds the delimiter, "
                "as a decimal comma may, or pass --header-line, --delimiter or --row-names yes"
            )
        n_unnamed = next(k for k, name in enumerate(reversed(header)) if tidy(name))
        if not len(short := np.flatnonzero(n_spare < -n_unnamed)):
            return rows
        if len(short) == len(rows) and not self._options.short_rows:
            raise InputError(
                f"every row has fewer fields than the header's {len(header)}; correct the header, "
                "or pass --short-rows if the fields that they lack are the last ones"
            )
        note = f"Took the fields that are lacking on {rows.where(short)} to be the last ones."
        return replace(rows, notes=[*rows.notes, note])

    def _read_numbers(self, rows: Rows, wanted: Wanted, k: int) -> Any:
        """Dropping a field of text along with the missing ones could bias the fit."""
        staged = self._staged
        values = staged.numbers(k, may_be_infinite=wanted.may_be_open)[rows.records]
        if not np.isnan(values).any():
            return values
        is_text = staged.unreadable(k)[rows.records]
        is_lone = sum(other.option == wanted.option for other in self._positions) == 1
        if wanted.kind == "censored" and is_lone and is_text.any():
            limits, sides = (each[rows.records] for each in staged.limits(k))
            values[is_text], rows.sides[wanted.option] = limits[is_text], sides * is_text
        if len(bad := np.flatnonzero(is_text & np.isnan(values))):
            text, name = staged.text(k, int(rows.records[bad[0]])), tidy(self._source.header[k])
            fault = _not_a_number(int(bad[0]), len(rows))
            if wanted.option == "covariate" and np.isnan(values).all():
                fault = "is not a number; give a column of categories as --factor"
            fault = staged.notation.objection(text) or fault
            others = f" See also {rows.where(bad[1:])}." if len(bad) > 1 else ""
            raise InputError(
                f"{rows.where(bad[:1])}: {text!r:.60} in column {name!r:.60} {fault}.{others}"
            )
        return values

    def _read_labels(self, rows: Rows, wanted: Wanted, k: int) -> Any:
        if wanted.most_labels and len(rows) > wanted.most_labels.most:
            n_labels = self._staged.n_labels(k, rows.records)
            remedy = "give a column with fewer, or split the file"
            wanted.most_labels.require(n_labels, f"--{wanted.option} has", remedy)
        return self._staged.labels(k, may_be_na=wanted.kind == "label")[rows.records]

    def _refuse_doubtful_label(self, rows: Rows, column: pd.Series) -> None:
        """NA may be a missing value, or Namibia."""
        doubtful = _DOUBTFUL_LABELS - set(map(folded, self._options.keep_label))
        for label in column.cat.categories:
            if folded(label) in doubtful:
                raise InputError(
                    f"column {column.name!r:.60} has {label!r} on "
                    f"{rows.where(np.flatnonzero(column == label))}; pass --missing {label!r} and "
                    f"--drop-missing if that is a missing value, or --keep-label {label!r}"
                )

    def _complete(self, rows: Rows) -> Rows:
        gaps = {c.name: np.flatnonzero(c.isna()) for c in rows.required() if c.hasnans}
        if not gaps:
            return rows
        if not self._options.drop_missing:
            found = (
                f"column {name!r:.60} has no value on {rows.where(at)}" for name, at in gaps.items()
            )
            is_last = all(at[0] == len(rows) - 1 for at in gaps.values())
            remedy = "Fill it in, or pass --drop-missing" + _OR_FOOTER * is_last
            raise InputError(f"{'; '.join(found)}. {remedy}")
        return rows.without(np.unique(np.concatenate(list(gaps.values()))), "with a missing value")

    def _without_totals(self, rows: Rows) -> Rows:
        """A total that lacks a value is left to `_complete`, and so is never fitted either."""
        options, says_total = self._options, self._staged.array("says_total")[rows.records]
        is_whole = np.ones(len(rows), bool)
        for column in rows.required():
            is_whole &= column.notna().to_numpy()
        named = np.flatnonzero(says_total & is_whole)
        for column in (rows.columns[w] for w in self._numbers if options.totals != "keep"):
            values, name, last = column.to_numpy(), f"{column.name!r:.60}", len(rows) - 1
            is_footer = options.totals is None and list(named[:1]) in ([], [last])
            if len(named) and not is_footer and are_totals(values, says_total):
                if options.totals == "drop":
                    return rows.without(named, "of totals")
                raise InputError(
                    f"there seem to be totals on {rows.where(named)}, as {name} is the sum of "
                    "other rows there; pass --totals drop to leave them out, or --totals keep"
                )
            if options.footer is None and is_whole[-1] and ends_in_a_total(values, says_total[-1]):
                raise InputError(
                    f"{rows.where(np.array([last]))} looks like a total, as its {name} is the sum "
                    "of those above; pass --footer 1 to leave it out, or --footer 0 to fit it"
                )
        return rows


def _not_empty(rows: Rows) -> Rows:
    if len(rows) == 0:
        raise InputError("the file has a header but no complete row; give it some")
    return rows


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
