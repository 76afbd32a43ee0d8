"""A mixture of one measurement, given covariates."""
