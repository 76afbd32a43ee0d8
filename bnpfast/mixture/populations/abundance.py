"""How the populations' proportions differ between two sets of groups, which are the replicates."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._base.frames import DataFrame
from bnpfast._base.text import (
    MOST_LISTED,
    Readable,
    TextTable,
    counted,
    interval_heading,
    interval_words,
    unlisted_note,
)
from bnpfast.data.input.groups import Roster
from bnpfast.results.estimate import UnboundedEstimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Abundance(Readable, UnboundedEstimate):
    """Each population's log ratio of proportions: an `Estimate` of shape (population,).

    The ratio is of geometric means over the groups. With few groups its tails are so heavy that
    `mean` holds the median.

    Attributes
    ----------
    probability_greater : ndarray of shape (population,)
        The probability that the population is more abundant in the first set.
    """

    @property
    def probability_greater(self) -> FloatArray:
        return np.asarray((self.draws > 0).mean(axis=(0, 1)))

    def to_pandas(self) -> DataFrame:
        """A row for each population."""
        table = super().to_pandas().rename(columns={"group": "population"}).drop(columns="mean")
        return table.assign(probability_greater=self.probability_greater)

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw each population's change and its interval, against a line at no change."""
        panel: Axes = self.plot_forest(ax=ax)[0]
        panel.axvline(0, color="black", linewidth=0.8)
        panel.set_xlim(min(panel.get_xlim()[0], -0.05), max(panel.get_xlim()[1], 0.05))
        return panel

    def _sections(self) -> Sequence[str | TextTable]:
        figures = zip(self.median, self.lower, self.upper, self.probability_greater, strict=True)
        rows = [[str(k), *interval_words(*x), f"{p:.3f}"] for k, (*x, p) in enumerate(figures)]
        headings = ["population", "log ratio", interval_heading(self.level), "P(greater)"]
        note = unlisted_note(len(rows), ", in to_pandas()")
        return [TextTable([headings, *rows[:MOST_LISTED]], note)]


def two_sets(roster: Roster, a: Any, b: Any, paired: bool) -> list[list[int]]:
    """The positions of the groups on each side."""
    sides = [_one_set(roster, a, "a"), _one_set(roster, b, "b")]
    positions = sides[0] + sides[1]
    if (counts := np.bincount(positions)).max() > 1:
        label = roster.labels[counts.argmax()]
        raise ValueError(f"a and b name {label!r:.60} more than once; list each group once")
    if paired and len(sides[0]) != len(sides[1]):
        raise ValueError(
            f"a has {len(sides[0])} groups and b has {len(sides[1])}; to pair them, list them in "
            "matching order"
        )
    return sides


def _one_set(roster: Roster, labels: Iterable[Hashable], argument: str) -> list[int]:
    if isinstance(labels, str | bytes) or not isinstance(labels, Iterable):
        raise TypeError(f"{argument} is {labels!r:.60}; give a list of groups")
    positions = [roster.position(label, f"a label in {argument}") for label in labels]
    if len(positions) < 2:
        raise ValueError(
            f"{argument} has {counted(len(positions), 'group')}; give two or more, as only "
            "replicates show how much groups vary"
        )
    return positions


def log_ratios(first: FloatArray, second: FloatArray, paired: bool) -> FloatArray:
    """From rows of shape (group, population, draw), to draws of shape (population, draw).

    The seed is fixed, so that a posterior always gives the same answer.
    """
    rng = np.random.default_rng(0)
    (a, noise_a), (b, noise_b) = map(_log_proportions, (first, second))
    if paired:
        return _mean_of(a - b, noise_a + noise_b, rng)
    return _mean_of(a, noise_a, rng) - _mean_of(b, noise_b, rng)


def _log_proportions(rows: FloatArray) -> tuple[FloatArray, FloatArray]:
    """And the variance that counting gives them. Half a row makes a count's log nearly unbiased."""
    proportions = (rows + 0.5) / (rows.sum(axis=1, keepdims=True) + 0.5)
    return np.log(proportions), (1 - proportions) / (rows + 0.5)


def _mean_of(values: FloatArray, noise: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Student's posterior for a normal mean, whose variance is at least that of the counting."""
    variances = np.maximum(values.var(axis=0, ddof=1), noise.mean(axis=0))
    errors = rng.standard_t(len(values) - 1, variances.shape) * np.sqrt(variances / len(values))
    return np.asarray(values.mean(axis=0) + errors)
