"""What the schema cannot say of a mixture that was read from a file: that its parts agree."""

import numpy as np

from bnpfast.data.input.kept_rows import ShuffledRows
from bnpfast.data.sample import Sample
from bnpfast.mixture.problem import MixtureProblem


def is_sound(problem: MixtureProblem) -> bool:
    if (sample := problem.sample) is None:
        return True
    one_row = {"group_sizes": np.ones(1, np.uintp), "lower": np.zeros(problem.dimension)}
    problem.start_chain(0, 0, data=one_row)  # so that the core checks the priors
    has_sound_entries = _is_sound_tabulated if problem.kernel.takes_table else _is_sound_shuffled
    return len(sample.steps) in (1, len(sample.roster)) and has_sound_entries(sample)


def _is_sound_tabulated(sample: Sample) -> bool:
    recorded, entries = sample.recorded, sample.intervals or sample.layout
    if recorded is None or entries.counts is None or sample.layout.counts is None:
        return False
    return (
        sample.values is None
        and not isinstance(sample.rows, ShuffledRows)
        and np.array_equal(recorded.group_sizes, entries.group_sizes)
        and all(
            sum(table.group_sizes.tolist()) == len(table.counts)
            and (table.lower <= table.upper).all()
            and np.array_equal(table.group_rows, sample.roster.sizes)
            for table in (recorded, entries.table, sample.layout.table)
        )
    )


def _is_sound_shuffled(sample: Sample) -> bool:
    layout, values, rows = sample.layout, sample.values, sample.rows
    if values is None or not isinstance(rows, ShuffledRows):
        return False
    return (
        all(part is None for part in (sample.recorded, sample.intervals, layout.counts))
        and values.shape == layout.lower.shape
        and len(rows.order) == sample.roster.n_rows <= values.shape[1]
        and int(rows.order.max()) < rows.n_rows
        and np.array_equal(layout.group_sizes, sample.roster.sizes)
    )
