"""Our `KeyedVectors` gives gensim's results."""

import inspect
import io
import itertools
import unittest

import numpy as np
import pytest

from fastcbow import Vectors
from fastcbow.gensim import KeyedVectors

# gensim's tests that our class cannot pass.
NOT_PASSED = {
    "Gensim320Test": "it opens a file of gensim 3.2",
}
VECTOR = np.linspace(-1, 2, 12, dtype=np.float32)
QUERIES = [
    lambda kv: (len(kv), str(kv), "king" in kv, "emperor" in kv, 5 in kv, 300 in kv, -1 in kv),
    lambda kv: (kv["king"], kv[3], kv[["man", 0]], kv[("man", "king")], kv.get_vector("man", norm=True)),
    lambda kv: (kv.get_index("42"), kv.get_index(42), kv.get_index("emperor", -7), kv["man"].flags.writeable),
    lambda kv: kv.most_similar("king"),
    lambda kv: kv.most_similar(["king", "woman"], "man", topn=400),
    lambda kv: kv.most_similar([("king", 2), (VECTOR, 0.5), 9], [("man", -0.3)]),
    lambda kv: kv.most_similar(negative=["king"]),
    lambda kv: kv.most_similar(kv.vectors[:3]),
    lambda kv: kv.most_similar(np.arange(12)),
    lambda kv: kv.most_similar("w20", clip_start=20, clip_end=40),
    lambda kv: kv.most_similar("w20", topn=None, clip_start=20, restrict_vocab=30),
    lambda kv: (kv.most_similar("king", topn=0), kv.most_similar("king", topn=-1)),
    lambda kv: kv.most_similar_cosmul(["king", "woman"], ["man"]),
    lambda kv: kv.most_similar_cosmul(VECTOR, "man", topn=None),
    lambda kv: (kv.similar_by_word("king", 3), kv.similar_by_key(4, 3, 50), kv.similar_by_vector(VECTOR)),
    lambda kv: kv.most_similar_to_given("king", ["man", "woman", "Paris"]),
    lambda kv: (
        kv.similarity("king", "man"),
        kv.distance("king", 8),
        kv.n_similarity(["man", "?"], ["7", 9]),
    ),
    lambda kv: (kv.distances("king"), kv.distances(VECTOR, ["man", "king"])),
    lambda kv: kv.cosine_similarities(VECTOR, kv.vectors),
    lambda kv: (kv.closer_than("king", "man"), kv.rank("king", "man"), kv.rank("king", "king")),
    lambda kv: kv.relative_cosine_similarity("king", "man", topn=5),
    lambda kv: kv.rank_by_centrality(["king", "man", "?", "Paris", "7"]),
    lambda kv: kv.rank_by_centrality(["king", "man", "Paris", "7"], use_norm=False),
    lambda kv: kv.doesnt_match(["king", "man", "?", "Paris", "7"]),
    lambda kv: kv.get_mean_vector(["king", "?", VECTOR], [1, 5, -2], pre_normalize=False),
    lambda kv: (kv.get_mean_vector(["king", "man"], post_normalize=True), kv.get_mean_vector(["?"])),
    lambda kv: (kv.get_normed_vectors(), kv.norms),
    lambda kv: (kv.unit_normalize_all(), kv.vectors, kv.norms),
    lambda kv: (kv.add_vectors(["new", "man"], [VECTOR, VECTOR]), kv.vectors, kv.key_to_index),
    lambda kv: (kv.add_vectors(["new", "man"], [VECTOR, -VECTOR], replace=True), kv.vectors),
    lambda kv: (kv.index_to_key.extend("ab"), kv.resize_vectors(seed=3), kv.vectors),
    lambda kv: ([kv.set_vecattr(3, str(value), value) for value in (2, 0.5, "text", True)], kv.expandos),
    lambda kv: vars(kv.vectors_for_all(["man", "?", "king", "man"])),
    lambda kv: (kv.expandos.update(count=np.arange(300) % 7), kv.sort_by_descending_frequency(), vars(kv)),
]
MISTAKES = [
    lambda kv: kv["emperor"],
    lambda kv: kv[300],
    lambda kv: kv.most_similar("emperor"),
    lambda kv: kv.most_similar(),
    lambda kv: kv.most_similar_cosmul(negative="king"),
    lambda kv: kv.n_similarity([], ["king"]),
    lambda kv: kv.doesnt_match(["emperor"]),
    lambda kv: kv.get_mean_vector(["king"], [1, 2]),
    lambda kv: kv.get_mean_vector(["emperor"], ignore_missing=False),
    lambda kv: kv.distances("king", ["emperor"]),
    lambda kv: kv.get_vecattr("king", "colour"),
    lambda kv: kv.add_vectors(["new"], [[1, 2]]),
    lambda kv: kv.vocab,
    lambda kv: kv.index2word,
]


