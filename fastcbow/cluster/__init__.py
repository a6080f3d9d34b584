"""Training on a Dask cluster: workers encode the corpus, train replicas in rounds, and merge their changes."""

from .job import ClusterJob

__all__ = ["ClusterJob"]
