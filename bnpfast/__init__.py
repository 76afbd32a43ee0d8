"""Fast, exact Bayesian nonparametric mixtures for several related groups."""