@pytest.fixture
def keyed(vectors):
    keyed = KeyedVectors(vectors.vector_size)
    keyed.add_vectors(vectors.index_to_key, vectors.vectors)
    return keyed


def assert_alike(ours, theirs):
    """Compare nested results, with numbers up to rounding."""
    if isinstance(theirs, dict):
        assert_alike(sorted(ours.items()), sorted(theirs.items()))
    elif isinstance(theirs, list | tuple):
        assert isinstance(ours, list) == isinstance(theirs, list)
        for one, other in zip(ours, theirs, strict=True):
            assert_alike(one, other)
    elif np.asarray(theirs).dtype.kind == "f":
        assert np.shape(ours) == np.shape(theirs)
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-6)
    else:
        np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("query", QUERIES)
def test_results(keyed, peer, query):
    assert_alike(query(keyed), query(peer))


@pytest.mark.parametrize("mistake", MISTAKES)
def test_errors(keyed, peer, mistake):
    with pytest.raises((KeyError, ValueError, ZeroDivisionError, AttributeError)) as theirs:
        mistake(peer)
    with pytest.raises(theirs.type):
        mistake(keyed)


def test_every_public_name_is_there_with_its_parameters(gensim):
    for name, theirs in inspect.getmembers(gensim.models.KeyedVectors):
        if name.startswith("_"):
            continue
        ours = getattr(KeyedVectors, name)
        if callable(theirs) and "args" not in inspect.signature(theirs).parameters:
            defaults = [
                [
                    (parameter.name, parameter.default)
                    for parameter in inspect.signature(f).parameters.values()
                ]
                for f in (ours, theirs)
            ]
            assert defaults[0] == defaults[1], name


def test_gensims_own_tests(gensim, monkeypatch):
    from gensim.test import test_keyedvectors

    monkeypatch.setattr(test_keyedvectors, "KeyedVectors", KeyedVectors)
    monkeypatch.setattr(gensim.models, "KeyedVectors", KeyedVectors)
    monkeypatch.setattr(gensim.models.keyedvectors, "KeyedVectors", KeyedVectors)
    cases = itertools.chain.from_iterable(unittest.defaultTestLoader.loadTestsFromModule(test_keyedvectors))
    result = unittest.TestResult()
    unittest.TestSuite(case for case in cases if type(case).__name__ not in NOT_PASSED).run(result)
    assert result.testsRun > 20
    assert not result.errors + result.failures


def test_a_missing_name_on_vectors_says_what_to_use(vectors):
    names = {name for name in dir(KeyedVectors(1)) if not name.startswith("_")}
    for name in names - set(dir(vectors)) - {"from_vectors", "mapfile_path", "next_index"}:
        with pytest.raises(AttributeError, match=f"'{name}'; use "):
            getattr(vectors, name)
    with pytest.raises(AttributeError, match=r"use Vectors\.load\(path\)"):
        Vectors.load_word2vec_format("v.txt")
    assert_alike(KeyedVectors.from_vectors(vectors).most_similar("king"), vectors.most_similar("king"))


def test_keys_of_any_hashable_type():
    keyed = KeyedVectors(2)
    keyed.add_vectors([("a", 1), 0, b"b", frozenset("c"), 2.5], [[1, 0], [1, 1], [0, 1], [-1, 0], [0, -2]])
    keyed["a", 2] = [3, 0.1]
    assert keyed[0].tolist() == [1, 1]  # a key comes before a row number
    assert [key for key, _ in keyed.most_similar(("a", 1), topn=2)] == [("a", 2), 0]
    assert keyed.most_similar([(("a", 1), -1)], topn=1) == [(frozenset("c"), 1)]
    assert keyed.doesnt_match([("a", 1), 0, 2.5]) == 2.5


