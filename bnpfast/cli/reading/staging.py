"""One pass over the file, into a table that has a row for each record."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bnpfast._base.arrays import AnyArray, BoolArray, FloatArray
from bnpfast.cli.reading.names import categorical, folded, tidy
from bnpfast.cli.reading.numbers import LIMIT, Notation, notation_of
from bnpfast.cli.reading.sources import Source

MISSING_NUMBERS = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", ".", "-"})
_SAMPLED_FIELDS = 5000
_TOTAL = r"(?i)\b(sub)?totals?\b|\bsum\b"


class Staged:
    """Column k is text in t{k}. Numbers are in n{k}, and keep their text only if it is not one."""

    def __init__(
        self, source: Source, numbers: Sequence[int], labels: Sequence[int], options: Namespace
    ) -> None:
        self._source, self._run = source, source.database.run
        self._missing = {"", *map(folded, options.missing)}
        self.notation = self._notation([k for k in numbers if not source.number(k)], options)
        kept = [f"coalesce({source.text(k)}, '') AS t{k}" for k in labels]
        for k in numbers:
            unread = f"CASE WHEN isfinite(n{k}) THEN NULL ELSE coalesce({source.text(k)}, '') END"
            kept += [f"n{k}", f"{unread} AS t{k}"]
        parsed = ", ".join(
            f"{source.number(k) or self.notation.parse(source.text(k))} AS n{k}" for k in numbers
        )
        self._run(
            f"""CREATE TABLE staged AS SELECT {", ".join(kept)},
                CASE WHEN n{numbers[0]} IS NULL THEN {source.is_blank} ELSE false END AS is_blank,
                least(greatest({source.n_spare}, -32000), 32000)::SMALLINT AS n_spare,
                ({source.fault})::TINYINT AS fault,
                regexp_matches({source.words(labels)}, '{_TOTAL}') AS says_total
            FROM (SELECT *, {parsed} FROM {source.relation})"""
        )

    def _notation(self, columns: Sequence[int], options: Namespace) -> Notation:
        if options.decimal or any(k in self._source.with_fractions for k in columns):
            return Notation("," if options.decimal == "comma" else ".", bool(options.decimal))
        marked = {k: texts for k in columns if (texts := self._sample(k, r"\d[.,]|[.,]\d"))}
        return notation_of(
            [text for texts in marked.values() for text in texts],
            self._source.separator,
            lambda: any(self._sample(k, r"^[^.,]*\d[^.,]*$") for k in marked),
        )

    def _sample(self, column: int, pattern: str) -> list[str]:
        text, relation = self._source.text(column), self._source.relation
        query = f"SELECT {text} AS x FROM {relation} WHERE regexp_matches(x, $pattern) LIMIT $n"
        return [tidy(x) for (x,) in self._run(query, pattern=pattern, n=_SAMPLED_FIELDS).fetchall()]

    def array(self, expression: str, **parameters: Any) -> AnyArray:
        query = f"SELECT {expression} AS x FROM staged"
        return np.asarray(self._run(query, **parameters).fetchnumpy()["x"])

    def numbers(self, column: int, *, may_be_infinite: bool) -> FloatArray:
        """NaN where there is no number, or one that stands for a missing value."""
        values = self.array(f"coalesce(n{column}, 'NaN')")
        if not may_be_infinite:
            values[np.isinf(values)] = np.nan
        for text in self._missing - {""}:
            (code,) = self._run(f"SELECT {self.notation.parse('$text')}", text=text).fetchall()[0]
            values[values == code] = np.nan
        return values

    def unreadable(self, column: int) -> BoolArray:
        """Where the text is neither a finite number nor a way to write a missing one."""
        query = f"lower(trim(t{column}, $spaces)) NOT IN (SELECT unnest($missing))"
        missing = sorted(MISSING_NUMBERS | self._missing)
        return self.array(f"t{column} IS NOT NULL AND {query}", missing=missing)

    def limits(self, column: int) -> tuple[FloatArray, AnyArray]:
        """The number in each field such as <5, or else NaN; and -1 for below it or 1 for above."""
        text = f"trim(t{column}, $spaces)"
        number = self.notation.parse(f"regexp_replace({text}, $limit, '')")
        is_limit = f"regexp_matches({text}, $limit) AND isfinite({number})"
        values = self.array(f"CASE WHEN {is_limit} THEN {number} ELSE 'NaN' END", limit=LIMIT)
        return values, self.array(f"if({text}[1] IN ('<', '\u2264'), -1, 1)::TINYINT")

    def text(self, column: int, record: int) -> str:
        query = f"SELECT t{column} FROM staged WHERE rowid = $record"
        return tidy(self._source.spelling(column, self._run(query, record=record).fetchall()[0][0]))

    def n_labels(self, column: int, records: AnyArray) -> int:
        """Of those up to the last of `records`, with no Python object for any."""
        text = f"CASE WHEN rowid <= $last THEN nullif(t{column}, '') END"
        return int(self.array(f"count(DISTINCT {text})", last=int(records[-1]))[0])

    def labels(self, column: int, *, may_be_na: bool) -> "pd.Categorical[str]":
        """An enumeration numbers the texts without a Python object for each row."""
        self._run(f"CREATE TYPE e{column} AS ENUM (SELECT DISTINCT t{column} FROM staged)")
        ((stored,),) = self._run(f"SELECT enum_range(NULL::e{column})").fetchall()
        texts = [self._source.spelling(column, text) for text in stored]
        missing = self._missing if may_be_na else self._missing | MISSING_NUMBERS
        return categorical(texts, self.array(f"enum_code(t{column}::e{column})"), missing)
