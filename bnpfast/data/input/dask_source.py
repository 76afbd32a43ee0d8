"""Reduces Dask arrays and columns to a table where they lie, so no process holds all the rows.

There are up to three passes: one checks the rows and finds the labels, one takes the pilot, and
one tabulates. They give the table that the same rows give in memory, however they are chunked.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from bnpfast._base import limits
from bnpfast._base.arrays import AnyArray, EntryMessage, IndexArray, about_entry
from bnpfast._base.extras import require
from bnpfast.data.input.columns import Columns, Interval, is_dask, is_from_dask_frame, read_columns
from bnpfast.data.input.groups import Groups, encode_groups
from bnpfast.data.input.table import Snap, Table, merge_tables, pilot_rows, tabulate, tabulate_all
from bnpfast.model.support import Support

dask = require("dask", extra="dask")

_TABLES_PER_MERGE = 4
_CHANGED = "the Dask input gave other rows when it was read again; seed it, or persist() it"

Block = dict[str, Any]  # some rows of each column, by the name of its argument


# ---- On the workers ----


@dataclass(frozen=True, eq=False)
class _Survey:
    n_rows: int
    extremes: tuple[float, ...]  # of the finite values
    is_plain: bool  # no row is an interval or has a count
    examples: Any  # a row of the groups' own column for each label
    names: tuple[str | None, str | None]


@dataclass(frozen=True, eq=False)
class _Reader:
    """Reads one block. After the survey, it also knows the block's place and all the labels."""

    support: Support
    number: int
    start: int | None
    n_rows: int | None = None
    labels: tuple[Hashable, ...] = ()

    def survey(self, block: Block) -> _Survey | None:
        if not any(map(len, block.values())):
            return None
        columns, groups = self._checked(block), block.get("groups")
        rows = np.empty(len(columns.groups.labels), np.intp)
        rows[columns.groups.codes] = np.arange(len(columns))
        return _Survey(
            n_rows=len(columns),
            extremes=tuple(_extremes(columns)),
            is_plain=columns.upper is None and columns.counts is None,
            examples=None if groups is None else groups.take(rows, axis=0),
            names=(columns.value_name, columns.group_name),
        )

    def pilot(self, gaps: AnyArray, block: Block) -> Table:
        return tabulate(self._read(block), np.cumsum(gaps, dtype=np.intp))

    def table(self, snap: Snap | None, block: Block) -> Table:
        return _bounded(tabulate_all(self._read(block), snap))

    def require_within(self, low: float, high: float, remedy: str, block: Block) -> None:
        columns = self._read(block)
        with self._naming_rows():
            columns.require_within(low, high, remedy)

    def _checked(self, block: Block) -> Columns:
        y = block["y"] if "y" in block else Interval(block["y.lower"], block["y.upper"])
        with self._naming_rows():
            return read_columns(y, block.get("groups"), block.get("counts"), self.support)

    def _read(self, block: Block) -> Columns:
        columns = self._checked(block)
        own, code_of = columns.groups, {label: code for code, label in enumerate(self.labels)}
        if len(columns) != self.n_rows or not code_of.keys() >= set(own.labels):
            raise ValueError(_CHANGED)
        codes = np.array([code_of[label] for label in own.labels], np.min_scalar_type(len(code_of)))
        return replace(columns, groups=Groups(self.labels, codes[own.codes]))

    @contextmanager
    def _naming_rows(self) -> Iterator[None]:
        """A message such as "y[3] is NaN" counts from the start of the block."""
        try:
            yield
        except (TypeError, ValueError) as error:
            message = error.args[0] if error.args else None
            if isinstance(message, EntryMessage) and message.place and self.start is not None:
                place = (self.start + message.place[0], *message.place[1:])
                error.args = (about_entry(message.name, place, message.complaint),)
            else:
                error.args = (f"in partition {self.number} of the Dask input, {error}",)
            raise


