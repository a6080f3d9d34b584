"""The scores of word vectors, as percentages. docs/benchmarks.md says what each means."""

import math
import statistics
from pathlib import Path

from fastcbow import Vectors

PAIRS = ["wordsim353.tsv", "simlex999.txt", "men3000.txt", "rarewords.txt"]


def sets(vectors: Vectors, folder: Path) -> dict[str, float]:
    """Return the score on the analogies, and the mean of that and the four sets of rated pairs."""
    analogies = vectors.evaluate(folder / "questions-words.txt", restrict_vocab=30_000).value
    pairs = [vectors.evaluate(folder / name, restrict_vocab=None).value for name in PAIRS]
    return {"mean": 100 * statistics.mean([analogies, *pairs]), "analogies": 100 * analogies}


def _best_rated_quarter(path: Path) -> list[list[str]]:
    rows = [line.split() for line in path.read_text("utf-8").lower().splitlines() if not line.startswith("#")]
    rows.sort(key=lambda row: float(row[2]), reverse=True)
    return rows[: len(rows) // 4]


def _rhyme(word: str, other: str) -> bool:
    ending = max(3, math.ceil(max(len(word), len(other)) / 2))
    return word[0] != other[0] and word[-ending:] == other[-ending:]


def _nearest(vectors: Vectors, words: list[str]) -> dict[str, dict[str, float]]:
    return dict(zip(words, map(dict, vectors.most_similar_batch(words, topn=10)), strict=True))


def partners_found(vectors: Vectors, folder: Path) -> float:
    """Return how often a word's ten nearest include a word that people rated as very like it."""
    rated = [row[:2] for name in PAIRS[:3] for row in _best_rated_quarter(folder / name)]
    pairs = [(a, b) for a, b in rated if a != b and a in vectors and b in vectors]
    pairs += [(b, a) for a, b in pairs]
    nearest = _nearest(vectors, sorted({word for word, _ in pairs}))
    return 100 * statistics.mean(partner in nearest[word] for word, partner in pairs)


def neighbours(vectors: Vectors, folder: Path) -> dict[str, float]:
    """Return `partners_found`, and the share of rhymes in the lists of common words."""
    nearest = _nearest(vectors, vectors.index_to_key[200:3200])
    rhymes = statistics.mean(_rhyme(word, other) for word, others in nearest.items() for other in others)
    return {"found": partners_found(vectors, folder), "rhymes": 100 * rhymes}
