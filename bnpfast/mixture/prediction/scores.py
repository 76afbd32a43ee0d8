"""How well a fit predicts rows that it has not seen."""

from collections.abc import Sequence

import numpy as np

from bnpfast._base.arrays import BoolArray, FloatArray, IndexArray
from bnpfast._base.caching import cached_property
from bnpfast._base.frames import DataFrame, frame
from bnpfast._base.text import Readable, TextTable, counted
from bnpfast.data.sample import Sample

_LARGEST_PENALTY = 0.4  # of a row, beyond which WAIC is known to mislead


def total_and_error(values: FloatArray, counts: FloatArray) -> tuple[float, float]:
    """A sum over rows, and its standard error over samples of as many rows."""
    total, n_rows = float(counts @ values), float(counts.sum())
    squares = float(counts @ (values - total / n_rows) ** 2)
    return total, (squares * n_rows / max(n_rows - 1, 1)) ** 0.5


class Score(Readable):
    """The log predictive density of new data like the fitted rows, summed. Higher is better.

    Attributes
    ----------
    elpd, se : float
        The estimate, and its standard error over samples of rows.
    pointwise : ndarray of shape (row,)
        Each input row's term: a log density, or a log probability if the row is censored. A row
        with a count has the term of one of them, which is NaN for a count of 0.
    by_group : ndarray of shape (group,)
        The sum in each group.
    n_unreliable : int
        The number of rows whose terms fail the method's diagnostic.
    """

    _title: str
    _warning: str

    def __init__(self, sample: Sample, terms: FloatArray, unreliable: BoolArray) -> None:
        self._sample, self._terms = sample, terms
        entries = sample.entries()
        self.elpd, self.se = total_and_error(terms, entries.weights)
        self.by_group = np.bincount(entries.groups.astype(np.intp), entries.weights * terms)
        self.n_unreliable = int(entries.weights[unreliable].sum())

    @cached_property
    def _entry_of_rows(self) -> IndexArray:
        return self._sample.entry_of_rows()

    def _by_row(self, values: FloatArray) -> FloatArray:
        return np.append(values, np.nan)[self._entry_of_rows]

    @cached_property
    def pointwise(self) -> FloatArray:
        return self._by_row(self._terms)

    def _sections(self) -> Sequence[str | TextTable]:
        text = f"{self._title}: {self.elpd:,.1f} (standard error {self.se:,.1f})."
        if self.n_unreliable:
            text += f"\nIn doubt: {counted(self.n_unreliable, 'row')}, {self._warning}."
        return [text]


class LeaveOneOut(Score):
    """The log score of each row given all the others, by Pareto-smoothed importance sampling.

    Attributes
    ----------
    pareto_k : ndarray of shape (row,)
        The tail shape of each row's weights. Above `good_k`, its term may be too high.
    good_k : float
        The largest reliable `pareto_k` for this number of draws, which is at most 0.7.
    """

    _title = "Leave-one-out log score"

    def __init__(self, sample: Sample, terms: FloatArray, shapes: FloatArray, n_draws: int) -> None:
        self.good_k = min(1 - 1 / float(np.log10(max(n_draws, 2))), 0.7)
        self._shapes, self._warning = shapes, f"with a Pareto k above {self.good_k:.2g}"
        super().__init__(sample, terms, ~(shapes <= self.good_k))

    @cached_property
    def pareto_k(self) -> FloatArray:
        return self._by_row(self._shapes)

    def to_pandas(self) -> DataFrame:
        """A row for each row of the input."""
        return frame({"elpd": self.pointwise, "pareto_k": self.pareto_k})


class Waic(Score):
    """The log score by the widely applicable information criterion, which is ``-2 * elpd``.

    Attributes
    ----------
    p : float
        The penalty, or effective number of parameters.
    """

    _title = "WAIC log score"
    _warning = f"with a penalty above {_LARGEST_PENALTY}; prefer loo()"

    def __init__(self, sample: Sample, terms: FloatArray, penalties: FloatArray) -> None:
        self._penalties, self.p = penalties, float(sample.entries().weights @ penalties)
        super().__init__(sample, terms, penalties > _LARGEST_PENALTY)

    def to_pandas(self) -> DataFrame:
        """A row for each row of the input."""
        return frame({"elpd": self.pointwise, "p": self._by_row(self._penalties)})
