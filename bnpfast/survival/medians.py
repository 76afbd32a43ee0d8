"""Median survival times, which may lie beyond the horizon."""

from collections.abc import Sequence

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._base.caching import cached_property
from bnpfast._base.text import (
    MOST_LISTED,
    Readable,
    TextTable,
    interval_heading,
    printable,
    unlisted_note,
)
from bnpfast.survival.curves import UnboundedEstimate


class Medians(Readable, UnboundedEstimate):
    """Each group's median survival time. Its arrays have shape (group,).

    Infinity stands for "not reached": survival is still above one half at the horizon.

    Attributes
    ----------
    median, mean
        Both hold the posterior median.
    lower, upper
        The ends of the equal-tailed credible intervals.
    draws : ndarray of shape (chain, draw, group)
        The median in each draw.
    probability_reached
        The probability that survival falls to one half by the horizon.
    """

    @cached_property
    def probability_reached(self) -> FloatArray:
        return np.asarray(np.isfinite(self.draws).mean(axis=(0, 1)))

    def in_words(self, group: int) -> list[str]:
        """The estimate, and its interval."""
        middle, lower, upper = (
            f"{time:.4g}" if np.isfinite(time) else "not reached"
            for time in (self.median[group], self.lower[group], self.upper[group])
        )
        return [middle, lower if lower == upper else f"{lower} to {upper}"]

    def _sections(self) -> Sequence[str | TextTable]:
        labels = self.groups or []
        rows = [
            [printable(label), *self.in_words(i)] for i, label in enumerate(labels[:MOST_LISTED])
        ]
        heading = ["group", "median", interval_heading(self.level)]
        return [TextTable([heading, *rows], unlisted_note(len(labels)))]
