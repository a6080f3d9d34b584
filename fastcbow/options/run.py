"""The options of one run, which no model stores: how it reads, and how and where it is carried out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fastcbow.system.files import PathLike
from fastcbow.system.machine import usable_cores

from . import kinds
from .kinds import FIELD, FLAG, FOLDER, Kind, choice, option, real, whole

if TYPE_CHECKING:
    from distributed import Client

TokenizerFunction = Callable[[str], Iterable[str | int]]


# ruff: noqa: RUF009 - option returns a dataclasses.field
# fmt: off
@dataclass(frozen=True)
class Reading:
    """How text becomes tokens."""

    tokenizer: str | TokenizerFunction | None = option(None, kinds.TOKENIZER,
        "Lower-case words without punctuation, or whatever stands between ASCII white space.", "words")
    format: str | None = option(None, choice("text", "jsonl", "csv", "tsv", "parquet", "mediawiki"),
        "What the files hold.", "by each one's name and start")
    field: str | None = option(None, FIELD,
        "The key or column of a record that holds its text or its list of tokens; a.b is nested.", "text")
    separator: str | None = option(None, kinds.SEPARATOR,
        "What stands between the items of a line or a cell, such as a comma. Each item is one token, with its "
        "spaces and its case.", "found from a sample")
    group_by: str | None = option(None, FIELD,
        "For a table of events: rows with the same value in this column are one sequence, and each cell of field "
        "is one token.")
    order_by: str | None = option(None, FIELD,
        "The column of numbers or times that orders each sequence.", "the order of the rows")
    time_format: str | None = option(None, kinds.TIME_FORMAT,
        "The strptime format of order_by, for a column that does not show which part is the day.",
        "found from the column")
    unit: str | None = option(None, choice("line", "paragraph"),
        "Where windows stop: at each line's end, or only at a blank line and the end of a record or file.",
        "line, or paragraph for wrapped text")
    phrases: int = option(0, whole(0, 8), "Passes that join pairs of words, as in new_york; 2 reach four words.",
        "none")
    phrase_threshold: float = option(10.0, real(0, float("inf"), zero=False),
        "The score above which a pair is joined; a higher one gives fewer phrases.")
    phrase_min_count: int = option(5, whole(1), "A pair must occur more often than this to be joined.")
    encoding: str = option("utf-8-sig", kinds.ENCODING, "The encoding of the text files.")
    errors: str = option("strict", kinds.ERRORS, "What to do with undecodable bytes: strict, replace or ignore.")
    workers: int = option(-1, kinds.WORKERS, "Threads.", "the usable cores")
    progress: bool | None = option(None, FLAG, "Show progress bars.", "on a terminal")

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

    deterministic: bool = option(False, FLAG,
        "The same seed and workers (then 4 by default) give the same bits. Each worker holds a copy of the weights.")
    scratch: PathLike | None = option(None, FOLDER, "Where the encoded corpus lies during the run: 4 bytes a token.",
        "the system's temporary folder")
    checkpoint: PathLike | None = option(None, FOLDER, "A folder for checkpoints and the encoded corpus.")
    checkpoint_every: float = option(600, real(0, float("inf")),
        "Seconds between checkpoints. Saving never takes more than a fifth of the time.")
    resume: bool = option(False, FLAG, "Resume from the checkpoint, or start if there is none.")
    validation: object = option(None, Kind("SourceLike", typed_as="path"),
        "Held-out text, whose loss is reported each epoch.")
    patience: int | None = option(None, whole(1),
        "Stop after this many epochs in a row without a new lowest validation loss.")
    callbacks: tuple[Callable[..., object], ...] = option((), kinds.CALLBACKS,
        "Functions called after each epoch with the model and the record. One that returns True stops the run.")
    continue_from: object = option(None, Kind("Model | PathLike", typed_as="path"),
        "A saved model to continue training, with new words added.")
    initial_vectors: object = option(None, Kind("Vectors | PathLike", typed_as="path"),
        "A vector file that a new model starts from.")
    frozen: object = option(None, Kind("Iterable[str | int] | PathLike | bool", typed_as="path"),
        "A file of words, one a line, whose vectors must not move.")


@dataclass(frozen=True)
class Cluster:
    """Where a run is carried out, if not on this machine."""

    client: "Client | str | None" = option(None, kinds.CLIENT, "A Dask Client to train on, or its scheduler's address.")
    replicas: int | None = option(None, whole(1, 1024),
        "On a cluster: the copies of the model that train side by side.", "the workers at the start")
    round_tokens: int | None = option(None, whole(1),
        "On a cluster: the tokens that each replica trains on between merges.", "by corpus and replicas")
# fmt: on
