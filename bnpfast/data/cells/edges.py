"""Cuts the standardised line into cells that are narrow beside anything the data can resolve.

Cuts lie on a lattice of halvings in ``asinh(x)``, so cells widen in step with their distance from
the bulk. A cell is halved while it holds too many of the rows. Where its halves differ by more than
chance or a gentle slope can explain, the density changes on that scale, and it is cut further.
"""

from dataclasses import dataclass

import numpy as np

from bnpfast._base.arrays import BoolArray, FloatArray

_WIDEST = 2.0**-3
FINEST_STEP = 2.0**-40
_FEWEST_TESTED_ROWS = 16
_PIECES_BESIDE_A_FEATURE = 8  # as a cluster of tens of rows is too few for the tests to resolve
_STEERING_WIDTH, _STEERING_CELLS = 2.0**-5, 24


@dataclass(frozen=True)
class Profile:
    """The number of rows below each of some increasing points; it is linear between them."""

    points: FloatArray
    rows_below: FloatArray

    @classmethod
    def of_intervals(cls, lower: FloatArray, upper: FloatArray, counts: FloatArray) -> "Profile":
        """Spreading each sorted interval's rows over it hides the spikes that rounding leaves."""
        ends = np.maximum.accumulate(np.column_stack([lower, upper]).ravel())
        return cls(np.arcsinh(ends), np.repeat(np.append(0, np.cumsum(counts)), 2)[1:-1])

    def between(self, cuts: FloatArray) -> FloatArray:
        """The rows from each cut to the next, along the last axis."""
        return np.asarray(np.diff(np.interp(cuts, self.points, self.rows_below, left=0)))

    def has_detail(self, starts: FloatArray, width: float) -> BoolArray:
        """Whether each range holds the ends of several entries. If not, halving shows nothing."""
        third = np.searchsorted(self.points, starts) + 2
        return (third < len(self.points)) & (self.points.take(third, mode="clip") <= starts + width)

    def rows(self, starts: FloatArray, width: float) -> FloatArray:
        ends = np.stack([starts, starts + width], axis=-1)
        return self.between(ends)[..., 0]


def cut_line(profile: Profile, fewest_cells: int, finest: float, detail: float = 0) -> FloatArray:
    """Sorted edges, with none between two empty cells.

    A cluster of m rows is no narrower than about `detail` over the root of m.
    """
    total = profile.rows_below[-1]
    significant = np.sqrt(2 * np.log(total + 1)) + 0.5  # few false alarms among `total` tests
    width = _WIDEST
    starts = np.unique(np.floor(profile.points / width)) * width
    parent_tilt, beside_feature = np.ones(len(starts)), np.ones(len(starts), bool)
    cuts = [starts, starts + width]
    while len(starts) > 0 and width >= finest * _PIECES_BESIDE_A_FEATURE:
        halves = np.column_stack([starts, starts + width / 2])
        left, right = profile.rows(halves, width / 2).T
        rows = left + right
        tilt = np.abs(left - right) / np.maximum(rows, 1)
        noise = significant / np.sqrt(np.maximum(rows, 1))
        # Along a smooth slope the tilt halves with the width.
        feature = (tilt > np.maximum(noise, 0.5)) | (tilt - parent_tilt > np.maximum(noise, 0.02))
        is_resolved = width * np.cosh(starts) * np.sqrt(rows) >= detail
        feature &= is_resolved
        is_halved = feature | is_resolved & (rows > total / fewest_cells)
        edges = starts[is_halved, None] + [0, width / 2, width]
        cuts.append(edges.ravel())
        if width < _WIDEST:
            # The half of a feature that is not one itself, unless it is plainly flat.
            flank = (
                beside_feature & is_resolved & ~feature & (tilt + 0.5 * noise > 0.1) & (rows > 1)
            )
            pieces = np.arange(_PIECES_BESIDE_A_FEATURE) * width / _PIECES_BESIDE_A_FEATURE
            cuts.append((starts[flank, None] + pieces).ravel())
        deeper = feature | (rows > min(_FEWEST_TESTED_ROWS, total / fewest_cells)) & (rows > 2)
        deeper[deeper] = profile.has_detail(starts[deeper], width)
        starts, width = halves[deeper].ravel(), width / 2
        parent_tilt, beside_feature = np.repeat(tilt[deeper], 2), np.repeat(feature[deeper], 2)
    return np.sinh(_beside_rows(np.unique(np.concatenate(cuts)), profile))


def cut_line_for_steering(profile: Profile) -> FloatArray:
    """Edges that only steer proposals. They can be fewer, but leave no wide gap by the rows."""
    occupied = np.unique(np.floor(profile.points / _STEERING_WIDTH))
    lattice = np.unique(occupied[:, None] + np.arange(-1, 3)) * _STEERING_WIDTH
    return np.unique(np.append(cut_line(profile, _STEERING_CELLS, FINEST_STEP), np.sinh(lattice)))


def _beside_rows(cuts: FloatArray, profile: Profile) -> FloatArray:
    occupied = profile.between(cuts) > 0
    return cuts.compress(np.append(occupied, True) | np.append(True, occupied))
