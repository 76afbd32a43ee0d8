"""Whether the parts of a mixture's problem fit together, for one that was read from a file."""

import numpy as np

from bnpfast.data.cloud import Cloud
from bnpfast.data.input.columns import Columns
from bnpfast.data.input.groups import Roster
from bnpfast.data.input.table import Table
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
    if len(sample.labels) != len(problem.roster):
        return False
    if isinstance(sample, Cloud):
        return _is_sound_cloud(sample, problem)
    return _is_sound_sample(sample, problem.roster)


def _is_sound_scaling(scaling: Scaling) -> bool:
    support = scaling.support
    return (
        support.low < support.high and abs(scaling.centre) < np.inf and 0 < scaling.spread < np.inf
    )


def _is_sound_sample(sample: Sample, roster: Roster) -> bool:
    tables = (sample.recorded, sample.cells, sample.layout.table)
    return (
        all(_is_sound_table(table, roster) for table in tables)
        and np.array_equal(sample.recorded.group_sizes, sample.cells.group_sizes)
        and _is_sound_scaling(sample.scaling)
        and (sample.rows is None or _are_sound_rows(sample.rows.columns, len(roster)))
    )


def _is_sound_table(table: Table, roster: Roster) -> bool:
    shape = (sum(table.group_sizes.tolist()),)
    return (
        table.lower.shape == table.upper.shape == table.counts.shape == shape
        and bool((table.lower <= table.upper).all() and (table.counts >= 1).all())
        and np.array_equal(table.group_rows, roster.sizes)
    )


def _are_sound_rows(rows: Columns, n_groups: int) -> bool:
    columns = (rows.lower, rows.upper, rows.counts, rows.groups.codes)
    is_even = all(column is None or column.shape == (len(rows),) for column in columns)
    has_counts = rows.counts is None or bool(rows.counts.min() >= 0)
    return (
        is_even
        and has_counts
        and 0 <= rows.groups.codes.min() <= rows.groups.codes.max() < n_groups
    )


def _is_sound_cloud(cloud: Cloud, problem: MixtureProblem) -> bool:
    n_columns, stride = cloud.values.shape
    return (
        n_columns == len(cloud.steps) == problem.dimension
        and (cloud.ends is None or cloud.ends.shape == (2, n_columns, stride))
        and cloud.input_rows.shape == (problem.roster.n_rows,)
        and len(cloud) <= stride
        and int(cloud.input_rows.max()) < cloud.input_length
        and np.array_equal(cloud.group_sizes, problem.roster.sizes)
        and bool(np.isfinite(cloud.values).all() and np.isfinite(cloud.log_volume))
    )
