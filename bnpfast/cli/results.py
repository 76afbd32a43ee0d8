"""Fits some rows, and writes all that comes of it into one directory."""

import json
import math
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from bnpfast import __version__
from bnpfast._base.limits import LimitError
from bnpfast._base.text import counted
from bnpfast.cli.analysis import Analysis, Tables
from bnpfast.cli.destination import POSTERIOR, RESULT
from bnpfast.cli.outcomes import ADVICE, Status
from bnpfast.cli.reading.rows import Rows
from bnpfast.cli.report import Report, write_table
from bnpfast.plots.panels import MOST_PANELS
from bnpfast.results.summary import Summary

REPORT = "report.html"

_OWN_ADVICE = {
    r"^NOT CONVERGED: .*": ADVICE[Status.NOT_CONVERGED],
    r"(The value (\S+) .*missing value), drop those rows": r"\1, pass --missing=\2 --drop-missing",
}


@dataclass(frozen=True)
class Outcome:
    status: Status
    text: str  # for a person
    facts: dict[str, Any]  # for a program


def file_names(analysis: Analysis) -> set[str]:
    tables = {f"{name}.csv" for name in ("parameters", *analysis.tables())}
    return {RESULT, REPORT, POSTERIOR, *tables}


def fit_and_write(
    analysis: Analysis, rows: Rows, seed: int, folder: Path, title: str, say: Callable[[str], None]
) -> Outcome:
    say(f"Fitting {counted(len(rows), 'row')} with seed {seed}")
    posterior = analysis.fit(rows, seed)
    posterior.save(folder / POSTERIOR)
    say("Writing the tables and the report")
    try:
        return _write(analysis, posterior, rows, seed, folder, title)
    except BaseException:
        for unfinished in set(folder.iterdir()) - {folder / POSTERIOR}:
            unfinished.unlink()
        raise


def _write(
    analysis: Analysis, posterior: Any, rows: Rows, seed: int, folder: Path, title: str
) -> Outcome:
    summary = _with_own_advice(analysis.summary(posterior))
    parameters = summary.to_pandas().reset_index()
    write_table(folder / "parameters.csv", parameters)
    report = Report(title, has_plots=not analysis.options.no_plots)
    _add_summary(report, posterior, summary, rows, seed)
    notes = [*rows.notes, *_write_tables(analysis.describe(posterior, rows, report), folder)]
    about = "Each chain's draws, which should overlap. The summary's checks decide convergence."
    report.add("Traces", about, posterior.plot_traces)
    report.write(folder / REPORT)
    status = Status.CONVERGED if posterior.converged else Status.NOT_CONVERGED
    facts = {"seed": seed, "rows": len(rows), **_facts(posterior, parameters)}
    facts |= {"summary": summary.text, "notes": notes}
    return write_result(folder, status, summary.text, facts)


def _write_tables(tables: Tables, folder: Path) -> list[str]:
    """Return a note if one is too large, which must not cost the user a finished fit."""
    try:
        for name, table in tables:
            write_table(folder / f"{name}.csv", table)
    except LimitError as error:
        return [f"Some tables are left out, as {error}."]
    return []


def _with_own_advice(summary: Summary) -> Summary:
    """The library's advice names arguments and methods, where the user needs options."""
    sections = list(summary.sections)
    for advice, own in _OWN_ADVICE.items():
        sections = [re.sub(advice, own, it) if isinstance(it, str) else it for it in sections]
    return replace(summary, sections=sections)


def _add_summary(report: Report, posterior: Any, summary: Summary, rows: Rows, seed: int) -> None:
    notes = [*rows.notes, f"The seed was {seed}."]
    if not posterior.converged:
        report.alert(ADVICE[Status.NOT_CONVERGED])
    if len(posterior.groups) > MOST_PANELS:
        notes.append(f"This report shows the first {MOST_PANELS} groups. The tables have them all.")
    report.add("Summary", summary, *notes)


def _facts(posterior: Any, parameters: pd.DataFrame) -> dict[str, Any]:
    checks = [
        {"name": check.name, "rhat": check.rhat, "ess": check.ess, "passed": check.passed}
        for check in posterior.checks
    ]
    return {
        "converged": posterior.converged,
        "groups": list(map(str, posterior.groups)),
        "checks": list(map(_finite, checks)),
        "parameters": list(map(_finite, parameters.to_dict("records"))),
    }


def _finite(record: dict[Any, Any]) -> dict[Any, Any]:
    """JSON has no NaN or infinity."""
    return {
        k: None if isinstance(x, float) and not math.isfinite(x) else x for k, x in record.items()
    }


def write_result(folder: Path, status: Status, text: str, facts: dict[str, Any]) -> Outcome:
    files = sorted([*os.listdir(folder), RESULT])
    facts = {"bnpfast": __version__, "status": str(status), **facts, "files": files}
    (folder / RESULT).write_text(json.dumps(facts, indent=2, allow_nan=False) + "\n", "utf-8")
    return Outcome(status, text, facts)
