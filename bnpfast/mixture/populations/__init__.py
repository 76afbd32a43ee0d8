"""Populations: sets of components that no valley parts. docs/populations.md explains them."""
