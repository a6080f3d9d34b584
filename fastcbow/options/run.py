"""The options of one run, which no model stores: how it reads, and how and where it is carried out."""

# ruff: noqa: RUF009 - option returns a dataclasses.field

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fastcbow.system.files import PathLike
from fastcbow.system.machine import usable_cores

from . import kinds
from .definition import option
from .kinds import FIELD, FLAG, FOLDER, Kind, choice, real, whole

if TYPE_CHECKING:
    from distributed import Client

TokenizerFunction = Callable[[str], Iterable[str | int]]


@dataclass(frozen=True)
class Reading:
    """How text becomes tokens."""

    tokenizer: str | TokenizerFunction | None = option(
        default=None,
        kind=kinds.TOKENIZER,
        meaning="words gives lower-case words without punctuation; whitespace splits at ASCII white space only. "
        "In Python it may be a function from a line to its tokens.",
        shown="words",
    )
    format: str | None = option(
        default=None,
        kind=choice("text", "jsonl", "csv", "tsv", "parquet", "mediawiki"),
        meaning="What the files hold.",
        shown="by each file's name and first lines",
    )
    field: str | None = option(
        default=None,
        kind=FIELD,
        meaning="The key or column of a record that holds its text or its list of tokens; a.b is a nested key.",
        shown="text",
    )
    separator: str | None = option(
        default=None,
        kind=kinds.SEPARATOR,
        meaning="What stands between the items of a line or a cell, such as a comma. Each item is one token, "
        "with its spaces and its case.",
        shown="found from a sample",
    )
    group_by: str | None = option(
        default=None,
        kind=FIELD,
        meaning="For a table of events: rows with the same value in this column are one sequence, and each "
        "cell of field is one token.",
    )
    order_by: str | None = option(
        default=None,
        kind=FIELD,
        meaning="The column of numbers or times that orders each sequence.",
        shown="the order of the rows",
    )
    time_format: str | None = option(
        default=None,
        kind=kinds.TIME_FORMAT,
        meaning="The strptime format of order_by, for a column that does not show which part is the day.",
        shown="found from the column",
    )
    unit: str | None = option(
        default=None,
        kind=choice("line", "paragraph"),
        meaning="Where windows stop: at each line's end, or only at a blank line and the end of a record or file.",
        shown="line, or paragraph for wrapped text",
    )
    phrases: int = option(
        default=0,
        kind=whole(0, 8),
        meaning="The number of passes that join pairs of words, as in new_york. Two passes join up to four words.",
        shown="none",
    )
    phrase_threshold: float = option(
        default=10.0,
        kind=real(0, math.inf, zero=False),
        meaning="The score above which a pair is joined; a higher one gives fewer phrases.",
    )
    phrase_min_count: int = option(
        default=5,
        kind=whole(1),
        meaning="A pair must occur more often than this to be joined.",
    )
    encoding: str = option(
        default="utf-8-sig",
        kind=kinds.ENCODING,
        meaning="The encoding of the text files.",
    )
    errors: str = option(
        default="strict",
        kind=kinds.ERRORS,
        meaning="What to do with undecodable bytes: strict, replace or ignore.",
    )
    workers: int = option(
        default=-1,
        kind=kinds.WORKERS,
        meaning="The number of threads.",
        shown="the usable cores",
    )
    progress: bool | None = option(
        default=None,
        kind=FLAG,
        meaning="Show progress bars.",
        shown="on a terminal",
    )

    def __post_init__(self) -> None:
        if self.order_by and not self.group_by:
            raise ValueError("order_by needs --group-by (group_by= in Python), the column of the sequences")
        if self.time_format and not self.order_by:
            raise ValueError("time_format needs --order-by (order_by= in Python), the column of the times")

    @property
    def threads(self) -> int:
        return usable_cores() if self.workers == -1 else self.workers


@dataclass(frozen=True)
class Settings:
    """How one run is carried out."""

    deterministic: bool = option(
        default=False,
        kind=FLAG,
        meaning="Give exactly the same vectors for the same seed and workers, which then default to 4. "
        "Each worker holds a copy of the weights.",
    )
    scratch: PathLike | None = option(
        default=None,
        kind=FOLDER,
        meaning="The folder that holds the encoded corpus during the run: 4 bytes for each token.",
        shown="the system's temporary folder",
    )
    checkpoint: PathLike | None = option(
        default=None,
        kind=FOLDER,
        meaning="A folder for checkpoints and the encoded corpus.",
    )
    checkpoint_every: float = option(
        default=600,
        kind=real(0, math.inf),
        meaning="Seconds between checkpoints. Saving never takes more than a fifth of the time.",
    )
    resume: bool = option(
        default=False,
        kind=FLAG,
        meaning="Resume from the checkpoint, or start if there is none.",
    )
    validation: object = option(
        default=None,
        kind=Kind("SourceLike", typed_as="path"),
        meaning="Held-out text, whose loss is reported after each epoch.",
    )
    patience: int | None = option(
        default=None,
        kind=whole(1),
        meaning="Stop after this many epochs in a row without a new lowest validation loss.",
    )
    callbacks: tuple[Callable[..., object], ...] = option(
        default=(),
        kind=kinds.CALLBACKS,
        meaning="Functions that are called after each epoch with the model and the epoch's record. "
        "One that returns True stops the run.",
    )
    continue_from: object = option(
        default=None,
        kind=Kind("Model | PathLike", typed_as="path"),
        meaning="A model to train further, with new words added. A small new text changes it only a little.",
    )
    initial_vectors: object = option(
        default=None,
        kind=Kind("Vectors | PathLike", typed_as="path"),
        meaning="Vectors that a new model starts from. It uses the preset classic unless you name another.",
    )
    frozen: object = option(
        default=None,
        kind=Kind("Iterable[str | int] | PathLike | bool", typed_as="path"),
        meaning="Words whose vectors must stay as they are: a file with one on each line or, in Python, "
        "a list, or True for all that have a vector to start from.",
    )


@dataclass(frozen=True)
class Cluster:
    """Where a run is carried out, if not on this machine."""

    client: "Client | str | None" = option(
        default=None,
        kind=kinds.CLIENT,
        meaning="A Dask Client to train on, or its scheduler's address.",
    )
    replicas: int | None = option(
        default=None,
        kind=whole(1, 1024),
        meaning="On a cluster: the number of copies of the model that train side by side.",
        shown="the workers at the start",
    )
    round_tokens: int | None = option(
        default=None,
        kind=whole(1),
        meaning="On a cluster: the number of tokens that each replica trains on between merges.",
        shown="by corpus and replicas",
    )
