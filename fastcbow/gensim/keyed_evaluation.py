"""The evaluation methods of gensim's `KeyedVectors`, which read its layouts and return its structures."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fastcbow.vectors.evaluation.scoring import Evaluator
from fastcbow.vectors.formats.streams import File, name_of, opened

from .keyed_queries import KeyedQueries, logger

Section = dict[str, Any]  # its name under "section", and lists of questions under "correct" and "incorrect"

_SEARCHED_ANSWERS = 5  # enough to get past other spellings of a question's own words


def _lines(file: File, encoding: str) -> Iterator[tuple[int, str]]:
    """Yield the lines that are not blank, with their numbers."""
    with opened(file) as stream:
        text = stream.read().decode(encoding).removeprefix("\ufeff")
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), start=1):
        if line.strip():
            yield number, line


def _read_analogies(
    file: File, ignore_case: bool
) -> tuple[list[Section], list[tuple[Section, tuple[str, ...]]]]:
    """Return the sections, which are still empty, and each question with its section."""
    sections: list[Section] = []
    questions = []
    for number, line in _lines(file, "utf-8"):
        words = (line.upper() if ignore_case else line).split()
        if line.startswith(": "):
            sections.append({"section": line.lstrip(": ").strip(), "correct": [], "incorrect": []})
        elif not sections:
            raise ValueError(f"{name_of(file)} needs a line ': section' before the question on line {number}")
        elif len(words) == 4:
            questions.append((sections[-1], tuple(words)))
        else:
            logger.info("left out line %i of %s, which is not four words", number, name_of(file))
    return sections, questions


def _read_pairs(file: File, delimiter: str, encoding: str) -> tuple[list[tuple[str, str]], list[float]]:
    """Return the pairs and their ratings."""
    pairs = []
    ratings = []
    for number, line in _lines(file, encoding):
        if line.startswith("#"):
            continue
        try:
            first, second, rating = line.split(delimiter)
            ratings.append(float(rating))
        except ValueError:
            logger.info("left out line %i of %s, which is not two words and a rating", number, name_of(file))
        else:
            pairs.append((first, second))
    return pairs, ratings


def _accuracy(section: Section) -> float:
    """Return the share of right answers in a section, and log it."""
    right = len(section["correct"])
    asked = right + len(section["incorrect"])
    if not asked:
        return 0.0
    logger.info("%s: %.1f%% (%i/%i)", section["section"], 100 * right / asked, right, asked)
    return right / asked


class KeyedEvaluation(KeyedQueries):
    """Scores on analogies and on rated word pairs."""

    def _evaluator(self, restrict_vocab: int | None, case_insensitive: bool) -> Evaluator:
        words = list(map(str, self.index_to_key[:restrict_vocab]))
        return Evaluator(words, self.vectors, self._filled_norms(), case_insensitive)

    def evaluate_word_analogies(
        self,
        analogies: File,
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
    ) -> tuple[float, list[Section]]:
        """Score the vectors on analogies.

        analogies: a file with four words a line (a is to b as c is to d), under lines ": section".
        restrict_vocab: only this many of the first keys count as known.
        case_insensitive: compare in upper case. The first of a word's spellings stands for all.
        dummy4unknown: count a question with an unknown word as wrong. By default it is left out.
        similarity_function: the method that answers, "most_similar" or "most_similar_cosmul".

        Returns the accuracy, and a dict for each section and then for all of them. Each has its name under
        "section", and its questions under "correct" and "incorrect".
        Raises ValueError if a question comes before the first section.
        """
        sections, questions = _read_analogies(analogies, case_insensitive)
        total: Section = {"section": "Total accuracy", "correct": [], "incorrect": []}
        if not questions:
            return 0.0, [*sections, total]
        evaluator = self._evaluator(restrict_vocab, case_insensitive)
        rows = evaluator.rows_of([words for _, words in questions])
        is_known = rows.min(axis=1) >= 0
        if similarity_function == "most_similar":
            is_right = evaluator.are_right(rows)
        else:
            is_right = np.zeros(len(rows), bool)
            for place in np.flatnonzero(is_known):
                is_right[place] = self._is_answered(
                    rows[place], similarity_function, restrict_vocab, evaluator
                )

        for (section, words), known, right in zip(questions, is_known, is_right, strict=True):
            if known or dummy4unknown:
                outcome = "correct" if right else "incorrect"
                section[outcome].append(words)
                total[outcome].append(words)
        for section in sections:
            _accuracy(section)
        logger.info("%.1f%% of the questions have an unknown word", 100 * (1 - is_known.mean()))
        return _accuracy(total), [*sections, total]

    def _is_answered(
        self, rows: np.ndarray, method: str, restrict_vocab: int | None, evaluator: Evaluator
    ) -> bool:
        """Ask one analogy of the query that is named `method`."""
        a, b, c = (self.index_to_key[row] for row in rows[:3])
        ranking = getattr(self, method)([b, c], [a], topn=_SEARCHED_ANSWERS, restrict_vocab=restrict_vocab)
        answers = evaluator.rows_of([[str(key) for key, _ in ranking]])[0]
        return next((row for row in answers if row not in rows[:3]), -1) == rows[3]

    def evaluate_word_pairs(
        self,
        pairs: File,
        delimiter: str = "\t",
        encoding: str = "utf8",
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        """Correlate the cosines of word pairs with people's ratings of them.

        pairs: a file with two words and a rating a line. Other lines are skipped.
        delimiter, encoding: those of the file.
        restrict_vocab: only this many of the first keys count as known.
        case_insensitive: compare in upper case. The first of a word's spellings stands for all.
        dummy4unknown: give a pair with an unknown word the cosine 0. By default it is left out.

        Returns Pearson's and Spearman's correlation, each with its p-value, and the percentage of pairs with an
        unknown word. Raises ValueError if no pair can be scored.
        """
        from scipy import stats

        words, ratings = _read_pairs(pairs, delimiter, encoding)
        if not words:
            raise ValueError(
                f"{name_of(pairs)} has no line of two words and a rating, split by {delimiter!r}"
            )
        evaluator = self._evaluator(restrict_vocab, case_insensitive)
        rows = evaluator.rows_of(words)
        is_known = rows.min(axis=1) >= 0
        is_scored = is_known | dummy4unknown
        if not is_scored.any():
            raise ValueError(f"no pair in {name_of(pairs)} has both of its words in the vocabulary")
        cosines = np.zeros(len(rows))
        cosines[is_known] = evaluator.cosines(rows[is_known])
        scored_ratings = np.array(ratings)[is_scored]
        pearson = stats.pearsonr(scored_ratings, cosines[is_scored])
        spearman = stats.spearmanr(scored_ratings, cosines[is_scored])
        unknown_percent = float((~is_known).mean() * 100)
        self.log_evaluate_word_pairs(pearson, spearman, unknown_percent, name_of(pairs))
        return pearson, spearman, unknown_percent

    @staticmethod
    def log_accuracy(section: Section) -> None:
        """Log the accuracy of one of the sections that `evaluate_word_analogies` returns."""
        _accuracy(section)

    @staticmethod
    def log_evaluate_word_pairs(pearson: Any, spearman: Any, oov: float, pairs: object) -> None:
        """Log what `evaluate_word_pairs` returns for the file `pairs`."""
        logger.info("Pearson correlation coefficient against %s: %.4f", pairs, pearson[0])
        logger.info("Spearman rank-order correlation coefficient against %s: %.4f", pairs, spearman[0])
        logger.info("Pairs with unknown words ratio: %.1f%%", oov)
