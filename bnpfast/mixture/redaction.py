"""Removes what a mixture's problem and draws repeat of its rows, for a file saved without them."""

import math
from copy import deepcopy
from dataclasses import replace

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast.data.landmarks import Measurement
from bnpfast.mixture.hierarchy.maps import move_origin
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.model.kernels.family import Family
from bnpfast.model.scaling import Scaling
from bnpfast.model.support import Mass
from bnpfast.results.records import Records, Run


def without_traces_of_rows(problem: MixtureProblem, run: Run) -> tuple[MixtureProblem, Run]:
    """The core's origin is the median, which is often a row, so it moves to a rounder place.

    The priors in the core's units would give that away, and only chains read them.
    """
    columns = tuple(map(blurred, problem.columns))
    shifts = [
        (old.scaling.centre - new.scaling.centre) / old.scaling.spread
        for old, new in zip(problem.columns, columns, strict=True)
    ]
    records = _shifted(run.records, np.array(shifts), problem.kernel)
    if (sharing := problem.model.sharing) is not None:
        if sharing.shift == 0 and sharing.stretch != 0:
            raise ValueError(
                "with shift=0 the groups are stretched about the median, so the draws give that "
                "row away; save with the data, or fit with a shift or with stretch=0"
            )
        move_origin(records, np.array(shifts))
    redacted = replace(problem, columns=columns, process={}, hierarchy=None, base=())
    return redacted, replace(run, records=records)


def blurred(column: Measurement) -> Measurement:
    old, (low, high) = column.scaling, _rounded_outward(*column.plot_range)
    first, last = column.inner_ends
    masses = tuple(map(_blurred_mass, old.support.masses))
    support = old.support if old.support.step else replace(old.support, masses=masses)
    return replace(
        column,
        scaling=Scaling(support, old.centre - math.remainder(old.centre, old.spread), old.spread),
        plot_range=(max(low, old.support.low), min(high, old.support.high)),
        log_range=column.log_range and _to_powers_of_two(*column.log_range),
        inner_ends=(_blurred_gap(support.low, first), _blurred_gap(support.high, last)),
    )


def _to_powers_of_two(low: float, high: float) -> tuple[float, float]:
    return 2.0 ** math.floor(math.log2(low)), 2.0 ** math.ceil(math.log2(high))


def _blurred_mass(mass: Mass) -> Mass:
    low, high = (_blurred_gap(mass.value, end) for end in (mass.low, mass.high))
    return mass._replace(low=low, high=high)


def _blurred_gap(boundary: float, end: float) -> float:
    """The end may be halfway to the nearest row, so the gap keeps one digit."""
    return end if end == boundary else boundary + float(f"{end - boundary:.1g}")


def _shifted(records: Records, shifts: FloatArray, kernel: Family) -> Records:
    records = deepcopy(records)
    for atoms in map(records.parameters, ("atoms", "parts")):
        kernel.means(atoms)[:] += shifts
    kernel.base_means(records.parameters("draws"))[:] += shifts
    records.atom("lone_entry")[:] = -1  # the rank of a row that is alone in its cluster
    return records


def _rounded_outward(low: float, high: float) -> tuple[float, float]:
    """The exact ends are a known margin beyond the least and the greatest row."""
    step = math.ldexp(1, math.frexp(high - low)[1] - 4)
    return step * math.floor(low / step), step * math.ceil(high / step)
