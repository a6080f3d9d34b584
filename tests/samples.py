"""Small corpora and helpers that several test files share."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
LOSSES = ["negative", "hierarchical", "softmax"]
PROGRAM = [sys.executable, "-m", "fastcbow"]


def zipf_lines(tokens, words, seed=0, longest=30):
    random = np.random.default_rng(seed)
    chances = 1 / np.arange(1, words + 1)
    drawn = [f"w{k}" for k in random.choice(words, tokens, p=chances / chances.sum())]
    cuts = np.cumsum(random.integers(1, longest, tokens))
    cuts = cuts[cuts < tokens]
    return [drawn[start:stop] for start, stop in zip([0, *cuts], [*cuts, tokens], strict=True)]


def topic_lines(lines, topics="abcd", words=20, seed=0):
    """Each line draws from one topic's words, such as a0 to a19."""
    random = np.random.default_rng(seed)
    return [
        [f"{topic}{k}" for k in random.integers(words, size=12)]
        for topic in random.choice(list(topics), lines)
    ]


def topic_purity(vectors, words=None):
    """The share of words whose nearest neighbour is of their own topic."""
    return np.mean(
        [vectors.most_similar(word, topn=1)[0][0][0] == word[0] for word in words or vectors.index_to_key]
    )


def write_lines(path, lines):
    path.write_text("".join(" ".join(line) + "\n" for line in lines))
    return path


def same_weights(first, second):
    return all(
        getattr(first, name).tobytes() == getattr(second, name).tobytes()
        for name in ("input_weights", "output_weights")
    )


def environment(**more):
    return {**os.environ, "PYTHONPATH": str(ROOT), **more}


def run_python(code, *arguments, **variables):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    result = subprocess.run(
        command, env=environment(**variables), capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stderr
    return result.stdout
