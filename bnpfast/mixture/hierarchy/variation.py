"""How much the groups of a hierarchy vary.

A *map* is a shift for each column and then a stretch for each, in the core's units.
"""

from bnpfast._base.arrays import FloatArray
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.model.scaling import centres_and_spreads
from bnpfast.model.sharing import SCALES, shift_units
from bnpfast.results.records import Records

BY_COLUMN = ("shift", "group_shift", "group_stretch")  # among the named draws


def group_maps(records: Records) -> FloatArray:
    """A view, with shape (draw, group, 2, column)."""
    first = records.columns["groups"].index("shift[0]")
    return records.groups[..., first:].reshape(*records.groups.shape[:2], 2, -1)


def new_maps(records: Records) -> FloatArray:
    """Those of a group that has not been seen. A view, with shape (draw, 2, column)."""
    first, dimension = records.columns["draws"].index("new_shift[0]"), group_maps(records).shape[-1]
    return records.draws[:, first : first + 2 * dimension].reshape(-1, 2, dimension)


def shift_by_column(problem: MixtureProblem, records: Records) -> FloatArray:
    """The standard deviation of the groups' shifts, standardised, with shape (draw, column)."""
    assert problem.model.sharing is not None
    return records.draw("shift")[:, None] * shift_units(problem.model.sharing, problem.scalings)


def named_draws(problem: MixtureProblem, records: Records) -> dict[str, FloatArray]:
    """In the data's units."""
    spreads, maps = centres_and_spreads(problem.scalings)[1], group_maps(records)
    named = {name: records.draw(name) for name in SCALES} | {
        "shift": spreads * shift_by_column(problem, records),
        "group_shift": spreads * maps[:, :, 0],
        "group_stretch": maps[:, :, 1],
    }
    if not problem.kernel.has_column_axis:
        named |= {name: named[name][..., 0] for name in BY_COLUMN}
    return named
