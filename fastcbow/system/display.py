"""Users' words on a terminal or in a picture."""

import re

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(word: str) -> str:
    """The word as it is, but with escapes for control characters, which would break a terminal or an SVG."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], word)
