"""The mixture as a scikit-learn estimator. Importing this package imports scikit-learn."""

from bnpfast.sklearn.estimator import BayesianMixture

__all__ = ["BayesianMixture"]
