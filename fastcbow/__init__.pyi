# Written by `python -m tests.stub` from the definitions in options/.
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from distributed import Client

from .corpus import Corpus, Files
from .corpus.sources import SourceLike
from .graphs import Walks
from .model import Epoch, Model, load
from .system.files import PathLike
from .vectors import Vectors

__all__ = ["Corpus", "Files", "Model", "Vectors", "Walks", "load", "train"]
__version__: str

def train(
    source: SourceLike,
    *,
    preset: Literal["classic", "fast", "quality", "items", "documents"] | None = None,
    architecture: Literal["cbow", "skipgram"] | None = None,
    loss: Literal["negative", "hierarchical", "softmax"] | None = None,
    vector_size: int | None = None,
    window: int | tuple[int, int] | None = None,
    shrink_windows: bool | None = None,
    min_count: int | None = None,
    max_final_vocab: int | None = None,
    sample: float | None = None,
    negative: int | None = None,
    negative_reuse: int | None = None,
    ns_exponent: float | None = None,
    alpha: float | None = None,
    min_alpha: float | None = None,
    gradient: Literal["word2vec", "exact"] | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    position_weights: bool | None = None,
    min_divisor: int | None = None,
    rare_boost: float | None = None,
    weight_decay: float | None = None,
    initial_spread: float | None = None,
    score_offset: float | None = None,
    export: Literal["input", "sum", "joint"] | None = None,
    spelling: float | None = None,
    tokenizer: Literal["words", "whitespace"] | Callable[[str], Iterable[str | int]] | None = None,
    format: Literal["text", "jsonl", "csv", "tsv", "parquet", "mediawiki"] | None = None,
    field: str | None = None,
    separator: str | None = None,
    group_by: str | None = None,
    order_by: str | None = None,
    time_format: str | None = None,
    unit: Literal["line", "paragraph"] | None = None,
    phrases: int | None = None,
    phrase_threshold: float | None = None,
    phrase_min_count: int | None = None,
    encoding: str | None = None,
    errors: str | None = None,
    workers: int | None = None,
    progress: bool | None = None,
    deterministic: bool | None = None,
    scratch: PathLike | None = None,
    checkpoint: PathLike | None = None,
    checkpoint_every: float | None = None,
    resume: bool | None = None,
    validation: SourceLike | None = None,
    patience: int | None = None,
    callbacks: Callable[[Model, Epoch], object] | Sequence[Callable[[Model, Epoch], object]] | None = None,
    continue_from: Model | PathLike | None = None,
    initial_vectors: Vectors | PathLike | None = None,
    frozen: Iterable[str | int] | PathLike | bool | None = None,
    client: Client | str | None = None,
    replicas: int | None = None,
    round_tokens: int | None = None,
) -> Model: ...
