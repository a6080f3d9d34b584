import pickle
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import fastcbow
from fastcbow import Vectors
from fastcbow.vectors.geometry import highest
from fastcbow.vectors.words import repeated_rows

ARROW = np.linspace(-1, 2, 12, dtype=np.float32)


def assert_same_ranking(ours, theirs):
    assert [word for word, _ in ours] == [word for word, _ in theirs]
    assert [score for _, score in ours] == pytest.approx([score for _, score in theirs], rel=1e-4, abs=1e-6)


@pytest.mark.parametrize(
    "query",
    [
        {"positive": "king"},
        {"positive": ["king", "woman"], "negative": ["man"], "topn": 25},
        {"negative": "king"},
        {"positive": ARROW},
        {"positive": [ARROW, "king"], "negative": "man"},
        {"positive": np.array([ARROW, ARROW**2])},
        {"positive": [("king", 2.0), ("man", -0.5)], "negative": [("woman", 0.3)]},
        {"positive": "w200", "restrict_vocab": 20},
        {"positive": "king", "restrict_vocab": 5},
        {"positive": "king", "topn": 1000},
        {"positive": "king", "topn": 0},
    ],
)
def test_most_similar_agrees_with_gensim(vectors, peer, query):
    assert_same_ranking(vectors.most_similar(**query), peer.most_similar(**query))


def test_topn_none_gives_every_cosine(vectors, peer):
    expected = peer.most_similar("king", topn=None)
    np.testing.assert_allclose(vectors.most_similar("king", topn=None), expected, atol=1e-6)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    "query", [("king",), (["king", "woman"], ["man"]), ([ARROW / np.linalg.norm(ARROW), "king"], "man")]
)
def test_cosmul_agrees_with_gensim(vectors, peer, query):
    assert_same_ranking(vectors.most_similar_cosmul(*query), peer.most_similar_cosmul(*query))


def test_cosmul_keeps_to_the_first_words(vectors):
    found = vectors.most_similar_cosmul(["king", "woman"], "man", restrict_vocab=5)
    assert {word for word, _ in found} == {"queen", "Paris"}


def test_similarity_and_odd_one_out_agree_with_gensim(vectors, peer):
    for start in range(0, 100, 5):
        words = vectors.index_to_key[start : start + 5]
        assert vectors.similarity(*words[:2]) == pytest.approx(peer.similarity(*words[:2]), abs=1e-6)
        assert vectors.doesnt_match(words) == peer.doesnt_match(words)


def test_odd_one_out_says_what_it_left_out(vectors, peer):
    with pytest.warns(UserWarning, match="dwarf"):
        odd = vectors.doesnt_match(["king", "dwarf", "man", "w3"])
    assert odd == peer.doesnt_match(["king", "man", "w3"])
    with pytest.warns(UserWarning), pytest.raises(ValueError, match="list of known words"):
        vectors.doesnt_match("king man woman")


@pytest.mark.parametrize(
    "options", [{}, {"pre_normalize": False}, {"post_normalize": True}, {"weights": [1, -2, 3, 0.5]}]
)
def test_mean_vector_agrees_with_gensim(vectors, peer, options):
    keys = ["king", "dwarf", ARROW, "man"]
    expected = peer.get_mean_vector(keys, **options)
    np.testing.assert_allclose(vectors.get_mean_vector(keys, **options), expected, atol=1e-6)


def test_a_batch_gives_what_single_queries_give(vectors, peer, monkeypatch):
    monkeypatch.setattr("fastcbow.vectors.queries._BATCH_SCORES", 1)
    terms = [*vectors.index_to_key[:40], ARROW]
    for term, ranking in zip(terms, vectors.most_similar_batch(terms, 5, restrict_vocab=99), strict=True):
        assert_same_ranking(ranking, peer.most_similar(term, topn=5, restrict_vocab=99))


