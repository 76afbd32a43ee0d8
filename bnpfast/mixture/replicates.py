"""Simulated rows, and checks of a fit against them."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._arrays import FloatArray
from bnpfast._checks import Seed, generator, whole_number
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.normal.checking import PredictiveCheck, predictive_check
from bnpfast.records import Records

_MOST_SIMULATED = 10**9
_CHECKED_VALUES, _FEWEST_REPLICATES, _MOST_REPLICATES = 4e7, 40, 4000


def simulate(
    problem: MixtureProblem, records: Records, group: int, m: int, size: int, rng: Seed
) -> FloatArray:
    m = whole_number(m, "m", least=1, most=_MOST_SIMULATED)
    size = whole_number(size, "size", least=0, most=_MOST_SIMULATED // m)
    rng = generator(rng)
    sets = rng.multinomial(size, np.full(len(records), 1 / len(records)))
    counts, seed = (m * sets).astype(np.uintp), int(rng.integers(2**63))
    values = problem.measures(records).sample(counts, group=group, seed=seed)
    return problem.scaling.restore(values.reshape(size, m)[rng.permutation(size)])


def check_group(
    problem: MixtureProblem,
    records: Records,
    group: int,
    statistic: Callable[[FloatArray], ArrayLike],
    size: int | None,
    rng: Seed,
) -> PredictiveCheck:
    table, n_rows = problem.data.recorded.of_group(group), problem.roster.sizes[group]
    if not table.is_observed.all() or n_rows > _CHECKED_VALUES:
        raise ValueError(
            f"a predictive check needs at most {_CHECKED_VALUES:,.0f} rows, none of them censored; "
            "simulate with sample_future(), and record the values as the data were"
        )
    rng, step = generator(rng), problem.data.roundings[group].resolution
    y = rng.permutation(np.repeat(table.lower, table.counts.astype(np.intp)))
    origin = table.lower[table.counts.argmax()]

    def replicate(m: int, size: int, /, *, rng: np.random.Generator) -> FloatArray:
        values = simulate(problem, records, group, m, size, rng)
        return origin + step * np.rint((values - origin) / step) if step else values

    if size is None:
        size = int(np.clip(_CHECKED_VALUES / n_rows, _FEWEST_REPLICATES, _MOST_REPLICATES))
    return predictive_check(replicate, y, statistic, size=size, rng=rng)
