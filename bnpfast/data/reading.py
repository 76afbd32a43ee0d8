"""The one way in for a mixture's data, with any number of columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import length_hint
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base import limits
from bnpfast._base.text import MOST_LISTED, printable
from bnpfast.data import shuffling
from bnpfast.data.input.columns import is_dask, name_of
from bnpfast.data.input.groups import Labels, Roster, encode_groups
from bnpfast.data.input.kept_rows import ShuffledRows
from bnpfast.data.input.matrix import Matrix, read_matrix
from bnpfast.data.input.source import read_source
from bnpfast.data.landmarks import Measurement
from bnpfast.data.layout import Layout, lay_out
from bnpfast.data.recording import inference
from bnpfast.data.recording.bounds import Latitude
from bnpfast.data.recording.inference import Recording, Resolution, Resolutions
from bnpfast.data.recording.notes import notes_on_column, notes_on_columns
from bnpfast.data.recording.repeats import find_originals, is_unrounded, warn_of_weights
from bnpfast.data.sample import Sample
from bnpfast.data.strays import notes_on_strays
from bnpfast.model.kernels.family import Family
from bnpfast.model.kernels.gaussian import GaussianFamily
from bnpfast.model.scaling import ColumnScale
from bnpfast.model.support import Support

_WHOLE_LINE, _ONE_COLUMN, _NO_LATITUDE = Support(), GaussianFamily(1), Latitude()


@dataclass(frozen=True, eq=False)
class Reading:
    """A sample, and what reading it showed of each column."""

    sample: Sample
    columns: tuple[Measurement, ...]
    recordings: Sequence[Recording]
    scales: Sequence[ColumnScale]
    notes: tuple[str, ...]


def read_data(
    y: Any,
    groups: Labels = None,
    counts: ArrayLike | None = None,
    resolution: Resolutions = "auto",
    support: Support = _WHOLE_LINE,
    *,
    family: Family = _ONE_COLUMN,
    must_vary: bool = False,
    latitude: Latitude = _NO_LATITUDE,
) -> Reading:
    """Tabulate the rows if the family takes a table, and else shuffle them.

    `must_vary` refuses shuffled columns along which a learnt scale would collapse.
    """
    if family.takes_table:
        return _tabulated(y, groups, counts, inference.given_width(resolution), support, latitude)
    if is_dask(y):
        raise TypeError(
            "y is a Dask collection, which a multivariate fit would have to read into memory; "
            "fit one column with the default kernel, or call compute() on it first"
        )
    if support.is_bounded:
        raise ValueError(
            "support is for one measurement per row; with several, transform the columns yourself"
        )
    family.require_few_columns()
    limits.EXACT_ROWS.require(length_hint(y), "y has", "fit a subsample, or one column")
    matrix = read_matrix(y)
    reading = _shuffled(matrix, groups, counts, _one_for_each(resolution, len(matrix.columns)))
    if must_vary and (values := reading.sample.values) is not None:
        shuffling.require_variation(matrix, values, jointly=family.has_correlations)
    return reading


def _tabulated(
    y: Any,
    groups: Any,
    counts: ArrayLike | None,
    width: float | None,
    support: Support,
    latitude: Latitude,
) -> Reading:
    source = read_source(y, groups, counts, support)
    recording = inference.infer_recording(source, support, width, latitude)
    if counts is not None:
        warn_of_weights(recording, recording.recorded.counts.sum(), len(recording.recorded.counts))
    layout = lay_out(recording)
    is_merged = layout.by_cells or recording.intervals is not recording.fitted
    sample = Sample(
        roster=Roster(source.labels, recording.recorded.group_rows, source.group_name),
        scalings=(recording.scaling,),
        steps=np.array([[rounding.resolution or 0.0] for rounding in recording.roundings]),
        layout=layout,
        rows=source.kept_rows(),
        intervals=Layout.of(recording.intervals) if is_merged else None,
        recorded=recording.recorded,
        comb=recording.comb,
    )
    notes = [*notes_on_column(recording, source.labels, support), *_strays(recording)]
    if layout.is_coarsened and layout.edges is not None and recording.comb is None:
        notes.append(f"The line is cut into {len(layout.edges) + 1:,} fine cells, for speed.")
    scale = recording.scale(layout.has_exact_ties())
    column = Measurement.of(source.value_name, recording)
    return Reading(sample, (column,), [recording], [scale], tuple(notes))


def _shuffled(
    matrix: Matrix, groups: Any, counts: ArrayLike | None, resolutions: Sequence[Resolution]
) -> Reading:
    found = encode_groups(groups, len(matrix))
    order, sizes = shuffling.shuffled_by_group(found, counts)
    recordings, rounded = shuffling.infer_columns(matrix, order, found.codes, resolutions)
    originals = None
    if counts is not None:
        warn_of_weights(max(recordings, key=is_unrounded), len(order), len(matrix))
    elif all(recording.width is None for recording in recordings):
        originals = find_originals(matrix, found.codes, recordings)
    if originals is not None:
        order, sizes = shuffling.shuffled_by_group(found, originals == np.arange(len(matrix)))
        recordings, rounded = shuffling.infer_columns(matrix, order, found.codes, resolutions)
    values, layout = shuffling.lay_out_rows(matrix, order, sizes, recordings, rounded)
    steps = [(r.resolution or 0.0) if c in rounded else 0.0 for c, r in enumerate(recordings)]
    sample = Sample(
        roster=Roster(found.labels, sizes.astype(np.float64), name_of(groups)),
        scalings=tuple(recording.scaling for recording in recordings),
        steps=np.array([steps]),
        layout=layout,
        rows=ShuffledRows(order, len(matrix), originals),
        values=values,
    )
    n_copies = 0 if originals is None else len(matrix) - len(order)
    notes = notes_on_columns(
        len(recordings), {matrix.describe(c): recordings[c] for c in rounded}, n_copies
    )
    columns = tuple(map(Measurement.of, matrix.names or [None] * len(recordings), recordings))
    scales = shuffling.column_scales(values, recordings, rounded)
    strays = (
        note
        for c, recording in enumerate(recordings)
        for note in _strays(recording, f" of {printable(matrix.describe(c))}")
    )
    return Reading(sample, columns, recordings, scales, (*notes, *islice(strays, MOST_LISTED)))


def _strays(recording: Recording, where: str = "") -> Iterator[str]:
    table, seen = recording.recorded, recording.recorded.is_observed
    return notes_on_strays(table.lower[seen], table.counts[seen], where)


def _one_for_each(resolution: Any, n_columns: int) -> list[Any]:
    if isinstance(resolution, Mapping):
        raise TypeError("resolution is a mapping; give one, or a list in the order of the columns")
    if isinstance(resolution, str) or not np.iterable(resolution):
        return [resolution] * n_columns
    if len(resolutions := list(resolution)) != n_columns:
        raise ValueError(
            f"resolution has {len(resolutions)} entries; give one, or one for each of the "
            f"{n_columns} columns"
        )
    return resolutions
