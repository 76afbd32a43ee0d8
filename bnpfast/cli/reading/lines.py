"""A text file's records beside their line numbers, which DuckDB does not give.

Only the first records are read this way, unless a field spans lines, or a message or a table needs
a later one's line.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

from bnpfast.cli.outcomes import InputError

_LONGEST_FIELD = 4_000_000  # DuckDB refuses a line of half this length
_PADDED_QUOTE = re.compile('" +')


class Record(NamedTuple):
    delimiter: str
    number: int  # from 0
    line: int  # on which it starts
    fields: list[str]


def records(path: Path, delimiter: str) -> Iterator[Record]:
    """An empty line is no record, here or to DuckDB."""
    with path.open(encoding="utf-8-sig", newline="") as file, suppress(InputError):
        yield from _parsed(file, delimiter, 1, strict=False)


def check_quotes(path: Path, delimiter: str, header_line: int, most_records: int | None) -> None:
    """A title may have any quotes, and spaces may follow a closing one."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = (_PADDED_QUOTE.sub('"', line) for line in islice(file, header_line - 1, None))
        parsed = _parsed(lines, delimiter, header_line, strict=True)
        for _, _, line, fields in islice(parsed, most_records):
            if any(_joins_rows(field, delimiter, len(fields)) for field in fields if "\n" in field):
                raise InputError(
                    f'line {line} has a lone quote (") as a field, which joins it to a later line; '
                    "if that is a ditto mark, write out what it stands for"
                )


def _joins_rows(field: str, delimiter: str, width: int) -> bool:
    """Between two ditto marks in a column lie whole rows' worth of delimiters."""
    is_bare = {field[0], field[-1]} <= {delimiter, "\n"}
    return is_bare and field.count(delimiter) == field.count("\n") * (width - 1)


def _parsed(lines: Iterable[str], delimiter: str, first: int, *, strict: bool) -> Iterator[Record]:
    csv.field_size_limit(_LONGEST_FIELD)
    reader = csv.reader(
        lines, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=strict
    )
    line, numbers = first, count()
    try:
        for fields in reader:
            if fields:
                yield Record(delimiter, next(numbers), line, fields)
            line = first + reader.line_num
    except csv.Error:
        raise InputError(
            f'line {line} has a quote (") that is not closed at the end of its field; close it or '
            "remove it"
        ) from None
