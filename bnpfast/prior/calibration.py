"""Chooses a process's parameter from the number of clusters that a user expects."""

import math
from collections.abc import Callable
from dataclasses import fields
from functools import cache
from typing import Any, TypeVar, get_args

from bnpfast._base.checks import finite_number
from bnpfast.model.processes import Dirichlet, GeneralizedGamma, PitmanYor, Process, Stable
from bnpfast.model.sharing import Hierarchical
from bnpfast.prior.counts import n_clusters, valley_sigma

Family = TypeVar("Family", Stable, Dirichlet, GeneralizedGamma, PitmanYor)

# On the logit or log scale, just inside what a process accepts.
_SEARCH_RANGES = {"sigma": (-13.8, 20.0), "mass": (-27.6, 27.6), "strength": (-27.6, 27.6)}


def calibrate(
    family: type[Family],
    *,
    n: int,
    clusters: float,
    sharing: Hierarchical | None = None,
    **given: Any,
) -> Family:
    """The process under which `n` rows of one group form `clusters` clusters on average.

    Parameters
    ----------
    family : type
        Stable, Dirichlet, GeneralizedGamma or PitmanYor.
    n : int
        At most 1e7, or 1e4 with `sharing`.
    clusters : float
    sharing : Hierarchical, optional
        For a group of a hierarchy. Without it, for a lone group or one under the paper's prior.
    **given
        Numbers or priors for the family's other parameters, which otherwise keep their defaults.
        The one chosen is `sigma`, unless that is given or absent; then it is `mass` or `strength`.
        With a prior for `sigma`, the search takes tens of seconds, or minutes with `sharing`.

    Returns
    -------
    Stable, Dirichlet, GeneralizedGamma or PitmanYor

    Raises
    ------
    ValueError
        If no value gives that mean. The message has the range of those that can be reached.

    Examples
    --------
    >>> round(calibrate(Dirichlet, n=100, clusters=10).mass, 3)
    2.572
    >>> round(calibrate(PitmanYor, n=100, clusters=10, sigma=0.25).strength, 3)
    1.004
    """
    from scipy.optimize import brentq

    name, target = _free_parameter(family, given), finite_number(clusters, "clusters")

    def process_at(position: float) -> Family:
        odds = math.exp(position)
        return family(**given, **{name: odds / (1 + odds) if name == "sigma" else odds})

    mean_at = cache(lambda position: n_clusters(process_at(position), n, sharing=sharing).mean)
    low, high = _SEARCH_RANGES[name]
    if name == "sigma" and (valley := valley_sigma(process_at(0), n, sharing)) > 0:
        low = math.log(valley / (1 - valley))
    if (ends := _bracket(lambda position: mean_at(position) > target, low, high)) is None:
        beside = "" if len(fields(family)) == 1 else ", or change the other parameters"
        raise ValueError(
            f"clusters is {clusters}, but among {n:,} rows, {family.__name__}'s {name} can only "
            f"give means between {mean_at(low):.6g} and {mean_at(high):.6g}; give one{beside}"
        )
    return process_at(brentq(lambda at: math.log(mean_at(at) / target), *ends, xtol=1e-7))


def _bracket(
    overshoots: Callable[[float], bool], low: float, high: float
) -> tuple[float, float] | None:
    """Search outwards from the middle, as the laws at the ends are the slowest to find."""
    here = max(0.0, low)
    step, end = (-1, low) if overshoots(here) else (1, high)
    while here != end:
        there = min(max(here + step, low), high)
        if overshoots(there) != overshoots(here):
            return here, there
        here, step = there, 2 * step
    return None


def _free_parameter(family: type[Family], given: dict[str, Any]) -> str:
    if not any(family is known for known in get_args(Process)):
        raise TypeError(
            f"family is {family!r:.60}; give Stable, Dirichlet, GeneralizedGamma or PitmanYor, "
            "without parentheses, and any of its parameters as keywords"
        )
    names = [field.name for field in fields(family)]
    if unknown := sorted(given.keys() - names):
        raise TypeError(f"{family.__name__} has no {unknown[0]}; it has {', '.join(names)}")
    choices = [name for name in names if name in _SEARCH_RANGES]
    if not (free := [name for name in choices if name not in given]):
        raise ValueError(f"nothing is left to choose; leave out {' or '.join(choices)}")
    return free[0]
