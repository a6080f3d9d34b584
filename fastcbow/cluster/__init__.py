"""Training on a Dask cluster: workers encode the corpus, train replicas in rounds, and merge their changes."""

import importlib.util

if importlib.util.find_spec("distributed") is None:
    raise ImportError("training on a cluster needs Dask: pip install distributed")