def _extremes(columns: Columns) -> Iterator[float]:
    for ends in (columns.lower, columns.upper):
        finite = ends if columns.upper is None or ends is None else ends[np.isfinite(ends)]
        if finite is not None and finite.size > 0:
            yield from (float(finite.min()), float(finite.max()))


def _bounded(table: Table) -> Table:
    remedy = 'leave resolution="auto", or round y, or fit fewer groups'
    subject = "the Dask input has at least"
    limits.DASK_ENTRIES.require(len(table.counts), subject, remedy)
    limits.COUNTED_ROWS.require(table.counts.sum(), subject, "fit a subsample")
    return table


def _merged(first: Table, *others: Table) -> Table:
    for other in others:
        first = _bounded(merge_tables([first, other]))
    return first


def _split(users_names: dict[str, Hashable], frame: Any) -> Block:
    return {argument: frame[argument].rename(name) for argument, name in users_names.items()}


# ---- On the client ----


class DaskSource:
    """A `Source` whose work runs on Dask's current scheduler."""

    def __init__(self, y: Any, groups: Any, counts: Any, support: Support) -> None:
        ends = {"y.lower": y.lower, "y.upper": y.upper} if isinstance(y, Interval) else {"y": y}
        given = {**ends, "groups": groups, "counts": counts}
        blocks, starts = _blocks({name: c for name, c in given.items() if c is not None})
        readers = [_Reader(support, number, start) for number, start in enumerate(starts)]
        found = dask.compute(*(_task(r.survey, b) for r, b in zip(readers, blocks, strict=True)))
        self._surveys: list[_Survey] = [survey for survey in found if survey]
        if not self._surveys:
            raise ValueError("y is empty; give at least one value")
        self.labels = _all_labels([survey.examples for survey in self._surveys])
        self.value_name, self.group_name = self._surveys[0].names
        self._bounds = [0, *accumulate(survey.n_rows if survey else 0 for survey in found)]
        self._blocks = [
            (_Reader(support, number, self._bounds[number], survey.n_rows, self.labels), block)
            for number, (survey, block) in enumerate(zip(found, blocks, strict=True))
            if survey
        ]

    def pilot(self) -> Table | None:
        is_plain = all(survey.is_plain for survey in self._surveys)
        if not is_plain or (rows := pilot_rows(self._bounds[-1])) is None:
            return None
        parts = np.split(rows, np.searchsorted(rows, self._bounds[1:-1]))
        gaps = [_gaps(part, start) for part, start in zip(parts, self._bounds[:-1], strict=True)]
        return _total(
            _task(partial(reader.pilot, gaps[reader.number]), block)
            for reader, block in self._blocks
        )

    def table(self, snap: Snap | None = None) -> Table:
        return _total(_task(partial(reader.table, snap), block) for reader, block in self._blocks)

    def extremes(self) -> tuple[float, float]:
        ends = [value for survey in self._surveys for value in survey.extremes]
        return min(ends), max(ends)

    def require_within(self, low: float, high: float, remedy: str) -> None:
        for survey, (reader, block) in zip(self._surveys, self._blocks, strict=True):
            if not all(low <= value <= high for value in survey.extremes):
                _task(partial(reader.require_within, low, high, remedy), block).compute()

    def kept_rows(self) -> None:
        return None


def _gaps(rows: IndexArray, start: int) -> AnyArray:
    """Gaps between rows take a byte or two. Row numbers would make Dask warn of a large graph."""
    gaps = np.diff(rows, prepend=start)
    return gaps.astype(np.min_scalar_type(gaps.max(initial=0)))


def _task(function: Callable[..., Any], *inputs: Any) -> Any:
    return dask.delayed(function, pure=False, traverse=False)(*inputs)


def _total(tables: Iterable[Any]) -> Table:
    level, width = list(tables), _TABLES_PER_MERGE
    while len(level) > 1:
        level = [_task(_merged, *level[i : i + width]) for i in range(0, len(level), width)]
    table: Table = level[0].compute()
    return table


