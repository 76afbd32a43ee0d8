"""A table as a relation for DuckDB, with a record for each line or row."""

import json
from abc import ABC, abstractmethod
from argparse import Namespace
from collections.abc import Collection, Iterator, Sequence
from enum import IntEnum
from itertools import islice
from pathlib import Path
from typing import TextIO

import pandas as pd

from bnpfast.cli.reading import quotes
from bnpfast.cli.reading.database import Database
from bnpfast.cli.reading.header import HEAD_ROWS, find_header

_LINES = """read_csv($path, columns = {line: 'VARCHAR'}, auto_detect = false, header = false,
    delim = '', quote = '', parallel = false, compression = 'none', hive_partitioning = false)"""


class Fault(IntEnum):
    NONE = 0
    SURPLUS = 1  # text beyond the header's last column
    STRAY_QUOTE = 2
    DITTO_MARK = 3


class Source(ABC):
    """The SQL fragments are over `relation`, and its records are counted from 0."""

    database: Database
    relation: str
    header: list[str]
    unit, first = "row", 1  # what a place in the file is called, and that of record 0
    header_remedy = ""  # for a column that is not found
    separator = ","  # between fields, which bears on the decimal mark
    with_fractions: Collection[int] = ()  # a workbook's columns, whose decimal mark is known
    is_blank, fault = "false", f"{Fault.NONE}"
    n_spare = "0"  # a record's fields, less the header's

    def number(self, column: int) -> str | None:
        """SQL for a column that holds numbers as such, to which no decimal mark applies."""
        return None

    @abstractmethod
    def text(self, column: int) -> str:
        """SQL for a column as text."""

    def words(self, labels: Sequence[int]) -> str:
        """SQL for the text in which a record may call itself a total."""
        return "line"

    def spelling(self, column: int, text: str) -> str:
        """A field as its author knows it."""
        return text.replace(quotes.LINE_BREAK, "\n")


class Parquet(Source):
    def __init__(self, path: Path) -> None:
        self.database = Database(path)
        file = "read_parquet($path, hive_partitioning = false)"
        described = self.database.run(f"DESCRIBE FROM {file}").fetchall()
        self._types = [row[1].partition("(")[0] for row in described]
        self.header = list(self._names())
        self.relation = f"{file} AS file({', '.join(f'c{k}' for k in range(len(self._types)))})"
        query = "SELECT value FROM parquet_kv_metadata($path) WHERE key = 'pandas'"
        saved = [json.loads(value)["columns"] for (value,) in self.database.run(query).fetchall()]
        by_name = {column.get("field_name"): column for columns in saved for column in columns}
        self._pandas = [by_name.get(name, {}) for name in self.header]

    def _names(self) -> Iterator[str]:
        """The file's own, since DuckDB renames a column y that follows a column Y."""
        _, *fields = self.database.run(
            "SELECT name, coalesce(num_children, 0) FROM parquet_schema($path)"
        ).fetchall()
        n_nested = 0
        for name, n_children in fields:
            if n_nested == 0:
                yield name
            n_nested = max(0, n_nested - 1) + n_children

    def _period(self, column: int) -> str | None:
        """pandas stores a period as a count from 1970, and notes its length apart."""
        kind = self._pandas[column].get("numpy_type", "")
        return kind[len("period[") : -1] if kind.startswith("period[") else None

    def number(self, column: int) -> str | None:
        """By way of its text, a FLOAT's 0.1 does not become 0.10000000149."""
        kind = self._types[column]
        if self._period(column):
            return "NULL::DOUBLE"
        if kind in ("FLOAT", "DECIMAL"):
            return f"TRY_CAST(c{column}::VARCHAR AS DOUBLE)"
        return f"c{column}::DOUBLE" if kind in ("DOUBLE", "BIGINT", "INTEGER") else None

    def text(self, column: int) -> str:
        is_real = self._types[column] in ("FLOAT", "DOUBLE")
        return f"nullif(c{column}, 'NaN')::VARCHAR" if is_real else f"c{column}::VARCHAR"

    def words(self, labels: Sequence[int]) -> str:
        texts = "".join(f", c{k}" for k in labels if self._types[k] == "VARCHAR")
        return f"concat_ws(' ', ''{texts})"

    def spelling(self, column: int, text: str) -> str:
        if text and (period := self._period(column)):
            return str(pd.Period(ordinal=int(text), freq=period))
        if text and (zone := (self._pandas[column].get("metadata") or {}).get("timezone")):
            return str(pd.Timestamp(text).tz_convert(zone))
        return text


class Text(Source):
    """Its rows are copied to `copy` without their quotes."""

    unit = "line"
    header_remedy = "If those are not its columns, pass --delimiter, --header-line or --encoding."

    def __init__(self, file: TextIO, copy: Path, wanted: Sequence[str], options: Namespace) -> None:
        head = [file.readline().removeprefix("\ufeff")]
        head += islice(file, (options.header_line or 0) + 3 * HEAD_ROWS)
        delimiter, names, start, has_row_names = find_header(head, wanted, options)
        self.header, self.first = ["", *names] if has_row_names else names, start + 1
        width = len(self.header)
        with copy.open("w", encoding="utf-8", newline="") as plain:
            plain.writelines(quotes.unquoted_blocks("".join(head[start:]), file, delimiter, width))
        self.database = Database(copy)
        self.database.parameters["spaces"] += quotes.BETWEEN + quotes.LINE_BREAK
        self.separator = delimiter if width > 1 else ""
        self.relation = f"""(SELECT line, string_split(line, '{quotes.BETWEEN}') AS fields
            FROM (SELECT coalesce(line, '') AS line FROM {_LINES}))"""
        self.is_blank, self.n_spare = "trim(line, $spaces) = ''", f"len(fields) - {width}"
        self.fault = f"""CASE WHEN contains(line, '{quotes.STRAY_QUOTE}') THEN {Fault.STRAY_QUOTE}
            WHEN contains(line, '{quotes.DITTO_MARK}') THEN {Fault.DITTO_MARK}
            WHEN len(fields) <= {width} THEN {Fault.NONE}
            WHEN trim(array_to_string(fields[{width + 1}:], ''), $spaces) = '' THEN {Fault.NONE}
            ELSE {Fault.SURPLUS} END"""

    def text(self, column: int) -> str:
        return f"fields[{column + 1}]"
