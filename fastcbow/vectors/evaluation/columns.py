"""Which columns of a table hold the two words and the rating: by their names, or by what they hold."""

import re
from collections import Counter
from collections.abc import Sequence

RATING = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?")
TAG = re.compile(r"\W+|[a-z]|noun|verb|adj|adjective|adv|adverb|true|false|(?:nn|vb|jj)\w{,6}", re.IGNORECASE)

_WORD_NAME = re.compile(r"(?:word|w|term|lemma|concept|item|verb|noun)[\W_]*[12ab]\W*$", re.IGNORECASE)
_RATING_NAMES = (  # the likelier first
    re.compile(r"(?:mean|av(?:era)?g)[\W_]*(?:score|rating)", re.IGNORECASE),
    re.compile(r"sim|rel(?!iab)|scor|rating|human|gold|judg|mean|av(?:era)?g", re.IGNORECASE),
)
_OTHER_NAME = re.compile(
    r"std|dev|var|err|assoc|conc|freq|count|(?<![a-z])(?:sd|se|n|num|id|min|max)(?![a-z])", re.IGNORECASE
)
_PHRASE_WORDS = 8  # cells with more are sentences


def number(cell: str) -> float:
    return float(cell.replace(",", "."))


def _is_mean(row: Sequence[str], column: int, first: int) -> bool:
    """Whether this cell is the rounded mean of the row's numbers from `first` on."""
    values = {k: number(cell) for k, cell in enumerate(row) if k >= first and RATING.fullmatch(cell)}
    return column in values and abs(values[column] - sum(values.values()) / len(values)) <= 0.05


class Columns:
    """The columns of a sample of rows. What most of a column's cells are, it is."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        self._rows = rows
        self.width = Counter(map(len, rows)).most_common(1)[0][0]
        self._cells = [[row[k] for row in rows if k < len(row) and row[k]] for k in range(self.width)]
        self.numeric = [k for k in range(self.width) if self._mostly(RATING, k)]

    def _mostly(self, form: re.Pattern[str], k: int) -> bool:
        return 2 * sum(map(bool, map(form.fullmatch, self._cells[k]))) >= max(len(self._cells[k]), 1)

    def _is_whole(self, k: int) -> bool:
        return not any(RATING.fullmatch(cell) and not cell.isdigit() for cell in self._cells[k])

    def _numbers_rows(self) -> bool:
        """Whether the first column counts the rows, also where some were taken out."""
        ids = [int(cell) for cell in self._cells[0] if cell.isdecimal() and len(cell) < 20]
        return len(ids) == len(self._rows) and ids == sorted(set(ids))

    def words(self, names: Sequence[str]) -> list[int]:
        """The columns that may hold the words. They are clear if there are two."""
        named = [k for k, name in enumerate(names[: self.width]) if _WORD_NAME.match(name)]
        if len(named) == 2:
            return named
        texts = [k for k in range(self.width) if k not in self.numeric and self._cells[k]]
        if len(texts) == 1 and len(self._rows) > 2 and not any(map(RATING.fullmatch, self._cells[texts[0]])):
            return texts  # one word and its numbers
        if len(texts) < 2:  # ids may be words, but the numbers of a vector may not
            first = int(self.width == 4 and names[:1] == [""])
            ids = [k for k in (first, first + 1) if self._is_whole(k)]
            return ids if self.width == first + 3 else []
        if len(texts) > 2:
            texts = [k for k in texts if not all(map(TAG.fullmatch, self._cells[k]))]
            texts = [k for k in texts if min(len(cell.split()) for cell in self._cells[k]) <= _PHRASE_WORDS]
        if len(texts) > 2:  # categories repeat far more than words do
            kinds = {k: len(set(self._cells[k])) for k in texts}
            texts = [k for k in texts if 2 * kinds[k] > sorted(kinds.values())[-2]]
        neighbours = [k for k in texts if k - 1 in texts or k + 1 in texts]
        return neighbours if len(texts) > 2 else texts

    def ratings(self, names: Sequence[str], words: Sequence[int]) -> list[int]:
        """The columns that may hold the rating. It is clear if there is one."""
        found = [k for k in self.numeric if k not in words]
        if self.width == 3:
            return found
        name = dict(enumerate(names))
        found = [k for k in found if not _OTHER_NAME.search(name.get(k, ""))]
        for form in _RATING_NAMES:
            if named := [k for k in found if form.search(name.get(k, ""))]:
                return named[:1] if all(self._order(k) == self._order(named[0]) for k in named) else named
        if found[:1] == [0] and (name.get(0) == "" or (len(found) > 1 and self._numbers_rows())):
            found = found[1:]
        if len(found) < 3:
            return found
        if not self._is_whole(found[0]) and all(map(self._is_whole, found[1:])):
            return found[:1]  # a mean, perhaps without outliers, and then each rater's own rating
        return [k for k in found if all(_is_mean(row, k, found[0]) for row in self._rows)] or found

    def _order(self, k: int) -> list[int]:
        """The same for a rating on two scales."""
        values = [number(cell) for cell in self._cells[k] if RATING.fullmatch(cell)]
        return sorted(range(len(values)), key=values.__getitem__)
