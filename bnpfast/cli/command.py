"""From parsed arguments to results on disk."""

import warnings
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt

from bnpfast._base.text import printable
from bnpfast.cli import levels
from bnpfast.cli.analysis import Analysis
from bnpfast.cli.destination import Destination
from bnpfast.cli.mixture import MixtureAnalysis
from bnpfast.cli.outcomes import InputError
from bnpfast.cli.reading.rows import Rows, read_rows
from bnpfast.cli.regression import RegressionAnalysis
from bnpfast.cli.results import Outcome, file_names, fit_and_write
from bnpfast.cli.survival import SurvivalAnalysis
from bnpfast.results.diagnostics import ConvergenceWarning

_ANALYSES = {"fit": MixtureAnalysis, "survival": SurvivalAnalysis}


def run(options: Namespace, say: Callable[[str], None]) -> Outcome:
    analysis = _analysis(options)
    names = file_names(analysis) if options.by is None else levels.FILE_NAMES
    destination = Destination(options.out, options.file, options.overwrite)
    plt.switch_backend("agg")
    with (
        destination.drafting(names) as folder,
        plt.style.context("default"),  # a matplotlibrc could send labels through TeX
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore", ConvergenceWarning)  # the exit code says so
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        source = Path("standard input") if str(options.file) == "-" else options.file
        say(f"Reading {printable(source)}")
        rows = read_rows(options, analysis.wanted())
        analysis.check(rows)
        rows = replace(rows, notes=[*rows.notes, *analysis.notes(rows)])
        title = _title(rows, source)
        if options.by is not None:
            destination.in_the_way(levels.inner_names(analysis, rows))
            return levels.fit_levels(analysis, rows, folder, title, say)
        return fit_and_write(analysis, rows, options.seed, folder, title, say)


def _analysis(options: Namespace) -> Analysis:
    is_regression = options.command == "fit" and (
        options.covariate or options.linear or options.factor
    )
    try:
        return (RegressionAnalysis if is_regression else _ANALYSES[options.command])(options)
    except (ValueError, TypeError) as error:
        raise InputError(f"--{error}") from error


def _title(rows: Rows, source: Path) -> str:
    measured = ", ".join(str(column.name) for column in rows.all_of("value") + rows.all_of("time"))
    groups = "".join(f" by {column.name}" for column in rows.all_of("group"))
    return f"{measured}{groups} in {source.name}"
