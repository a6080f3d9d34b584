"""Finding the next item of a session and the hidden item of a basket, beside counting, EASE and gensim."""

import functools
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Container
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import fastcbow

from .data import WORKERS, Data
from .tables import Table, timed

Sessions = list[list[str]]
Steps = list[tuple[str, str]]  # an item, and the one after it
Question = tuple[list[str], str]  # the items that are shown, and the one that is hidden

_TOP = 10
_HELD_OUT_STEPS = {"retail": 1, "movielens": 10}
_HELD_OUT_BASKETS = 0.15
_BASKET_SIZES = range(3, 31)
_FILMS_IN_A_BASKET = 15  # a whole history is far longer than a basket
_EASE_PENALTIES = (100, 300, 1000, 3000)


def _gensim_skipgram(sessions: Sessions) -> Any:
    from gensim.models import Word2Vec

    return Word2Vec(sessions, sg=1, workers=WORKERS).wv


TRAINERS: dict[str, Callable[[Sessions], Any]] = {
    "items": lambda sessions: fastcbow.train(sessions, preset="items", workers=WORKERS).vectors,
    "classic": lambda sessions: fastcbow.train(sessions, preset="classic", workers=WORKERS).vectors,
    "gensim": _gensim_skipgram,
}


@functools.cache
def _sessions(data: Data, name: str) -> Sessions:
    """Return the sessions in the order in which they began, each with its items in the order of time."""
    events = pd.read_csv(
        data.folder / "items" / f"{name}.csv.xz",
        header=0,
        names=["session", "item", "time"],
        dtype={"item": str},
        nrows=30_000 if data.quick else None,
    )
    return events.sort_values("time", kind="stable").groupby("session", sort=False)["item"].agg(list).tolist()


def _without_last_steps(data: Data, name: str) -> tuple[Sessions, Steps]:
    """Return the sessions without their last items, and the steps that lead to those."""
    held_out = _HELD_OUT_STEPS[name]
    sessions = [session for session in _sessions(data, name) if len(session) > held_out + 1]
    steps = [step for session in sessions for step in pairwise(session[-held_out - 1 :])]
    return [session[:-held_out] for session in sessions], steps


def _hit_rate(guesses: dict[str, Container[str]], steps: Steps) -> float:
    return 100 * float(np.mean([following in guesses.get(item, ()) for item, following in steps]))


def _nearest(vectors: Any) -> dict[str, Container[str]]:
    """Return each item's nearest items, for our vectors or gensim's."""
    items = np.array(vectors.index_to_key)
    directions = vectors.vectors / np.linalg.norm(vectors.vectors, axis=1, keepdims=True)
    cosines = directions @ directions.T
    np.fill_diagonal(cosines, -np.inf)
    nearest = np.argpartition(-cosines, _TOP)[:, :_TOP]
    return dict(zip(items.tolist(), items[nearest].tolist(), strict=True))


def _most_often_near(sessions: Sessions) -> dict[str, Container[str]]:
    """Return the items that stand most often within three places of each item, weighted by 1 / distance."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for session in sessions:
        for distance in (1, 2, 3):
            for first, second in zip(session, session[distance:], strict=False):
                if first != second:
                    counts[first][second] += 1 / distance
                    counts[second][first] += 1 / distance
    return {item: dict(near.most_common(_TOP)) for item, near in counts.items()}


def item_scores(data: Data, **options: Any) -> dict[str, float]:
    """Return how often vectors trained with these options find the next item, in percent, for each data set."""
    scores = {}
    for name in _HELD_OUT_STEPS:
        sessions, steps = _without_last_steps(data, name)
        scores[name] = _hit_rate(_nearest(fastcbow.train(sessions, **options).vectors), steps)
    return scores


def items(data: Data) -> Table:
    """Measure how often the next item is among the ten nearest to the one before it."""
    rows = []
    for name in _HELD_OUT_STEPS:
        sessions, steps = _without_last_steps(data, name)
        row = [name, f"{_hit_rate(_most_often_near(sessions), steps):.1f}"]
        for train in TRAINERS.values():
            train(sessions[:200])  # compiles
            vectors, seconds = timed(train, sessions)
            row.append(f"{_hit_rate(_nearest(vectors), steps):.1f} ({seconds:.1f} s)")
        rows.append(row)
    return Table(["data", "counting", *TRAINERS], rows, "Runs: 1.")


def _questions(baskets: Sessions, known: Container[str]) -> list[Question]:
    """Hide a random one of each basket's known items."""
    random = np.random.default_rng(1)
    questions = []
    for basket in baskets:
        shown = [item for item in dict.fromkeys(basket) if item in known]
        if len(shown) in _BASKET_SIZES:
            hidden = shown.pop(random.integers(len(shown)))
            questions.append((shown, hidden))
    return questions


