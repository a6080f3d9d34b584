"""The options that concern reading a corpus."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from fastcbow.system.machine import usable_cores

from .kinds import ENCODING, ERRORS, FIELD, FLAG, TOKENIZER, WORKERS, choice, option, real, whole

TokenizerFunction = Callable[[str], Iterable[str | int]]


# ruff: noqa: RUF009 - option returns a dataclasses.field
# fmt: off
@dataclass(frozen=True)
class Reading:
    """How text becomes tokens."""

    tokenizer: str | TokenizerFunction | None = option(None, TOKENIZER,
        "Lower-case words without punctuation, or whatever stands between ASCII white space.", "words")
    format: str | None = option(None, choice("text", "jsonl", "csv", "tsv", "parquet", "mediawiki"),
        "What the files hold.", "by each one's name and start")
    field: str | None = option(None, FIELD,
        "The key or column of a record that holds its text or its list of tokens; a.b is nested.", "text")
    group_by: str | None = option(None, FIELD,
        "For a table of events: rows with the same value in this column are one sequence, and each cell of field "
        "is one token.")
    order_by: str | None = option(None, FIELD,
        "The column of numbers or times that orders each sequence.", "the order of the rows")
    unit: str | None = option(None, choice("line", "paragraph"),
        "Where windows stop: at each line's end, or only at a blank line and the end of a record or file.",
        "line, or paragraph for wrapped text")
    phrases: int = option(0, whole(0, 8), "Passes that join pairs of words, as in new_york; 2 reach four words.",
        "none")
    phrase_threshold: float = option(10.0, real(0, float("inf"), zero=False),
        "The score above which a pair is joined; a higher one gives fewer phrases.")
    phrase_min_count: int = option(5, whole(1), "A pair must occur more often than this to be joined.")
    encoding: str = option("utf-8-sig", ENCODING, "The encoding of the text files.")
    errors: str = option("strict", ERRORS, "What to do with undecodable bytes: strict, replace or ignore.")
    workers: int = option(-1, WORKERS, "Threads.", "the usable cores")
    progress: bool | None = option(None, FLAG, "Show progress bars.", "on a terminal")

    def __post_init__(self) -> None:
        if self.order_by and not self.group_by:
            raise ValueError("order_by needs --group-by (group_by= in Python), the column of the sequences")

    @property
    def threads(self) -> int:
        return usable_cores() if self.workers == -1 else self.workers
# fmt: on
