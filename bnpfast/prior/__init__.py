"""What a model implies before any data: samples, numbers of clusters, and dependence."""

from bnpfast.prior.calibration import calibrate
from bnpfast.prior.counts import ClusterLaw, n_clusters
from bnpfast.prior.dependence import correlation
from bnpfast.prior.simulation import Simulation, simulate, simulate_counts

__all__ = [
    "ClusterLaw",
    "Simulation",
    "calibrate",
    "correlation",
    "n_clusters",
    "simulate",
    "simulate_counts",
]
