"""The groups' maps: a shift for each column and then a stretch for each, in the core's units."""

from dataclasses import replace

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._core.columns import KERNEL_PREFIX
from bnpfast.data.input.groups import Roster
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.model.scaling import centres_and_spreads
from bnpfast.model.sharing import SCALES, shift_units
from bnpfast.results.records import Records, Run

BY_COLUMN = ("shift", "group_shift", "group_stretch")  # among the named draws
NEW_LABEL = "new"
_ORIGIN_STEP = 1 / 16  # of a spread


def group_maps(records: Records) -> FloatArray:
    """A view, with shape (draw, group, 2, column)."""
    first = records.columns["groups"].index("shift[0]")
    return records.groups[..., first:].reshape(*records.groups.shape[:2], 2, -1)


def new_maps(records: Records) -> FloatArray:
    """Those of a group that has not been seen. A view, with shape (draw, 2, column)."""
    first, dimension = records.columns["draws"].index("new_shift[0]"), group_maps(records).shape[-1]
    return records.draws[:, first : first + 2 * dimension].reshape(-1, 2, dimension)


def _shift_by_column(problem: MixtureProblem, records: Records) -> FloatArray:
    """The standard deviation of the groups' shifts, with shape (draw, column)."""
    assert problem.model.sharing is not None
    return records.draw("shift")[:, None] * shift_units(problem.model.sharing, problem.scalings)


def named_draws(problem: MixtureProblem, records: Records) -> dict[str, FloatArray]:
    """In the data's units."""
    spreads, maps = centres_and_spreads(problem.scalings)[1], group_maps(records)
    named = {name: records.draw(name) for name in SCALES} | {
        "shift": spreads * _shift_by_column(problem, records),
        "group_shift": spreads * maps[:, :, 0],
        "group_stretch": maps[:, :, 1],
    }
    if not problem.kernel.has_column_axis:
        named |= {name: named[name][..., 0] for name in BY_COLUMN}
    return named


def of_one_column(problem: MixtureProblem, records: Records, column: int) -> Records:
    """With that column's maps alone. The kernel's parameters are left as they are."""
    one = replace(problem.kernel, dimension=1).draw_columns(problem.sharing)
    kept, tables = dict(records.columns), {}
    for table in ("draws", "groups"):
        names = records.columns[table]
        own = [name for name in one[table] if not name.startswith(KERNEL_PREFIX)]
        of_kernel = [name for name in names if name.startswith(KERNEL_PREFIX)]
        sources = [name.replace("[0]", f"[{column}]") for name in own] + of_kernel
        tables[table] = getattr(records, table).take(list(map(names.index, sources)), axis=-1)
        kept[table] = (*own, *of_kernel)
    projected = replace(records, columns=kept, **tables)
    projected.draw("shift")[:] = _shift_by_column(problem, records)[:, column]
    return projected


def move_origin(records: Records, offsets: FloatArray) -> None:
    """Keep the maps right, in place, as `offsets` are added to every standardised value.

    The new group's shift comes from the draw's seed, so its change would give the offset away. It
    moves by a rounded one, which misplaces that group by at most ``|1 - stretch| / 32`` spreads.
    """
    rounded = _ORIGIN_STEP * np.round(offsets / _ORIGIN_STEP)
    for maps, offset in ((group_maps(records), offsets), (new_maps(records), rounded)):
        maps[..., 0, :] += offset * (1 - maps[..., 1, :])


def new_group(problem: MixtureProblem, run: Run) -> tuple[MixtureProblem, Run]:
    """A group with no rows has no parts, and the core draws its weights and drifts."""
    records = run.records
    groups = np.zeros((len(records), 1, records.groups.shape[-1]))
    unseen = replace(records, groups=groups, parts=records.parts[:0])
    group_maps(unseen)[:, 0] = new_maps(records)
    alone = replace(
        problem,
        roster=Roster((NEW_LABEL,), np.zeros(1), problem.roster.name),
        notes=("This group has not been seen, and is drawn as the fitted ones were.",),
        sample=None,
    )
    return alone, replace(run, records=unseen, snapshots=(), ahead=())
