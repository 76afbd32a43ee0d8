"""What the command needs of a model: its columns, its fit, and what to make of the posterior."""

import re
from abc import ABC, abstractmethod
from argparse import Namespace
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, TypeVar

import numpy as np
import pandas as pd

from bnpfast._base import limits
from bnpfast.cli.outcomes import InputError, listed
from bnpfast.cli.reading.names import matches
from bnpfast.cli.reading.rows import Kind, Rows, Wanted
from bnpfast.cli.report import Report
from bnpfast.plots.panels import MOST_PANELS
from bnpfast.results.summary import Summary
from bnpfast.running.options import RunKeywords, read_options

Tables = Iterator[tuple[str, pd.DataFrame]]
_Item = TypeVar("_Item")

_FEWEST_IDS = 50  # fewer rows are soon fitted, and the summary shows their groups' sizes
_ENTRY = re.compile(r"(\w+(?:\.upper)?)(?:\.lower)?\[(\d+)(?:, (.+?))?\](?= is )")
# The option for each argument that the library's messages may name.
_OPTIONS = {
    "y": "value",
    "counts": "count",
    "groups": "group",
    "y.upper": "value",
    "time.upper": "upper",
}
_OPTIONS |= {name: name for name in ("time", "event", "entry", "cause", "horizon")}
_OPTIONS |= {name: name for name in ("support", "resolution")}
_COVARIATE = re.compile(r"covariates\[(.+?)\](?= is |, covariates)")


class Analysis(ABC):
    table_names: ClassVar[Sequence[str]]  # all that it may write
    column_options: ClassVar[Mapping[str, Kind]]  # beside --group and --by

    def __init__(self, options: Namespace) -> None:
        """Refuses bad options before any time goes on reading."""
        self.options = options
        read_options(self._run(options.seed))

    @abstractmethod
    def _fit(self, rows: Rows, run: RunKeywords) -> Any: ...

    @abstractmethod
    def describe(self, posterior: Any, rows: Rows, report: Report) -> Tables:
        """Add the model's sections to the report, and yield its tables by name."""

    @property
    def open_options(self) -> Collection[str]:
        """Those whose columns may have empty or infinite fields."""
        return ()

    def notes(self, rows: Rows) -> list[str]:
        """How it reads the whole file."""
        return []

    def summary(self, posterior: Any) -> Summary:
        summary: Summary = posterior.summary()
        return summary

    def tables(self) -> list[str]:
        """Those that it may write with these options."""
        needs = {"rows": "rows", "comparisons": "group"}
        return [x for x in self.table_names if x not in needs or getattr(self.options, needs[x])]

    def wanted(self) -> list[Wanted]:
        kinds: dict[str, Kind] = {**self.column_options, "group": "label", "by": "label"}
        given = [(option, getattr(self.options, option)) for option in kinds]
        # Each level has groups of its own, so then the fit counts them.
        most = {"by": limits.LEVELS} if self.options.by else {"group": limits.GROUPS}
        return [
            Wanted(option, name, kinds[option], most.get(option), option in self.open_options)
            for option, names in given
            for name in ([names] if isinstance(names, str) else names or [])
        ]

    def check(self, rows: Rows) -> None:
        """Whatever can be refused for the whole file, before any fit."""
        for option in ("group", "by") if rows.get("count") is None else ():
            _refuse_ids(option, rows.get(option))
        reference, groups = self.options.reference, rows.get("group")
        if reference is None:
            return
        labels = [] if groups is None else list(groups.cat.categories)
        if len(matches(reference, labels)) != 1:
            known = listed((f"{label!r:.60}" for label in labels), len(labels))
            remedy = f"give one of {known}" if labels else "it needs --group"
            raise InputError(f"--reference is {reference!r:.60}; {remedy}")

    def fit(self, rows: Rows, seed: int) -> Any:
        try:
            return self._fit(rows, self._run(seed))
        except (ValueError, TypeError) as error:
            raise InputError(self._in_terms_of_the_file(str(error), rows)) from error

    def _run(self, seed: int) -> RunKeywords:
        names = ("chains", "draws", "warmup", "budget", "threads")
        given: Any = {name: x for name in names if (x := getattr(self.options, name)) is not None}
        return {"rng": seed, "progress": False if self.options.quiet else "auto", **given}  # type: ignore[typeddict-item]

    @property
    def _resolution(self) -> Any:
        return "auto" if self.options.resolution is None else self.options.resolution

    def _in_terms_of_the_file(self, message: str, rows: Rows) -> str:
        """The library says ``y[17] is ...`` where the user needs a line and a column."""
        entry = _ENTRY.match(message)
        if entry and (column := rows.get(_OPTIONS.get(entry[1], ""))) is not None:
            where, name = rows.where(np.array([int(entry[2])])), entry[3] or f"{column.name!r:.60}"
            return f"{where}: {name}{message[entry.end() :].replace('time.lower', '--time')}"
        message = _COVARIATE.sub(r"column \1", message)
        argument, _, rest = message.replace("counts are", "counts is").partition(" ")
        return f"--{_OPTIONS[argument]} {rest}" if argument in _OPTIONS else message

    def _pairs(self, groups: list[Any], report: Report) -> list[tuple[Hashable, Hashable]]:
        """Each group, with the reference that it is compared with."""
        reference = self.options.reference
        found = [0] if reference is None else matches(reference, groups)
        if not found:
            report.add("Comparisons", "There are none, as the reference group has no rows here.")
        bases = [groups[k] for k in found[:1]]
        return [(g, base) for base in bases for g in groups if g != base]


def _refuse_ids(option: str, labels: pd.Series | None) -> None:
    if labels is not None and len(labels.cat.categories) == len(labels) >= _FEWEST_IDS:
        raise InputError(
            f"--{option} is {labels.name!r:.60}, which differs in all {len(labels):,} rows, as IDs "
            f"do; give a column that rows have in common, or leave --{option} out"
        )


def shown(items: list[_Item]) -> list[_Item]:
    """The groups, or their comparisons, for which a report has room."""
    return items[:MOST_PANELS]


def plot_of(posterior: Any) -> Callable[[], object]:
    return partial(posterior.plot, groups=shown(posterior.groups))


def comparisons_table(comparisons: Sequence[Any]) -> pd.DataFrame:
    tables: list[pd.DataFrame] = [comparison.to_pandas() for comparison in comparisons]
    pairs = [(comparison.a, comparison.b) for comparison in comparisons]
    return pd.concat(tables, keys=pairs, names=["group", "reference"]).reset_index()
