"""What the encoders, checkpoints and a cluster ask of whatever a corpus comes from."""

import dataclasses
import re
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np

from fastcbow.corpus.tokenization import Tokenization
from fastcbow.options import Reading

from .text import LINES, Block

Place = Callable[[int], str]  # names a row in a message, by its number in a batch
Kind = Literal["prose", "items", "walks"]
PADDING = -1  # fills the end of a short row in an array


class Fingerprint(TypedDict):
    """What shows whether a file has changed."""

    name: str
    size: int | None
    sample: str  # a hash of some of its bytes
    times: list[int] | None  # of a local file's last changes, in nanoseconds


class TokenRows(NamedTuple):
    """Rows of tokens as Python holds them. Each row is a document."""

    rows: Iterable[object]
    place: Place


class NumberedRows(NamedTuple):
    """Rows of tokens as integers, which is the fastest way to hand them over."""

    names: Sequence[str]  # each number's token. Give the very same object with each block
    rows: np.ndarray  # signed integers, 2-D: places in `names`, and PADDING at the end of a short row


class Records(NamedTuple):
    """A batch of records, by column."""

    columns: list[Any]  # the values of `field`, then of `group_by`, `order_by` and the id, if those are given
    place: Place


class Verdict(NamedTuple):
    """What a source was taken for, and why.

    "text" and "tokens" are taken as the user gave them. "sequences" and "other" are refused, and their reason says
    what to do.
    """

    kind: Literal["prose", "items", "table", "text", "tokens", "walks", "sequences", "other"]
    reason: str
    separator: str | None = None  # between its items, or between a table's cells
    unit: str = "line"
    noise: tuple[re.Pattern[str], ...] = ()  # what is taken out before it is split, such as time codes
    first_row: tuple[str, ...] = ()  # of a table

    def stored(self) -> dict[str, Any]:
        """The fields that an encoded corpus and a report keep."""
        return {"kind": self.kind, "reason": self.reason, "separator": self.separator}

    def __str__(self) -> str:
        what = {"table": "a table", "tokens": "lists of tokens"}.get(self.kind, self.kind)
        if self.kind == "items":
            what += f" separated by {'spaces' if self.separator in (None, ' ') else repr(self.separator)}"
        return f"{what}: {self.reason}"


@dataclasses.dataclass
class Reader:
    """The state of one pass over a source."""

    options: Reading
    tokenization: Tokenization  # the options' at first. The first verdict may give it a separator
    is_for_training: bool = True  # else text is not refused for giving too little to learn from
    id_field: str | None = None  # the field that names a record
    ids: list[str] | None = None  # each document's name so far, if names are wanted

    verdict: Verdict | None = None  # on the first text, which decides for all
    lists_are_text: bool | None = None  # whether a field's lists hold paragraphs or tokens, once known
    files_are_documents: bool = False  # a file of plain text is one document, and not each of its lines
    empty_records: int = 0
    events: int = 0

    # For a cluster, whose workers each read a range of a file.
    line_format: str | None = None  # the format of the latest file, if each of its lines can be read alone
    is_partial: bool = False  # it is reading such a range, and the file's start was judged already
    file_goes_on: bool = False  # another range follows this one

    @property
    def separators(self) -> bytes:
        """The bytes after which text may be cut without splitting a token."""
        tokenization = self.tokenization
        return tokenization.rules.separators if tokenization.splits_at_bytes else LINES


Content = Generator[Block | TokenRows | NumberedRows | Records, None, None]
Fingerprints = list[Fingerprint] | None


class Source:
    """Where a corpus comes from. Making one reads nothing, and it may be read only once."""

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
