"""Scores on analogies and on rated word pairs, by gensim's rules."""

import dataclasses
import itertools
import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from fastcbow.vectors.geometry import divisors, lengths
from fastcbow.vectors.words import row_of

from .analogies import AnalogySolver
from .sets import EvaluationSet

_PART_OF_SPEECH = re.compile(r"(?i).+[-_][nvjar]")  # as in MEN's "sun-n"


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
        """The share of the set that was scored."""
        return self.covered / self.total

    def __str__(self) -> str:
        value = "undefined" if self.value is None else f"{self.value:.3f}"
        return (
            f"{self.name}: {self.measure} {value} on {self.covered:,} of {self.total:,} ({self.coverage:.1%})"
        )


class Evaluator:
    """Scores one set of vectors.

    words: those that count as known, which have the first rows of `matrix`.
    norms: the lengths of the rows.
    ignore_case: the first of a word's spellings stands for all.
    """

    def __init__(
        self, words: Sequence[str], matrix: np.ndarray, norms: np.ndarray, ignore_case: bool
    ) -> None:
        self._words = words
        self._ignore_case = ignore_case
        self._matrix = matrix[: len(words)]
        self._norms = divisors(norms[: len(words)])
        self._fold = str.upper if ignore_case else str
        self._rows: dict[str, int] = {}
        first_rows = map(self._rows.setdefault, map(self._fold, words), itertools.count())
        self._first_rows = np.fromiter(first_rows, np.int64, len(words))

    def rows_of(self, questions: Sequence[Sequence[str]]) -> np.ndarray:
        """Return the row of each word of each question, or -1 for an unknown word."""
        words = list(itertools.chain.from_iterable(questions))
        found = {word: row_of(self._fold(word), self._rows) for word in set(words)}
        rows = {word: -1 if row is None else row for word, row in found.items()}
        return np.fromiter(map(rows.__getitem__, words), np.int64, len(words)).reshape(len(questions), -1)

    def cosines(self, pairs: np.ndarray) -> np.ndarray:
        """Return the cosine of each pair of rows."""
        first, second = (self._matrix[rows] / self._norms[rows, None] for rows in pairs.T)
        return np.einsum("ik,ik->i", first, second)

    def are_right(self, analogies: np.ndarray) -> np.ndarray:
        """Return whether each analogy of four rows is answered right. One with an unknown word is not."""
        is_known = analogies.min(axis=1) >= 0
        solver = AnalogySolver(self._matrix, self._norms, self._first_rows)
        is_right = np.zeros(len(analogies), bool)
        is_right[is_known] = solver.are_right(analogies[is_known])
        return is_right

    def score(
        self, name: str, dataset: EvaluationSet, infer: Callable[[list[str]], np.ndarray] | None
    ) -> Score:
        """Score a set. With `infer`, its unknown words first join the others, with the vectors that it gives them."""
        rows = self.rows_of(dataset.questions)
        is_known = rows.min(axis=1) >= 0
        if dataset.ratings and not is_known.any() and _is_tagged(dataset):
            untagged = [[word[:-2] for word in pair] for pair in dataset.questions]
            return self.score(name, dataset._replace(questions=untagged), infer)
        if infer and not is_known.all():
            unknown = sorted(
                {dataset.questions[question][place] for question, place in np.argwhere(rows < 0)}
            )
            matrix = np.vstack([self._matrix, infer(unknown)])
            extended = Evaluator([*self._words, *unknown], matrix, lengths(matrix), self._ignore_case)
            return extended.score(name, dataset, infer=None)
        if dataset.ratings:
            correlation = _spearman(np.array(dataset.ratings)[is_known], self.cosines(rows[is_known]))
            return Score(name, "spearman", correlation, covered=int(is_known.sum()), total=len(rows))

        is_right = self.are_right(rows)
        right = Counter(itertools.compress(dataset.sections, is_right.tolist()))
        covered = Counter(itertools.compress(dataset.sections, is_known.tolist()))
        sections = tuple(
            _accuracy(section, right[section], covered[section], total)
            for section, total in Counter(dataset.sections).items()
        )
        return _accuracy(name, right.total(), covered.total(), len(rows), sections)


def _is_tagged(dataset: EvaluationSet) -> bool:
    return all(_PART_OF_SPEECH.fullmatch(word) for pair in dataset.questions for word in pair)


def _accuracy(name: str, right: int, covered: int, total: int, sections: tuple[Score, ...] = ()) -> Score:
    value = right / covered if covered else None
    return Score(name, "accuracy", value, covered=covered, total=total, sections=sections)


def _ranks(values: np.ndarray) -> np.ndarray:
    """Return each value's rank. Equal values share the mean of their ranks."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[places]


def _spearman(first: np.ndarray, second: np.ndarray) -> float | None:
    """Return Spearman's correlation, or None where it is undefined. Importing SciPy's takes longer than a set."""
    if len(set(first)) < 2 or len(set(second)) < 2:
        return None
    return float(np.corrcoef(_ranks(first), _ranks(second))[0, 1])
