"""The way into training, on one machine or on a cluster."""

from typing import Any

from .model import Model
from .training import Job


def train(source: Any, **options: Any) -> Model:
    """Train CBOW word vectors.

    `source` is a path, a list of `Path`s or `Files`; an iterable of strings, of token lists or of
    integer sequences; or a `Corpus`. The options are those of `fastcbow train --help`, with
    underscores, such as `vector_size=100`, `loss="negative"` or `preset="quality"`; docs/reference.md
    lists them all. After a Ctrl-C, the `KeyboardInterrupt` has the partly trained model as `.model`.
    """
    return job_for(source, options).run()


def job_for(source: Any, options: dict[str, Any]) -> Job:
    return Job(source, options)
