"""One pass over the file, into a table that has a row for each record."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bnpfast._base.arrays import AnyArray, BoolArray, FloatArray
from bnpfast.cli.reading.names import categorical, folded, tidy
from bnpfast.cli.reading.numbers import notation_of
from bnpfast.cli.reading.sources import Source

MISSING_NUMBERS = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", ".", "-"})
_SAMPLED_RECORDS = 5000


class Staged:
    """Column k is text in t{k}. Numbers are in n{k}, and keep their text only if it is not one."""

    def __init__(
        self, source: Source, numbers: Sequence[int], labels: Sequence[int], options: Namespace
    ) -> None:
        self._source, self._run = source, source.database.run
        self._missing = {"", *map(folded, options.missing)}
        samples = [self._sample(k) for k in numbers if source.number(k) is None]
        self.notation = notation_of(samples, options.decimal, source.has_semicolons)
        kept = [f"coalesce(c{k}::VARCHAR, '') AS t{k}" for k in labels]
        for k in numbers:
            unread = f"CASE WHEN isfinite(n{k}) THEN NULL ELSE coalesce(c{k}::VARCHAR, '') END"
            kept += [f"n{k}", f"{unread} AS t{k}"]
        parsed = ", ".join(f"{self._number(k)} AS n{k}" for k in numbers)
        self._run(
            f"""CREATE TABLE staged AS SELECT {", ".join(kept)},
                CASE WHEN n{numbers[0]} IS NULL THEN {source.is_blank} ELSE false END AS is_blank,
                ({source.shape})::TINYINT AS shape, {source.spans_lines} AS spans_lines
            FROM (SELECT *, {parsed} FROM {source.relation})"""
        )

    def _sample(self, column: int) -> list[str]:
        query = f"SELECT c{column}::VARCHAR FROM {self._source.relation} LIMIT $n OFFSET $leading"
        fields = self._run(query, n=_SAMPLED_RECORDS, leading=self._source.n_leading).fetchall()
        return [tidy(field or "") for (field,) in fields]

    def _number(self, column: int) -> str:
        return self._source.number(column) or self.notation.parse(f"c{column}::VARCHAR")

    def array(self, expression: str, **parameters: Any) -> AnyArray:
        query = f"SELECT {expression} AS x FROM staged"
        return np.asarray(self._run(query, **parameters).fetchnumpy()["x"])

    def numbers(self, column: int) -> FloatArray:
        """NaN where there is no finite number, or one that stands for a missing value."""
        values = self.array(f"CASE WHEN isfinite(n{column}) THEN n{column} ELSE 'NaN' END")
        for text in self._missing - {""}:
            (code,) = self._run(f"SELECT {self.notation.parse('$text')}", text=text).fetchall()[0]
            values[values == code] = np.nan
        return values

    def unreadable(self, column: int) -> BoolArray:
        """Where the text is neither a finite number nor a way to write a missing one."""
        query = f"lower(trim(t{column}, $spaces)) NOT IN (SELECT unnest($missing))"
        missing = sorted(MISSING_NUMBERS | self._missing)
        return self.array(f"t{column} IS NOT NULL AND {query}", missing=missing)

    def text(self, column: int, record: int) -> str:
        query = f"SELECT t{column} FROM staged WHERE rowid = $record"
        return tidy(self._run(query, record=record).fetchall()[0][0])

    def labels(self, column: int, *, may_be_na: bool) -> "pd.Categorical[str]":
        """An enumeration numbers the texts without a Python object for each row."""
        self._run(f"CREATE TYPE e{column} AS ENUM (SELECT DISTINCT t{column} FROM staged)")
        ((texts,),) = self._run(f"SELECT enum_range(NULL::e{column})").fetchall()
        missing = self._missing if may_be_na else self._missing | MISSING_NUMBERS
        return categorical(texts, self.array(f"enum_code(t{column}::e{column})"), missing)

    def fields(self, record: int) -> list[str]:
        """All of a record's, by another pass over the file."""
        query = f"SELECT COLUMNS(*)::VARCHAR FROM {self._source.relation} LIMIT 1 OFFSET $record"
        fields = self._run(query, record=record).fetchall()[0]
        return [tidy(field or "") for field in fields[: len(self._source.header)]]
