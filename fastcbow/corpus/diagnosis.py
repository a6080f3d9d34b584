"""What is wrong with a corpus, said before any time is spent on it."""

import re
import warnings

import numpy as np

from .lexicon import FIRST_ID, LINE_END, OVERLONG, Lexicon
from .tokenization import Tokenization
from .tokenizers import LONGEST_TOKEN
from .vocabulary import Indexed

# Runs longer than real words: of Chinese or Japanese, or of Thai, Lao, Burmese or Khmer.
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]{6}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{14}")
_BLOCK = 1 << 16


def warn_of_odd_tokens(tokens: np.ndarray, lexicon: Lexicon, tokenization: Tokenization) -> None:
    if skipped := int(lexicon.counts[OVERLONG]):
        warnings.warn(f"skipped {skipped:,} token(s) of more than {LONGEST_TOKEN:,} bytes", stacklevel=2)
    sample = tokens[:: len(tokens) // 1000 | 1]
    words = lexicon.spell(sample[sample >= FIRST_ID])
    _check_for_sentences(
        [word for word in words if " " in word],
        len(words),
        is_alone=2 * int(lexicon.counts.sum()) == len(tokens),
    )
    unspaced = list(filter(_UNSPACED.search, words))
    if tokenization.is_built_in and len(unspaced) > 0.2 * len(words):
        warnings.warn(
            f"this text seems to be written without spaces, so that whole phrases such as {unspaced[0][:20]!r} "
            "become words; pass a word segmenter as tokenizer=, or put spaces between the words first",
            stacklevel=2,
        )


def _check_for_sentences(spaced: list[str], sampled: int, is_alone: bool) -> None:
    """Names of products have spaces too, so they are refused only if each `is_alone` in its row."""
    sentences = [word for word in spaced if len(re.findall("[^ ]+", word)) >= (3 if is_alone else 4)]
    if len(sentences) > sampled / 2:
        message = (
            f"most tokens are whole sentences, such as the str {sentences[0][:60]!r}, since the items of a list are "
            "taken as they are; pass each sentence as a string and not in a list, or split it into words"
        )
        if is_alone:
            raise ValueError(message)
        warnings.warn(message, stacklevel=2)


def check_vocabulary(lexicon: Lexicon, kept: int, min_count: int) -> None:
    counts = lexicon.counts[FIRST_ID:]
    if not len(counts):
        raise ValueError("the corpus is empty: it has no words")
    if kept < 2:
        cure = "lower min_count or use more text" if len(counts) > 1 else "training needs at least two"
        raise ValueError(
            f"{'only one word' if kept else 'no word'} occurs at least min_count={min_count} times: the corpus has "
            f"{counts.sum():,} tokens, {len(counts):,} distinct, and the most frequent occurs {counts.max():,} "
            f"time(s); {cure}"
        )


def check_examples(text: Indexed, vocabulary_size: int, what: str) -> None:
    """Some line must have two words of the vocabulary."""
    tokens, known = text.tokens, text.word_of < vocabulary_size
    lines, words, after_word = 0, 0, False
    for start in range(0, len(tokens), _BLOCK):
        block = tokens[start : start + _BLOCK]
        is_word = np.append(after_word, block[known[block] | (block == LINE_END)] != LINE_END)
        if (is_word[1:] & is_word[:-1]).any():
            return
        lines += int((~is_word[1:]).sum())
        words += int(is_word[1:].sum())
        after_word = is_word[-1]
    raise ValueError(
        f"no line of {what} has two words of the vocabulary ({words:,} such words on {lines:,} lines), and windows "
        "stop at line ends; put a sentence or paragraph on each line, or pass --unit paragraph (unit= in Python)"
    )
