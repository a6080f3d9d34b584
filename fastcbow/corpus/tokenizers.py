"""The rules of the built-in tokenizers.

Each is a set of ASCII bytes that always separate, and a function that rewrites text so that its tokens
stand between white space. Kernels split at the bytes; the function sees each distinct piece once.
"""

import re
import string
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

LONGEST_TOKEN = 1000  # in bytes of UTF-8
WHITE_SPACE = b" \t\n\r\v\f"
LINE_BREAK = re.compile(r"\r\n?|\n")

_UNSEEN, _LETTER, _JOINER, _LINE_END, _OTHER = range(5)
_kinds = np.zeros(0x110000, np.uint8)  # filled in as characters are met


def _kind(character: str) -> int:
    if unicodedata.category(character)[0] in "LMN":
        return _LETTER
    return _JOINER if character in "'_\u200c\u200d" else _LINE_END if character == "\n" else _OTHER


def _words(text: str) -> str:
    text = unicodedata.normalize("NFC", text.replace("\xad", "").replace("’", "'").replace("‘", "'"))
    codes = np.frombuffer(f" {text} ".encode("utf-32-le", "surrogatepass"), "<u4")
    kinds = _kinds.take(codes)
    if not kinds.all():
        for code in set(codes[kinds == _UNSEEN].tolist()):
            _kinds[code] = _kind(chr(code))
        kinds = _kinds.take(codes)
    letter = kinds == _LETTER
    inner_joiner = (kinds[1:-1] == _JOINER) & letter[:-2] & letter[2:]
    stays = letter[1:-1] | inner_joiner | (kinds[1:-1] == _LINE_END)
    spaced = np.where(stays, codes[1:-1], ord(" ")).astype("<u4", copy=False).tobytes().decode("utf-32-le")
    # Lower-casing comes after splitting, since a Greek sigma's form depends on its neighbours.
    return unicodedata.normalize("NFC", spaced.lower())


class Tokenizer(NamedTuple):
    separators: bytes
    rewrite: Callable[[str], str]

    def __call__(self, line: str) -> list[str]:
        return re.findall(r"[^ \t\n\r\v\f]+", self.rewrite(line))


# "<", "=" and ">" can combine with a following mark into one symbol, so the rules must see them.
_NOT_SEPARATORS = (string.ascii_letters + string.digits + "'_<=>").encode()
BUILT_IN = {
    "words": Tokenizer(bytes(byte for byte in range(128) if byte not in _NOT_SEPARATORS), _words),
    "whitespace": Tokenizer(WHITE_SPACE, str),
}