def _all_labels(examples: list[Any]) -> tuple[Hashable, ...]:
    if examples[0] is None:
        return encode_groups(None, 1).labels
    is_array = isinstance(examples[0], np.ndarray)
    column = (np.concatenate if is_array else require("pandas", extra="dask").concat)(examples)
    return encode_groups(column, len(column)).labels


def _blocks(columns: dict[str, Any]) -> tuple[list[Any], Sequence[int | None]]:
    """Delayed blocks, and the first row of each if that is known."""
    for name, column in columns.items():
        if is_dask(column) and not _is_one_column(column):
            raise ValueError(
                f"{name} is a Dask collection that is not one column; pass one column of an array "
                "or data frame, or call compute() on it first"
            )
    if not any(map(is_from_dask_frame, columns.values())):
        return _array_blocks(columns)
    for name, column in columns.items():
        if not is_from_dask_frame(column):
            raise TypeError(
                f"{name} is not a column of a Dask data frame, and others are; take them all from "
                "one frame"
            )
    return _frame_blocks(columns)


def _is_one_column(column: Any) -> bool:
    if not hasattr(type(column), "ndim") or column.ndim not in (1, 2):
        return False
    return bool(column.ndim == 1 or column.shape[1] == 1)


def _frame_blocks(columns: dict[str, Any]) -> tuple[list[Any], Sequence[None]]:
    parts, split = _joined(columns)
    return [_task(split, part) for part in parts], [None] * len(parts)


def _joined(columns: dict[str, Any]) -> tuple[list[Any], Callable[[Any], Block]]:
    """As one frame, they are read once and stay aligned even after a shuffle.

    Returns its delayed partitions, which Dask may have merged, and what takes one apart again.
    """
    series = [c if c.ndim == 1 else c[c.columns[0]] for c in columns.values()]
    renamed = [column.rename(name) for name, column in zip(columns, series, strict=True)]
    frame = require("dask.dataframe", extra="dask").concat([c.to_frame() for c in renamed], axis=1)
    names = dict(zip(columns, (column.name for column in series), strict=True))
    return frame.to_delayed(), partial(_split, names)


def computed(columns: dict[str, Any]) -> Block:
    """Dask frames and their columns in memory. The columns keep their rows together."""
    series = {n: c for n, c in columns.items() if _is_one_column(c)}
    others = {name: column for name, column in columns.items() if name not in series}
    found: Block = dask.compute(others)[0]
    if series:
        parts, split = _joined(series)
        found |= split(require("pandas", extra="dask").concat(dask.compute(*parts)))
    return found


def _array_blocks(columns: dict[str, Any]) -> tuple[list[Any], Sequence[int | None]]:
    y_name, y = next(iter(columns.items()))
    sizes = y.chunks[0]
    is_known = not np.isnan(sizes).any()
    parts = [_chunked_like(sizes, name, column, y_name) for name, column in columns.items()]
    blocks = [dict(zip(columns, block, strict=True)) for block in zip(*parts, strict=True)]
    return blocks, [0, *accumulate(sizes[:-1])] if is_known else [None] * len(sizes)


def _chunked_like(sizes: tuple[float, ...], name: str, column: Any, other: str) -> list[Any]:
    if isinstance(column, np.ndarray) and _is_one_column(column):
        column = require("dask.array", extra="dask").from_array(column, chunks=-1)
    if not is_dask(column):
        raise TypeError(f"{other} is a Dask array, so give {name} as one column of Dask or NumPy")
    n_rows, wanted = column.shape[0], sum(sizes)
    if n_rows == wanted:
        column = column.rechunk({0: sizes})
    elif not np.isnan([n_rows, wanted]).any():
        raise ValueError(
            f"{name} has {n_rows:,} values but {other} has {wanted:,}; give one for each row"
        )
    elif column.numblocks[0] != len(sizes):
        raise ValueError(
            f"{name} and {other} are chunked differently, in chunks of unknown size; call "
            "compute_chunk_sizes() on both"
        )
    return list(column.to_delayed().ravel())
