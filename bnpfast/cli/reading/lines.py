"""A text file's records beside their line numbers, which DuckDB does not give.

Only the first records are read this way, unless a cell spans lines, or a message or a table needs
a later one's line.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from bnpfast.cli.outcomes import InputError

_LONGEST_CELL = 4_000_000  # DuckDB refuses a line of half this length
_PADDED_QUOTE = re.compile('" +')


class Record(NamedTuple):
    line: int  # on which it starts
    cells: list[str]


def records(path: Path, delimiter: str) -> Iterator[Record]:
    """An empty line is no record, here or to DuckDB."""
    with path.open(encoding="utf-8-sig", newline="") as file, suppress(InputError):
        yield from _parsed(file, delimiter, 1, strict=False)


def check_quotes(path: Path, delimiter: str, header_line: int, most_records: int | None) -> None:
    """A title may have any quotes, and spaces may follow a closing one."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = (_PADDED_QUOTE.sub('"', line) for line in islice(file, header_line - 1, None))
        for line, cells in islice(
            _parsed(lines, delimiter, header_line, strict=True), most_records
        ):
            if any(_joins_rows(cell, delimiter, len(cells)) for cell in cells if "\n" in cell):
                raise InputError(
                    f'line {line} has a lone quote (") as a cell, which joins it to a later line; '
                    "if that is a ditto mark, write out what it stands for"
                )


def _joins_rows(cell: str, delimiter: str, width: int) -> bool:
    """Between two ditto marks in a column lie whole rows' worth of delimiters."""
    is_bare = {cell[0], cell[-1]} <= {delimiter, "\n"}
    return is_bare and cell.count(delimiter) == cell.count("\n") * (width - 1)


def _parsed(lines: Iterable[str], delimiter: str, first: int, *, strict: bool) -> Iterator[Record]:
    csv.field_size_limit(_LONGEST_CELL)
    reader = csv.reader(
        lines, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=strict
    )
    line = first
    try:
        for cells in reader:
            if cells:
                yield Record(line, cells)
            line = first + reader.line_num
    except csv.Error:
        raise InputError(
            f'line {line} has a quote (") that is not closed at the end of its cell; close it or '
            "remove it"
        ) from None
