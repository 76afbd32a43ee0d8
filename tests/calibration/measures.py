"""The groups' random measures, drawn from the prior by code that shares nothing with the core."""

from dataclasses import dataclass

import numpy as np

import bnpfast as bnp
from bnpfast.model.priors import draw_parameter
from tests.exactness.urns import draw_urn

# The jumps after the leading ones become as many equal ones, with the same sum. For sigma = 1/2
# they hold about 1 / n_jumps of an urn, and for sigma = 1/3 about the square of that.
_FEWEST_JUMPS, _ROWS_PER_JUMP = 200, 10


@dataclass(frozen=True)
class Measures:
    learnt: dict  # the parameters that have priors
    urns: np.ndarray  # of each atom: 0 is shared, and l + 1 is group l's own
    jumps: np.ndarray  # (group, atom), and 0 at other groups' atoms


def learnt(parameters, drawn):
    priors = bnp.Beta | bnp.Gamma | bnp.LogLogistic | bnp.Normal
    return {name: drawn[name] for name, given in parameters.items() if isinstance(given, priors)}


def draw_process(model, rng):
    """All of its parameters, with `z` if the model has it, and then those that are learnt."""
    given = {n: p for n, p in ({"z": model.z} | vars(model.process)).items() if p is not None}
    fixed = {"sigma": 0, "mass": 1, "tilt": 0 if isinstance(model.process, bnp.Stable) else 1}
    drawn = fixed | {name: draw_parameter(parameter, rng) for name, parameter in given.items()}
    truth = learnt(given, drawn)
    if isinstance(model.process, bnp.PitmanYor):
        sigma = drawn["sigma"]
        drawn["mass"] = truth["mass"] = rng.gamma(drawn["strength"] / sigma, sigma)
    return drawn, truth


def draw_jumps(process, shares, sizes, rng):
    """A row of jumps for each share of the mass, and which of them are not negligible."""
    n_jumps = _FEWEST_JUMPS + sum(sizes) // _ROWS_PER_JUMP
    masses = process["mass"] * np.array(shares)[:, None]
    leading, rest = draw_urn(masses, process["sigma"], process["tilt"], n_jumps, rng)
    jumps = np.hstack([leading, np.repeat(rest / n_jumps, n_jumps, axis=1)])
    return jumps, jumps > 1e-20 * jumps.max(axis=1, keepdims=True)


def draw_measures(model, sizes, rng):
    process, truth = draw_process(model, rng)
    z = process["z"]
    jumps, is_kept = draw_jumps(process, [1 - z, *[z] * len(sizes)], sizes, rng)
    urns = np.nonzero(is_kept)[0]
    is_open = (urns == 0) | (urns == 1 + np.arange(len(sizes))[:, None])
    return Measures(truth, urns, is_open * jumps[is_kept])
