"""The mixture as scikit-learn estimators. Importing this package imports scikit-learn."""

from bnpfast.sklearn.estimator import BayesianMixture
from bnpfast.sklearn.regressor import BayesianMixtureRegressor

__all__ = ["BayesianMixture", "BayesianMixtureRegressor"]
