"""Judging the values of a field or of a Python iterable: single items, lists of tokens, or sentences."""

import collections
import re
from collections.abc import Iterable, Sequence

from fastcbow.options import Reading

from . import cures, unspaced
from .measures import ends_sentence, lower_case_words, recurring_share, share, share_of_characters

_BETWEEN_ITEMS = re.compile(r"[\s,;|]+")
_AS_NAMES = 'If they are names, pass --tokenizer whitespace (tokenizer="whitespace" in Python)'


def refuse_single_items(values: list[str], name: str, read_options: Reading) -> None:
    """Raise if each cell holds one item, so that none has a neighbour. A few have a space, as BANK CHARGES has."""
    if read_options.unit == "line" or read_options.format == "text" or callable(read_options.tokenizer):
        return
    cells = [value[:100].strip() for value in values[:1000] if value.strip()]
    with_several = sum(bool(_BETWEEN_ITEMS.search(cell) or unspaced.UNSPACED.search(cell)) for cell in cells)
    are_single = len(cells) > 3 and with_several <= min(len(cells) // 5, 1 + len(cells) // 50)
    if are_single or (read_options.field and _are_recurring_names(cells)):
        raise ValueError(
            f"{name} has a single item in each row, such as {cells[0][:40]!r}, so none has a neighbour; "
            f"{cures.GROUP_BY}. Or, {cures.SEPARATOR}. If the rows are text, pass --unit line"
        )


def _are_recurring_names(cells: list[str]) -> bool:
    """Whether the cells are names of products or films: they recur whole, and have more words than baskets have."""
    distinct = set(cells)
    names = [
        cell for cell in distinct if cell[0].isupper() and cell.count(" ") < 7 and lower_case_words(cell) < 3
    ]
    words = set(_BETWEEN_ITEMS.split(" ".join(names).lower()))
    return max(50, 0.8 * len(distinct)) < min(len(names), len(words)) and len(distinct) < 0.9 * len(cells)


def _is_clearly_prose(text: str) -> bool:
    return text.count(" ") > 10 or (ends_sentence(text) and (" " in text or len(text) > 15))


def _clear_prose(texts: list[str]) -> list[str]:
    """The texts that are clearly prose. One that recurs and is all capitalised is a name, as "Acme Tools Ltd." is."""
    counts = collections.Counter(texts)
    names = {
        text for text in counts if counts[text] > 1 and text != text.lower() and not lower_case_words(text)
    }
    return [text for text in texts if text not in names and _is_clearly_prose(text)]


def are_sentences(items: Iterable[object], *, only_if_clear: bool = False) -> bool:
    """Whether the items of some lists are sentences or paragraphs, and not tokens or names.

    Without a full stop, a sentence has several words in lower case. So have some names, but those recur, and stand
    among short ones.
    """
    texts = [item for item in items if isinstance(item, str)]
    prose = set(_clear_prose(texts))
    if share_of_characters(filter(prose.__contains__, texts), texts) > 0.5:
        return True
    if only_if_clear:
        return False
    wordy = [text for text in texts if text in prose or lower_case_words(text) >= 3]
    if recurring_share(wordy) >= 0.5 and share(lambda text: text.count(" ") < 2, texts) >= 0.1:
        return False
    if len(wordy) > 0.8 * len(texts) and recurring_share(wordy) < 0.2:
        return True
    return share_of_characters([text for text in wordy if text.count(" ") >= 3], texts) > 0.5


def refuse_sentences_as_tokens(rows: Sequence[list[object]], name: str) -> None:
    """Raise if these lists, which are to be taken as tokens, hold whole sentences."""
    rows = [row for row in rows if row]
    texts = [item for row in rows for item in row[:100] if isinstance(item, str)]
    if not _has_several_words("".join(texts[:2000])) and not any(map(ends_sentence, texts[:20])):
        return  # which spares ordinary tokens the slower look
    if (column := _column_of_text(rows)) is not None:
        raise ValueError(
            f"each row of {name} has a text beside other values, as in {tuple(rows[0])!r:.80}, so whole sentences "
            f"would be tokens; pass only the texts, as with [row[{column}] for row in rows]. {_AS_NAMES}"
        )
    are_alone = all(len(row) == 1 for row in rows)
    if are_sentences(texts) or (are_alone and share(lambda text: text.count(" ") > 1, texts) > 0.5):
        raise ValueError(
            f"most tokens of {name} are whole sentences, such as the str {max(texts[:20], key=len)[:60]!r}, since "
            "the items of a list are taken as they are; pass each sentence as a string and not in a list, or split "
            f"it into words. {_AS_NAMES}"
        )


def _column_of_text(rows: Sequence[list[object]]) -> int | None:
    """Where each row has its text, if the rows are like (label, text)."""
    if len({len(row) for row in rows}) != 1 or not 2 <= len(rows[0]) <= 20:
        return None
    columns = [list(map(str, cells)) for cells in zip(*rows, strict=True)]
    has_several_words = [share(_has_several_words, cells) for cells in columns]
    column = has_several_words.index(max(has_several_words))
    # Among a few baskets, a long name may stand at the same place by chance.
    is_no_chance = len(set(columns[column])) >= 10 or (len(rows) >= 10 and len(columns) == 2)
    is_text = is_no_chance or share(lambda cell: lower_case_words(cell) >= 3, columns[column]) > 0.7
    is_text |= share(_is_clearly_prose, columns[column]) > 0.7
    return column if is_text and has_several_words[column] > 0.7 and min(has_several_words) < 0.05 else None


def _has_several_words(text: str) -> bool:
    return " " in text.strip() or bool(unspaced.UNSPACED.search(text))
