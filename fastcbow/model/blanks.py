"""From a text with a blank to the words that fill it."""

import re
import warnings
from collections.abc import Iterable, Sequence

import numpy as np

from fastcbow.corpus import Vocabulary
from fastcbow.corpus.tokenization import Tokenization
from fastcbow.corpus.tokenizers import LINE_BREAK
from fastcbow.network import Network
from fastcbow.network.prediction import NO_WORD, Predictor
from fastcbow.vectors.words import Keys

from .ranking import best_words

Token = str | int

BLANK = re.compile("_{2,}")
_MOST_WORDS_IN_A_NAME = 32


def fill_blank(
    text: str | Iterable[Token],
    *,
    vocabulary: Vocabulary,
    network: Network,
    tokenization: Tokenization,
    topn: int | None,
    among: Keys | None,
) -> list[tuple[str, float]]:
    """Return the likeliest words for the blank, with their probabilities. `Model.fill` explains the arguments."""
    if isinstance(text, str):
        before, after = _sides_of_text(text, tokenization, vocabulary)
    else:
        before, after = _sides_of_tokens(list(text), tokenization)
    context = _context(before, after, vocabulary, network.options.window)
    log_probabilities = Predictor(network).log_probabilities(context[None])[0]
    probabilities = np.exp(log_probabilities, dtype=np.float64)
    probabilities /= probabilities.sum()
    return best_words(probabilities, vocabulary, topn=topn, among=among)


def _sides_of_text(
    text: str, tokenization: Tokenization, vocabulary: Vocabulary
) -> tuple[list[Token], list[Token]]:
    """Return the tokens of the blank's line that stand before it, and those after it."""
    sides = BLANK.split(text)
    _require_one(blanks=len(sides) - 1)
    before = LINE_BREAK.split(sides[0])[-1]
    after = LINE_BREAK.split(sides[1])[0]
    return _tokens(before, tokenization, vocabulary), _tokens(after, tokenization, vocabulary)


def _tokens(text: str, tokenization: Tokenization, vocabulary: Vocabulary) -> list[Token]:
    if not text:
        return []
    tokens = tokenization(text.strip(" "))
    if tokenization.name == "whitespace" and not tokenization.separator:
        return _with_whole_names(tokens, vocabulary)
    return tokens


def _with_whole_names(tokens: list[Token], vocabulary: Vocabulary) -> list[Token]:
    """Join the tokens that spell a known name with spaces, such as a table's "whole milk". The longest name wins."""
    joined: list[Token] = []
    start = 0
    while start < len(tokens):
        words = list(map(str, tokens[start : start + _MOST_WORDS_IN_A_NAME]))
        while len(words) > 1 and " ".join(words) not in vocabulary:
            words.pop()
        joined.append(" ".join(words))
        start += len(words)
    return joined


def _sides_of_tokens(tokens: list[Token], tokenization: Tokenization) -> tuple[list[Token], list[Token]]:
    """Return the tokens before the blank, and those after it."""
    blanks = [place for place, token in enumerate(tokens) if BLANK.fullmatch(str(token))]
    _require_one(blanks=len(blanks))
    return tokenization.joined(tokens[: blanks[0]]), tokenization.joined(tokens[blanks[0] + 1 :])


def _require_one(blanks: int) -> None:
    if blanks != 1:
        raise ValueError(
            f"the text needs exactly one blank, of two or more underscores, and has {blanks}; "
            'for example "the king ____ the dwarf"'
        )


def _context(
    before: Sequence[Token], after: Sequence[Token], vocabulary: Vocabulary, window: tuple[int, int]
) -> np.ndarray:
    """Return the ids of the nearest known words, with a place for each of the window's. Warn of unknown words."""
    left, right = window
    left_ids, left_unknown = _first_known(reversed(before), left, vocabulary)
    right_ids, right_unknown = _first_known(after, right, vocabulary)
    unknown = ", ".join(map(repr, left_unknown + right_unknown))
    if not left_ids and not right_ids:
        cause = f"the model does not know {unknown}" if unknown else f"its window is {window}"
        raise ValueError(f"the blank has no known word as its context: {cause}")
    if unknown:
        warnings.warn(f"skipped words that the model does not know: {unknown}", stacklevel=4)
    context = np.full(left + right, NO_WORD)
    context[left - len(left_ids) : left + len(right_ids)] = left_ids[::-1] + right_ids
    return context


def _first_known(
    tokens: Iterable[Token], count: int, vocabulary: Vocabulary
) -> tuple[list[int], list[Token]]:
    """Return the ids of up to `count` known tokens, and the unknown tokens that came before the last of them."""
    ids: list[int] = []
    unknown = []
    for token in tokens:
        if len(ids) == count:
            break
        if token in vocabulary:
            ids.append(vocabulary.index(token))
        else:
            unknown.append(token)
    return ids, unknown
