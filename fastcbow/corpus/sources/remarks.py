"""What a reading noticed about its source. Each kind of thing is said once, however many files show it."""

import collections
import dataclasses
import warnings

from fastcbow.options import Reading

from . import looks

_LOOKS_FOR_A_SUFFIX = 8  # a folder of a million files is not slowed down


@dataclasses.dataclass
class Remarks:
    doubts: dict[str, str] = dataclasses.field(default_factory=dict)
    empty_records: int = 0
    holds_items: bool = False
    _looks: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)

    def look_at(self, name: str, suffix: str, head: str, how: Reading, is_plain: bool = True) -> None:
        """Check the start of a text. `is_plain` says that no format was taken off it."""
        self._looks[suffix] += 1
        if self._looks[suffix] > _LOOKS_FOR_A_SUFFIX:
            return
        if is_plain and how.format is None and (syntax := looks.syntax_in(head)):
            self.doubts.setdefault(
                "syntax",
                f"{name} looks like {syntax.kind}, but is read as plain text, so its syntax becomes words; "
                f"{syntax.cure}. If it is plain text, say so with --format text",
            )
        elif how.tokenizer == "words" and (example := looks.shredded_token(head)):
            self.doubts.setdefault(
                "shredded",
                f"the tokenizer 'words' cuts most tokens of {name} to pieces, such as {example[:40]!r}; to keep "
                'them whole, pass --tokenizer whitespace (tokenizer="whitespace" in Python)',
            )
        elif how.unit is None and (width := looks.wrapped_width(head)):
            self.doubts.setdefault(
                "wrapped",
                f"{name} seems to be wrapped at about {width} characters, and windows stop at each line's end; pass "
                '--unit paragraph (unit="paragraph" in Python) to stop them only at blank lines, or --unit line',
            )

    def add(self, later: "Remarks") -> None:
        self.doubts = later.doubts | self.doubts
        self.empty_records += later.empty_records
        self.holds_items |= later.holds_items

    def warn(self) -> None:
        for doubt in self.doubts.values():
            warnings.warn(doubt, stacklevel=2)
        if self.empty_records:
            warnings.warn(
                f"skipped {self.empty_records:,} record(s) whose text is null or empty", stacklevel=2
            )