def test_queries_follow_added_vectors(keyed):
    keyed.most_similar("king")
    keyed["double"] = 2 * keyed["king"]
    keyed["man"] = 3 * keyed["king"]
    assert dict(keyed.most_similar("king", topn=2)) == pytest.approx({"double": 1, "man": 1})


def test_zeros_and_nans_do_not_hide_the_neighbours(keyed):
    before = keyed.most_similar("king", topn=3)
    keyed.add_vectors(list(range(1000, 1300)), np.tile([[0.0], [np.nan]], (150, 12)))
    assert_alike(keyed.most_similar("king", topn=3), before)


def test_reserved_rows_and_extras(tmp_path):
    keyed = KeyedVectors(2, count=3)
    assert [keyed.add_vector(key, [1, 2]) for key in "aba"] == [0, 1, 0]
    keyed.save_word2vec_format(tmp_path / "v.txt")
    assert (tmp_path / "v.txt").read_text() == "2 2\na 1.0 2.0\nb 1.0 2.0\n"
    assert [keyed.add_vector(key, [1, 2]) for key in "cd"] == [2, 3]
    keyed.add_vectors(["a", "e"], np.ones((2, 2)), extras={"count": [5, 6]})
    assert keyed.expandos["count"].tolist() == [0, 0, 0, 0, 6]


def test_word_movers_distance(keyed):
    first = ["king", "king", "man", "Paris", "unknown"]
    second = ["queen", "woman", "woman", "Paris"]
    for norm in (True, False):
        # With four words on each side, the best flow pairs them off.
        rows = [np.array([keyed.get_vector(word, norm) for word in words[:4]]) for words in (first, second)]
        costs = [np.linalg.norm(rows[0] - order, axis=1).mean() for order in itertools.permutations(rows[1])]
        assert keyed.wmdistance(first, second, norm=norm) == pytest.approx(min(costs))
        assert keyed.wmdistance(first * 3, second, norm=norm) == pytest.approx(min(costs))
    assert keyed.wmdistance(first, first[::-1]) == keyed.wmdistance(["man"], ["man"]) == 0
    assert keyed.wmdistance(first, ["unknown"]) == np.inf


@pytest.mark.parametrize(
    "options", [{}, {"case_insensitive": False}, {"restrict_vocab": 60, "dummy4unknown": True}]
)
def test_evaluation(keyed, peer, tmp_path, options):
    random = np.random.default_rng(0)
    words = [*keyed.index_to_key[:80], "unknown", "KING"]
    lines = []
    for section in ("first", "second one"):
        lines += [f": {section}", "too short"]
        for a, b, c, d in (random.choice(words, 4, replace=False) for _ in range(60)):
            is_answered = random.random() < 0.5 and all(word in peer for word in (a, b, c))
            lines.append(f"{a} {b} {c} {peer.most_similar([b, c], [a])[0][0] if is_answered else d}")
    (tmp_path / "analogies").write_text("\n".join(lines))
    pairs = [f"{random.choice(words)};{random.choice(words)};{random.integers(9)}" for _ in range(90)]
    (tmp_path / "pairs").write_text("\n".join(["# a comment", "first;second;rating", *pairs]))

    ours, theirs = (
        kv.evaluate_word_analogies(str(tmp_path / "analogies"), **options) for kv in (keyed, peer)
    )
    assert ours == theirs
    assert ours[0] > 0
    ours, theirs = (kv.evaluate_word_pairs(str(tmp_path / "pairs"), ";", **options) for kv in (keyed, peer))
    np.testing.assert_allclose(np.hstack(ours), np.hstack(theirs), rtol=0.01, atol=1e-3)


