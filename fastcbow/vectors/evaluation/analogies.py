"""Finding the analogies that vectors answer right, without scoring every word for every question."""

import numpy as np

_BATCH_QUESTIONS = 2048
_BLOCK_WORDS = 1024
_ROUNDING = 1e-4  # more than float32 loses in a sum of three cosines


class AnalogySolver:
    """A question (a, b, c, d) is answered right if no word but a, b and c is as near to b - a + c as d is.

    matrix: the vectors.
    norms: their lengths, none of which is 0.
    first_rows: for each row, the first row of the same word. Rows share one where letter case is ignored.
    """

    def __init__(self, matrix: np.ndarray, norms: np.ndarray, first_rows: np.ndarray) -> None:
        self._matrix = matrix
        self._norms = norms
        self._first_rows = first_rows

    def are_right(self, questions: np.ndarray) -> np.ndarray:
        """Return a bool for each question, which is a row of four first rows."""
        is_right = np.zeros(len(questions), bool)
        for start in range(0, len(questions), _BATCH_QUESTIONS):
            is_right[start + self._answered_right(questions[start : start + _BATCH_QUESTIONS])] = True
        return is_right

    def _unit(self, rows: np.ndarray) -> np.ndarray:
        return self._matrix[rows] / self._norms[rows, None]

    def _answered_right(self, questions: np.ndarray) -> np.ndarray:
        """Return the indices of the questions that are answered right."""
        a, b, c, d = questions.T
        queries = self._unit(b) - self._unit(a) + self._unit(c)

        # First come the few words that these questions name, the only ones that need telling apart.
        is_named = np.isin(self._first_rows, questions)
        named = self._first_rows[is_named]
        scores = queries @ self._unit(is_named).T
        scores[(named == a[:, None]) | (named == b[:, None]) | (named == c[:, None])] = -np.inf
        is_answer = named == d[:, None]
        to_beat = scores.max(axis=1, where=is_answer, initial=-np.inf)
        scores[is_answer] = -np.inf
        unbeaten = np.flatnonzero(scores.max(axis=1) < to_beat)
        if not len(unbeaten):
            return unbeaten

        # The other words come in the order of what they could score at best. A question leaves when
        # one of them beats its answer, or when none is left that could.
        ceilings = self._ceilings(questions[unbeaten])
        rivals = np.flatnonzero(~is_named & (ceilings >= to_beat[unbeaten].min()))
        rivals = rivals[np.argsort(-ceilings[rivals])]
        for start in range(0, len(rivals), _BLOCK_WORDS):
            is_at_risk = to_beat[unbeaten] <= ceilings[rivals[start]]
            at_risk = unbeaten[is_at_risk]
            if not len(at_risk):
                break
            best = (self._unit(rivals[start : start + _BLOCK_WORDS]) @ queries[at_risk].T).max(axis=0)
            unbeaten = np.concatenate([unbeaten[~is_at_risk], at_risk[best < to_beat[at_risk]]])
        return unbeaten

    def _ceilings(self, questions: np.ndarray) -> np.ndarray:
        """Return, for each word, a score that it exceeds in none of these questions: its best b - a plus its best c.

        A section crosses a few dozen pairs with each other, so this costs far less than its questions do.
        """
        a, b = np.unique(questions[:, :2], axis=0).T
        parts = np.vstack([self._unit(b) - self._unit(a), self._unit(np.unique(questions[:, 2]))])
        ceilings = np.full(len(self._matrix), np.inf, np.float32)
        if len(parts) < len(questions):
            step = _BLOCK_WORDS
            for start in range(0, len(ceilings), step):
                products = parts @ self._matrix[start : start + step].T
                ceilings[start : start + step] = products[: len(a)].max(axis=0) + products[len(a) :].max(
                    axis=0
                )
        return ceilings / self._norms + _ROUNDING
