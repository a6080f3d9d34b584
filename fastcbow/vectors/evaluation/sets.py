"""Reading an evaluation set, which holds analogies or rated word pairs."""

import re
from typing import NamedTuple

from fastcbow.system.files import PathLike, reading, shown
from fastcbow.system.filetypes import refuse_foreign

from .cells import ANALOGY_FORM, ENDS_IN_FRACTION, NUMBER, SAMPLE_LINES, TAG_OR_SENTENCE, Line, line_error
from .pairs import read_pairs

MAX_BYTES = 100_000_000

_COMMENT_OR_EMPTY = re.compile(r'[\t;, "]*+(?:$|#|// |sep=.$)')  # Excel's hint counts as a comment


class EvaluationSet(NamedTuple):
    """Rated pairs, or analogies: [a, b, c, d] says that a is to b as c is to d."""

    questions: list[list[str]]
    ratings: list[float]  # one for each pair
    sections: list[str]  # the name of each analogy's section


def read_set(path: PathLike, encoding: str) -> EvaluationSet:
    """Read a set of either kind. A ValueError names the line that does not fit."""
    name = shown(path)
    lines = _read_lines(path, encoding)
    if not lines:
        raise ValueError(f"{name} holds no analogies and no word pairs")
    if _holds_analogies([text for _, text in lines[:SAMPLE_LINES]]):
        return _read_analogies(name, lines)
    pairs, ratings = read_pairs(name, lines)
    return EvaluationSet(questions=pairs, ratings=ratings, sections=[])


def _read_lines(path: PathLike, encoding: str) -> list[Line]:
    """Return the lines that are neither empty nor comments."""
    name = shown(path)
    with reading(path) as stream:
        data = stream.read(MAX_BYTES + 1)
    refuse_foreign(data[:1024], name)
    if len(data) > MAX_BYTES:
        raise ValueError(f"{name} is too large for an evaluation set, which may have {MAX_BYTES:,} bytes")
    try:
        every = re.split("\r\n?|\n", data.decode(encoding).removeprefix("\ufeff"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"{name}, line {line}: not valid {error.encoding}; save the file as UTF-8, "
            "or name its encoding with encoding= (--set-encoding)"
        ) from None
    numbered = enumerate(every, start=1)
    return [(number, text) for number, text in numbered if text.strip() and not _COMMENT_OR_EMPTY.match(text)]


def _holds_analogies(sample: list[str]) -> bool:
    """Return whether the lines start with a section, or are four words each and no table that happens to split so."""
    if sample[0].lstrip().startswith(":"):  # which is also a word in a vector file
        return 2 * sum(bool(ENDS_IN_FRACTION.search(text)) for text in sample[1:]) < len(sample)
    if any(NUMBER.fullmatch(cell) for text in sample for cell in re.split('[\t;, "]+', text)):
        return False
    rows = [text.split() for text in sample if len(text.split()) == 4 and text.strip().count("\t") in (0, 3)]
    is_prose = all(any(word[-1] in ",;:.?!" for word in words) for words in rows)
    if 2 * len(rows) < len(sample) or is_prose:
        return False
    columns = [set(column) for column in zip(*rows, strict=True)]
    # A column of categories has far fewer different cells than the column of words beside it.
    for pair in columns[:2], columns[2:]:
        if max(map(len, pair)) > 8 * min(map(len, pair)):
            return False
    columns_of_tags = sum(all(map(TAG_OR_SENTENCE.fullmatch, column)) for column in columns)
    return columns_of_tags in (0, 4) or len(rows) == 1


def _read_analogies(path: str, lines: list[Line]) -> EvaluationSet:
    questions = []
    sections = []
    section = "unnamed"
    for number, text in lines:
        words = text.split()
        if words[0] == ":" or (words[0][0] == ":" and len(words) != 4):
            section = text.strip(": \t")
        elif len(words) == 4:
            questions.append(words)
            sections.append(section)
        else:
            raise line_error(path, (number, text), f"expected {ANALOGY_FORM}")
    if not questions:
        raise ValueError(f"{path} has sections but no questions; a question is a line of four words")
    return EvaluationSet(questions=questions, ratings=[], sections=sections)
