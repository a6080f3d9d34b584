"""What is wrong with an encoded corpus, said before any time is spent on it."""

import warnings

import numpy as np

from fastcbow.options import Reading

from .encoding.writing import Encoding
from .lexicon import FIRST_ID, LINE_END, OVERLONG, Lexicon
from .sources import checks
from .tokenizers import LONGEST_TOKEN
from .vocabulary import Indexed

_BLOCK = 1 << 16


def check_encoding(tokens: np.ndarray, encoding: Encoding, read_options: Reading) -> None:
    """Say what was skipped, and judge a sample of all tokens, as each file's start was judged."""
    if empty := encoding.empty_records:
        what = "item or group" if read_options.group_by else "text"
        warnings.warn(f"skipped {empty:,} record(s) whose {what} is null or empty", stacklevel=2)
    if skipped := int(encoding.lexicon.counts[OVERLONG]):
        warnings.warn(f"skipped {skipped:,} token(s) of more than {LONGEST_TOKEN:,} bytes", stacklevel=2)
    if not checks.judges_words(read_options) or encoding.kind in ("items", "walks"):
        return
    sample = tokens[:: len(tokens) // 1000 | 1]
    words = encoding.lexicon.spell(sample[sample >= FIRST_ID])
    if encoding.tokenization.name == "words":
        checks.refuse_unspaced(" ".join(words), "the corpus")
    is_alone = 2 * int(encoding.lexicon.counts.sum()) == len(tokens)  # each token on its line
    sentences = [word for word in words if checks.is_sentence(word.lower() if is_alone else word)]
    if len(sentences) > len(words) / 2:
        raise ValueError(
            f"most tokens are whole sentences, such as the str {sentences[0][:60]!r}, since the items of a list are "
            "taken as they are; pass each sentence as a string and not in a list, or split it into words. If they "
            'are names, pass --tokenizer whitespace (tokenizer="whitespace" in Python)'
        )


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
        f"stop at line ends; put a sentence or a sequence on each line or, {checks.GROUP_BY}"
    )
