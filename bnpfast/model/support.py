"""What can be recorded, and how a recorded value comes from a latent one on the whole line.

A latent value goes through a `Link`. Some stretches of the line are then recorded as one value
each: a point mass, or a point of a grid. The map never decreases, so any range of recorded values
is an interval of latent ones, whose probability the mixture gives exactly.
"""

import math
from dataclasses import dataclass, field
from functools import reduce
from numbers import Real
from typing import Literal, NamedTuple, Self, TypeAlias

import numpy as np

from bnpfast._base.arrays import BoolArray, FloatArray
from bnpfast._base.checks import finite_number
from bnpfast.model.link import Link

SupportOption: TypeAlias = tuple[float | None, float | None] | Literal["positive", "counts"] | None

LARGEST = 1e300  # of an end or a value, so that sums and differences of them are floats too

_ON_GRID = 1e-6  # of a step; 0.3 is three steps of 0.1


class Mass(NamedTuple):
    """Values from `low` to `high` are recorded as `value`. At a limit, one of them is infinite."""

    value: float
    low: float
    high: float
    room: float = 0.0  # a further stretch of the line, which is inserted for it


@dataclass(frozen=True)
class Support:
    """The link's range reaches past an end that has a mass, as values pile up there."""

    low: float = -math.inf
    high: float = math.inf
    link: Link = field(default_factory=Link)
    masses: tuple[Mass, ...] = ()  # in increasing order
    step: float = 0.0  # of the grid to which all values were rounded, if there is one
    origin: float = 0.0  # a point of that grid
    is_discrete: bool = False  # whether answers are about the grid's points, or the unrounded value

    @classmethod
    def between(cls, low: float, high: float) -> Self:
        return cls(low, high, Link(low, high))

    def __str__(self) -> str:
        return f"({self.low:.15g}, {self.high:.15g})"

    @property
    def is_bounded(self) -> bool:
        return self.low > -math.inf or self.high < math.inf

    @property
    def is_continuous(self) -> bool:
        return not (self.is_discrete or self.masses)

    def is_mass(self, y: FloatArray) -> BoolArray:
        return np.isin(y, [mass.value for mass in self.masses])

    # ---- From values to the line ----

    def to_line(self, y: FloatArray) -> FloatArray:
        """For values that are taken as they are. One with a mass goes to the start of its room."""
        x = self.link.to_line(y)
        for mass in self.masses:
            x = x + mass.room * (y > mass.value) if mass.room else x
        return x

    def cut(self, y: FloatArray, *, after: bool) -> FloatArray:
        """The point of the line that parts the values up to `y`, or below it, from the rest."""
        ends, rooms = y, []
        if self.is_discrete:
            side = 1 if after else -1
            steps = np.floor(side * (y - self.origin) / self.step + _ON_GRID)
            ends = self.origin + side * (steps + 0.5) * self.step
        for mass in self.masses:
            is_past = y >= mass.value if after else y > mass.value
            ends = np.where(is_past, np.maximum(ends, mass.high), np.minimum(ends, mass.low))
            rooms += [mass.room * is_past] if mass.room else []
        return reduce(np.add, rooms, self.link.to_line(ends))

    def slope(self, y: FloatArray) -> FloatArray:
        """The derivative of `to_line`, taken as 0 outside the support."""
        slopes = self.link.slope(y)
        return slopes * ((y >= self.low) & (y <= self.high)) if self.masses else slopes

    # ---- From the line to values ----

    def from_line(self, x: FloatArray) -> FloatArray:
        """The inverse of `to_line`, which is the value before it is recorded."""
        for mass in self.masses:
            if mass.room:
                x = x - np.clip(x - self.link.to_line(np.array(mass.value)), 0, mass.room)
        return self.link.from_line(x)

    def record(self, x: FloatArray) -> FloatArray:
        y = self.from_line(x)
        y = self.nearest_on_grid(y) if self.is_discrete else y
        for mass in self.masses:
            first, last = (self.cut(np.array(mass.value), after=after) for after in (False, True))
            y = np.where((first <= x) & (x <= last), mass.value, y)
        return y

    def nearest_on_grid(self, y: FloatArray) -> FloatArray:
        with np.errstate(all="ignore"):  # the steps may be more than floats can count
            rounded = self.origin + self.step * np.rint((y - self.origin) / self.step)
        return np.where(np.isfinite(rounded), rounded, y)


COUNTS = Support(0.0, masses=(Mass(0.0, -math.inf, 0.5),), step=1.0, is_discrete=True)
_NAMED = {"positive": Support.between(0.0, math.inf), "counts": COUNTS}


def read_support(option: SupportOption) -> Support:
    if option is None:
        return Support()
    if isinstance(option, str) and option in _NAMED:
        return _NAMED[option]
    if not isinstance(option, tuple | list) or len(option) != 2:
        error = ValueError if isinstance(option, str) else TypeError
        raise error(f'support is {option!r:.60}; give "positive", "counts", or a pair (low, high)')
    low, high = _read_end(option[0], -math.inf), _read_end(option[1], math.inf)
    if not low < high:
        raise ValueError(f"support is {option}; give its lower end first")
    return Support.between(low, high)


def _read_end(end: object, open_end: float) -> float:
    if end is None or (isinstance(end, Real) and end == open_end):
        return open_end
    if abs(number := finite_number(end, "an end of support")) > LARGEST:
        raise ValueError(f"an end of support is {end}; give None for no end, or up to {LARGEST:g}")
    return number
