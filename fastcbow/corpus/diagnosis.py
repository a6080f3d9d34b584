"""What is wrong with an encoded corpus, said before any time is spent on training."""

import warnings

import numpy as np

from fastcbow.options import Reading

from .encoding.writing import Encoding
from .lexicon import FIRST_ID, LINE_END, OVERLONG, Lexicon
from .sources import checks, cures, unspaced
from .tokenizers import LONGEST_TOKEN
from .vocabulary import Indexed

_BLOCK = 1 << 16


def check_encoding(tokens: np.ndarray, encoding: Encoding, read_options: Reading) -> None:
    """Warn of what was skipped. Raise if the text has no spaces, though its start had."""
    if empty := encoding.empty_records:
        what = "text is null or empty"
        if read_options.group_by:
            what = "item or group is empty, or a placeholder such as NULL"
        warnings.warn(f"skipped {empty:,} record(s) whose {what}", stacklevel=2)
    if skipped := int(encoding.lexicon.counts[OVERLONG]):
        warnings.warn(f"skipped {skipped:,} token(s) of more than {LONGEST_TOKEN:,} bytes", stacklevel=2)
    if checks.judges_words(read_options) and encoding.tokenization.name == "words":
        sample = tokens[:: len(tokens) // 1000 | 1]
        text = " ".join(encoding.lexicon.spell(sample[sample >= FIRST_ID]))
        runs = unspaced.UNSPACED.findall(text)
        if sum(map(len, runs)) > 0.3 * len(text):
            raise ValueError(f"the corpus {unspaced.unspaced_problem(runs[0])}")


def check_vocabulary(lexicon: Lexicon, kept: int, min_count: int) -> None:
    """Raise unless at least two of the corpus's words are kept."""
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
    """Raise unless some line has two words of the vocabulary. `what` names the text in the message."""
    is_known = text.word_of < vocabulary_size
    lines = 0
    words = 0
    ends_in_word = False
    for start in range(0, len(text.tokens), _BLOCK):
        block = text.tokens[start : start + _BLOCK]
        kept = block[is_known[block] | (block == LINE_END)]
        is_word = np.append(ends_in_word, kept != LINE_END)
        if (is_word[1:] & is_word[:-1]).any():
            return
        lines += int((~is_word[1:]).sum())
        words += int(is_word[1:].sum())
        ends_in_word = is_word[-1]
    raise ValueError(
        f"no line of {what} has two words of the vocabulary ({words:,} such words on {lines:,} lines), and windows "
        f"stop at line ends; put a sentence or a sequence on each line or, {cures.GROUP_BY}; {cures.SEPARATOR}"
    )
