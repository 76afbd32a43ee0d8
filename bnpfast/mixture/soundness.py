"""Whether the parts of a mixture's problem fit together, for one that was read from a file."""

import numpy as np

from bnpfast.data.input.columns import Columns
from bnpfast.data.input.groups import Roster
from bnpfast.data.input.kept_rows import KeptRows, ShuffledRows
from bnpfast.data.input.table import Table
from bnpfast.data.layout import Layout
from bnpfast.data.sample import Sample
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.model.scaling import Scaling


def is_sound(problem: MixtureProblem) -> bool:
    if not all(_is_sound_scaling(column.scaling) for column in problem.columns):
        return False
    if (sample := problem.sample) is None:
        return True
    one_row = {"group_sizes": np.ones(1, np.uintp), "lower": np.zeros(problem.dimension)}
    problem.start_chain(0, 0, data=one_row)  # so that the core checks the priors
    roster, layouts = problem.roster, filter(None, [sample.layout, sample.intervals])
    has_sound_entries = _is_sound_tabulated if problem.kernel.takes_table else _is_sound_shuffled
    return (
        len(sample.roster) == len(roster)
        and np.array_equal(sample.roster.sizes, roster.sizes)
        and len(sample.scalings) == problem.dimension
        and all(map(_is_sound_scaling, sample.scalings))
        and sample.steps.shape in ((1, problem.dimension), (len(roster), problem.dimension))
        and all(_has_columns(layout, problem.dimension) for layout in layouts)
        and has_sound_entries(sample, roster)
    )


def _is_sound_scaling(scaling: Scaling) -> bool:
    support = scaling.support
    return (
        support.low < support.high and abs(scaling.centre) < np.inf and 0 < scaling.spread < np.inf
    )


def _has_columns(layout: Layout, dimension: int) -> bool:
    shape = layout.lower.shape
    return shape[:-1] == (dimension,) and (layout.upper is None or layout.upper.shape == shape)


def _is_sound_tabulated(sample: Sample, roster: Roster) -> bool:
    recorded, rows, entries = sample.recorded, sample.rows, sample.intervals or sample.layout
    if recorded is None or entries.counts is None or sample.layout.counts is None:
        return False
    tables = (recorded, entries.table, sample.layout.table)
    return (
        all(_is_sound_table(table, roster) for table in tables)
        and np.array_equal(recorded.group_sizes, entries.group_sizes)
        and sample.values is None
        and (rows is None or (isinstance(rows, KeptRows) and _are_sound(rows.columns, len(roster))))
    )


def _is_sound_table(table: Table, roster: Roster) -> bool:
    shape = (sum(table.group_sizes.tolist()),)
    return (
        table.lower.shape == table.upper.shape == table.counts.shape == shape
        and bool((table.lower <= table.upper).all() and (table.counts >= 1).all())
        and np.array_equal(table.group_rows, roster.sizes)
    )


def _are_sound(rows: Columns, n_groups: int) -> bool:
    columns = (rows.lower, rows.upper, rows.counts, rows.groups.codes)
    is_even = all(column is None or column.shape == (len(rows),) for column in columns)
    has_counts = rows.counts is None or bool(rows.counts.min() >= 0)
    return (
        is_even
        and has_counts
        and 0 <= rows.groups.codes.min() <= rows.groups.codes.max() < n_groups
    )


def _is_sound_shuffled(sample: Sample, roster: Roster) -> bool:
    layout, values, rows = sample.layout, sample.values, sample.rows
    if values is None or not isinstance(rows, ShuffledRows):
        return False
    return (
        all(part is None for part in (sample.recorded, sample.intervals, layout.counts))
        and values.shape == layout.lower.shape
        and rows.order.shape == (roster.n_rows,)
        and roster.n_rows <= values.shape[1]
        and int(rows.order.max()) < rows.n_rows
        and np.array_equal(layout.group_sizes, roster.sizes)
        and bool(np.isfinite(values).all())
    )
