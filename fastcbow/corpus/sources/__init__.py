"""What a corpus can come from. A new kind of source is a subclass of `protocol.Source`.

A file goes from `files` (archives, Parquet) to `text_content`, which chooses its format. `checks` gives the verdict
on plain text and on a field's values, by the `measures` of a sample, with the help of `table_shapes`, `item_shapes`
and `unspaced`; `accepting` acts on it. Records come from `tables`, `json_files`, `columns` or `mediawiki`, and
`record_content` makes text or tokens of them. `iterables` reads what Python holds.
"""

from collections.abc import Iterable, Sized

from fastcbow.system.files import PathLike

from .paths import Files
from .protocol import Source

__all__ = ["Files", "Source", "SourceLike"]

SourceLike = PathLike | Files | Iterable[object] | Sized  # a Corpus is Sized
