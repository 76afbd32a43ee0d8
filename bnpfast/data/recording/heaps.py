"""Values that were recorded far more often than their neighbours.

A lone heap is a point mass. A run of them on round numbers means that some people rounded more than
others, so the surplus rows of every heap are taken as rounded to that coarser grid.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bnpfast._base.arrays import BoolArray, FloatArray, IndexArray
from bnpfast.data.input.table import Table, build_table, distinct, values_at_ranks

_NEIGHBOURS = 3  # on each side
_SHORTEST_RUN = 5  # fewer could be point masses
_TOLERANCE = 0.01  # of a step
_LEAST_SHARE = 0.1  # of the rows
_MOST_OFF_GRID = 0.1  # of the heaps' surplus rows
_WIDEST_DETAIL = 0.25  # of the spread
_HARMLESS_ROWS = 10.0
_MOST_LONE_HEAPS = 10
_TOWERING = 6  # times the rows of any neighbour
_LEAST_MASS = 0.01  # of the rows
_ROWS_IN_ROOM = 2.0  # that the density around a point mass would put in its stretch of the line
_ROWS_AROUND = 20


def surplus(counts: FloatArray) -> FloatArray:
    """For sorted distinct values, the rows that each heap has beyond its neighbours, or 0."""
    excess = np.zeros(len(counts))
    candidates = np.flatnonzero(counts > 5)
    if len(counts) > 2 * _NEIGHBOURS:
        padded = np.pad(counts, _NEIGHBOURS, mode="reflect")
        nearby = sliding_window_view(padded, 2 * _NEIGHBOURS + 1)[candidates]
        usual, high = np.sort(nearby, axis=1)[:, [_NEIGHBOURS, _NEIGHBOURS + 1]].T
        is_heap = counts[candidates] > 2 * high + 4 * np.sqrt(high)
        excess[candidates] = is_heap * (counts[candidates] - usual)
    return excess


def point_masses(values: FloatArray, counts: FloatArray, *, among_teeth: bool) -> IndexArray:
    """The places of the few sorted distinct values, if any, that tower over their neighbours.

    Among the teeth of a comb, one must tower over all but a few of them.
    """
    heaps = np.flatnonzero((surplus(counts) > 0) & (counts >= _LEAST_MASS * counts.sum()))
    padded = np.pad(counts, 1)
    towers = heaps[counts[heaps] > _TOWERING * np.maximum(padded[heaps], padded[heaps + 2])]
    if among_teeth:
        return towers.compress(counts[towers] > _TOWERING * np.sort(counts)[-_SHORTEST_RUN:][:1])
    return towers if len(heaps) < _SHORTEST_RUN else towers[:0]


def room_for(point: float, others: FloatArray, counts: FloatArray) -> float:
    """A stretch so short that a group without the mass would hardly have a row in it."""
    distances, rows = distinct(np.abs(others - point), counts)
    n_around = min(_ROWS_AROUND, rows.sum())
    reach = values_at_ranks(distances, rows, np.array([n_around - 1]))[0]
    return float(2 * reach * _ROWS_IN_ROOM / rows[distances <= reach].sum())


def narrowest_tenth(values: FloatArray, rows: FloatArray) -> float:
    """The shortest range that holds a tenth of the rows of some sorted distinct values."""
    span = min(rows.sum() - 1, max(5, rows.sum() // 10))
    starts = np.linspace(0, rows.sum() - 1 - span, 100)
    low, high = values_at_ranks(values, rows, np.stack([starts, starts + span]))
    return float((high - low).min())


def detail_beside_heaps(values: FloatArray, counts: FloatArray, *, blur_all: bool) -> float:
    """The narrowest cluster that the priors should expect, or 0 if no value is heaped.

    It starts as the shortest range that holds a tenth of the other rows. A heap's cluster then has
    some width too, so it is lowered until that cluster takes in only a few of the rows beside it.
    """
    excess, is_finite = surplus(counts), np.isfinite(values)
    heaps, ordinary = (excess > 0) & is_finite, (excess == 0) & is_finite
    if not (heaps.any() and ordinary.any()):
        return 0.0
    others, rows = values[ordinary], counts[ordinary]
    detail = min(narrowest_tenth(others, rows), _WIDEST_DETAIL)
    if blur_all:
        return detail
    blur = np.outer([-2, 2], detail / np.sqrt(excess[heaps]))
    hidden = np.diff(np.interp(values[heaps] + blur, others, np.cumsum(rows)), axis=0)[0]
    # Many heaps mean rounding, so one with fewer rows than its cluster takes in need not stand out.
    shown = hidden if len(hidden) <= _MOST_LONE_HEAPS else hidden[hidden < excess[heaps]]
    most_hidden = shown.max(initial=_HARMLESS_ROWS)
    return detail * _HARMLESS_ROWS / float(most_hidden)


def widen_heaps(
    intervals: Table, recorded: Table, entries: BoolArray, step: float
) -> tuple[Table, Table]:
    """Give the surplus rows of those entries' heaps wider intervals.

    Returns all the intervals, and the one that most of each recorded entry's rows are in.
    """
    values, totals = distinct(recorded.lower[entries], recorded.counts[entries])
    excess, coarse = surplus(totals), np.zeros(len(entries))
    places = np.searchsorted(values, recorded.lower[entries])
    coarse[entries] = np.rint(recorded.counts[entries] * (excess / totals)[places])
    lower = np.append(intervals.lower, recorded.lower - step / 2)
    upper = np.append(intervals.upper, recorded.upper + step / 2)
    counts = np.append(intervals.counts - coarse, coarse)
    kept, n_groups = counts > 0, len(intervals.group_sizes)
    codes = np.tile(intervals.codes, 2)[kept]
    main = np.arange(len(entries)) + len(entries) * (2 * coarse > intervals.counts)
    all_intervals = build_table(codes, n_groups, lower[kept], upper[kept], counts[kept])
    return all_intervals, intervals.with_ends(lower[main], upper[main])


def preferred_step(recorded: Table, entries: BoolArray) -> tuple[float, bool]:
    """The longest gap from the tallest heap to another tall one that explains the tall ones, or 0.

    Also whether hardly any heap is off that grid.
    """
    values, totals = distinct(recorded.lower[entries], recorded.counts[entries])
    excess = surplus(totals)
    heaps, rows = values[excess > 0], excess[excess > 0]
    if len(heaps) >= _SHORTEST_RUN:
        origin, *others = heaps[np.argsort(-rows, kind="stable")[: 2 * _SHORTEST_RUN]].tolist()
        for step in sorted((abs(other - origin) for other in others), reverse=True):
            positions = (heaps - origin) / step
            held = np.abs(positions - np.rint(positions)) < _TOLERANCE
            if _explains(positions, held, rows, totals.sum()):
                return step, bool(rows[~held].sum() < _MOST_OFF_GRID * rows.sum())
    return 0.0, False


def _explains(positions: FloatArray, held: BoolArray, rows: FloatArray, all_rows: float) -> bool:
    """A run of whole positions must be heaped, and stand clear above any heaps between them."""
    points, heights = distinct(np.rint(positions[held]), rows[held])
    if np.count_nonzero(np.diff(points) == 1) < _SHORTEST_RUN - 1:
        return False
    rivals = rows[~held][rows[~held] > 0.75 * np.interp(positions[~held], points, heights)]
    stands_clear = heights @ heights > 2 * (rivals @ rivals)  # squares let the tall ones decide
    return bool(stands_clear and heights.sum() >= _LEAST_SHARE * all_rows)
