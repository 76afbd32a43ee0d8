"""Moves the unrounded values of a huge sample to a very fine lattice, so that they fit a table."""

import numpy as np

from bnpfast._base.arrays import BoolArray, FloatArray
from bnpfast.data.input.table import Table, build_table, distinct
from bnpfast.model.scaling import Scaling

SNAP_STEP = 2.0**-16
_FEWEST_UNTIED_ROWS = 32  # of a group's pilot, to show that it is not rounded
_LEAST_UNTIED_SHARE = 0.7  # of its distinct values
_MOST_MERGED_SHARE = 5e-4


def _to_lattice(standardised: FloatArray) -> FloatArray:
    """Move values to midway between the cuts that are `SNAP_STEP` apart in ``asinh(x)``."""
    return np.sinh((np.floor(np.arcsinh(standardised) / SNAP_STEP) + 0.5) * SNAP_STEP)


def snap(scaling: Scaling, chosen: BoolArray, group: int, values: FloatArray) -> FloatArray:
    if not chosen[group]:
        return values
    support, snapped = scaling.support, scaling.restore(_to_lattice(scaling.standardise(values)))
    is_inside = (np.minimum(values, snapped) > support.low) & (
        np.maximum(values, snapped) < support.high
    )
    return np.where(is_inside, snapped, values)


def continuous_groups(pilot: Table) -> BoolArray:
    """True for a group whose values are mostly untied."""
    values, totals = distinct(pilot.lower, pilot.counts)
    is_untied = totals[np.searchsorted(values, pilot.lower)] == 1
    untied = np.bincount(pilot.codes, is_untied, len(pilot.group_sizes))
    return np.asarray(untied > (_LEAST_UNTIED_SHARE * pilot.group_sizes).clip(_FEWEST_UNTIED_ROWS))


def survive_snapping(pilot: Table, scaling: Scaling) -> BoolArray:
    """False for a group with a cluster so narrow that many of its values would merge into one."""
    snapped = _to_lattice(scaling.standardise(pilot.lower))
    merged = build_table(pilot.codes, len(pilot.group_sizes), snapped, None, None)
    most = np.array([counts.max(initial=0) for counts in merged.by_group(merged.counts)])
    return np.asarray(most <= 8 + _MOST_MERGED_SHARE * pilot.group_sizes)
