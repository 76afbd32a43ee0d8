"""A file as a relation with columns c0, c1 and so on, and the way from a record to its line."""

import gzip
import shutil
import zlib
from abc import ABC, abstractmethod
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
from numpy.typing import NDArray

from bnpfast.cli.outcomes import InputError
from bnpfast.cli.reading.database import Database, first_line
from bnpfast.cli.reading.lines import Record, check_quotes, records
from bnpfast.cli.reading.names import matches, tidy

_DELIMITERS = ";,\t|"  # a lone column gets the first, so that it may have decimal commas
_HEAD_RECORDS = 100
_CHECKED_RECORDS = 100_000  # stray quotes are typed by hand, or else are all through a file
_COPIED_AT_ONCE = 1 << 20
# DuckDB's sniffer is off: it can skip rows as comments or a preamble, and split at decimal commas.
# An empty field is '', and one that a short row lacks is NULL.
_DIALECT = """auto_detect = false, header = false, delim = $delimiter, quote = '"', escape = '"',
    nullstr = chr(1), null_padding = true, strict_mode = false, parallel = false,
    compression = 'none', hive_partitioning = false"""


class Shape(IntEnum):
    """A record's fields, against the header's."""

    SHORT = 0
    FULL = 1
    PADDED = 2  # with further fields that are empty
    LONG = 3


class Source(ABC):
    """The SQL fragments are over `relation`, and its records are counted from 0."""

    unit: str  # what a place in the file is called
    relation: str
    header: list[str]
    n_leading = 0  # records that come before the data
    header_remedy = ""  # for a column that is not found
    has_semicolons = False
    is_blank = spans_lines = "false"
    shape = f"{Shape.FULL}"

    def __init__(self, database: Database) -> None:
        self.database = database

    @abstractmethod
    def places(self, n_records: int) -> NDArray[np.int64]:
        """Where each of the first records is, counted from 1."""

    def check_quotes(self, *, in_full: bool) -> None:  # noqa: B027 (only text has any)
        """DuckDB lets a stray quote cut its field short, or swallow the rows after it."""

    def number(self, column: int) -> str | None:
        """SQL for a column that holds numbers as such, to which no decimal mark applies."""
        return None


class Parquet(Source):
    unit = "row"

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        file = "read_parquet($path, hive_partitioning = false)"
        self._types = [row[1] for row in database.run(f"DESCRIBE FROM {file}").fetchall()]
        self.header = list(self._names())
        self.relation = f"{file} AS file({', '.join(f'c{k}' for k in range(len(self._types)))})"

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

    def places(self, n_records: int) -> NDArray[np.int64]:
        return np.arange(1, n_records + 1)

    def number(self, column: int) -> str | None:
        """By way of its text, a FLOAT's 0.1 does not become 0.10000000149."""
        kind = self._types[column].partition("(")[0]
        if kind in ("FLOAT", "DECIMAL"):
            return f"TRY_CAST(c{column}::VARCHAR AS DOUBLE)"
        return f"c{column}::DOUBLE" if kind in ("DOUBLE", "BIGINT", "INTEGER") else None


