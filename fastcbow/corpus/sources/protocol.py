"""What the encoders, checkpoints and a cluster ask of whatever a corpus comes from."""

import dataclasses
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np

from fastcbow.options import Reading

from .text import Block

Place = Callable[[int], str]  # names a row in a message, by its number in a batch
Kind = Literal["prose", "items", "walks"]
PADDING = -1  # fills the end of a short row in an array


class Fingerprint(TypedDict):
    name: str
    size: int | None
    sample: str  # a hash of some of its bytes
    times: list[int] | None  # of a local file's last changes, in nanoseconds


class TokenRows(NamedTuple):
    rows: Iterable[object]
    place: Place


class NumberedRows(NamedTuple):
    """Rows of tokens as integers, which is the fastest way to hand them over."""

    names: Sequence[str]  # each number's token. Give the very same object with each block
    rows: np.ndarray  # signed integers, 2-D: places in `names`, and PADDING at the end of a short row


class Records(NamedTuple):
    columns: list[Any]  # the values of `field`, then of `group_by` and `order_by` if those are given
    place: Place


@dataclasses.dataclass
class Reader:
    """The state of one pass over a source."""

    options: Reading
    separators: bytes  # the bytes after which text may be cut
    empty_records: int = 0
    events: int = 0
    lists_are_text: bool | None = None  # whether a field's lists hold paragraphs or tokens, once known
    line_format: str | None = None  # the format of the latest file, if each of its lines can be read alone
    is_partial: bool = False  # it is reading a range of a file, whose start was judged already
    files_are_documents: bool = False  # a file of plain text is one document, and not each of its lines
    is_for_training: bool = True  # else text is not refused for giving too little to learn from
    id_field: str | None = None  # the field that names a record
    ids: list[str] | None = None  # each document's name so far, if names are wanted


Content = Generator[Block | TokenRows | NumberedRows | Records, None, None]
Fingerprints = list[Fingerprint] | None


class Source:
    """Making one reads nothing, and it may be read only once."""

    kind: Kind | None = None  # what it holds, if it knows
    files_are_documents = False

    def content(self, reader: Reader) -> Content:
        """Its text or its rows of tokens; with `group_by`, its records."""
        raise NotImplementedError

    def size(self, read_options: Reading) -> int | None:
        """The bytes of text in `content`, where that is known beforehand."""

    def fingerprints(self) -> Fingerprints:
        """What shows whether it has changed. None if it cannot be read again."""

    def locations(self) -> list[str] | None:
        """The paths and URLs at which other machines could read their shares of it, if any."""
