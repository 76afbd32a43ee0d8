"""Repeats of values that were not rounded, which no sample of a continuous law would have."""

import warnings
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from bnpfast._base.arrays import AnyArray, FloatArray
from bnpfast.data.input.matrix import Matrix
from bnpfast.data.input.table import distinct
from bnpfast.data.recording.inference import Recording

_FEWEST_VALUES = 20
_WEIGHTY = 1.5  # rows a value
_FEWEST_REPEATED, _LEAST_REPEATED_SHARE = 5, 0.05  # of the distinct rows
_BEYOND_CHANCE = 2  # times as many rows repeat as agree in all but one column
_TOLD_APART = 0.7  # of the distinct rows
_TOWERING = 6  # times the usual number of copies


def is_unrounded(recording: Recording) -> bool:
    """Whether it has many values, on no even grid or on one whose points they mostly skip."""
    table = recording.recorded
    values, step = distinct(table.lower[table.is_observed], None)[0], recording.resolution
    is_on_grid = any(rounding.before_logarithm for rounding in recording.roundings)
    if len(values) < _FEWEST_VALUES or is_on_grid:
        return False
    return not step or bool(np.median(np.diff(values)) > 1.5 * step)


def warn_of_weights(recording: Recording, n_rows: float, n_given: int) -> None:
    """`n_given` rows were passed, with counts that add up to `n_rows`."""
    if n_rows > _WEIGHTY * n_given and recording.width is None and is_unrounded(recording):
        warnings.warn(
            f"counts makes {n_given:,} unrounded rows into {n_rows:,.0f}, as survey weights would. "
            "Weights are not counts: the fit would take each value as seen that many times, and be "
            "slow, spiky and far too sure. If they are true counts, give a resolution",
            stacklevel=7,
        )


def find_originals(
    matrix: Matrix, codes: AnyArray, recordings: list[Recording]
) -> NDArray[np.uint32] | None:
    """The first row that equals each in its group, if many rows are copies, as after resampling.

    Rounded rows that repeat by chance are told from copies by how many others nearly agree. A row
    with far more copies than the rest is a point mass, and keeps them.
    """
    if not all(it.has_ties for it in recordings) or not any(map(is_unrounded, recordings)):
        return None
    hashes = [_hashed(column, salt) for salt, column in enumerate(matrix.columns, start=1)]
    keys = sum(hashes, _hashed(codes, 0))
    _, firsts, places, copies = np.unique(keys, True, True, True)
    n_repeated = np.count_nonzero(copies > 1)
    if n_repeated < max(_FEWEST_REPEATED, _LEAST_REPEATED_SHARE * len(firsts)):
        return None
    # Some column must tell most rows apart. If it fills a grid, the others are functions of it.
    is_key = [len(np.unique(own[firsts])) > _TOLD_APART * len(firsts) for own in hashes]
    if not any(is_key) or not all(map(is_unrounded, compress(recordings, is_key))):
        return None
    n_near = max(len(firsts) - len(np.unique(keys[firsts] - own[firsts])) for own in hashes)
    if n_repeated <= _BEYOND_CHANCE * n_near:
        return None
    is_mass = copies > _TOWERING * np.median(copies[copies > 1])
    return np.where(is_mass[places], np.arange(len(keys)), firsts[places]).astype(np.uint32)


def _hashed(column: FloatArray, salt: int) -> NDArray[np.uint64]:
    """Scrambled bits, so that two different rows have the same sum by a chance of about 2^-64."""
    bits = (column.astype(np.float64) + 0.0).view(np.uint64) + np.uint64(salt)
    for _ in range(3):
        bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return bits
