"""What `z` and the shared urn say about how the groups depend on each other."""

from dataclasses import replace
from typing import TypeVar

from bnpfast._base.arrays import FloatArray
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.model.priors import core_parameter
from bnpfast.results.records import Records

_Problem = TypeVar("_Problem", bound=MixtureProblem)


def shared_mass(problem: MixtureProblem, records: Records, pair: tuple[int, int]) -> FloatArray:
    """What both groups give to the very same components, in each draw."""
    masses: FloatArray = problem.measures(records).common_mass()[list(pair)].min(axis=0)
    return masses


def with_extreme_sharing(problem: _Problem, *, identical: bool) -> _Problem:
    """The same process, base measure and data, for groups that are identical or else unrelated."""
    z = 0 if identical else 1
    process = {**problem.process, "z": core_parameter(z)}
    model = replace(problem.model, sharing=None, z=z)
    return replace(problem, model=model, process=process, hierarchy=None)