class Csv(Source):
    """Its header is the first row that, under one of the delimiters, has the wanted names."""

    unit = "line"
    header_remedy = "If those are not its columns, pass --delimiter, --header-line or --encoding."

    def __init__(
        self, database: Database, path: Path, wanted: Sequence[str], options: Namespace
    ) -> None:
        super().__init__(database)
        self._path = path
        delimiters = options.delimiter or _DELIMITERS
        rows = [row for each in delimiters for row in self._head(each, options.header_line)]
        if not rows:
            where = "" if options.header_line is None else f" at line {options.header_line}"
            raise InputError(f"the file is empty{where}; give one with a header and rows")
        header = max(rows, key=lambda row: _fitness(row, wanted))
        self.header, self.n_leading = header.fields, header.number + 1
        self._header_line = header.line
        self._delimiter = database.parameters["delimiter"] = header.delimiter
        self.has_semicolons = header.delimiter == ";" and len(header.fields) > 1
        self._describe(len(header.fields))

    def _head(self, delimiter: str, line: int | None) -> Iterator[Record]:
        head = islice(records(self._path, delimiter), _HEAD_RECORDS if line is None else line)
        return (row for row in head if any(map(tidy, row.fields)) and line in (None, row.line))

    def _describe(self, width: int) -> None:
        """Two spare columns catch fields beyond the header, which would be cut off in silence."""
        fields = [f"c{k}" for k in range(width + 2)]
        types = ", ".join(f"{field}: 'VARCHAR'" for field in fields)
        self.relation = f"read_csv($path, columns = {{{types}}}, {_DIALECT})"
        self.is_blank = f"trim(concat({', '.join(fields)}), $spaces) = ''"
        if width == 1:  # pandas writes a lone column's missing value as ""
            self.is_blank += " AND c0 <> ''"
        self.shape = f"""CASE WHEN {fields[width - 1]} IS NULL THEN {Shape.SHORT}
            WHEN {fields[width]} IS NULL THEN {Shape.FULL}
            WHEN trim(concat({", ".join(fields[width:])}), $spaces) = '' THEN {Shape.PADDED}
            ELSE {Shape.LONG} END"""
        self.spans_lines = " OR ".join(f"contains({field}, chr(10))" for field in fields[:width])

    def places(self, n_records: int) -> NDArray[np.int64]:
        first = islice(records(self._path, self._delimiter), n_records)
        return np.fromiter((record.line for record in first), np.int64)

    def check_quotes(self, *, in_full: bool) -> None:
        most = None if in_full else _CHECKED_RECORDS
        check_quotes(self._path, self._delimiter, self._header_line, most)


def _fitness(row: Record, wanted: Sequence[str]) -> tuple[int, int, int]:
    """With none of the names anywhere, the widest row is the likeliest header to show the user."""
    n_found, width = sum(bool(matches(name, row.fields)) for name in wanted), len(row.fields)
    return (n_found, -row.number, width) if n_found else (0, width, -row.number)


@contextmanager
def open_source(options: Namespace, wanted: Sequence[str]) -> Iterator[Source]:
    """Whatever DuckDB cannot read, then or later, is reported as bad input."""
    path = _checked_file(options.file)
    is_parquet = (options.format or path.suffix.lower()[1:]) in ("parquet", "pq")
    with TemporaryDirectory() as scratch:
        if not is_parquet:
            path = _plain_copy(path, options.encoding, Path(scratch, "plain.csv"))
        database = Database(path)
        try:
            yield Parquet(database) if is_parquet else Csv(database, path, wanted, options)
        except duckdb.OutOfMemoryException as error:
            raise MemoryError from error
        except duckdb.Error as error:
            raise _unreadable(error, is_parquet) from None
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # what DuckDB makes of Ctrl-C
                raise KeyboardInterrupt from None
            raise
        finally:
            database.close()


def _checked_file(path: Path) -> Path:
    try:
        if path.is_file():
            path.open("rb").close()
            return path
        path.stat()
    except OSError as error:
        raise InputError(
            f"cannot read {str(path)!r}: {error.strerror}; give a local file"
        ) from None
    raise InputError(f"{str(path)!r} is a directory or a stream; give one ordinary file")


def _plain_copy(path: Path, encoding: str, copy: Path) -> Path:
    """In UTF-8, with one kind of line end. Given two, DuckDB can lose a line's first digit."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with (
            opener(path, "rt", encoding=encoding) as text,
            copy.open("w", encoding="utf-8", newline="") as plain,
        ):
            shutil.copyfileobj(text, plain, _COPIED_AT_ONCE)
    except UnicodeError:
        raise InputError(
            f"the file is not {encoding.upper()} text. Pass its --encoding (cp1252 or utf-16 from "
            "Windows) or --format parquet, or save a spreadsheet as CSV"
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"the file is cut short or not gzip ({error}); check it") from None
    return copy


def _unreadable(error: duckdb.Error, is_parquet: bool) -> InputError:
    if is_parquet:
        fault, remedy = "is damaged or not Parquet", "for text, pass --format csv"
    else:
        fault, remedy = "cannot be read as CSV", "check its quotes and --delimiter"
    return InputError(f"the file {fault} ({first_line(error)}); {remedy}")
