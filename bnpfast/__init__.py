"""Fast, exact Bayesian nonparametric mixtures for several related groups."""

from bnpfast import hazards, prior
from bnpfast._base.limits import LimitError
from bnpfast.data.input.columns import Interval
from bnpfast.interop.embedding import get_include, get_libraries, get_library_dirs
from bnpfast.mixture import saving as _mixture_saving  # noqa: F401 (it registers the model)
from bnpfast.mixture.model import Mixture
from bnpfast.mixture.posterior import MixturePosterior
from bnpfast.mixture.regression import saving as _regression_saving  # noqa: F401
from bnpfast.mixture.regression.posterior import RegressionPosterior
from bnpfast.mixture.stepper import MixtureSampler
from bnpfast.model.kernels.diagonal import DiagonalGaussian
from bnpfast.model.kernels.gaussian import Gaussian
from bnpfast.model.kernels.multivariate import MultivariateGaussian
from bnpfast.model.priors import Beta, Gamma, LogLogistic, Normal
from bnpfast.model.processes import Dirichlet, GeneralizedGamma, PitmanYor, Stable
from bnpfast.model.sharing import Hierarchical
from bnpfast.normal.averaging import ModelAverage, average_models, log_bayes_factor
from bnpfast.normal.checking import PredictiveCheck, predictive_check
from bnpfast.normal.conjugate import NormalInverseGamma
from bnpfast.normal.distribution import Distribution
from bnpfast.normal.sample_summary import SampleSummary
from bnpfast.normal.semiconjugate import SemiConjugateNormal, SemiConjugatePosterior
from bnpfast.results.diagnostics import ConvergenceWarning
from bnpfast.results.estimate import Estimate
from bnpfast.running.batch.fitting import fit_many
from bnpfast.running.batch.results import Batch, BatchInterrupted
from bnpfast.running.posterior import load
from bnpfast.running.runner import Interrupted
from bnpfast.survival import saving as _survival_saving  # noqa: F401
from bnpfast.survival.model import HazardMixture
from bnpfast.survival.posterior import SurvivalPosterior

__version__ = "0.2.0"

__all__ = [
    "Batch",
    "BatchInterrupted",
    "Beta",
    "ConvergenceWarning",
    "DiagonalGaussian",
    "Dirichlet",
    "Distribution",
    "Estimate",
    "Gamma",
    "Gaussian",
    "GeneralizedGamma",
    "HazardMixture",
    "Hierarchical",
    "Interrupted",
    "Interval",
    "LimitError",
    "LogLogistic",
    "Mixture",
    "MixturePosterior",
    "MixtureSampler",
    "ModelAverage",
    "MultivariateGaussian",
    "Normal",
    "NormalInverseGamma",
    "PitmanYor",
    "PredictiveCheck",
    "RegressionPosterior",
    "SampleSummary",
    "SemiConjugateNormal",
    "SemiConjugatePosterior",
    "Stable",
    "SurvivalPosterior",
    "average_models",
    "fit_many",
    "get_include",
    "get_libraries",
    "get_library_dirs",
    "hazards",
    "load",
    "log_bayes_factor",
    "predictive_check",
    "prior",
]
