"""What a corpus can come from. A new kind of source is a `Source`, and a line in `encoded.as_source`."""

from collections.abc import Iterable, Sized

from fastcbow.system.files import PathLike

from .paths import Files
from .protocol import Source

__all__ = ["Files", "Source", "SourceLike"]

SourceLike = PathLike | Files | Iterable[object] | Sized  # a Corpus is Sized
