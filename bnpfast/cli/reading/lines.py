"""A text file's records beside their line numbers, which DuckDB does not give.

Only the first records are read this way, unless a message or a table needs a later one's line.
"""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bnpfast.cli.outcomes import InputError

_LONGEST_CELL = 4_000_000  # DuckDB refuses a line of half this length


class Record(NamedTuple):
    line: int  # on which it starts
    cells: list[str]


def records(path: Path, delimiter: str, *, check_quotes: bool = False) -> Iterator[Record]:
    """An empty line is no record, here or to DuckDB."""
    csv.field_size_limit(_LONGEST_CELL)
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(
            file, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=check_quotes
        )
        line = 1
        try:
            for cells in reader:
                if cells:
                    yield Record(line, cells)
                line = reader.line_num + 1
        except csv.Error:
            if check_quotes:
                raise InputError(
                    f'line {line} has a quote (") that is not closed at the end of its cell; '
                    "close it or remove it"
                ) from None
