"""Fast, exact Bayesian nonparametric mixtures for several related groups."""

from bnpfast.diagnostics import ConvergenceWarning
from bnpfast.estimate import Estimate
from bnpfast.kernels import Gaussian
from bnpfast.mixture.model import Mixture
from bnpfast.mixture.posterior import MixturePosterior
from bnpfast.priors import Beta, Gamma, Normal
from bnpfast.processes import Dirichlet, GeneralizedGamma, PitmanYor, Stable
from bnpfast.sampling import Interrupted

__version__ = "0.1.0"

__all__ = [
    "Beta",
    "ConvergenceWarning",
    "Dirichlet",
    "Estimate",
    "Gamma",
    "Gaussian",
    "GeneralizedGamma",
    "Interrupted",
    "Mixture",
    "MixturePosterior",
    "Normal",
    "PitmanYor",
    "Stable",
]
