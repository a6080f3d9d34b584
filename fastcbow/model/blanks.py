"""From a text with a blank to the context that predicts it."""

import re
import warnings
from collections.abc import Iterable, Sequence

import numpy as np

from fastcbow.corpus import Vocabulary
from fastcbow.corpus.tokenization import Tokenization
from fastcbow.corpus.tokenizers import LINE_BREAK

Token = str | int

_BLANK = re.compile("_{2,}")


def around_blank(text: str | Iterable[Token], tokenize: Tokenization) -> tuple[list[Token], list[Token]]:
    """The tokens of the blank's line that stand before it and after it."""
    if isinstance(text, str):
        sides = _BLANK.split(text)
        _require_one(len(sides) - 1)
        before, after = LINE_BREAK.split(sides[0])[-1], LINE_BREAK.split(sides[1])[0]
        return tokenize(before.strip(" ")) if before else [], tokenize(after.strip(" ")) if after else []
    tokens = list(text)
    blanks = [place for place, token in enumerate(tokens) if _BLANK.fullmatch(str(token))]
    _require_one(len(blanks))
    return tokenize.joined(tokens[: blanks[0]]), tokenize.joined(tokens[blanks[0] + 1 :])


def _require_one(blanks: int) -> None:
    if blanks != 1:
        raise ValueError(
            f"the text needs exactly one blank, of two or more underscores, and has {blanks}; "
            'for example "the king ____ the dwarf"'
        )


def context_of(
    before: Sequence[Token], after: Sequence[Token], vocabulary: Vocabulary, window: tuple[int, int]
) -> np.ndarray:
    """The nearest known words on each side, in the layout of `Predictor`'s contexts."""
    left, right = window
    context, unknown = np.full((1, left + right), -1), []
    for tokens, places in ((before[::-1], [*range(left)]), (after, [*reversed(range(left, left + right))])):
        for token in tokens:
            if not places:
                break
            if token in vocabulary:
                context[0, places.pop()] = vocabulary.index(token)
            else:
                unknown.append(repr(token))
    if (context < 0).all():
        cause = f"the model does not know {', '.join(unknown)}" if unknown else f"its window is {window}"
        raise ValueError(f"the blank has no known word as its context: {cause}")
    if unknown:
        warnings.warn(f"skipped words that the model does not know: {', '.join(unknown)}", stacklevel=3)
    return context
