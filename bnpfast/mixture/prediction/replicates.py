"""Simulated rows, and checks of a fit against them."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base import limits
from bnpfast._base.arrays import FloatArray
from bnpfast._base.checks import Seed, generator, whole_number
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.normal.checking import PredictiveCheck, predictive_check
from bnpfast.results.records import Records

_CHECKED_VALUES, _FEWEST_REPLICATES, _MOST_REPLICATES = 1e7, 40, 4000


def simulate(
    problem: MixtureProblem, records: Records, group: int, m: int, size: int, rng: Seed
) -> FloatArray:
    m, size = whole_number(m, "m", least=1), whole_number(size, "size", least=0)
    n_numbers = max(size, 1) * m * problem.dimension
    limits.NUMBERS.require(n_numbers, "the sample would hold", "draw it in several calls")
    rng = generator(rng)
    sets = rng.multinomial(size, np.full(len(records), 1 / len(records)))
    is_used = sets >= min(size, 1)  # the others' measures need not be rebuilt
    counts, seed = (m * sets[is_used]).astype(np.uintp), int(rng.integers(2**63))
    values = problem.measures(records[is_used]).sample(counts, group=group, seed=seed)
    values = values.reshape(size, m, problem.dimension).take(rng.permutation(size), axis=0)
    return problem.restore(values, as_recorded=True)


def _recorded_values(problem: MixtureProblem, group: int, column: int) -> tuple[FloatArray, float]:
    """A group's values, and the width that they were rounded to, or 0."""
    sample = problem.data
    if sample.recorded is not None:
        table = sample.recorded.of_group(group)
        remedy = "simulate with sample_future(), and record the values as the data were"
        if not table.is_observed.all():
            raise ValueError(f"a predictive check takes no censored rows; {remedy}")
        subject = "a predictive check would replicate"
        limits.CHECKED_ROWS.require(table.counts.sum(), subject, remedy)
    return sample.values_of(group, column), sample.step_of(group, column)


def check_group(
    problem: MixtureProblem,
    simulate_column: Callable[..., FloatArray],
    place: tuple[int, int],
    statistic: Callable[[FloatArray], ArrayLike],
    size: int | None,
    rng: Seed,
) -> PredictiveCheck:
    """`place` is the group and the column."""
    rng, (values, step) = generator(rng), _recorded_values(problem, *place)
    y, n_rows, origin = rng.permutation(values), len(values), values[len(values) // 2]

    def replicate(m: int, size: int, /, *, rng: np.random.Generator) -> FloatArray:
        drawn = simulate_column(m, size, rng=rng)
        if not step:
            return drawn
        with np.errstate(all="ignore"):  # the steps may be more than floats can count
            rounded = origin + step * np.rint((drawn - origin) / step)
        return np.where(np.isfinite(rounded), rounded, drawn)

    if size is None:
        size = int(np.clip(_CHECKED_VALUES / n_rows, _FEWEST_REPLICATES, _MOST_REPLICATES))
    return predictive_check(replicate, y, statistic, size=size, rng=rng)
