"""The options of training on a cluster. The command line reads them without loading Dask."""

from dataclasses import dataclass
from typing import Any

from .options import Kind, _option, _whole

_CLIENT = Kind(
    "a Dask Client, or a scheduler's address such as 'tcp://10.0.0.1:8786'",
    lambda v: bool(v.strip()) if isinstance(v, str) else hasattr(v, "run_on_scheduler"),
)


# ruff: noqa: RUF009 - _option returns a dataclasses.field
# fmt: off
@dataclass(frozen=True)
class Cluster:
    """Where a run is carried out, if not on this machine."""

    client: Any = _option(None, _CLIENT, "A Dask Client to train on, or its scheduler's address.")
    replicas: int | None = _option(None, _whole(1, 1024),
        "On a cluster: the copies of the model that train side by side.", "the workers at the start")
    round_tokens: int | None = _option(None, _whole(1),
        "On a cluster: the tokens that each replica trains on between merges.", "by corpus and replicas")
# fmt: on
