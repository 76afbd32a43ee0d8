"""The DuckDB connection that reads a file.

No query holds text from a user or a file. Columns go by number, and the rest is parameters.
"""

import glob
import os
import re
from pathlib import Path
from typing import Any

import duckdb

from bnpfast.cli.outcomes import InputError

SPACES = " \t\r\n\0\u00a0\u202f\u200b\ufeff"  # what is ignored around a field

_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",  # or it would spill into the working directory
    "threads": 1,  # so that rowid follows the file, with little held in memory
}


class Database:
    """Each query may use ``$path``, which names exactly one local file, and ``$spaces``."""

    def __init__(self, path: Path) -> None:
        try:
            # An absolute path cannot be a URL, and an escaped one cannot be a pattern.
            literal = glob.escape(os.fsencode(path.absolute()).decode())
        except UnicodeDecodeError:
            raise InputError("the file's path is not valid Unicode; rename it") from None
        self.parameters: dict[str, Any] = {"path": literal, "spaces": SPACES}
        self._connection = duckdb.connect(config=_SETTINGS)
        self._connection.execute("SET enable_progress_bar = false")
        self._connection.execute("SET TimeZone = 'UTC'")  # not the machine's
        # It would hoist the rarely needed parts of a CASE, and compute them for every row.
        self._connection.execute("SET disabled_optimizers = 'common_subexpressions'")

    def run(self, query: str, **parameters: Any) -> duckdb.DuckDBPyConnection:
        known = self.parameters | parameters
        used = {name: known[name] for name in re.findall(r"\$(\w+)", query)}
        return self._connection.execute(query, used)

    def close(self) -> None:
        self._connection.close()


def first_line(error: Exception) -> str:
    """The rest is advice about DuckDB's own options."""
    return ascii(str(error).splitlines()[0])[1:-1][:200]
