"""Dependent mixtures: the model, its data and its posterior."""
