import json
import lzma
import unicodedata

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.stats import ortho_group

import fastcbow
from fastcbow import Vectors
from fastcbow.cli import main
from fastcbow.corpus.tokenizers import BUILT_IN
from fastcbow.vectors.geometry import unit


@pytest.fixture
def turned(vectors):
    """The same space, turned, with the first 250 words in reverse order and one of its own."""
    words = vectors.index_to_key[:250][::-1]
    matrix = np.vstack([vectors[words], np.ones(12)]) @ ortho_group.rvs(12, random_state=1)
    return Vectors([*words, "new"], matrix)


@pytest.fixture
def compare(tmp_path):
    def run(first, second, *options, status=0):
        first.save(tmp_path / "a.txt")
        second.save(tmp_path / "b.bin")
        arguments = ["compare", str(tmp_path / "a.txt"), str(tmp_path / "b.bin"), *options]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


def test_a_rotation_is_undone_and_nothing_else_changes(vectors, turned):
    before = vectors.vectors.copy()
    shared = turned.index_to_key[:-1]
    aligned = vectors.aligned_to(turned)
    np.testing.assert_allclose(aligned[shared], turned[shared], atol=1e-4)
    np.testing.assert_allclose(aligned.vectors @ aligned.vectors.T, before @ before.T, atol=1e-2)
    assert aligned.index_to_key == vectors.index_to_key and np.array_equal(aligned.counts, vectors.counts)
    assert np.array_equal(vectors.vectors, before) and not np.shares_memory(aligned.counts, vectors.counts)


def test_only_the_given_words_decide(vectors, turned):
    anchors = turned.index_to_key[:30]
    turned.vectors[30:] *= -1
    for words in (anchors, iter(anchors), set(anchors), np.array(anchors)):
        np.testing.assert_allclose(vectors.aligned_to(turned, words)[anchors], turned[anchors], atol=1e-4)
    with pytest.warns(UserWarning, match=r"left out 2 word.*'new', 'w290'"):
        vectors.aligned_to(turned, words=[*anchors, "new", "w290"])


@pytest.mark.parametrize("form", [dict, list, iter, np.array, lambda pairs: {a: [b] for a, b in pairs}])
def test_pairs_lead_from_one_sides_words_to_the_others(vectors, turned, form):
    # Each word's name passes to another word, so aligning by the names would be wrong.
    words = turned.index_to_key[:-1]
    renamed = Vectors(words[1:] + words[:1], turned[words])
    pairs = list(zip(words, renamed, strict=True))[:40]
    np.testing.assert_allclose(vectors.aligned_to(renamed, form(pairs))[words], turned[words], atol=1e-4)
    with pytest.warns(UserWarning, match="left out 1 word.*'king'"):
        vectors.aligned_to(renamed, pairs=form([*pairs, ("king", "roi")]))
    with pytest.raises(ValueError, match="a pair is"):
        vectors.aligned_to(renamed, [("king", "queen", 0.5)])


def test_one_long_vector_does_not_decide(vectors, turned):
    turned.vectors[0] = 1e6
    assert vectors.aligned_to(turned).similarity("king", turned["king"]) > 0.99


def test_spaces_that_cannot_be_aligned(vectors, turned):
    with pytest.warns(UserWarning, match="3 shared word.* too few") as caught:
        vectors.aligned_to(turned, ["king", "queen", 42])
    assert caught[0].filename == __file__
    with pytest.raises(TypeError, match=r"model\.vectors"):
        vectors.aligned_to("vectors.txt")
    for other, message in [
        (Vectors(["king"], np.ones((1, 5))), "size 12 .* size 5"),
        (Vectors(["KING"], np.ones((1, 12))), "no shared word"),
        (Vectors(["king"], np.full((1, 12), np.nan)), "'king' is not finite"),
    ]:
        with pytest.raises(ValueError, match=message):
            vectors.aligned_to(other)


def test_compare_prints_a_table_or_json(vectors, turned, compare):
    words = [unicodedata.normalize("NFD", word) for word in turned]
    other = Vectors([{"w100": "w200", "w200": "w100"}.get(word, word) for word in words], turned.vectors)
    result = compare(vectors, other, "-n", "2", "--neighbours", "3", "--json")
    assert result.stderr == "Compared 250 shared words; A has 300, and B has 251\n"
    rows = json.loads(result.stdout)
    aligned = vectors.aligned_to(other)
    assert {row["word"] for row in rows} == {"w100", "w200"}
    for row in rows:
        assert row["cosine"] == pytest.approx(unit(aligned[row["word"]]) @ unit(other[row["word"]]), abs=1e-4)
        for side, name in (vectors, "neighbours_a"), (other, "neighbours_b"):
            assert row[name] == [word for word, _ in side.most_similar(row["word"], topn=3)]
    heading, line = compare(vectors, other, "-n", "1", "--neighbours", "3").stdout.splitlines()
    assert heading.split()[-2:] == ["cosine", "score"]
    assert line.split()[:7] == [rows[0]["word"], *rows[0]["neighbours_a"], *rows[0]["neighbours_b"]]
    assert "Compared 150 shared" in compare(vectors, other, "--restrict-vocab", "200").stderr


def test_compare_says_when_its_list_means_little(vectors, compare):
    unrelated = Vectors(vectors.index_to_key, np.random.default_rng(1).normal(size=(300, 12)))
    assert "much of the list is noise" in compare(vectors, unrelated).stderr
    few = compare(vectors, Vectors(["king", "x\x1b"], np.ones((2, 12))))
    assert "1 shared word(s) are too few" in few.stderr and "x\\x1b" in few.stdout
    assert "one vector_size" in compare(vectors, Vectors(["king"], np.ones((1, 5))), status=1).stderr


def test_words_swapped_in_one_half_of_austen_lead_the_list(austen, compare):
    lines = list(map(BUILT_IN["words"], lzma.decompress(austen.read_bytes()).decode().splitlines()))
    pairs = {"sister": "morning", "letter": "happy", "house": "think", "father": "walk"}
    swaps = pairs | {second: first for first, second in pairs.items()}
    first = fastcbow.train(lines[::2], preset="classic", workers=1).vectors
    second = fastcbow.train(
        [[swaps.get(word, word) for word in line] for line in lines[1::2]],
        preset="classic",
        workers=1,
        seed=2,
    ).vectors
    words = [row["word"] for row in json.loads(compare(first, second, "-n", "30", "--json").stdout)]
    assert set(words[:8]) == set(swaps)
    assert np.median(first.counts[[first.key_to_index[word] for word in words[8:]]]) > 50
