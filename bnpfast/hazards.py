"""The kernels of a hazard mixture, which decide what shapes a hazard can take.

Left to themselves they are scaled to the data, in any unit of time. Given `locations`, a kernel
works in your own unit, with height 1.
"""

from dataclasses import dataclass
from typing import TypeAlias

from bnpfast._base.checks import finite_number, positive_number

__all__ = ["Box", "Decreasing", "Increasing", "OrnsteinUhlenbeck"]


@dataclass(frozen=True, kw_only=True)
class _Located:
    locations: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if self.locations is None:
            return
        try:
            low, high = (finite_number(end, "an end of locations") for end in self.locations)
        except (TypeError, ValueError) as error:
            raise type(error)(
                f"locations is {self.locations!r:.60}; give two finite numbers, (low, high)"
            ) from None
        if low >= high:
            raise ValueError(f"locations is {self.locations}; give (low, high) with low below high")
        object.__setattr__(self, "locations", (low, high))


@dataclass(frozen=True, kw_only=True)
class Box(_Located):
    """Each atom raises the hazard over one stretch of time, so the hazard can have any shape.

    Parameters
    ----------
    width : float, optional
        The length of every stretch. By default each atom has its own, and early ones are shorter.
    locations : (low, high), optional
        The range of the stretches' centres. It needs a `width`.

    Examples
    --------
    >>> Box(width=30)
    Box(locations=None, width=30)
    """

    width: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.width is not None:
            positive_number(self.width, "width")
        elif self.locations is not None:
            raise ValueError("width is None but locations are given; give both, or neither")


@dataclass(frozen=True, kw_only=True)
class Increasing(_Located):
    """Each atom raises the hazard from its location on (Dykstra and Laud, 1981).

    Parameters
    ----------
    locations : (low, high), optional
        The range of the atoms. Those below 0 let the hazard start above 0.

    Examples
    --------
    >>> Increasing(locations=(0, 2))
    Increasing(locations=(0.0, 2.0))
    """


@dataclass(frozen=True, kw_only=True)
class Decreasing(_Located):
    """Each atom raises the hazard up to its location.

    Parameters
    ----------
    locations : (low, high), optional
        The range of the atoms. It must reach past the last event.

    Examples
    --------
    >>> Decreasing()
    Decreasing(locations=None)
    """


@dataclass(frozen=True, kw_only=True)
class OrnsteinUhlenbeck(_Located):
    """Each atom is a shock at time x, which adds ``rate * exp(-rate * (t - x))`` from then on.

    Parameters
    ----------
    rate : float, optional
        How fast shocks fade, per unit of time. By default, once per median event time.
    locations : (low, high), optional
        The range of the atoms. Those below 0 let the hazard start above 0.

    Examples
    --------
    >>> OrnsteinUhlenbeck(rate=0.5)
    OrnsteinUhlenbeck(locations=None, rate=0.5)
    """

    rate: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rate is not None:
            positive_number(self.rate, "rate")


HazardKernel: TypeAlias = Box | Increasing | Decreasing | OrnsteinUhlenbeck
