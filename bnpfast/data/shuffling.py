"""Lays out a matrix as shuffled rows. Each column's recording is inferred as a lone one's is."""

from collections.abc import Container, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bnpfast._base import limits
from bnpfast._base.arrays import AnyArray, EntryMessage, FloatArray, IndexArray, SizeArray
from bnpfast.data.input.columns import checked_counts
from bnpfast.data.input.groups import Groups
from bnpfast.data.input.matrix import Matrix
from bnpfast.data.input.source import read_source
from bnpfast.data.input.table import rows_by_code
from bnpfast.data.layout import PADDING, Layout, lay_out
from bnpfast.data.recording.inference import Recording, Resolution, given_width, infer_recording
from bnpfast.model.scaling import ColumnScale
from bnpfast.model.support import Support

_PILOT_ROWS = 8000
_PIECE_ROWS = 4096  # of every column in turn, so that a row is read from memory once
_FARTHEST = 1e6  # in spreads; the square of more would swamp a covariance
_FINEST_INTERVAL = 0.004  # in spreads
_LEAST_RESIDUAL = 1e-6  # of a column's length, given the earlier ones


def shuffled_by_group(
    groups: Groups, counts: ArrayLike | None
) -> tuple[NDArray[np.uint32], SizeArray]:
    """The rows in their new order, and the groups' sizes. A row recurs as often as its count."""
    codes, labels = groups.codes, groups.labels
    times = None if counts is None else checked_counts(counts, len(codes))
    if times is not None:
        remedy = "fit a subsample, or one column"
        limits.EXACT_ROWS.require(times.sum(dtype=float), "counts add up to", remedy)
    rng, parts = np.random.default_rng(0), []
    for label, rows in zip(labels, rows_by_code(codes, len(labels)), strict=True):
        parts.append(rows.astype(np.uint32))
        if times is not None:
            parts[-1] = parts[-1].repeat(times[rows].astype(np.intp))
        if len(parts[-1]) == 0:
            raise ValueError(f"counts are 0 in every row of group {label!r:.60}; drop those rows")
        rng.shuffle(parts[-1])
    return np.concatenate(parts), np.array(list(map(len, parts)), np.uintp)


def infer_columns(
    matrix: Matrix, order: NDArray[np.uint32], codes: AnyArray, widths: Sequence[Resolution]
) -> tuple[list[Recording], dict[int, IndexArray]]:
    """Each column's recording, and for the coarsely rounded ones, the entry that each row has.

    A fair subsample settles the recording of the others, which are taken as exact.
    """
    pilot = order[:: -(-len(order) // _PILOT_ROWS)]
    recordings, rounded = [], {}
    for c, column in enumerate(matrix.columns):
        seen = column[pilot]
        rows = pilot if seen.min() < seen.max() else order  # one value says nothing of the units
        recording = _infer_column(matrix, c, rows, codes, widths[c])
        if _is_coarse(recording):
            if len(rows) < len(order):
                recording = _infer_column(matrix, c, order, codes, widths[c])
            values = column[order].astype(np.float64, copy=False)
            rounded[c] = recording.recorded.find(codes[order], values, None)
        _require_near(matrix, c, recording)
        recordings.append(recording)
    return recordings, rounded


def _infer_column(
    matrix: Matrix, c: int, rows: NDArray[np.uint32], codes: AnyArray, resolution: Resolution
) -> Recording:
    try:
        source = read_source(matrix.columns[c][rows], codes[rows], None, Support())
        return infer_recording(source, Support(), given_width(resolution))
    except ValueError as error:
        message = error.args[0]
        if isinstance(message, EntryMessage):  # which counts among the shuffled rows
            entry = matrix.name_entry(rows[message.place[0]], c)
            raise ValueError(f"{entry} {message.complaint}") from None
        raise ValueError(f"in {matrix.describe(c)}: {error}") from None


def _require_near(matrix: Matrix, c: int, recording: Recording) -> None:
    column, centre = matrix.columns[c], recording.scaling.centre
    reach = _FARTHEST * recording.scaling.spread
    low, high = np.float64(centre - reach), np.float64(centre + reach)
    remedy = "that is a million spreads from the rest, so correct that row or transform the column"
    matrix.require_all((column >= low) & (column <= high), c, remedy)


def _is_coarse(recording: Recording) -> bool:
    table = recording.intervals
    widths = np.minimum(table.upper - table.lower, 1)
    return bool(np.average(widths, weights=table.counts) > _FINEST_INTERVAL)


def lay_out_rows(
    matrix: Matrix,
    order: NDArray[np.uint32],
    sizes: SizeArray,
    recordings: Sequence[Recording],
    rounded: Mapping[int, IndexArray],
) -> tuple[FloatArray, Layout]:
    """The standardised values, and the layout in which the rounded ones are intervals."""
    values = np.zeros((len(recordings), len(order) + PADDING))
    for start in range(0, len(order), _PIECE_ROWS):
        rows = order[start : start + _PIECE_ROWS].astype(np.intp)
        for line, column, recording in zip(values, matrix.columns, recordings, strict=True):
            piece = column[rows].astype(np.float64, copy=False)
            line[start : start + len(rows)] = recording.scaling.standardise(piece)
    if not rounded:
        return values, Layout(sizes, values, None)
    lower, upper = values.copy(), values.copy()
    for c, entries in rounded.items():
        table = recordings[c].intervals
        for ends, found in ((lower, table.lower[entries]), (upper, table.upper[entries])):
            # The logarithm of an interval at 0 has no lower end.
            ends[c, :-PADDING] = np.where(np.isfinite(found), found, values[c, :-PADDING] - 1)
    return values, Layout(sizes, lower, upper)


def column_scales(
    values: FloatArray, recordings: Sequence[Recording], rounded: Container[int]
) -> list[ColumnScale]:
    """A heap too small to show in the pilot rows can still pull a learnt scale down to 0."""
    return [
        recording.scale(
            (c not in rounded and _has_ties(values[c, :-PADDING]))
            or lay_out(recording).has_exact_ties()
        )
        for c, recording in enumerate(recordings)
    ]


def _has_ties(column: FloatArray) -> bool:
    ordered = np.sort(column)
    return bool((ordered[2:] == ordered[:-2]).any())


def require_variation(matrix: Matrix, padded: FloatArray, *, jointly: bool) -> None:
    """A learnt scale would shrink without end along a direction in which the rows do not vary."""
    values, n_rows = padded[:, :-PADDING], padded.shape[1] - PADDING
    constant = np.flatnonzero(values.min(axis=1) == values.max(axis=1)).tolist()
    if constant and n_rows > 2:
        raise ValueError(f"{matrix.describe(constant[0])} of y has one value in every row; drop it")
    if not jointly or n_rows <= 2 * len(values):
        return
    pilot = values[:, :: -(-n_rows // _PILOT_ROWS)]  # which usually settles it
    if first_dependent(pilot) is not None and (c := first_dependent(values)) is not None:
        raise ValueError(
            f"{matrix.describe(c)} of y is a linear combination of the columns before it; drop it"
        )


def first_dependent(values: FloatArray) -> int | None:
    centred = (values - values.mean(axis=1, keepdims=True)).T
    # One wild row would dwarf the rest, and scaling a row keeps its linear relations.
    centred /= np.maximum(np.abs(centred).max(axis=1, keepdims=True), 1)
    residuals = np.abs(np.diagonal(np.linalg.qr(centred, mode="r")))
    dependent = np.flatnonzero(residuals <= _LEAST_RESIDUAL * np.linalg.norm(centred, axis=0))
    return int(dependent[0]) if len(dependent) else None
