"""``--by``: a separate fit for each level of a column, each in a directory of its own."""

import hashlib
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd

from bnpfast.cli.analysis import Analysis
from bnpfast.cli.destination import RESULT
from bnpfast.cli.outcomes import InputError, Status
from bnpfast.cli.reading.rows import Rows
from bnpfast.cli.report import Link, Report
from bnpfast.cli.results import REPORT, Outcome, fit_and_write, write_result
from bnpfast.cli.tables import write_table
from bnpfast.data.table import rows_by_code
from bnpfast.summary import printable

_LEVELS, _INDEX = "levels", "levels.csv"
FILE_NAMES = {RESULT, REPORT, _LEVELS, _INDEX}

_MOST_LEVELS = 20_000
_LONGEST_NAME = 40
_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d")  # which Windows refuses as names


def directory_names(levels: list[str]) -> list[str]:
    """Plain levels keep their names. The rest get a digest, so none collide on any file system."""
    lowered = pd.Series([level.lower() for level in levels]).duplicated(keep=False)
    names = []
    for level, has_twin in zip(levels, lowered, strict=True):
        plain = re.sub(r"[^A-Za-z0-9_-]+", "_", level).lstrip("-")[:_LONGEST_NAME] or "_"
        plain = f"_{plain}" if _DEVICES.fullmatch(plain.lower()) else plain
        is_kept = plain == level and not has_twin
        names.append(level if is_kept else f"{plain}.{_digest(level)[:12]}")
    return names


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def fit_levels(
    analysis: Analysis, rows: Rows, folder: Path, title: str, say: Callable[[str], None]
) -> Outcome:
    (column,) = rows.all_of("by")
    levels, name = list(column.cat.categories), printable(column.name)
    if len(levels) > _MOST_LEVELS:
        raise InputError(
            f"--by has {len(levels):,} levels; give a column with at most {_MOST_LEVELS:,}"
        )
    members = rows_by_code(column.cat.codes.to_numpy(), len(levels))
    records, texts = list[dict[str, Any]](), list[str]()
    for level, directory, own in zip(levels, directory_names(levels), members, strict=True):
        heading = f"{name} = {printable(level)}"
        say(f"{heading} ({len(records) + 1:,} of {len(levels):,})")
        place = f"{_LEVELS}/{directory}"
        outcome = _fit_level(analysis, rows.take(own), level, folder / place, f"{title}, {heading}")
        records.append(_record(level, len(own), place, outcome))
        texts.append(f"== {heading} ==\n{outcome.text}")
    status = _overall(records)
    _write_index(folder, title, name, records, rows)
    facts = {
        "seed": analysis.options.seed,
        "converged": status == Status.CONVERGED,
        "levels": records,
        "notes": list(rows.notes),
    }
    return write_result(folder, status, "\n\n".join(texts), facts)


def _fit_level(analysis: Analysis, rows: Rows, level: str, folder: Path, title: str) -> Outcome:
    """A level's seed depends on no other level. A full disk is the whole run's failure."""
    seed = int(_digest(f"{analysis.options.seed} {level}")[:12], 16)
    folder.mkdir(parents=True)
    try:
        return fit_and_write(analysis, rows, seed, folder, title, say=lambda _: None)
    except OSError:
        raise
    except Exception as error:
        shutil.rmtree(folder)
        plt.close("all")
        message = str(error) if isinstance(error, InputError) else repr(error)
        return Outcome(Status.FAILED, f"FAILED: {message}", {"error": message})


def _record(level: str, n_rows: int, place: str, outcome: Outcome) -> dict[str, Any]:
    has_failed = outcome.status == Status.FAILED
    return {
        "level": level,
        "rows": n_rows,
        "status": str(outcome.status),
        "directory": None if has_failed else place,
        "error": outcome.facts.get("error"),
    }


def _overall(records: list[dict[str, Any]]) -> Status:
    statuses = {record["status"] for record in records}
    if statuses == {str(Status.FAILED)}:
        raise InputError(
            f"every level failed; for {records[0]['level']!r:.60}, {records[0]['error']}"
        )
    if str(Status.FAILED) in statuses:
        return Status.SOME_LEVELS_FAILED
    return Status.NOT_CONVERGED if str(Status.NOT_CONVERGED) in statuses else Status.CONVERGED


def _write_index(
    folder: Path, title: str, name: str, records: list[dict[str, Any]], rows: Rows
) -> None:
    write_table(folder / _INDEX, pd.DataFrame(records))
    report = Report(title)
    if n_unsettled := sum(record["status"] != str(Status.CONVERGED) for record in records):
        report.alert(f"{n_unsettled:,} of {len(records):,} levels failed or did not converge.")
    report.add("Levels", *rows.notes)
    cells = [
        [
            Link(r["level"], f"{r['directory']}/{REPORT}") if r["directory"] else r["level"],
            f"{r['rows']:,}",
            f"{r['status']}: {r['error']}" if r["error"] else r["status"],
        ]
        for r in records
    ]
    report.add_index([name, "rows", "status"], cells)
    report.write(folder / REPORT)
