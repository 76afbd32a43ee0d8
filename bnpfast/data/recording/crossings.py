"""Tells a comb of tied values from a smooth density, and finds the places between its teeth.

They are where the rows' distribution function crosses a smoothed copy of itself. Lengths are in
asinh of the standardised values, so they grow with the distance from the bulk.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bnpfast._base.arrays import AnyArray, BoolArray, FloatArray
from bnpfast.data.input.table import values_at_ranks
from bnpfast.data.recording.heaps import point_masses, surplus

WIDEST = 0.15
_BANDWIDTHS = WIDEST / 2.0 ** np.arange(4)
_LATTICE_STEP = _BANDWIDTHS[-1] / 8
_SIGNIFICANT = 6.0  # times the variance that the teeth alone would give a band
_LEAST_DETAILED = 0.02  # of the rows

FEWEST_ROWS = 1000
_BLOCK, _FEWEST_BLOCKS = 8, 5  # neighbouring values that are judged together, and their number
_BEYOND_CHANCE, _MARGIN = 1.3, 2.5  # times the variance; the second falls with the blocks
_LEAST_JUMP = 0.1  # of a value's rows, as a huge sample shows even a smooth density's bends
_ABRUPT = 4.0  # the jumps' squared second differences over their squares; 6 or more for noise
_OWN_TEETH = 2.2  # times Poisson's variance


def _jumps(x: FloatArray, rows: FloatArray) -> FloatArray:
    """The rows of each value, less what the density at its neighbours would give it."""
    widths, around = np.gradient(x), np.array([1.0, 1.0, 0.0, 1.0, 1.0])
    density = np.convolve(rows, around, "same") / np.convolve(widths, around, "same")
    return np.asarray(rows - widths * density)


def is_jagged(x: FloatArray, rows: FloatArray) -> bool:
    """Of sorted distinct values, where most rows are. A few masses or peaks are not enough."""
    n_blocks = len(x) // _BLOCK
    if n_blocks < _FEWEST_BLOCKS or rows.sum() < FEWEST_ROWS:
        return False
    rows, masses = rows.copy(), point_masses(x, rows, among_teeth=True)
    rows[masses] -= surplus(rows)[masses]
    jumps = _jumps(x, rows)
    columns = np.array([jumps, np.convolve(jumps, [1, -2, 1], "same"), rows])
    jumps, turns, rows = columns[:, : n_blocks * _BLOCK].reshape(3, n_blocks, -1)
    shares = rows.sum(axis=1).clip(max=np.sort(rows.sum(axis=1))[-_FEWEST_BLOCKS])
    shares /= shares.sum()
    chance = 1.25 * rows - 0.7  # the mean squared jump, from lone rows to Poisson counts
    usual = (_BEYOND_CHANCE + _MARGIN * np.linalg.norm(shares)) * chance + (_LEAST_JUMP * rows) ** 2
    squares = (jumps**2).sum(axis=1)
    is_abrupt = shares @ ((turns**2).sum(axis=1) / squares.clip(1)) > _ABRUPT
    return bool(is_abrupt and shares @ (squares > usual.sum(axis=1)) > 0.5)


@dataclass(frozen=True, eq=False)
class Smoothed:
    """Sorted distinct values, and their smoothed rows below each point of a lattice.

    It starts from the widest bandwidth. Finer bands are added wherever they stand clear of what
    the values' own jumps would give them, so a peak or an edge that many values show is kept.
    """

    x: FloatArray
    rows: FloatArray
    lattice: FloatArray
    ranks: FloatArray
    detail: float = WIDEST  # the narrowest bandwidth that it needed

    @classmethod
    def of(cls, x: FloatArray, rows: FloatArray) -> Self:
        start = x[0] - 8 * WIDEST
        size = 256 * int((x[-1] + 8 * WIDEST - start) / _LATTICE_STEP / 256 + 1)
        below, past = np.divmod((x - start) / _LATTICE_STEP, 1)
        places = np.append(below, below + 1).astype(np.intp)

        def spectrum(weights: FloatArray) -> AnyArray:
            shares = np.append(weights * (1 - past), weights * past)
            return np.fft.rfft(np.bincount(places, shares, size))

        frequencies = 2 * np.pi * np.fft.rfftfreq(size, _LATTICE_STEP)
        blurs = np.exp(-0.5 * np.outer(_BANDWIDTHS, frequencies) ** 2)
        filters = blurs * (2 - blurs)  # blurring what was lost and adding it back leaves less bias
        ranks = np.fft.irfft(spectrum(rows) * filters).cumsum(axis=1)
        bands = np.diff(ranks, axis=0)
        responses = np.fft.irfft(np.diff(filters, axis=0)).cumsum(axis=1)
        responses -= responses.mean(axis=1, keepdims=True)
        # To a band that is narrower than their spacing, all values are teeth.
        teeth = np.where(np.gradient(x) > _BANDWIDTHS[1:, None], rows, _jumps(x, rows))
        spread = np.fft.rfft(responses**2) * blurs[:-1]
        chance = np.fft.irfft(spectrum(rows) * spread).clip(0.1)
        noise = np.fft.irfft(np.array([spectrum(it**2) for it in teeth]) * spread).clip(0.1)
        energy = np.fft.irfft(np.fft.rfft(bands**2) * blurs[:-1]).clip(0.1)
        # Evenly spaced teeth give the bands that are wider than them less than scattered ones do.
        typical = values_at_ranks(below, rows, np.linspace(0, rows.sum() - 1, 99)).astype(np.intp)
        usual = np.median((energy / noise)[:, typical], axis=1)
        usual = np.minimum(usual, np.append(usual[1:], 1)).clip(max=1)
        noise = np.maximum(chance, usual[:, None] * noise)
        gains = (1 - (_SIGNIFICANT * noise / energy) ** 2).clip(0)
        lattice = start + _LATTICE_STEP * (np.arange(size) + 0.5)
        for level, blur in enumerate(blurs[1:], start=1):
            missed = cls(x, rows, lattice, ranks[0] + (gains * bands).sum(axis=0))._missed()
            gains[:level] = np.maximum(gains[:level], np.fft.irfft(np.fft.rfft(missed) * blur))
        is_needed = gains[:, places[: len(x)]] @ rows > _LEAST_DETAILED * rows.sum()
        detail = float(_BANDWIDTHS[1:][is_needed].min(initial=WIDEST))
        return cls(x, rows, lattice, ranks[0] + (gains * bands).sum(axis=0), detail)

    def _crosses(self) -> BoolArray:
        ranks, at_values = np.cumsum(self.rows)[:-1], np.interp(self.x, self.lattice, self.ranks)
        return (at_values[:-1] < ranks) & (ranks < at_values[1:])

    def _missed(self) -> FloatArray:
        """1 on the lattice where many values in a row, and no tooth, keep it from crossing."""
        crosses = self._crosses()
        cell = np.append(0, np.cumsum(crosses))
        is_wide = np.bincount(cell[1:], np.diff(self.x) * ~crosses) > WIDEST
        is_spread = np.bincount(cell, self.rows) ** 2 > _BLOCK * np.bincount(cell, self.rows**2)
        return np.asarray(np.interp(self.lattice, self.x, (is_wide & is_spread)[cell]))

    def crossings(self) -> tuple[BoolArray, FloatArray]:
        """Whether each gap between the values is cut, and where."""
        rising, is_cut = np.maximum.accumulate(self.ranks), self._crosses()
        cuts = np.interp(np.cumsum(self.rows)[:-1], rising, self.lattice)
        cuts = cuts.clip(self.x[:-1], self.x[1:])
        # Closer cuts would only cost time.
        is_cut[is_cut] = np.diff(cuts[is_cut] // _BANDWIDTHS[-1], prepend=-np.inf) > 0
        return is_cut, cuts

    def usable_cuts(self, ends: FloatArray, rows: FloatArray) -> BoolArray:
        """After each cell that was cut for all groups: False close by a tooth of its own."""
        before, after = np.interp(ends, self.lattice, self.ranks)
        expected, excess = (after - before).clip(1), np.cumsum(rows) - after
        if np.sum(np.diff(rows - expected) ** 2) < 2 * _OWN_TEETH * expected.sum():
            return np.ones(len(rows), bool)
        is_usable = excess**2 < expected / 2
        falls = np.flatnonzero((excess[:-1] > 0) & (excess[1:] <= 0))
        is_usable[falls + (excess[falls] > -excess[falls + 1])] = True
        return np.asarray(is_usable)
