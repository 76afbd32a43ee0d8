"""Draws of a model's parameters from their priors."""

import numpy as np

from bnpfast.model.priors import Beta, Gamma, Normal, Parameter

# Vague priors give draws that underflow, or round to the end of their range.
SMALLEST_DRAW = 1e-100
_LARGEST_SIGMA = 1 - 2**-53


def draw_parameter(parameter: Parameter, rng: np.random.Generator) -> float:
    match parameter:
        case Beta(a=a, b=b):
            return min(max(rng.beta(a, b), SMALLEST_DRAW), _LARGEST_SIGMA)
        case Gamma(shape=shape, rate=rate):
            return max(rng.standard_gamma(shape), SMALLEST_DRAW) / float(rate)
        case Normal(mean=mean, sd=sd):
            return rng.normal(mean, sd)
    return float(parameter)
