"""Densities, distribution functions and quantiles, of one group or of a difference between two."""
