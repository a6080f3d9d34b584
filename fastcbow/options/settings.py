"""The options of how and where a run is carried out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fastcbow.system.files import PathLike

from .kinds import CALLBACKS, CLIENT, FLAG, FOLDER, Kind, option, real, whole

if TYPE_CHECKING:
    from distributed import Client


# ruff: noqa: RUF009 - option returns a dataclasses.field
# fmt: off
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
    callbacks: tuple[Callable[..., object], ...] = option((), CALLBACKS,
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

    client: "Client | str | None" = option(None, CLIENT, "A Dask Client to train on, or its scheduler's address.")
    replicas: int | None = option(None, whole(1, 1024),
        "On a cluster: the copies of the model that train side by side.", "the workers at the start")
    round_tokens: int | None = option(None, whole(1),
        "On a cluster: the tokens that each replica trains on between merges.", "by corpus and replicas")
# fmt: on