def test_a_batch_never_holds_all_its_scores():
    many = Vectors(range(20_000), np.random.default_rng(0).normal(size=(20_000, 4)))
    tracemalloc.start()
    many.most_similar_batch(range(4000), topn=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 * 4000 * 4 / 4


def test_an_integer_is_a_word_and_never_a_row(vectors):
    for key in (42, np.int32(42), "42"):
        assert key in vectors
        np.testing.assert_array_equal(vectors[key], vectors.vectors[5])
    np.testing.assert_array_equal(vectors[np.array([7, 42])], vectors.vectors[[6, 5]])
    assert vectors.most_similar(42) == vectors.most_similar("42")
    assert 0 not in vectors
    with pytest.raises(KeyError, match="'0' is not in the vocabulary"):
        vectors[0]


@pytest.mark.parametrize("count", [1, 2, 3, 5])
@pytest.mark.parametrize("dtype", [np.int64, np.uint8, object])
def test_an_integer_array_holds_ids_whatever_its_length(count, dtype):
    items = Vectors(range(50), np.random.default_rng(0).normal(size=(50, 3)))
    ids = np.arange(10, 10 + count).astype(dtype)
    words = list(map(str, ids))
    for query in items.most_similar, items.most_similar_cosmul, items.most_similar_batch, items.doesnt_match:
        assert query(ids) == query(words)
    assert items.most_similar([ids]) == items.most_similar(ids[:, None]) == items.most_similar(words)
    assert items.most_similar(1, ids) == items.most_similar(np.array(1), words)
    for query in items.get_mean_vector, items.infer:
        np.testing.assert_array_equal(query(ids), query(words))
    for refused in lambda: items.similarity(ids, 1), lambda: items.most_similar_batch(ids[None]):
        with pytest.raises(ValueError, match="integers are ids"):
            refused()


def test_among_ranks_only_the_candidates(vectors):
    among = ["w9", 42, "king", "nai\u0308ve", "w200", "w9"]
    kept = {"w9", "42", "naïve", "w200"}
    expected = [pair for pair in vectors.most_similar("king", topn=300) if pair[0] in kept]
    assert_same_ranking(vectors.most_similar("king", among=among), expected)
    assert_same_ranking(vectors.most_similar_batch(["man", "king"], 2, among=iter(among))[1], expected[:2])
    assert {word for word, _ in vectors.most_similar_cosmul("king", among=among)} == kept
    assert {word for word, _ in vectors.most_similar("king", among=among, restrict_vocab=8)} == {
        "42",
        "naïve",
    }
    cosines = vectors.most_similar("king", topn=None, among=np.array([7, 42]))
    assert np.flatnonzero(cosines > -np.inf).tolist() == [5, 6] and len(cosines) == 300
    assert vectors.most_similar("king", among=[]) == []
    with pytest.warns(UserWarning, match="left out 1 .*'new'") as caught:
        assert vectors.most_similar("king", among=["new", "man"]) == vectors.most_similar("king", among="man")
    assert caught[0].filename == __file__


@pytest.mark.parametrize("count", [0, 1, 10, 400, 5000])
def test_the_highest_scores_are_those_of_a_full_sort(count):
    scores = np.random.default_rng(0).integers(0, 900, 4000).astype(np.float32)
    assert highest(scores, count).tolist() == np.argsort(-scores, kind="stable")[:count].tolist()


@pytest.mark.parametrize(
    ("words", "unknown"),
    [(["1234", "a", "b"], 1235), (["SKU-1", "SKU-2"], "SKU-X"), (["EGLL", "EGKK"], "EGLC")],
)
def test_an_unknown_id_gets_no_near_spellings(words, unknown):
    examples = f"the keys look like '{words[0]}' and '{words[1]}'"
    with pytest.raises(KeyError, match=rf"vocabulary; {examples}\. .* too rare to have a vector$"):
        Vectors(words, np.eye(len(words))).most_similar(unknown)


@pytest.mark.parametrize(
    ("word", "advice"),
    [
        ("KING", "only the letter case differs from 'king'"),
        ("paris", "only the letter case differs from 'Paris'"),
        ("quen", "did you mean 'queen'"),
        ("nai\u0308ves", "did you mean 'naïve'"),
        ("zzzzzz", "min_count"),
    ],
)
def test_an_unknown_word_gets_advice(vectors, word, advice):
    for query in (vectors.__getitem__, vectors.most_similar, lambda w: vectors.similarity("king", w)):
        with pytest.raises(KeyError, match=advice) as caught:
            query(word)
        assert advice in pickle.loads(pickle.dumps(caught.value)).args[0]


@pytest.mark.filterwarnings("error")
def test_zero_vectors_have_the_cosine_zero():
    vectors = Vectors(["zero", "x", "y"], [[0, 0], [1, 0], [1, 1]])
    assert vectors.similarity("zero", "x") == 0
    assert vectors.most_similar("zero") == vectors.most_similar_batch(["zero"])[0] == [("x", 0), ("y", 0)]
    assert vectors.most_similar("x")[1] == ("zero", 0)
    assert vectors.most_similar("x", "x") == [("zero", 0), ("y", 0)]
    assert vectors.most_similar_cosmul("x", "y") == [("zero", pytest.approx(1, abs=1e-5))]
    assert vectors.doesnt_match(["zero", "x", "y"]) == "zero"
    assert not vectors.get_mean_vector(["zero"], post_normalize=True).any()


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_cosines_do_not_depend_on_scale(vectors, scale):
    scaled = Vectors(vectors.index_to_key, vectors.vectors * scale)
    assert_same_ranking(scaled.most_similar("king"), vectors.most_similar("king"))


def test_queries_follow_changes_to_the_matrix(vectors):
    vectors.most_similar("king")
    vectors.vectors[9] = 100 * vectors["king"]
    assert vectors.most_similar("king")[0] == ("w1", pytest.approx(1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda v: v.most_similar(), "at least one"),
        (lambda v: v.most_similar_cosmul(negative="king"), "at least one positive"),
        (lambda v: v.most_similar(np.ones(3)), "12 finite numbers"),
        (lambda v: v.most_similar(ARROW * np.nan), "12 finite numbers"),
        (lambda v: v.most_similar("king", topn=-1), "topn"),
        (lambda v: v.most_similar("king", restrict_vocab=-1), "restrict_vocab"),
        (lambda v: v.get_mean_vector(["king"], [1, 2]), "weights"),
        (lambda v: v.doesnt_match([]), "list of known words"),
        (lambda v: Vectors(["a", "b"], np.ones((3, 2))), "a row each"),
        (lambda v: Vectors(["a"], np.ones((1, 2)), [1, 2]), "a count each"),
        (lambda v: Vectors(["1", 1], np.ones((2, 2))), "'1' is given twice"),
        (lambda v: Vectors(["a", "b"], [[1], [np.nan]]).most_similar("a"), "finite"),
    ],
)
def test_bad_arguments_are_named(vectors, call, message):
    with pytest.raises(ValueError, match=message):
        call(vectors)


