"""The rules of the built-in tokenizers.

Each is a set of ASCII bytes that always separate, and a function that rewrites text so that its tokens
stand between white space. Kernels split at the bytes; the function sees each distinct piece once.
"""

import functools
import re
import string
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

LONGEST_TOKEN = 1000  # in bytes of UTF-8
WHITE_SPACE = b" \t\n\r\v\f"
LINE_BREAK = re.compile(r"\r\n?|\n")

# The kinds of characters. A joiner stays in a word only between two of its letters.
_UNSEEN, _LETTER, _MARK, _JOINER, _LINE_END, _OTHER, _DELETED = range(7)
# Each code point's kind in versions 1 and 2, filled in as characters are met.
_KINDS = {version: np.zeros(0x110000, np.uint8) for version in (1, 2)}
_JOINERS = "'_\u200c\u200d"

# From version 2 on. These do not show and do not separate: the soft hyphen, the grapheme and word joiners, the byte
# order mark, marks of direction, fillers of Hangul and Khmer, and variation selectors.
_INVISIBLE = re.compile(
    "[\xad\u034f\u2060\ufeff\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\u115f\u1160\u17b4\u17b5"
    "\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)
_EXCEPTIONS = {
    # Armenian's apostrophe, emphasis, exclamation, question and abbreviation marks; Hebrew's gershayim; Syriac's
    # abbreviation mark; Mongolian's vowel separator; the hyphenation point; and signs of tone and length.
    **dict.fromkeys("\u055a\u055b\u055c\u055e\u055f\u05f4\u070f\u180e\u2027\u02d7\ua789\ua78a", _JOINER),
    **dict.fromkeys("\u05f3\u309b\u309c", _MARK),  # geresh and kana's voicing marks, which may end a word
    **dict.fromkeys("\u3164\uffa0\u20e3", _OTHER),  # blanks that count as letters, and the keycap
}
# Signs that join only the letters of one script: Catalan's l·l, gershayim as it is typed, and Mongolian's suffixes.
_JOINERS_WITHIN = {"\xb7": ("A", "\u024f"), '"': ("\u0591", "\u05f2"), "\u202f": ("\u1820", "\u18aa")}
_STRAY_DOT = re.compile("(?<=[i\u012f\u1e2d\u1ecb])\u0307+")  # what lower-casing makes of the dot of İ

# From version 3 on. Each pattern starts with its rare character, which a regex finds quickly.
_RESPELT = {"\u02bc": "'", "\u0640": "", "\u07fa": ""}  # the letter apostrophe; Arabic's and N'Ko's tatweels
_STRESS_MARK = re.compile("[\u0300\u0301\u030f\u0311](?<=[аеиоуыэюяёєіїъ].)")
_STRESSED_LETTER = re.compile(r"[ѐѝ](?:(?=\w)|(?<=\w\w.))")  # ѝ, сѐ and нѐ are words of their own
_APOSTROPHE = re.compile(r"'(?!(?:s|d|t|m|ll|re|ve|em|you|ye)\b)")  # but for those of English endings
# What French, Italian and Catalan shorten before a vowel. Articles also do so before an acronym, as in l'FBI.
_ELIDED = re.compile(
    r"(?:l|(?:a|da|de|ne|su|co|que)ll)'."
    r"|(?:[cdjmnstv]|(?:jus|lors|puis|quoi)?qu|(?:ness|ciasc|qualc|alc)?un|(?:a|da|de|ne|su)?gl|quest|quant|quand"
    r"|tutt|bell|buon|sant|anch|senz|mezz|dov|com|cos|vent|trent)'[aeiouyhà-æè-ïò-öù-üœ\d]"
)
_LONGEST_ELIDED = len("qualcun")


def _kind(character: str, version: int) -> int:
    category = unicodedata.category(character)[0]
    if version > 1 and _INVISIBLE.match(character):
        return _DELETED
    if version > 1 and (character in _EXCEPTIONS or category == "M"):
        return _EXCEPTIONS.get(character, _MARK)
    if category in "LMN":
        return _LETTER
    if character in _JOINERS:
        return _JOINER
    return _LINE_END if character == "\n" else _OTHER


def _kinds_of(codes: np.ndarray, version: int) -> np.ndarray:
    """The kind of each code point."""
    kinds = _KINDS[version].take(codes)
    if kinds.all():
        return kinds
    for code in set(codes[kinds == _UNSEEN].tolist()):
        _KINDS[version][code] = _kind(chr(code), version)
    return _KINDS[version].take(codes)


def _without_stress(text: str) -> str:
    """The text without the accents that show stress in Cyrillic."""
    if not any(mark in text for mark in "\u0300\u0301\u030f\u0311ѐѝ"):
        return text
    text = _STRESS_MARK.sub("", text)
    text = _STRESSED_LETTER.sub(lambda letter: "е" if letter[0] == "ѐ" else "и", text)
    return unicodedata.normalize("NFC", text)


def _space_if_elided(apostrophe: re.Match[str]) -> str:
    """A space if the apostrophe follows an elided word, as in l'eau, and else itself."""
    end = apostrophe.end()
    word = apostrophe.string[max(0, end - _LONGEST_ELIDED - 2) : end + 1].split()[-1]
    return " " if _ELIDED.fullmatch(word) else "'"


def _words_3(text: str) -> str:
    """Rewrite by version 3: version 2, with one spelling for each word, and elided articles as words of their own."""
    for old, new in _RESPELT.items():
        text = text.replace(old, new)
    return _APOSTROPHE.sub(_space_if_elided, _without_stress(_words(2, text)))


def _join_within_scripts(text: str, codes: np.ndarray, kinds: np.ndarray) -> None:
    """Mark as joiners the signs that stand between two letters of their own script."""
    for sign, (first, last) in _JOINERS_WITHIN.items():
        if sign in text:
            places = np.flatnonzero(codes == ord(sign))
            neighbours = codes[places + np.array([[-1], [1]])]
            is_within = ((neighbours >= ord(first)) & (neighbours <= ord(last))).all(axis=0)
            kinds[places[is_within]] = _JOINER


def _in_words(kinds: np.ndarray) -> np.ndarray:
    """Whether each character belongs to a word."""
    in_word = kinds <= _MARK
    in_word[1:-1] |= (kinds[1:-1] == _JOINER) & in_word[:-2] & in_word[2:]
    if (kinds == _MARK).any():  # each must follow a letter, with only marks and joiners between
        is_base = (kinds == _LETTER) | ~in_word
        in_word &= (kinds[is_base] == _LETTER)[np.cumsum(is_base) - 1]
    return in_word


def _words(version: int, text: str) -> str:
    """Rewrite by version 1 or 2: in lower case, with a space for each character that belongs to no word."""
    text = text.replace("\xad", "").replace("’", "'").replace("‘", "'")
    text = unicodedata.normalize("NFC", text)
    codes = np.frombuffer(f" {text} ".encode("utf-32-le", "surrogatepass"), "<u4")
    kinds = _kinds_of(codes, version)
    if (kinds == _DELETED).any():
        remaining = codes[kinds != _DELETED][1:-1]
        return _words(version, remaining.tobytes().decode("utf-32-le", "surrogatepass"))
    if version > 1:
        _join_within_scripts(text, codes, kinds)
    is_kept = _in_words(kinds) | (kinds == _LINE_END)
    spaced = np.where(is_kept, codes, ord(" "))[1:-1].astype("<u4", copy=False)
    # Lower-casing comes after splitting, since a Greek sigma's form depends on its neighbours.
    text = spaced.tobytes().decode("utf-32-le").lower()
    if version > 1 and "\u0307" in text:
        text = _STRAY_DOT.sub("", text)
    return unicodedata.normalize("NFC", text)


class Tokenizer(NamedTuple):
    """A built-in tokenizer. Call it with a line to get its tokens."""

    separators: bytes
    rewrite: Callable[[str], str]

    def __call__(self, line: str) -> list[str]:
        return re.findall(r"[^ \t\n\r\v\f]+", self.rewrite(line))


def _rules(words: Callable[[str], str], signs: str) -> dict[str, Tokenizer]:
    """One version's tokenizers. `signs` may stand in a word, or combine with a following mark into one symbol."""
    in_pieces = (string.ascii_letters + string.digits + signs).encode()
    separators = bytes(byte for byte in range(128) if byte not in in_pieces)
    return {"words": Tokenizer(separators, words), "whitespace": Tokenizer(WHITE_SPACE, str)}


# Changed rules need a new version, and the old ones must stay for what was stored with them.
RULES = {
    1: _rules(functools.partial(_words, 1), "'_<=>"),
    2: _rules(functools.partial(_words, 2), "'_<=>\""),
    3: _rules(_words_3, "'_<=>\""),
}
BUILT_IN = RULES[max(RULES)]
