"""Telling lines of items from prose, and finding what stands between the items.

Prose has commas too, but with a space after them, and between longer parts that do not recur.
"""

import re
from collections.abc import Sequence

from fastcbow.corpus.items import split_items
from fastcbow.corpus.tokenizers import BUILT_IN

from .measures import ENOUGH_PIECES, Sample, is_word, recurring_share, share
from .protocol import Verdict
from .unspaced import unspaced_verdict

# In the order in which they are tried: a name may hold a comma, but hardly a tab or a bar.
_SEPARATORS = ("\t", "|", "::", "=>", "->", "→", ";", "><", ">", "^", "~", ",", "、", "；", "，", "،")
_PADDINGS = ("-1", "NaN", "nan", "NA", "None", "NULL", "null")
_MEASUREMENT = re.compile(r"-?\d+\.\d{3,}(e[-+]?\d+)?")
_IN_BRACKETS = re.compile(r"\s*(\[[^\[\]]*\]|\{[^{}]*\})\s*")

# What is taken out of the lines before they are split.
_BRACKETS = re.compile(r"(?m)^[ \t]*[\[{]|[\]}](?=[ \t\r]*$)")
_ANGLE_BRACKETS = re.compile(r"(?m)^[ \t]*<|>(?=[ \t\r]*$)")  # Stack Exchange writes tags as <c#><sql>
_POINT_ZERO = re.compile(r"(?<=\d)\.0(?![\w.])")


def separated_items(sample: Sample) -> Verdict | None:
    """The verdict on items with a sign between them, or None if there are none."""
    least_count = max(2, 0.3 * len(sample.all_lines), len(sample.text) / 150)
    for separator in _SEPARATORS:
        is_frequent = separator in sample.text and sample.text.count(separator) >= least_count
        if not is_frequent or _is_between_clauses(sample, separator):
            continue
        if reason := _why_items(sample, separator):
            return items_verdict(sample, separator, reason)
    return None


def _is_between_clauses(sample: Sample, separator: str) -> bool:
    """Whether a comma or semicolon plainly is punctuation. This spares prose the slower look."""
    count = sample.text.count(separator)
    is_spaced = separator in ",;" and sample.text.count(f"{separator} ") > 0.75 * count
    if not is_spaced:
        return False
    if sample.sentences > 0.5:
        return True
    parts = f"{separator} ".join(sample.lines).split(f"{separator} ")
    return len(sample.pieces) > 4 * count and recurring_share(parts) < 0.5


def _why_items(sample: Sample, separator: str) -> str | None:
    """Say why the pieces between these signs are items, or return None if they are not."""
    found = sample.separation(separator)
    if found.lines < 0.3 or found.pieces < 4:
        return None
    is_tight = found.tight > 0.9
    # Some names are as long as sentences, or end as those do. They count only if nearly all recur.
    are_like_sentences = found.words > 6 or sample.sentences > 0.5
    if are_like_sentences and (found.recurring < 0.8 or found.clauses > 0.3 or not is_tight):
        return None
    if found.recurring >= 0.5 and found.moving >= 0.3 and (is_tight or found.pieces >= 20):
        return f"{found.recurring:.0%} of the first pieces between them recur"

    # Those of a large catalogue hardly recur in a sample, so their form must show it.
    if len(sample.lines) < 2 or not separator.isascii() or sample.sentences > 0.2:
        return None
    if found.clauses > 0.4 and found.recurring < 0.15:
        return None
    are_short = found.words <= 2 or found.pieces >= ENOUGH_PIECES
    are_several = found.lines >= 0.6 and found.per_line >= 2.2
    if is_tight and are_short and are_several and not (sample.has_code or unspaced_verdict(sample)):
        return "no space follows it, and the pieces are short"
    is_list = found.lines >= 0.7 and found.pieces >= ENOUGH_PIECES and found.per_line >= 3
    have_fixed_parts = found.same_width > 0.9 and found.per_line < 5  # as addresses have
    if is_list and found.words <= 2.5 and not have_fixed_parts:
        return f"the pieces between them have {found.words:.1f} words on average"
    return None


def spaced_items(sample: Sample) -> Verdict | None:
    """The verdict on items with spaces between them, which are ids, or names that stand in no order."""
    if sample.words < 0.2:
        return _spaced_ids(sample)
    if sample.punctuated >= 0.01 or len(sample.measured_pieces) < ENOUGH_PIECES:
        return None
    are_names = sample.names_with_signs >= 0.05 or sample.capitalised > 0.8
    if are_names and not sample.has_word_order:
        return items_verdict(
            sample, " ", "its pieces have signs or capitals, and stand in no order as words do"
        )
    return None


