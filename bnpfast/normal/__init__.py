"""Exact inference for one normal sample with unknown mean and variance."""
