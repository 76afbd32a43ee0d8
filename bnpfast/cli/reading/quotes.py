"""Text with its quotes taken off, in which each record is one line and splits at `BETWEEN`.

DuckDB is given only this. Its own parser drops text after a closing quote and fields beyond the
last column, and does not say on which line a record is.
"""

import re
from collections.abc import Iterator
from typing import TextIO

BETWEEN, LINE_BREAK, STRAY_QUOTE, DITTO_MARK = "\1", "\2", "\3", "\4"

_BLOCK = 1 << 21  # characters; DuckDB refuses a longer line
_TIGHTLY_QUOTED = re.compile('"(?<![^\1\n]")[^"\1\n]*"(?![^\1\n])')
_QUOTED = re.compile('(?<![^\1\n])[ \t]*"(?:([^"]*(?:""[^"]*)*)"[ \t]*(?![^\1\n]))?')
_BROKEN_LINE = re.compile("^.*\2.*", re.MULTILINE)


def unquoted(text: str, delimiter: str, width: int = 0) -> str:
    """A record that spanned lines is followed by empty ones, so that every line keeps its place."""

    def content(field: re.Match[str]) -> str:
        if field[1] is None:
            return STRAY_QUOTE
        inner = field[1].replace('""', '"').replace("\n", LINE_BREAK)
        return inner.replace(BETWEEN, delimiter) + DITTO_MARK * _joins_rows(field[1], width)

    text = text.replace(delimiter, BETWEEN)
    if '"' not in text:
        return text
    if width == 1:  # pandas writes a lone column's missing value as ""
        text = re.sub('(?m)^""$', "NA", text)
    if delimiter == " ":  # R's way to write a quote
        text = text.replace('\\"', '""')
    if text.count('"') == 2 * len(_TIGHTLY_QUOTED.findall(text)):  # the usual case, and far faster
        return text.replace('"', "")
    text = _QUOTED.sub(content, text)
    return _BROKEN_LINE.sub(lambda line: line[0] + "\n" * line[0].count(LINE_BREAK), text)


def _joins_rows(field: str, width: int) -> bool:
    """Between two ditto marks in a column lie whole rows' worth of delimiters."""
    is_bare = "\n" in field and {field[0], field[-1]} <= {BETWEEN, "\n"}
    return is_bare and field.count(BETWEEN) == field.count("\n") * (width - 1)


def unquoted_blocks(start: str, file: TextIO, delimiter: str, width: int) -> Iterator[str]:
    """`start` was read already. A record with an open quote waits, as the next block may end it."""
    while more := file.read(_BLOCK) + file.readline():
        block, may_wait, start = start + more, len(start) < _BLOCK, ""
        plain = unquoted(block, delimiter, width)
        if may_wait and STRAY_QUOTE in plain:
            plain = plain[: plain.rfind("\n", 0, plain.index(STRAY_QUOTE)) + 1]
            start = block.split("\n", plain.count("\n"))[-1]
        yield plain
    yield unquoted(start, delimiter, width)