def _spaced_ids(sample: Sample) -> Verdict | None:
    """The verdict on a text with hardly any ordinary words."""
    pieces = sample.measured_pieces
    is_enough = len(pieces) >= ENOUGH_PIECES
    repeats = len(sample.all_lines) / len(sample.lines)
    has_several_lines = len(sample.all_lines) > 1 and len(pieces) * repeats >= 4
    if not (is_enough or has_several_lines):
        return None
    if sample.punctuated > 0.2 or sample.sentences > 0.5 or sample.has_code:
        return None
    if is_enough and share(_MEASUREMENT.fullmatch, pieces) > 0.8 and recurring_share(sample.pieces) < 0.2:
        problem = f"is mostly decimal numbers such as {pieces[-2]!r}, as in a file of vectors, and no corpus"
        return Verdict("other", f"{problem}. If they are ids, pass --separator ' ' (separator= in Python)")
    reason = f"{1 - sample.words:.0%} of the first pieces are no words"
    # Numbers may turn out to have signs or letters further on.
    if _has_ids_that_would_change(sample) or (is_enough and all(map(str.isdigit, pieces))):
        return items_verdict(sample, " ", reason)
    return Verdict("items", reason)


def _has_ids_that_would_change(sample: Sample) -> bool:
    """Whether the tokenizer "words" would cut up or respell a piece that is no word."""
    ids = [piece.rstrip(",.;:!?") for piece in dict.fromkeys(sample.pieces) if not is_word(piece)]
    return BUILT_IN["words"].rewrite("\n".join(ids)) != "\n".join(ids)


def items_verdict(sample: Sample, separator: str, reason: str) -> Verdict:
    """The verdict on items, with what stands among them that is none: brackets, padding or a header."""
    noise = []
    if separator == "><":
        noise.append(_ANGLE_BRACKETS)
    elif share(_IN_BRACKETS.fullmatch, sample.lines) > 0.9:
        noise.append(_BRACKETS)
    rows = [split_items(line, separator) for line in sample.lines[:200]]
    padding = _padding(rows)
    are_partly_floats = _are_partly_floats({item for row in rows[:-1] for item in row if item != padding})
    if _has_numbered_header(rows, is_from_pandas=are_partly_floats):
        noise.append(re.compile(rf"(?m)^{re.escape(sample.lines[0])}(?=\r?$)"))
        reason += "; the first line only numbers the columns"
    if padding:
        noise.append(re.compile(rf"(?m)(?:[ \t,;|]{{1,3}}{padding})+(?=[ \t\r]*$)"))
        reason += f"; the {padding} at the end of a line is padding"
    if are_partly_floats:
        noise.append(_POINT_ZERO)
        reason += "; ids such as 71.0 are read as 71"
    return Verdict("items", reason, separator, noise=tuple(noise))


def _padding(rows: Sequence[list[str]]) -> str | None:
    """What fills the rows to one width and stands nowhere else, such as -1 or NaN."""
    rows = rows[:-1]  # the last may be cut short
    if len({len(row) for row in rows}) > 1:
        return None
    for padding in _PADDINGS:
        ends = [row[row.index(padding) :] for row in rows if padding in row]
        if ends and all(set(end) == {padding} for end in ends):
            return padding
    return None


def _are_partly_floats(items: set[str]) -> bool:
    """Whether all are whole numbers, in two spellings. pandas writes 71.0 in each column that has a gap."""
    floats = {item for item in items if item.endswith(".0")}
    return 0 < len(floats) < len(items) and all(item.removesuffix(".0").isdecimal() for item in items)


def _has_numbered_header(rows: Sequence[list[str]], is_from_pandas: bool) -> bool:
    """Whether the first row is like item1,item2,item3 or 0,1,2. Above items of that form it may be a basket."""
    if len(rows) < 2 or len(rows[0]) < max(2, *map(len, rows)):
        return False
    stem = rows[0][0].rstrip("01")
    numberings = [[f"{stem}{first + k}" for k in range(len(rows[0]))] for first in (0, 1)]
    is_like_header = re.compile(rf"{re.escape(stem)}\d+").fullmatch
    may_be_items = any(is_like_header(item) for row in rows[1:] for item in row)
    return rows[0] in numberings and (is_from_pandas or not may_be_items)
