"""What the encoders, checkpoints and a cluster ask of whatever a corpus comes from."""

from collections.abc import Callable, Generator, Iterable
from typing import NamedTuple, Protocol, TypedDict

from fastcbow.options import Reading

from .remarks import Remarks
from .text import Part


class Fingerprint(TypedDict):
    name: str
    size: int | None
    sample: str  # a hash of some of its bytes
    times: list[int] | None  # of a local file's last changes, in nanoseconds


class TokenRows(NamedTuple):
    """Rows that are split into tokens already."""

    rows: Iterable[object]
    place: Callable[[int], str]  # names a row, by its number among these


class Request(NamedTuple):
    """One reading of a source."""

    how: Reading
    separators: bytes  # the bytes after which text may be cut
    remarks: Remarks


Content = Generator[Part | TokenRows, None, None]


class Source(Protocol):
    """Making one reads nothing, and it may be read only once."""

    def content(self, request: Request) -> Content:
        """Its text, in parts that end after a separator, or else its rows of tokens."""

    def size(self, how: Reading) -> int | None:
        """The bytes of text in `content`, where that is known beforehand."""

    def fingerprints(self) -> list[Fingerprint] | None:
        """What shows whether it has changed. None if it cannot be read again."""

    def locations(self) -> list[str] | None:
        """The paths and URLs at which other machines could read their shares of it, if any."""
