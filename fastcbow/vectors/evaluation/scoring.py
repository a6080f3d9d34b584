"""Scores on analogies and on rated word pairs, by gensim's rules."""

import dataclasses
import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from fastcbow.vectors.geometry import divisors, lengths
from fastcbow.vectors.words import row_of

from .sets import EvaluationSet

_PART_OF_SPEECH = re.compile(r"(?i).+[-_][nvjar]")  # as in MEN's "sun-n"
_BATCH_QUESTIONS = 2048
_BLOCK_WORDS = 1024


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


class Evaluator:
    """Scores one set of vectors. With `ignore_case`, the first of a word's spellings stands for all."""

    def __init__(
        self, words: Sequence[str], matrix: np.ndarray, norms: np.ndarray, ignore_case: bool
    ) -> None:
        self._words, self._ignore_case = words, ignore_case
        self._matrix, self._norms = matrix[: len(words)], divisors(norms[: len(words)])
        self._fold = str.upper if ignore_case else str
        self._rows: dict[str, int] = {}
        firsts = [self._rows.setdefault(word, row) for row, word in enumerate(map(self._fold, words))]
        self._first_rows = np.array(firsts, np.int64)

    def score(
        self, name: str, dataset: EvaluationSet, infer: Callable[[list[str]], np.ndarray] | None
    ) -> Score:
        """With `infer`, the set's unknown words first join the others, with the vectors that it gives them."""
        words = {word for question in dataset.questions for word in question}
        found = {word: row for word in words if (row := row_of(self._fold(word), self._rows)) is not None}
        rows = np.array([[found.get(word, -1) for word in question] for question in dataset.questions])
        known = rows.min(axis=1) >= 0
        if dataset.ratings and not known.any() and all(map(_PART_OF_SPEECH.fullmatch, words)):
            untagged = [[word[:-2] for word in pair] for pair in dataset.questions]
            return self.score(name, dataset._replace(questions=untagged), infer)
        if infer and (unknown := sorted(words.difference(found))):
            matrix = np.vstack([self._matrix, infer(unknown)])
            extended = Evaluator([*self._words, *unknown], matrix, lengths(matrix), self._ignore_case)
            return extended.score(name, dataset, None)
        places = np.flatnonzero(known)
        if dataset.ratings:
            cosines = np.einsum("ik,ik->i", self._unit(rows[known, 0]), self._unit(rows[known, 1]))
            return Score(
                name, "spearman", _spearman(np.array(dataset.ratings)[known], cosines), len(places), len(rows)
            )
        right = []
        for start in range(0, len(places), _BATCH_QUESTIONS):
            batch = places[start : start + _BATCH_QUESTIONS]
            right += list(batch[self._answered_right(rows[batch])])
        hits, covered = (Counter(dataset.sections[k] for k in some) for some in (right, places))
        sections = tuple(
            _accuracy(s, hits[s], covered[s], total) for s, total in Counter(dataset.sections).items()
        )
        return _accuracy(name, len(right), len(places), len(rows), sections)

    def _unit(self, rows: np.ndarray) -> np.ndarray:
        return self._matrix[rows] / self._norms[rows, None]

    def _answered_right(self, questions: np.ndarray) -> np.ndarray:
        """The questions for which no word but a, b and c is as near to b - a + c as d is."""
        a, b, c, d = questions.T
        queries = self._unit(b) - self._unit(a) + self._unit(c)
        # The few words that these questions name are the only ones that need telling apart.
        is_named = np.isin(self._first_rows, questions)
        named = self._first_rows[is_named]
        scores = queries @ self._unit(is_named).T
        scores[(named == a[:, None]) | (named == b[:, None]) | (named == c[:, None])] = -np.inf
        is_answer = named == d[:, None]
        to_beat = np.where(is_answer, scores, -np.inf).max(axis=1)
        unbeaten = np.flatnonzero(np.where(is_answer, -np.inf, scores).max(axis=1) < to_beat)
        rivals = np.flatnonzero(~is_named)
        for start in range(0, len(rivals), _BLOCK_WORDS):  # a beaten question drops out
            best = (self._unit(rivals[start : start + _BLOCK_WORDS]) @ queries[unbeaten].T).max(axis=0)
            unbeaten = unbeaten[best < to_beat[unbeaten]]
        return unbeaten


def _accuracy(name: str, right: int, covered: int, total: int, sections: tuple[Score, ...] = ()) -> Score:
    return Score(name, "accuracy", right / covered if covered else None, covered, total, sections)


def _spearman(first: np.ndarray, second: np.ndarray) -> float | None:
    from scipy.stats import spearmanr

    is_defined = len(set(first)) > 1 and len(set(second)) > 1
    return float(spearmanr(first, second).statistic) if is_defined else None
