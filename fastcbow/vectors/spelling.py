"""Words in messages: repeats and near spellings."""

import difflib
import functools
import unicodedata
from collections.abc import Hashable, Sequence
from typing import Any

# Near spellings are sought among the most frequent words only, which keeps the search under a second.
_SUGGESTED_WORDS = 100_000


def first_repeat(words: Sequence[Hashable]) -> tuple[int, int] | None:
    """The two places of the first word that occurs again."""
    if len(set(words)) == len(words):
        return None
    places: dict[Hashable, int] = {}
    return next((places[w], k) for k, w in enumerate(words) if places.setdefault(w, k) != k)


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
        return (f"{self._word!r} is not in the vocabulary; {_advice(self._word, self._known)}",)

    def __str__(self) -> str:
        return self.args[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return KeyError, self.args
