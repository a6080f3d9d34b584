"""Looking words up: what counts as a word, Unicode's two normal forms, and advice on unknown ones."""

import difflib
import functools
import re
import unicodedata
import warnings
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

Key = str | int | np.integer
Keys = Key | Iterable[Key]

# Near spellings are sought among the most frequent words only, which keeps the search under a second.
_SUGGESTED_WORDS = 100_000
_WHOLE_NUMBER = re.compile(r"\s*0*([0-9]+)(?:\.0*)?\s*")
_ID = re.compile(r"\d|^[-_A-Z]+$")  # a number, or a code


def as_word(key: object) -> str:
    """Return the word that a key stands for. An integer is the word that spells it, never a row number."""
    if not isinstance(key, Key):
        raise TypeError(
            f"a word is a str or an int, not {key!r:.40}; give a vector as a NumPy array of floats"
        )
    return str(key)


def is_vector(term: object) -> bool:
    """Return whether a term is a vector, which is an array of floats. An array of integers holds ids."""
    return isinstance(term, np.ndarray) and term.ndim == 1 and term.dtype.kind == "f"


def as_list(terms: Any) -> list[Any]:
    """Return None, one word or vector, or several of them as a list."""
    if isinstance(terms, np.ndarray) and not terms.ndim:
        terms = terms.item()
    if is_vector(terms) or isinstance(terms, str | bytes) or not isinstance(terms, Iterable):
        return [] if terms is None else [terms]
    return list(terms)


def known_words(keys: Keys, vocabulary: Container[str], stacklevel: int = 3) -> list[str]:
    """Return those of the keys that are in the vocabulary. One warning names the others."""
    words = list(map(as_word, as_list(keys)))
    if unknown := [word for word in words if word not in vocabulary]:
        warnings.warn(
            f"left out {len(unknown):,} word(s) that are not in the vocabulary: {unknown[:5]!r:.200}",
            stacklevel=stacklevel,
        )
    return [word for word in words if word in vocabulary] if unknown else words


def repeated_rows(words: Sequence[str]) -> list[int]:
    """Return the rows whose word is also in an earlier row. A set of millions of words would take far more memory."""
    hashes = np.fromiter(map(hash, words), np.int64, len(words))
    ordered = np.sort(hashes)
    shared = ordered[1:][ordered[1:] == ordered[:-1]]
    suspects = np.flatnonzero(np.isin(hashes, shared)).tolist() if len(shared) else []
    first_rows: dict[str, int] = {}
    return [row for row in suspects if first_rows.setdefault(words[row], row) != row]


def row_of(word: str, rows: Mapping[str, int]) -> int | None:
    """Return the row of a word, or of its other Unicode normal form, which looks the same, or else None."""
    row = rows.get(word)
    if row is None and not word.isascii():
        row = rows.get(unicodedata.normalize("NFC", word), rows.get(unicodedata.normalize("NFD", word)))
    return row


def _same_number(word: str, known: Sequence[str]) -> list[str]:
    """Return the known words that spell the same whole number, such as "0071" or "71.0" for "71"."""
    number = _WHOLE_NUMBER.fullmatch(word)
    if number is None:
        return []
    spelling = re.compile(rf"\s*0*{number[1]}(?:\.0*)?\s*")
    return list(filter(spelling.fullmatch, known))


def _advice(word: str, known: Sequence[str]) -> str:
    """Return the likeliest reason why a word is not among the known ones."""
    folded = word.casefold()
    if same := [other for other in known if other.casefold() == folded]:
        return f"only the letter case differs from {' and '.join(map(repr, same[:3]))}"
    if stored := _same_number(word, known):
        return f"the same number is stored as {' and '.join(map(repr, stored[:3]))}"
    if not known:
        return "there are no keys"
    examples = "the keys look like " + " and ".join(f"{key!r:.80}" for key in known[:2])
    if _ID.search(word):  # ids that are spelt alike have nothing else in common
        return f"{examples}. If it is written like those, it may be new, or too rare to have a vector"
    composed = unicodedata.normalize("NFC", folded)
    near = [other for other in known[:_SUGGESTED_WORDS] if abs(len(other) - len(composed)) <= 2]
    advice = f"{examples}. A word may be rarer than min_count, or split differently by the tokenizer"
    if close := difflib.get_close_matches(composed[:100], near, n=3, cutoff=0.7):
        advice = f"did you mean {' or '.join(map(repr, close))}?"
    return f"{advice} (vectors.infer, or `fastcbow similar --infer`, gives it a vector from its spelling)"


class UnknownWord(KeyError):
    """The error for an unknown word. Its advice is worked out only when shown, so that catching it stays cheap."""

    def __init__(self, word: str, known: Sequence[str]) -> None:
        super().__init__(word)
        self._word = word
        self._known = known

    @functools.cached_property
    def args(self) -> tuple[str]:  # type: ignore[override]
        return (f"{self._word!r} is not in the vocabulary; {_advice(self._word, self._known)}",)

    def __str__(self) -> str:
        return self.args[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return KeyError, self.args
