"""Training on a Dask cluster: workers encode the corpus, train replicas in rounds, and merge their changes."""

from .backend import cluster_backend

__all__ = ["cluster_backend"]
