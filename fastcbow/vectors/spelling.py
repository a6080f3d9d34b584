"""How words are spelt: repeats, Unicode's two normal forms, and near spellings for messages."""

import difflib
import functools
import unicodedata
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

# Near spellings are sought among the most frequent words only, which keeps the search under a second.
_SUGGESTED_WORDS = 100_000


def first_repeat(words: Sequence[Hashable]) -> tuple[int, int] | None:
    """The two places of the first word that occurs again."""
    if len(set(words)) == len(words):
        return None
    places: dict[Hashable, int] = {}
    return next((places[w], k) for k, w in enumerate(words) if places.setdefault(w, k) != k)


def row_of(word: str, rows: Mapping[str, int]) -> int | None:
    """The row of the word as it is, or else of its composed or its decomposed form, which look the same."""
    row = rows.get(word)
    if row is None and not word.isascii():
        row = rows.get(unicodedata.normalize("NFC", word), rows.get(unicodedata.normalize("NFD", word)))
    return row


def _advice(word: str, known: Sequence[str]) -> str:
    folded = word.casefold()
    if same := [other for other in known if other.casefold() == folded]:
        return f"only the letter case differs from {' and '.join(map(repr, same[:3]))}"
    composed = unicodedata.normalize("NFC", folded)
    near = [other for other in known[:_SUGGESTED_WORDS] if abs(len(other) - len(composed)) <= 2]
    if close := difflib.get_close_matches(composed[:100], near, n=3, cutoff=0.7):
        return f"did you mean {' or '.join(map(repr, close))}?"
    return "it may be rarer than min_count, or split differently by the tokenizer"


class UnknownWord(KeyError):
    """Its advice is worked out only when it is shown, so that catching it in a loop stays cheap."""

    def __init__(self, word: str, known: Sequence[str]) -> None:
        super().__init__(word)
        self._word, self._known = word, known

    @functools.cached_property
    def args(self) -> tuple[str]:  # type: ignore[override]
        advice = _advice(self._word, self._known)
        return (
            f"{self._word!r} is not in the vocabulary; {advice} "
            "(vectors.infer, or `fastcbow similar --infer`, gives it a vector from its spelling)",
        )

    def __str__(self) -> str:
        return self.args[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return KeyError, self.args
