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
    priors = bnp.Beta | bnp.Gamma | bnp.Normal
    return {name: drawn[name] for name, given in parameters.items() if isinstance(given, priors)}


def draw_measures(model, sizes, rng):
    given = {"z": model.z} | {n: p for n, p in vars(model.process).items() if p is not None}
    fixed = {"sigma": 0, "mass": 1, "tilt": 0 if isinstance(model.process, bnp.Stable) else 1}
    drawn = fixed | {name: draw_parameter(parameter, rng) for name, parameter in given.items()}
    truth = learnt(given, drawn)
    z, sigma, mass, tilt = (drawn[name] for name in ("z", "sigma", "mass", "tilt"))
    if isinstance(model.process, bnp.PitmanYor):
        mass = truth["mass"] = rng.gamma(drawn["strength"] / sigma, sigma)
    n_jumps = _FEWEST_JUMPS + sum(sizes) // _ROWS_PER_JUMP
    masses = mass * np.array([1 - z, *[z] * len(sizes)])[:, None]
    leading, rest = draw_urn(masses, sigma, tilt, n_jumps, rng)
    jumps = np.hstack([leading, np.repeat(rest / n_jumps, n_jumps, axis=1)])
    is_kept = jumps > 1e-20 * jumps.max(axis=1, keepdims=True)
    urns = np.nonzero(is_kept)[0]
    is_open = (urns == 0) | (urns == 1 + np.arange(len(sizes))[:, None])
    return Measures(truth, urns, is_open * jumps[is_kept])
