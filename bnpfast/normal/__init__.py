"""Exact inference for one normal sample with unknown mean and variance."""

from bnpfast.normal.averaging import ModelAverage, average_models, log_bayes_factor
from bnpfast.normal.checking import PredictiveCheck, predictive_check
from bnpfast.normal.conjugate import NormalInverseGamma
from bnpfast.normal.distribution import Distribution
from bnpfast.normal.sample_summary import SampleSummary
from bnpfast.normal.semiconjugate import SemiConjugateNormal, SemiConjugatePosterior

__all__ = [
    "Distribution",
    "ModelAverage",
    "NormalInverseGamma",
    "PredictiveCheck",
    "SampleSummary",
    "SemiConjugateNormal",
    "SemiConjugatePosterior",
    "average_models",
    "log_bayes_factor",
    "predictive_check",
]
