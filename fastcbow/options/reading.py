"""The options that concern reading a corpus."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from fastcbow.system.machine import usable_cores

from .kinds import ENCODING, ERRORS, FLAG, TOKENIZER, WORKERS, option

TokenizerFunction = Callable[[str], Iterable[str | int]]


# ruff: noqa: RUF009 - option returns a dataclasses.field
# fmt: off
@dataclass(frozen=True)
class Reading:
    """How text becomes tokens."""

    tokenizer: str | TokenizerFunction = option("words", TOKENIZER,
        "Lower-case words without punctuation, or whatever stands between ASCII white space.")
    encoding: str = option("utf-8-sig", ENCODING, "The encoding of the text files.")
    errors: str = option("strict", ERRORS, "What to do with undecodable bytes: strict, replace or ignore.")
    workers: int = option(-1, WORKERS, "Threads.", "the usable cores")
    progress: bool | None = option(None, FLAG, "Show progress bars.", "on a terminal")

    @property
    def threads(self) -> int:
        return usable_cores() if self.workers == -1 else self.workers
# fmt: on
