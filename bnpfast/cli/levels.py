"""``--by``: a separate fit for each level of a column, each in a directory of its own."""

import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd

from bnpfast._base.arrays import AnyArray
from bnpfast._base.text import printable
from bnpfast.cli.analysis import Analysis
from bnpfast.cli.destination import POSTERIOR, RESULT
from bnpfast.cli.outcomes import InputError, Status, cause_of
from bnpfast.cli.reading.rows import Rows
from bnpfast.cli.report import Link, Report, write_table
from bnpfast.cli.results import REPORT, Outcome, file_names, fit_and_write, write_result
from bnpfast.data.input.table import rows_by_code

_LEVELS, _INDEX = "levels", "levels.csv"
FILE_NAMES = {RESULT, REPORT, _INDEX}

_LONGEST_NAME = 40
_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d")  # which Windows refuses as names
_UNFINISHED = Outcome(Status.INTERRUPTED, "", {})


@dataclass(frozen=True, eq=False)
class _Level:
    label: str
    heading: str
    place: str  # relative to the index
    members: AnyArray


def directory_names(levels: list[str]) -> list[str]:
    """Plain levels keep their names. The rest get a digest, so none collide on any file system."""
    lowered = pd.Series([level.lower() for level in levels]).duplicated(keep=False)
    names = []
    for level, clashes in zip(levels, lowered, strict=True):
        plain = re.sub(r"[^A-Za-z0-9_-]+", "_", level).lstrip("-")[:_LONGEST_NAME] or "_"
        plain = f"_{plain}" if _DEVICES.fullmatch(plain.lower()) else plain
        is_kept = plain == level and not clashes
        names.append(level if is_kept else f"{plain}.{_digest(level)[:12]}")
    return names


def inner_names(analysis: Analysis, rows: Rows) -> Iterator[str]:
    names, (column,) = file_names(analysis), rows.all_of("by")
    for level in directory_names(list(column.cat.categories)):
        yield from (f"{_LEVELS}/{level}/{name}" for name in names)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def fit_levels(
    analysis: Analysis, rows: Rows, folder: Path, title: str, say: Callable[[str], None]
) -> Outcome:
    (column,) = rows.all_of("by")
    n_levels = len(column.cat.categories)
    levels, done = _levels_of(column), list[Outcome]()
    try:
        for level in levels:
            say(f"{level.heading} ({len(done) + 1:,} of {n_levels:,})")
            done.append(_fit_level(analysis, rows, level, folder, title))
    except KeyboardInterrupt as stop:
        if any(outcome.status != Status.FAILED for outcome in done):
            stop.add_note(f"{len(done):,} of {n_levels:,} levels are done")
            _write_index(folder, title, rows, analysis.options.seed, levels, done)
        raise
    return _write_index(folder, title, rows, analysis.options.seed, levels, done)


def _levels_of(column: pd.Series) -> list[_Level]:
    labels = list(column.cat.categories)
    members = rows_by_code(column.cat.codes.to_numpy(), len(labels))
    return [
        _Level(label, f"{printable(column.name)} = {printable(label)}", f"{_LEVELS}/{name}", own)
        for label, name, own in zip(labels, directory_names(labels), members, strict=True)
    ]


def _fit_level(analysis: Analysis, rows: Rows, level: _Level, parent: Path, title: str) -> Outcome:
    """A level's seed depends on no other level. A full disk is the whole run's failure."""
    seed = int(_digest(f"{analysis.options.seed} {level.label}")[:12], 16)
    folder, title = parent / level.place, f"{title}, {level.heading}"
    folder.mkdir(parents=True)
    try:
        outcome = fit_and_write(
            analysis, rows.take(level.members), seed, folder, title, lambda _: None
        )
        return replace(outcome, facts={})  # they are on disk, and there may be thousands of levels
    except OSError:
        raise
    except Exception as error:
        plt.close("all")
        text, facts = f"FAILED: {cause_of(error)}", {"error": cause_of(error)}
        if (folder / POSTERIOR).exists():
            return write_result(folder, Status.FAILED, text, facts)
        return Outcome(Status.FAILED, text, facts)
    finally:
        if not any(folder.iterdir()):
            folder.rmdir()


def _record(level: _Level, outcome: Outcome, folder: Path) -> dict[str, Any]:
    return {
        "level": level.label,
        "rows": len(level.members),
        "status": str(outcome.status),
        "directory": level.place if (folder / level.place).exists() else None,
        "error": outcome.facts.get("error"),
    }


def _write_index(
    folder: Path, title: str, rows: Rows, seed: int, levels: list[_Level], done: list[Outcome]
) -> Outcome:
    pairs = list(zip(levels, chain(done, repeat(_UNFINISHED)), strict=False))
    records = [_record(level, outcome, folder) for level, outcome in pairs]
    statuses = {outcome.status for _, outcome in pairs}
    if statuses == {Status.FAILED}:
        first = records[0]
        raise InputError(f"every level failed; for {first['level']!r:.60}, {first['error']}")
    # The higher the exit code, the worse the ending.
    status = max(Status.SOME_LEVELS_FAILED if it == Status.FAILED else it for it in statuses)
    write_table(folder / _INDEX, pd.DataFrame(records))
    _index_report(title, records, rows).write(folder / REPORT)
    text = "\n\n".join(f"== {level.heading} ==\n{outcome.text}" for level, outcome in pairs)
    facts = {"seed": seed, "converged": status == Status.CONVERGED, "levels": records}
    return write_result(folder, status, text, facts | {"notes": list(rows.notes)})


def _index_report(title: str, records: list[dict[str, Any]], rows: Rows) -> Report:
    report = Report(title)
    if n_unsettled := sum(record["status"] != str(Status.CONVERGED) for record in records):
        report.alert(f"{n_unsettled:,} of {len(records):,} levels have no converged fit.")
    report.add("Levels", *rows.notes)
    done = (str(Status.CONVERGED), str(Status.NOT_CONVERGED))
    fields = [
        [
            Link(r["level"], f"{r['directory']}/{REPORT}") if r["status"] in done else r["level"],
            f"{r['rows']:,}",
            f"{r['status']}: {r['error']}" if r["error"] else r["status"],
        ]
        for r in records
    ]
    report.add_index([str(rows.all_of("by")[0].name), "rows", "status"], fields)
    return report
