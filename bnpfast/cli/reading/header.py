"""Which of a text's first lines is the header, and how the rows below it are laid out."""

import re
from argparse import Namespace
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from bnpfast.cli.outcomes import InputError
from bnpfast.cli.reading.names import n_found, tidy
from bnpfast.cli.reading.quotes import BETWEEN, LINE_BREAK, unquoted

HEAD_ROWS = 100
_DELIMITERS = ";,\t| "  # a lone column gets the first, so that it may have decimal commas


class Header(NamedTuple):
    delimiter: str
    names: list[str]
    start: int  # the lines up to its end
    has_row_names: bool | None  # None if the rows can be read either way


def find_header(head: list[str], wanted: Sequence[str], options: Namespace) -> Header:
    """The first row that has the wanted names, or with none of them the widest, to show."""

    def fitness(header: Header) -> tuple[int, ...]:
        found, width = n_found(wanted, header.names), len(header.names)
        may_have_row_names = header.has_row_names is not False
        is_likely = header.delimiter != " " or may_have_row_names  # a title has spaces too
        return found, is_likely, -header.start * bool(found), width, may_have_row_names

    delimiters = options.delimiter or _DELIMITERS
    headers = [header for each in delimiters for header in _headers(head, each, options)]
    if not headers:
        where = "" if options.header_line is None else f" at line {options.header_line}"
        raise InputError(f"the file is empty{where}; give one with a header and rows")
    header = max(headers, key=fitness)
    if header.delimiter == " " and "" in header.names[1:-1] and n_found(wanted, header.names):
        raise InputError(
            "the columns are lined up with runs of spaces; save the file with one delimiter, such "
            "as a comma, between fields"
        )
    if header.has_row_names is None:
        raise InputError(
            f"each row has one more field than the header's {len(header.names)}; pass --row-names "
            "yes if the first is the row's name, as R writes it, or else --row-names no"
        )
    return header


def _headers(head: list[str], delimiter: str, options: Namespace) -> Iterator[Header]:
    lines = unquoted("".join(head), delimiter).split("\n")
    rows = {k: line.split(BETWEEN) for k, line in enumerate(lines) if tidy(line.strip(BETWEEN))}
    places = list(rows)
    chosen = ((n, k) for n, k in enumerate(places) if options.header_line in (None, k + 1))
    for n, k in islice(chosen, HEAD_ROWS):
        names, below = rows[k], [rows[later] for later in places[n + 1 :]]
        n_spare = len(below[0]) - len(names) if below else -1
        if delimiter == " " and not options.delimiter and n_spare < 0:
            continue  # the spaces are inside names
        has_row_names: bool | None = n_spare > 0 and options.row_names != "no"
        if has_row_names and options.row_names is None:
            has_row_names = _has_row_names(len(names), below, head[places[n + 1]], delimiter)
        start = k + 1 + lines[k].count(LINE_BREAK)
        yield Header(delimiter, [x.replace(LINE_BREAK, "\n") for x in names], start, has_row_names)


def _has_row_names(width: int, rows: list[list[str]], first: str, delimiter: str) -> bool | None:
    """R writes them with no heading. But a spare field may be a split number, or one at the end."""
    if any(len(row) != width + 1 for row in rows):
        return False
    names = [row[0] for row in rows]
    if len(set(names)) < len(names) or any(re.fullmatch(r"-?\d+[.,]\d+", name) for name in names):
        return False
    ends_full = any(tidy(row[-1]) for row in rows)
    is_quoted = re.match(rf'".*{re.escape(delimiter)}-?\d', first) is not None  # but no number is
    is_counting = len(rows) > 2 and names == [str(k + 1) for k in range(len(rows))]
    if delimiter == "," and ends_full and not is_quoted:  # which decimal commas may explain
        return None if is_counting else False
    return True if is_quoted + is_counting + ends_full >= 2 else None
