"""The quality score of the benchmarks: the mean over one set of analogies and four of rated word pairs."""

from pathlib import Path

from fastcbow import Vectors

ANALOGIES = "questions-words.txt"
PAIRS = ["wordsim353.tsv", "simlex999.txt", "men3000.txt", "rarewords.txt"]


def score(vectors: Vectors, folder: Path) -> dict[str, float]:
    analogies = vectors.evaluate(folder / ANALOGIES, restrict_vocab=30_000).value
    pairs = [vectors.evaluate(folder / name, restrict_vocab=None).value for name in PAIRS]
    return {"analogies": 100 * analogies, "mean": 100 * (analogies + sum(pairs)) / 5}
