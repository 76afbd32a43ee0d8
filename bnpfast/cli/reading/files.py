"""Opens what the user named as a `Source`, or says why it cannot be read."""

import csv
import gzip
import io
import shutil
import sys
import zlib
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, load_workbook

from bnpfast.cli.outcomes import InputError, listed
from bnpfast.cli.reading.database import first_line
from bnpfast.cli.reading.header import HEAD_ROWS
from bnpfast.cli.reading.names import n_found
from bnpfast.cli.reading.sources import Parquet, Source, Text

_FORMATS = {"parquet": "parquet", "pq": "parquet"}
_FORMATS |= dict.fromkeys(["xlsx", "xlsm", "xlsb", "xls", "ods"], "xlsx")
_UNREAD = dict.fromkeys(["zip", "7z", "tar", "tgz", "bz2", "xz", "zst"], "an archive; unpack it")
_UNREAD |= {
    suffix: f"in {name} format; convert it to CSV or Parquet"
    for name, suffixes in {
        "Stata's": "dta",
        "SPSS's": "sav",
        "SAS's": "sas7bdat xpt",
        "R's": "rds rda rdata",
        "Arrow's": "arrow feather",
        "JSON": "json jsonl",
    }.items()
    for suffix in suffixes.split()
}


@contextmanager
def open_source(options: Namespace, wanted: Sequence[str]) -> Iterator[Source]:
    """Whatever DuckDB cannot read, then or later, is reported as bad input."""
    suffix = options.file.suffix.lower()[1:]
    if options.format is None and suffix in _UNREAD:
        raise InputError(f"the file is {_UNREAD[suffix]}")
    kind = options.format or _FORMATS.get(suffix, "csv")
    with TemporaryDirectory() as scratch:
        path = _ordinary_file(options.file, Path(scratch, "stream"))
        try:
            if kind == "parquet":
                source: Source = Parquet(path)
            else:
                read = _workbook if kind == "xlsx" else _text
                source = read(path, Path(scratch, "plain"), wanted, options)
            with closing(source.database):
                yield source
        except duckdb.OutOfMemoryException as error:
            raise MemoryError from error
        except (duckdb.Error, CalamineError) as error:
            if kind == "csv":
                raise InputError(f"the file cannot be read as text ({first_line(error)})") from None
            fault = f"damaged or not {'Parquet' if kind == 'parquet' else 'a workbook'}"
            remedy = "for text, pass --format csv"
            raise InputError(f"the file is {fault} ({first_line(error)}); {remedy}") from None
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # what DuckDB makes of Ctrl-C
                raise KeyboardInterrupt from None
            raise


def _ordinary_file(path: Path, copy: Path) -> Path:
    """Standard input or a pipe is copied, since Parquet and workbooks are read from the end."""
    is_standard = str(path) == "-"
    try:
        opened = nullcontext(sys.stdin.buffer) if is_standard else path.open("rb")
    except OSError as error:
        remedy = "give a local file, or - for standard input"
        raise InputError(f"cannot read {str(path)!r}: {error.strerror}; {remedy}") from None
    with opened as stream:
        if path.is_file() and not is_standard:
            return path
        with copy.open("wb") as file:
            shutil.copyfileobj(stream, file)
    return copy


def _text(path: Path, copy: Path, wanted: Sequence[str], options: Namespace) -> Source:
    opener = gzip.open if options.file.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=options.encoding) as file:
            return Text(file, copy, wanted, options)
    except UnicodeError:
        raise InputError(
            f"the file is not {options.encoding.upper()} text. Pass its --encoding (cp1252 or "
            "utf-16 from Windows), or its --format if it is Parquet or a workbook"
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"the file is cut short or not gzip ({error}); check it") from None


def _workbook(path: Path, copy: Path, wanted: Sequence[str], options: Namespace) -> Source:
    """As text with a line for each row."""
    with path.open("rb") as file, load_workbook(file) as book:
        cells = _sheet(book, wanted, options.sheet).to_python(skip_empty_area=False)
    text, mark = io.StringIO(), "," if options.decimal == "comma" else "."
    rows = ([_cell_text(x, mark) for x in row] for row in cells)
    csv.writer(text, lineterminator="\n").writerows(row if any(row) else [] for row in rows)
    text.seek(0)
    source = Text(text, copy, wanted, Namespace(**vars(options) | {"delimiter": ","}))
    source.unit, source.separator = "row", ""
    source.with_fractions = {
        k for row in cells for k, x in enumerate(row) if isinstance(x, float) and x % 1
    }
    source.header_remedy = "If those are not its columns, pass --sheet or --header-line."
    return source


def _sheet(book: CalamineWorkbook, wanted: Sequence[str], choice: str | None) -> CalamineSheet:
    """The only one that has the wanted columns, or the first if none has any."""
    names = [name for name in book.sheet_names if choice in (None, name)]
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    heads = [sheet.to_python(nrows=HEAD_ROWS) for sheet in sheets]
    found = [max((n_found(wanted, list(map(str, x))) for x in head), default=0) for head in heads]
    best = [sheet for sheet, n in zip(sheets, found, strict=True) if n == max(found)]
    if not best or (len(best) > 1 and any(found)):
        names = [sheet.name for sheet in best] or book.sheet_names
        known = listed((f"{name!r:.60}" for name in names), len(names))
        raise InputError(f"say which of the sheets {known} to read, with --sheet")
    return best[0]


def _cell_text(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return " ".join(str(cell).splitlines())
