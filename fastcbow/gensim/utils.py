"""The parts of `gensim.utils` that programs use with `Word2Vec`."""

import re
import unicodedata

# The answers of a `trim_rule`.
RULE_DEFAULT = 0
RULE_DISCARD = 1
RULE_KEEP = 2

_RUN_OF_LETTERS = re.compile(r"[^\W\d]+")  # the underscore counts as a letter


def simple_preprocess(
    doc: str | bytes, deacc: bool = False, min_len: int = 2, max_len: int = 15
) -> list[str]:
    """Return the lower-case words of a text. Digits and punctuation separate words, and are dropped.

    doc: the text. Bytes are read as UTF-8, and those that are not valid are ignored.
    deacc: remove accents, so that "café" gives "cafe".
    min_len, max_len: leave out words with fewer or more characters. Those that start with "_" are left out too.
    """
    text = doc if isinstance(doc, str) else str(doc, "utf-8", "ignore")
    text = text.lower()
    if deacc:
        text = _without_accents(text)
    words = _RUN_OF_LETTERS.findall(text)
    return [word for word in words if min_len <= len(word) <= max_len and word[0] != "_"]


def _without_accents(text: str) -> str:
    parts = unicodedata.normalize("NFD", text)
    letters = [part for part in parts if unicodedata.category(part) != "Mn"]
    return unicodedata.normalize("NFC", "".join(letters))