def _holdings(baskets: Sessions, index: dict[str, int]) -> sparse.csr_array:
    """Return a matrix with a row for each basket, and a 1 for each item in it."""
    cells = [
        (row, index[item]) for row, basket in enumerate(baskets) for item in set(basket) if item in index
    ]
    return sparse.csr_array(
        (np.ones(len(cells), np.float32), np.transpose(cells)), shape=(len(baskets), len(index))
    )


def _ease(together: np.ndarray, penalty: float) -> np.ndarray:
    """Return the weights of EASE (Steck 2019): a ridge regression of each item on all the others."""
    inverse = np.linalg.inv(together + penalty * np.eye(len(together), dtype=np.float32))
    return -inverse / inverse.diagonal()


def _baselines(seen: Sessions, questions: list[Question], index: dict[str, int]) -> list[float]:
    """Return the hit rates of popularity, of counting, and of EASE with its best penalty."""
    holdings = _holdings(seen, index)
    together = (holdings.T @ holdings).toarray()
    baskets_with = together.diagonal()
    shown = _holdings([shown for shown, _ in questions], index)
    hidden = [[index[hidden]] for _, hidden in questions]

    def hit_rate(weights: np.ndarray) -> float:
        scores = shown @ weights
        scores[shown.nonzero()] = -np.inf
        return 100 * float((np.argpartition(-scores, _TOP)[:, :_TOP] == hidden).any(axis=1).mean())

    return [
        hit_rate(np.tile(baskets_with, (len(index), 1))),
        hit_rate(together / np.sqrt(np.outer(baskets_with, baskets_with))),
        max(hit_rate(_ease(together, penalty)) for penalty in _EASE_PENALTIES),
    ]


def recommending(data: Data) -> Table:
    """Measure how often a hidden item of a later basket is among the ten that are recommended for the rest of it."""
    rows = []
    for name in _HELD_OUT_STEPS:
        baskets = _sessions(data, name)
        cut = int(len(baskets) * (1 - _HELD_OUT_BASKETS))
        seen = baskets[:cut]
        later = baskets[cut:]
        if name == "movielens":
            size = _FILMS_IN_A_BASKET
            later = [films[start : start + size] for films in later for start in range(0, len(films), size)]
        model = fastcbow.train(seen, preset="items", workers=WORKERS)
        questions = _questions(later, model.vocabulary)

        started = time.perf_counter()
        hits = [hidden in dict(model.recommend(shown, topn=_TOP)) for shown, hidden in questions]
        milliseconds = 1000 * (time.perf_counter() - started) / len(questions)

        rates = [*_baselines(seen, questions, model.vectors.key_to_index), 100 * np.mean(hits)]
        rows.append([name, f"{len(questions):,}", *(f"{rate:.1f}" for rate in rates), f"{milliseconds:.1f}"])
    return Table(
        ["data", "baskets", "popularity", "counting", "EASE", "`recommend`", "ms each"], rows, "Runs: 1."
    )
