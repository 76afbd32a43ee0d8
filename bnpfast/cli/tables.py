"""CSV files that a spreadsheet can open without running anything."""

import csv
import re
from pathlib import Path

import pandas as pd

# A leading apostrophe is escaped too, so that removing one always restores the label.
# Where the list separator is a semicolon, Excel also starts a field after one, or after a line end.
_BEFORE_A_FORMULA = re.compile(
    r"^(?=['\t\r\n])|(?<![^;\r\n])(?=[\s\"]*[-+=@\uff0b\uff0d\uff1d\uff20])"
)
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


def write_table(path: Path, table: pd.DataFrame) -> None:
    """Text is quoted and numbers are not."""
    safe = table.rename(columns=_inert)
    texts = list(safe.select_dtypes(exclude="number"))
    for name in texts:
        safe[name] = safe[name].map(_inert)
    is_ascii = all(str(text).isascii() for name in texts for text in safe[name].unique())
    # Excel takes a file for UTF-8 only if it has a byte-order mark, which some programs trip on.
    encoding = "utf-8" if is_ascii and "".join(safe.columns).isascii() else "utf-8-sig"
    safe.to_csv(path, index=False, quoting=csv.QUOTE_NONNUMERIC, encoding=encoding)


def _inert(field: object) -> object:
    is_text = isinstance(field, str) and not _NUMBER.fullmatch(field)
    return _BEFORE_A_FORMULA.sub("'", str(field)) if is_text else field