def test_analogies_by_cosmul(keyed):
    triples = list(itertools.permutations(keyed.index_to_key[:5], 3))
    lines = [f"{a} {b} {c} {keyed.most_similar_cosmul([b, c], [a])[0][0]}" for a, b, c in triples]
    text = "\n".join([": all", *lines]).encode()
    assert keyed.evaluate_word_analogies(io.BytesIO(text), similarity_function="most_similar_cosmul")[0] == 1
    assert keyed.evaluate_word_analogies(io.BytesIO(text))[0] < 1


@pytest.mark.parametrize("binary", [False, True])
def test_word2vec_files_are_gensims_to_the_byte(keyed, peer, tmp_path, binary):
    written = []
    for kv in (keyed, peer):
        kv.vectors[abs(kv.vectors) < 1e-4] = 0  # exponents may be spelt differently
        kv.expandos["count"] = np.arange(300) % 7
        names = {"fname": str(tmp_path / "v.csv"), "fvocab": str(tmp_path / "counts")}
        kv.save_word2vec_format(**names, binary=binary, total_vec=600)
        kv.save_word2vec_format(**names, binary=binary, write_header=False, prefix="*", append=True)
        written.append([file.read_bytes() for file in sorted(tmp_path.iterdir())])
    assert written[0] == written[1]
    for options in (names, {"fname": names["fname"], "limit": 9, "datatype": np.float16}):
        ours, theirs = (type(kv).load_word2vec_format(**options, binary=binary) for kv in (keyed, peer))
        assert ours.vectors.dtype == theirs.vectors.dtype
        assert_alike(vars(ours) | {"lifecycle_events": 0}, vars(theirs) | {"lifecycle_events": 0})


def test_float64_keeps_its_digits_in_text(tmp_path):
    keyed = KeyedVectors(1, dtype=np.float64)
    keyed["1"] = [np.pi]
    keyed.save_word2vec_format(tmp_path / "v.gz", write_header=False)
    assert KeyedVectors.load_word2vec_format(tmp_path / "v.gz", datatype=float, no_header=True)["1"] == np.pi


@pytest.mark.parametrize("binary", [False, True])
def test_reduced_vectors_are_written_with_their_own_size(keyed, tmp_path, binary):
    keyed.vectors = keyed.vectors[:, :2]
    keyed.save_word2vec_format(tmp_path / "reduced", binary=binary)
    loaded = KeyedVectors.load_word2vec_format(tmp_path / "reduced", binary=binary)
    assert loaded["king"].tolist() == keyed["king"].tolist()


@pytest.mark.parametrize("name", ["vectors", "vectors.gz"])
def test_saving_to_a_url(keyed, tmp_path, name):
    url = (tmp_path / name).as_uri()
    keyed.save(url, sep_limit=1)
    assert KeyedVectors.load(tmp_path / name).vectors.tolist() == keyed.vectors.tolist()
    keyed.save_word2vec_format(url)
    with pytest.raises(ValueError, match="cannot append"):
        keyed.save_word2vec_format(url, append=True)
    assert KeyedVectors.load_word2vec_format(tmp_path / name)["king"].tolist() == keyed["king"].tolist()


def test_a_cut_off_file_raises_eoferror():
    with pytest.raises(EOFError, match="promises 3 rows"):
        KeyedVectors.load_word2vec_format(io.BytesIO(b"3 1\na 1\n"))


def test_intersecting_takes_known_words_and_locks_them():
    keyed = KeyedVectors(2)
    keyed.add_vectors(["a", "b"], np.ones((2, 2)))
    keyed.vectors_lockf = np.ones(1, np.float32)
    keyed.intersect_word2vec_format(io.BytesIO(b"2 2\nc 5 6\nb 3 4\n"), lockf=0.5)
    assert keyed.vectors.tolist() == [[1, 1], [3, 4]]
    assert keyed.vectors_lockf.tolist() == [1, 0.5]
    with pytest.raises(ValueError, match="size 1, not 2"):
        keyed.intersect_word2vec_format(io.BytesIO(b"1 1\nb 3\n"))


def test_conversions_share_the_arrays(gensim, keyed):
    theirs = keyed.to_gensim()
    assert type(theirs) is gensim.models.KeyedVectors
    assert KeyedVectors.from_gensim(theirs).vectors is theirs.vectors is keyed.vectors
