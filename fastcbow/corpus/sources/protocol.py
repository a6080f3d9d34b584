"""What the encoders, checkpoints and a cluster ask of whatever a corpus comes from."""

from collections.abc import Generator, Iterator
from typing import Protocol, TypedDict

from fastcbow.options import Reading

from .text import Part


class Fingerprint(TypedDict):
    name: str
    size: int | None
    sample: str  # a hash of some of its bytes


class Source(Protocol):
    """Making one reads nothing, and it may be read only once."""

    def token_rows(self) -> Iterator[object] | None:
        """Its rows, if they are split into tokens already. Otherwise it is text, for one of the next two."""

    def parts(self, how: Reading, separators: bytes) -> Generator[Part, None, None]:
        """The text in pieces that end after a separator, for a built-in tokenizer."""

    def lines(self, how: Reading) -> Iterator[str]:
        """The text line by line, for a tokenizer function."""

    def size(self) -> int | None:
        """The bytes that `parts` will give, where that is known beforehand."""

    def fingerprints(self) -> list[Fingerprint] | None:
        """What shows whether it has changed. None if it cannot be read again."""

    def locations(self) -> list[str] | None:
        """The paths and URLs at which other machines could read their shares of it, if any."""
