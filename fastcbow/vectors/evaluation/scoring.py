"""Scores on analogies and on rated word pairs, by gensim's rules."""

import dataclasses
import itertools
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from fastcbow.vectors.geometry import lengths
from fastcbow.vectors.words import row_of

from .questions import Analogies, Pairs

_BATCH_QUESTIONS = 2048
_BLOCK_WORDS = 1024
_ROUNDING = 1e-4  # more than float32 loses in a sum of three cosines


@dataclasses.dataclass(frozen=True)
class Score:
    """The result on an evaluation set, or on one of its sections."""

    name: str
    measure: str  # "accuracy" or "spearman"
    value: float | None  # None where too little is covered to give one
    covered: int  # the questions or pairs whose words are all known; only these are scored
    total: int
    sections: tuple["Score", ...] = dataclasses.field(default=(), repr=False)

    @property
    def coverage(self) -> float:
        return self.covered / self.total

    def __str__(self) -> str:
        value = "undefined" if self.value is None else f"{self.value:.3f}"
        return (
            f"{self.name}: {self.measure} {value} on {self.covered:,} of {self.total:,} ({self.coverage:.1%})"
        )


class Examinee:
    """Vectors as a set sees them. Of words that differ only in case, the first stands for all."""

    def __init__(
        self, words: Sequence[str], matrix: np.ndarray, norms: np.ndarray, ignore_case: bool
    ) -> None:
        self._words, self._ignore_case = words, ignore_case
        self._matrix, self._norms = matrix[: len(words)], norms[: len(words)]
        self._fold = str.upper if ignore_case else str
        self._rows: dict[str, int] = {}
        firsts = [self._rows.setdefault(word, row) for row, word in enumerate(map(self._fold, words))]
        self._firsts = np.array(firsts, np.int64)

    def score(
        self, questions: Analogies | Pairs, infer: Callable[[list[str]], np.ndarray] | None = None
    ) -> Score:
        """With `infer`, the set's unknown words first join the others, with the vectors that it gives them."""
        name = Path(questions.path).name
        if isinstance(questions, Pairs):
            groups = questions.words if len(self._look_up(questions.words)[0]) else questions.untagged()
        else:
            groups = [words for section in questions.sections.values() for words in section]
        rows, known = self._look_up(groups)
        if infer and not known.all():
            unknown = sorted({word for words in groups for word in words if self._row(word) < 0})
            matrix = np.vstack([self._matrix, infer(unknown)])
            examinee = Examinee([*self._words, *unknown], matrix, lengths(matrix), self._ignore_case)
            return examinee.score(
                questions._replace(words=groups) if isinstance(questions, Pairs) else questions
            )
        if isinstance(questions, Pairs):
            cosines = np.einsum("ik,ik->i", self._unit(rows[:, 0]), self._unit(rows[:, 1]))
            correlation = _spearman(np.array(questions.ratings)[known], cosines)
            return Score(name, "spearman", correlation, len(rows), len(known))
        right = np.zeros(len(known), bool)
        places = np.flatnonzero(known)
        for start in range(0, len(rows), _BATCH_QUESTIONS):
            right[places[start + self._answered_right(rows[start : start + _BATCH_QUESTIONS])]] = True
        ends = np.cumsum([len(section) for section in questions.sections.values()])[:-1]
        sections = map(_accuracy, questions.sections, np.split(right, ends), np.split(known, ends))
        return dataclasses.replace(_accuracy(name, right, known), sections=tuple(sections))

    def _row(self, word: str) -> int:
        row = row_of(self._fold(word), self._rows)
        return -1 if row is None else row

    def _look_up(self, groups: list[list[str]]) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the groups whose words are all known, and which groups those are."""
        words = list(itertools.chain.from_iterable(groups))
        found = {word: self._row(word) for word in set(words)}
        rows = np.fromiter(map(found.__getitem__, words), np.int64).reshape(len(groups), -1)
        known = rows.min(axis=1) >= 0
        return rows[known], known

    def _unit(self, rows: np.ndarray) -> np.ndarray:
        return self._matrix[rows] / self._norms[rows, None]

    def _answered_right(self, questions: np.ndarray) -> np.ndarray:
        """The questions for which no word but a, b and c is as near to b - a + c as d is."""
        a, b, c, d = questions.T
        queries = self._unit(b) - self._unit(a) + self._unit(c)
        # The few words that these questions name are the only ones that need telling apart.
        is_named = np.isin(self._firsts, questions)
        named = self._firsts[is_named]
        scores = queries @ self._unit(is_named).T
        scores[(named == a[:, None]) | (named == b[:, None]) | (named == c[:, None])] = -np.inf
        is_answer = named == d[:, None]
        to_beat = np.where(is_answer, scores, -np.inf).max(axis=1)
        unbeaten = np.flatnonzero(np.where(is_answer, -np.inf, scores).max(axis=1) < to_beat)
        if not len(unbeaten):
            return unbeaten
        # The other words come in the order of what they could score at best. A question leaves when
        # one beats its answer, or when none is left that could.
        ceilings = self._ceilings(questions[unbeaten])
        rivals = np.flatnonzero(~is_named & (ceilings >= to_beat[unbeaten].min()))
        rivals = rivals[np.argsort(-ceilings[rivals])]
        for start in range(0, len(rivals), _BLOCK_WORDS):
            at_risk = unbeaten[to_beat[unbeaten] <= ceilings[rivals[start]]]
            if not len(at_risk):
                break
            best = (self._unit(rivals[start : start + _BLOCK_WORDS]) @ queries[at_risk].T).max(axis=0)
            unbeaten = np.setdiff1d(unbeaten, at_risk[best >= to_beat[at_risk]], assume_unique=True)
        return unbeaten

    def _ceilings(self, questions: np.ndarray) -> np.ndarray:
        """For each word, a score that it exceeds in none of these questions: its best b - a plus its best c.

        A section crosses a few dozen pairs with each other, so this costs far less than its questions do.
        """
        a, b = np.unique(questions[:, :2], axis=0).T
        parts = np.vstack([self._unit(b) - self._unit(a), self._unit(np.unique(questions[:, 2]))])
        ceilings = np.full(len(self._matrix), np.inf, np.float32)
        if len(parts) < len(questions):
            for start in range(0, len(ceilings), 16 * _BLOCK_WORDS):
                block = slice(start, start + 16 * _BLOCK_WORDS)
                products = parts @ self._matrix[block].T
                ceilings[block] = products[: len(a)].max(axis=0) + products[len(a) :].max(axis=0)
        return ceilings / self._norms + _ROUNDING


def _accuracy(name: str, right: np.ndarray, known: np.ndarray) -> Score:
    covered = int(known.sum())
    return Score(name, "accuracy", int(right.sum()) / covered if covered else None, covered, len(known))


def _ranks(values: np.ndarray) -> np.ndarray:
    """Equal values share the mean of their ranks."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[places]


def _spearman(first: np.ndarray, second: np.ndarray) -> float | None:
    if len(first) < 2 or first.min() == first.max() or second.min() == second.max():
        return None
    return float(np.corrcoef(_ranks(first), _ranks(second))[0, 1])