def test_a_float32_matrix_is_not_copied():
    matrix = np.ones((2, 3), np.float32)
    assert Vectors(["a", "b"], matrix).vectors is matrix


def test_pickling_and_repr(vectors):
    copy = pickle.loads(pickle.dumps(vectors))
    assert copy.most_similar("king") == vectors.most_similar("king")
    np.testing.assert_array_equal(copy.counts, vectors.counts)
    assert repr(copy) == "<Vectors: 300 words of size 12 ['king', 'queen', 'man', ...]>"


def test_to_gensim_gives_a_working_copy(gensim, vectors, tmp_path):
    keyed = vectors.to_gensim()
    assert_same_ranking(keyed.most_similar("king"), vectors.most_similar("king"))
    assert keyed.get_vecattr("queen", "count") == 897
    assert not np.shares_memory(keyed.vectors, vectors.vectors)
    back = Vectors.from_gensim(keyed)
    assert back.index_to_key == vectors.index_to_key
    np.testing.assert_array_equal(back.vectors, vectors.vectors)
    np.testing.assert_array_equal(back.counts, vectors.counts)
    keyed.add_vectors(["dwarf"], [ARROW])
    assert "dwarf" not in vectors


def test_from_gensim_takes_models_and_drops_made_up_counts(gensim, tmp_path):
    model = gensim.models.Word2Vec([[5, 5, 5, 9]], min_count=1, vector_size=3, workers=1)
    vectors = Vectors.from_gensim(model)
    assert (vectors.index_to_key, vectors.counts.tolist()) == (["5", "9"], [3, 1])
    (tmp_path / "v.txt").write_text("3 1\na 1\na 2\nb 3\n")
    loaded = Vectors.from_gensim(gensim.models.KeyedVectors.load_word2vec_format(tmp_path / "v.txt"))
    assert (loaded.index_to_key, loaded.vectors.tolist(), loaded.counts) == (["a", "b"], [[1], [3]], None)


def test_querying_a_binary_file_loads_no_numba(vectors, tmp_path):
    vectors.save(tmp_path / "v.bin")
    script = (
        "import sys, fastcbow; fastcbow.Vectors.load(sys.argv[1]).most_similar('king');"
        "print(sorted({'numba', 'scipy', 'matplotlib', 'gensim'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", script, tmp_path / "v.bin"]
    assert subprocess.check_output(command, cwd=Path(fastcbow.__file__).parents[1], text=True).strip() == "[]"


def test_repeated_words_are_told_from_those_that_share_a_hash():
    class Colliding(str):
        def __hash__(self):
            return 1

    for kind in str, Colliding:
        assert repeated_rows([*map(kind, "abcabdb")]) == [3, 4, 6]
        assert repeated_rows([*map(kind, "abc")]) == []
    assert repeated_rows([]) == []
