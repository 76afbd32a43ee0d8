"""A Dask cluster of two worker processes, which listens only on loopback and has no dashboard."""

from contextlib import contextmanager

from distributed import Client, LocalCluster


@contextmanager
def local_cluster(directory, **options):
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        # Even with no dashboard, the scheduler serves its health on a port, by default 8787.
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=directory,
        **options,
    )
    with cluster, Client(cluster) as client:
        yield client
