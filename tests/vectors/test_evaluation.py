import numpy as np
import pytest

from fastcbow import Vectors
from tests.vectors.pairs import table


def assert_same_analogies(vectors, path, **options):
    score = vectors.evaluate(path, **options)
    accuracy, sections = vectors.to_gensim().evaluate_word_analogies(path, **options)
    assert 0.05 < accuracy < 0.95
    assert score.value == accuracy
    for ours, theirs in zip(score.sections, sections[:-1], strict=True):
        right = len(theirs["correct"])
        covered = right + len(theirs["incorrect"])
        assert (ours.name, ours.covered) == (theirs["section"], covered)
        assert ours.value == (right / covered if covered else None)


@pytest.mark.parametrize("options", [{}, {"restrict_vocab": 200}, {"case_insensitive": False}])
def test_analogies_agree_with_gensim(gensim, tmp_path, monkeypatch, options):
    monkeypatch.setattr("fastcbow.vectors.evaluation.analogies._BATCH_QUESTIONS", 7)
    monkeypatch.setattr("fastcbow.vectors.evaluation.analogies._BLOCK_WORDS", 50)
    random = np.random.default_rng(1)
    # Word 2k + 1 is word 2k moved one way; some words come again in capitals, slightly changed.
    matrix = np.repeat(random.normal(size=(130, 8)), 2, axis=0) + random.normal(0, 0.4, (260, 8))
    matrix[1::2, 0] += 2
    matrix = np.vstack([matrix, matrix[:40] + random.normal(0, 0.3, (40, 8))])
    words = [f"w{k}" for k in range(260)] + [f"W{k}" for k in range(40)]
    order = random.permutation(300)
    lines = []
    for section in range(3):
        lines.append(f": part {section}")
        lines += [f"w{a} w{a + 1} w{c} w{c + 1}" for a, c in 2 * random.integers(0, 135, (150, 2))]
    (tmp_path / "set.txt").write_text("\n".join([*lines, ": unknown", "a b c d"]))
    assert_same_analogies(Vectors([words[k] for k in order], matrix[order]), tmp_path / "set.txt", **options)


def test_skipping_words_that_cannot_win_changes_no_answer(gensim, tmp_path, monkeypatch):
    monkeypatch.setattr("fastcbow.vectors.evaluation.analogies._BLOCK_WORDS", 5)
    random = np.random.default_rng(2)
    matrix = random.normal(size=(1500, 12))
    matrix[20:40] = matrix[:20] + 0.7 + random.normal(0, 0.4, (20, 12))
    lines = [f"{a} {a + 20} {c} {c + 20}" for a in range(20) for c in range(20)]
    (tmp_path / "set.txt").write_text("\n".join([": crossed", *lines]))
    assert_same_analogies(
        Vectors(range(1500), matrix * random.uniform(0.1, 9, (1500, 1))), tmp_path / "set.txt"
    )


def test_the_public_analogies_agree_with_gensim(gensim, data):
    path = data / "eval" / "questions-words.txt"
    questions = [line.lower().split() for line in path.read_text().splitlines() if line[0] != ":"]
    random = np.random.default_rng(0)
    rows = {}
    for a, b, *_ in questions:
        rows.setdefault(a, random.normal(size=20))
        rows.setdefault(b, rows[a] + 0.5 + random.normal(0, 0.7, 20))
    assert_same_analogies(Vectors(list(rows), list(rows.values())), path, restrict_vocab=700)


@pytest.mark.parametrize("name", ["wordsim353.tsv", "simlex999.txt", "men3000.txt", "rarewords.txt"])
def test_the_public_pairs_agree_with_gensim(gensim, data, name):
    vectors = Vectors.load(data / "vectors" / "gensim-euclidean_vectors.bin")
    _, spearman, unknown = vectors.to_gensim().evaluate_word_pairs(data / "eval" / name)
    score = vectors.evaluate(data / "eval" / name)
    assert score.value == pytest.approx(spearman.statistic, abs=1e-4)
    assert score.coverage == pytest.approx(1 - unknown / 100)


@pytest.mark.parametrize("text", ["a b 1\nc d 2\n", "king man 1\nking queen 1\n", ": part\na b c d\n"])
def test_a_score_that_is_not_defined_is_none(evaluate, text):
    assert evaluate(text).value is None


def test_zero_vectors_answer_nothing(evaluate, vectors):
    vectors.vectors[:] = 0
    assert evaluate("man king woman queen").value == 0
    assert evaluate(table()).value is None
