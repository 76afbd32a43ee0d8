"""Removes what a mixture's problem and draws repeat of its rows, for a file saved without them."""

import math
from dataclasses import replace

from bnpfast._core.native import ATOM_COLUMNS, DRAW_COLUMNS
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.records import Records
from bnpfast.running.problem import Run

_LONE_ENTRY = ATOM_COLUMNS["weight"] - 1  # the rank of a row that is alone in its cluster


def without_traces_of_rows(problem: MixtureProblem, run: Run) -> tuple[MixtureProblem, Run]:
    """The core's origin is the median, which is often a row, so it moves to a rounder place.

    The priors in the core's units would give that away, and only chains read them.
    """
    old = problem.scaling
    new = replace(old, centre=old.centre - math.remainder(old.centre, old.spread))
    records = _shifted(run.records, (old.centre - new.centre) / old.spread)
    low, high = _rounded_outward(*problem.plot_range)
    plot_range = max(low, old.support.low), min(high, old.support.high)
    bare = replace(problem, scaling=new, process={}, base=(), plot_range=plot_range)
    return bare, replace(run, records=records)


def _shifted(records: Records, shift: float) -> Records:
    draws, atoms = records.draws.copy(), records.atoms.copy()
    draws[:, DRAW_COLUMNS["base"]] += shift
    atoms[:, ATOM_COLUMNS["parameters"]] += shift
    atoms[:, _LONE_ENTRY] = -1
    return Records(draws, records.groups, atoms)


def _rounded_outward(low: float, high: float) -> tuple[float, float]:
    """The exact ends are a known margin beyond the least and the greatest row."""
    step = math.ldexp(1, math.frexp(high - low)[1] - 4)
    return step * math.floor(low / step), step * math.ceil(high / step)
