"""Immutable descriptions of models: priors, processes and kernels."""
