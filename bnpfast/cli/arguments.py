"""The command's arguments."""

import argparse
import codecs
import math
import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from bnpfast import __version__
from bnpfast.cli.outcomes import InputError

_EXIT_CODES = (
    "exit codes: 0 converged; 1 could not run or write; 2 bad input; 3 not converged, with the "
    "results written; 4 some levels of --by failed; 130 interrupted"
)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options, allow_abbrev=False, epilog=_EXIT_CODES)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


class _Once(argparse.Action):
    """A second ``--group`` would otherwise replace the first in silence."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        if getattr(namespace, self.dest) is not None:
            parser.error(f"{option_string} takes one column, and was given twice")
        setattr(namespace, self.dest, values)


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="bnpfast", description="Fit related groups in a table.")
    parser.add_argument("--version", action="version", version=f"bnpfast {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, about, add_model in (
        ("fit", "Densities and clusters of a measurement.", _add_mixture),
        ("survival", "Survival curves and hazards.", _add_survival),
    ):
        command = commands.add_parser(name, help=about, description=about)
        about = "text such as CSV, .gz, .xlsx or .parquet; or - for standard input"
        command.add_argument("file", type=Path, metavar="FILE", help=about)
        for add in (add_model, _add_groups, _add_sharing, _add_output, _add_run, _add_reading):
            add(command)
    options = parser.parse_args(arguments)
    if options.seed is None:
        options.seed = secrets.randbits(32)  # it is reported, so that any run can be repeated
    return options


def _add_column(group: Any, flag: str, about: str, **options: Any) -> None:
    group.add_argument(flag, **{"action": _Once, **options}, metavar="COLUMN", help=about)


def _add_mixture(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("measurements")
    about = "the measurement, where <5 and >100 are censored; repeat it for multivariate data"
    _add_column(group, "--value", about, action="append", required=True)
    _add_column(group, "--count", "the number of times that each row was seen")
    for flag, about in {
        "--covariate": "a number that the measurement may depend on",
        "--linear": "such a number, whose effect is held straight",
        "--factor": "a category that it may depend on",
    }.items():
        _add_column(group, flag, f"{about} (repeatable)", action="append")
    group.add_argument(
        "--support",
        type=_support,
        metavar="RANGE",
        help='"positive", "counts", or LOW,HIGH such as 0,1; "," for no bounds (default: inferred)',
    )
    group.add_argument("--rows", action="store_true", help="also write each row's cluster")
    about = "compare the populations' abundance between its levels, with groups as the replicates"
    _add_column(group, "--condition", about)
    _add_column(group, "--pair", "what matches groups across conditions, such as the patient")


def _add_sharing(command: argparse.ArgumentParser) -> None:
    choice = command.add_argument_group("how groups share").add_mutually_exclusive_group()
    about = "common components that each group uses in its own way (default), or the paper's prior"
    choice.add_argument("--sharing", choices=["hierarchical", "paper"], help=about)
    about = "the paper's prior with a fixed z, from 0 (pool the groups) to 1 (separate them)"
    choice.add_argument("--z", type=_proportion, metavar="X", help=about)


def _add_survival(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("lifetimes")
    _add_column(group, "--time", "the time of the event or of censoring", required=True)
    _add_column(group, "--event", "1, true or yes for an event; 0, false or no if censored")
    about = (
        "in place of --event: the event came from --time to this, which is empty if none was seen"
    )
    _add_column(group, "--upper", about)
    about = "which competing cause each event was; without --event or --upper, 0 is censored"
    _add_column(group, "--cause", about)
    _add_column(group, "--entry", "the time at which each row came under observation")
    for flag, about in {
        "--event-is": "the text that marks an event, if not those (repeatable)",
        "--censored-is": "the text that marks a censored row, which may be '' (repeatable)",
    }.items():
        group.add_argument(flag, action="append", metavar="TEXT", help=about)
    about = "how the times of events were rounded (default: up)"
    group.add_argument("--rounding", choices=["up", "down", "nearest"], default="up", help=about)
    for flag, about in {"--covariate": "a number", "--factor": "a category"}.items():
        _add_column(
            group, flag, f"{about} that multiplies the hazard (repeatable)", action="append"
        )
    about = "the times of the tables, such as 1,2.5,5 (default: round numbers)"
    group.add_argument("--times", type=_times, metavar="LIST", help=about)
    about = "the latest time to be asked about (default: the last in the file)"
    group.add_argument("--horizon", type=_amount, metavar="X", help=about)


def _add_groups(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("groups")
    _add_column(group, "--group", "related groups, which are fitted together")
    _add_column(group, "--by", "run a separate fit for each level of this column")
    group.add_argument(
        "--reference", metavar="LABEL", help="compare groups with this one (default: the first)"
    )


def _add_output(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("output")
    group.add_argument(
        "--out", type=Path, required=True, metavar="DIRECTORY", help="where the results go"
    )
    group.add_argument("--overwrite", action="store_true", help="replace earlier results there")
    group.add_argument("--no-plots", action="store_true", help="leave them out, to save time")
    group.add_argument("--json", action="store_true", help="print JSON in place of the summary")
    group.add_argument("--quiet", action="store_true", help="show no progress")


def _add_run(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("sampling")
    for flag, about in {
        "--seed": "the same seed gives the same results (default: a fresh one)",
        "--chains": "independent chains (default: 4)",
        "--draws": "draws to keep in each chain (default: until converged)",
        "--warmup": "sweeps to discard at the start of each chain",
        "--threads": "threads to use (default: up to the cores)",
    }.items():
        group.add_argument(flag, type=_whole_number, metavar="N", help=about)
    for flag, about in {
        "--budget": "the work that a chain may spend to converge (default: 1e11)",
        "--resolution": "the width to which values were rounded, or 0 (default: read from ties)",
    }.items():
        group.add_argument(flag, type=_amount, metavar="X", help=about)


def _add_reading(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("reading the file").add_argument
    add("--drop-missing", action="store_true", help="leave out rows with a missing value")
    about = "a further text that means missing, in numbers and labels (repeatable)"
    add("--missing", action="append", default=[], metavar="TEXT", help=about)
    about = "a label such as NA that is a name, and not a missing value (repeatable)"
    add("--keep-label", action="append", default=[], metavar="TEXT", help=about)
    about = "for labels such as North and north (default: stop and ask)"
    add("--similar-labels", choices=["merge", "keep"], help=about)
    add("--format", choices=["csv", "parquet", "xlsx"], help="(default: by the extension)")
    add("--sheet", metavar="NAME", help="of a workbook (default: the one that has the columns)")
    add("--encoding", type=_encoding, default="utf-8", metavar="NAME", help="(default: utf-8)")
    add("--delimiter", type=_delimiter, metavar="CHARACTER", help='a character, "tab" or "space"')
    add("--decimal", choices=["point", "comma"], help="the mark before a number's decimals")
    add("--header-line", type=_whole_number, metavar="N", help="the line of the columns' names")
    add("--footer", type=_whole_number, metavar="N", help="leave out the last N rows")
    add("--totals", choices=["drop", "keep"], help="for rows of subtotals (default: stop and ask)")
    add("--row-names", choices=["yes", "no"], help="whether rows start with an unheaded field")
    add("--short-rows", action="store_true", help="every row lacks the header's last fields")


def _whole_number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise argparse.ArgumentTypeError(
            f"{text!r:.60} is not a whole number from 0 up, of at most 18 digits"
        )
    return int(text)


def _amount(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r:.60} is not a number from 0 up, such as 0.5")


def _times(text: str) -> list[float]:
    return sorted({*map(_amount, text.split(","))})


def _proportion(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r:.60} is not a number from 0 to 1, such as 0.5")


def _support(text: str) -> str | tuple[float | None, float | None]:
    if text in ("positive", "counts"):
        return text
    try:
        low, high = (float(end) if end else None for end in text.split(","))
    except ValueError:
        remedy = 'give "positive", "counts", or LOW,HIGH where either may be left out'
        raise argparse.ArgumentTypeError(f"{text!r:.60} is not a range; {remedy}") from None
    return low, high


def _encoding(text: str) -> str:
    try:
        "".encode(text)
    except (LookupError, UnicodeError):
        remedy = "give one such as cp1252 or utf-16"
        raise argparse.ArgumentTypeError(f"{text!r:.60} is not an encoding; {remedy}") from None
    return codecs.lookup(text).name


def _delimiter(text: str) -> str:
    text = {"tab": "\t", r"\t": "\t", "space": " "}.get(text, text)
    if len(text) != 1 or not text.isascii() or text in '"\r\n':
        raise argparse.ArgumentTypeError(f'{text!r:.60} is not a character, "tab" or "space"')
    return text
