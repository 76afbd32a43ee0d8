"""Survival analysis with dependent hazard mixtures."""
