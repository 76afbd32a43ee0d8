"""Reads a matrix of measurements into a `Cloud`. Each column is read as a lone one is."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bnpfast._base import limits
from bnpfast._base.arrays import FloatArray
from bnpfast._base.text import MOST_LISTED, printable
from bnpfast.data.cloud import PADDING, Cloud
from bnpfast.data.input.columns import checked_counts, name_of
from bnpfast.data.input.groups import encode_groups
from bnpfast.data.input.matrix import Matrix
from bnpfast.data.input.table import rows_by_code
from bnpfast.data.reading import Resolution, read_sample
from bnpfast.data.recording.notes import rounding_in_words
from bnpfast.data.sample import Sample

_PILOT_ROWS = 8000
_PIECE_ROWS = 4096  # of every column in turn, so that a row is read from memory once
_FARTHEST = 1e6  # in spreads; the square of more would swamp a covariance
_FINEST_CELL = 0.004  # in spreads
_LEAST_RESIDUAL = 1e-6  # of a column's length, given the earlier ones


@dataclass(frozen=True, eq=False)
class CloudReading:
    cloud: Cloud
    columns: Sequence[Sample]  # of all the rows, or of a fair subsample
    tied: frozenset[int]  # the columns in which a value that is taken as exact occurs three times
    notes: tuple[str, ...]


def read_cloud(
    matrix: Matrix,
    groups: Iterable[Hashable] | None,
    counts: ArrayLike | None,
    resolution: Resolution | Sequence[Resolution],
) -> CloudReading:
    found = encode_groups(groups, len(matrix))
    order, sizes = _shuffled_by_group(found.codes, found.labels, counts)
    resolutions = _one_for_each(resolution, len(matrix.columns))
    pilot = order[:: -(-len(order) // _PILOT_ROWS)]
    samples, cells = [], {}
    for c in range(len(matrix.columns)):
        seen = matrix.columns[c][pilot]
        rows = pilot if seen.min() < seen.max() else order  # one value says nothing of the units
        sample = _read_column(matrix, c, rows, found.codes, resolutions[c])
        if _is_coarse(sample):
            if len(rows) < len(order):
                sample = _read_column(matrix, c, order, found.codes, resolutions[c])
            cells[c] = np.stack([sample.cells.lower, sample.cells.upper])[:, sample.entry_of_rows()]
        _require_near(matrix, c, sample)
        samples.append(sample)
    values = _standardised(matrix, order, samples)
    cloud = Cloud(
        values=values,
        ends=_cell_ends(values, cells),
        group_sizes=sizes,
        input_rows=order,
        input_length=len(matrix),
        log_volume=float(sum(np.log(sample.scaling.spread) for sample in samples)),
        steps=tuple((s.resolution or 0.0) if c in cells else 0.0 for c, s in enumerate(samples)),
        labels=found.labels,
        group_name=name_of(groups),
    )
    exact = set(range(len(samples))) - cells.keys()
    tied = frozenset(c for c in exact if _has_ties(values[c, :-PADDING]))
    return CloudReading(cloud, samples, tied, tuple(_notes(matrix, samples, cells)))


def _shuffled_by_group(
    codes: NDArray[Any], labels: Sequence[Hashable], counts: ArrayLike | None
) -> tuple[NDArray[np.uint32], NDArray[np.uintp]]:
    """A row with a count recurs that many times."""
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


def _read_column(
    matrix: Matrix, c: int, rows: NDArray[np.uint32], codes: NDArray[Any], resolution: Resolution
) -> Sample:
    try:
        return read_sample(matrix.columns[c][rows], codes[rows], None, resolution)
    except ValueError as error:
        if entry := re.fullmatch(r"y\[(\d+)\] is .+?; (.+)", str(error)):  # among shuffled rows
            matrix.require_all(np.arange(len(matrix)) != rows[int(entry[1])], c, entry[2])
        raise ValueError(f"in {matrix.describe(c)}: {error}") from None


def _require_near(matrix: Matrix, c: int, sample: Sample) -> None:
    column, centre = matrix.columns[c], sample.scaling.centre
    reach = _FARTHEST * sample.scaling.spread
    low, high = np.float64(centre - reach), np.float64(centre + reach)
    remedy = "that is a million spreads from the rest, so correct that row or transform the column"
    matrix.require_all((column >= low) & (column <= high), c, remedy)


def _is_coarse(sample: Sample) -> bool:
    cells = sample.cells
    widths = np.minimum(cells.upper - cells.lower, 1)
    return bool(np.average(widths, weights=cells.counts) > _FINEST_CELL)


def _has_ties(column: FloatArray) -> bool:
    """A heap too small to show in the pilot rows can still pull a learnt scale down to 0."""
    ordered = np.sort(column)
    return bool((ordered[2:] == ordered[:-2]).any())


def _standardised(matrix: Matrix, order: NDArray[np.uint32], samples: list[Sample]) -> FloatArray:
    values = np.zeros((len(samples), len(order) + PADDING))
    for start in range(0, len(order), _PIECE_ROWS):
        rows = order[start : start + _PIECE_ROWS].astype(np.intp)
        for line, column, sample in zip(values, matrix.columns, samples, strict=True):
            piece = column[rows].astype(np.float64, copy=False)
            line[start : start + len(rows)] = sample.scaling.standardise(piece)
    return values


def _cell_ends(values: FloatArray, cells: dict[int, FloatArray]) -> FloatArray | None:
    if not cells:
        return None
    ends = np.stack([values, values])
    for c, found in cells.items():  # the logarithm of a cell at 0 has no lower end
        ends[:, c, :-PADDING] = np.where(np.isfinite(found), found, values[c, :-PADDING] - 1)
    return ends


def _notes(matrix: Matrix, samples: list[Sample], cells: dict[int, FloatArray]) -> Iterator[str]:
    yield f"Each row has {len(samples)} values" + (", taken as exact." if not cells else ".")
    for c in list(cells)[:MOST_LISTED]:
        wordings = {rounding_in_words(rounding) for rounding in samples[c].roundings}
        wording = wordings.pop() if len(wordings) == 1 else "rounded differently in each group"
        yield f"  {printable(matrix.describe(c))} is taken as {wording}."
    if len(cells) > MOST_LISTED:
        yield "  ... and more are taken as rounded."


def require_variation(matrix: Matrix, cloud: Cloud, *, jointly: bool) -> None:
    """A learnt scale would shrink without end along a direction in which the rows do not vary."""
    values = cloud.values[:, : len(cloud)]
    constant = np.flatnonzero(values.min(axis=1) == values.max(axis=1)).tolist()
    if constant and len(cloud) > 2:
        raise ValueError(f"{matrix.describe(constant[0])} of y has one value in every row; drop it")
    if not jointly or len(cloud) <= 2 * len(values):
        return
    pilot = values[:, :: -(-len(cloud) // _PILOT_ROWS)]  # which usually settles it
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
