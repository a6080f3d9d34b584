"""What the readers of evaluation sets share: numbered lines, and the kinds of cell in them."""

import re

Line = tuple[int, str]  # its number, and its text

SAMPLE_LINES = 200  # so many are enough to tell a layout
NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?")
ENDS_IN_FRACTION = re.compile(r"\d[.,]\d+\s*$")
# A cell that is no word of a question: a mark, a part of speech, a truth value or a sentence.
TAG_OR_SENTENCE = re.compile(r"(?i)\W+|[a-z]|noun|verb|adj(ective)?|adv(erb)?|true|false|(\S+\s+){8}.*")
PAIR_FORM = "two words and a rating, split by tabs, commas, semicolons or spaces throughout"
ANALOGY_FORM = "four words a line (a is to b as c is to d), under optional ': section' lines"
EITHER_FORM = f"expected rated pairs, which are {PAIR_FORM}; or analogies, which are {ANALOGY_FORM}"


def line_error(path: str, line: Line, cause: str) -> ValueError:
    number, text = line
    return ValueError(f"{path}, line {number} ({text[:60]!r}): {cause}")
