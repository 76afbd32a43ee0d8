"""The posterior probability that two rows are in one cluster."""

from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base import limits
from bnpfast._base.arrays import FloatArray, IndexArray, require_all
from bnpfast._core import clustering
from bnpfast._core.threads import interruptible
from bnpfast.mixture.clusters.anchors import draw_labels
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.results.records import Records

_LABELS, _FEWEST_DRAWS = 4_000_000, 1000


def _row_numbers(rows: ArrayLike | slice | None, n_rows: int) -> range | IndexArray:
    with suppress(TypeError, ValueError):  # such as a slice of floats, or a ragged list
        if isinstance(rows, slice | None):
            return range(n_rows)[rows or slice(None)]
        chosen = np.asarray(rows)
        if chosen.dtype == bool and chosen.shape == (n_rows,):
            return np.flatnonzero(chosen)
        if chosen.ndim == 1 and (chosen.size == 0 or chosen.dtype.kind in "iu"):
            return chosen
    raise TypeError(f"rows is {rows!r:.60}; give row numbers, or a mask of all the rows")


def _read_rows(rows: ArrayLike | slice | None, n_rows: int) -> IndexArray:
    chosen = _row_numbers(rows, n_rows)
    if len(chosen) == 0:
        raise ValueError(f"rows is {rows!r:.60}, which is empty; choose at least one")
    remedy = "choose some with rows=, or use partition(), which labels every row"
    limits.COCLUSTERED_ROWS.require(len(chosen), "the co-clustering matrix would have", remedy)
    numbers = np.asarray(chosen)
    require_all((numbers >= -n_rows) & (numbers < n_rows), numbers, "rows", f"there are {n_rows:,}")
    return numbers.astype(np.intp) % n_rows


@interruptible
def coclustering(
    problem: MixtureProblem, records: Records, rows: ArrayLike | slice | None
) -> FloatArray:
    sample = problem.data
    numbers = _read_rows(rows, sample.n_input_rows())
    distinct, repeats = np.unique(numbers, return_inverse=True)
    entries = sample.entry_of_rows(distinct)
    require_all(
        entries[repeats] >= 0, numbers, "rows", "that row has a count of 0, so leave it out"
    )
    order = np.argsort(entries, kind="stable")
    records = records.spread_over(max(_LABELS // len(order), _FEWEST_DRAWS))
    labels = draw_labels(problem, records, sample.entries()[entries[order]])
    places = np.argsort(order)[repeats]
    if len(distinct) == len(numbers):  # ordering the labels spares a copy of the matrix
        return clustering.coclustering(labels.take(places, axis=1))
    return clustering.coclustering(labels)[np.ix_(places, places)]
