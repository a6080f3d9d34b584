import dataclasses
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import threadpoolctl

import fastcbow
from fastcbow.network import Network, export, joint, rows
from fastcbow.network.spelling import word_pairs
from fastcbow.options import Options
from tests import export_reference as reference
from tests.samples import run_python, topic_lines, topic_purity

OPTIONS = {"preset": "quality", "vector_size": 16, "sample": 0}
EXPORTS = ["input", "sum", "joint"]


def exported(network, words, **options):
    changed = dataclasses.replace(network, options=dataclasses.replace(network.options, **options))
    return export.exported(changed, words)


def random_network(words, size, **options):
    random = np.random.default_rng(0)
    network = Network.untrained(Options(vector_size=size, **options), np.arange(words, 0, -1))
    network.w_out = random.standard_normal((words, size), np.float32)
    return network


@pytest.fixture(scope="module")
def model(austen):
    return fastcbow.train(austen, preset="quality", vector_size=20, max_final_vocab=900, epochs=3, workers=1)


@pytest.mark.parametrize("spelling", [0, 1.5])
@pytest.mark.parametrize("kind", EXPORTS)
def test_vectors_match_the_reference(model, kind, spelling, monkeypatch):
    monkeypatch.setattr(rows, "_BLOCK_FLOATS", 3000)
    network = model.network
    words = model.vocabulary.words
    found = exported(network, words, export=kind, spelling=spelling)
    parts = network.w_in.astype(float), network.w_out.astype(float), words, network.counts
    expected = reference.exported(*parts, kind, spelling)
    if kind == "joint":  # an axis may point either way
        expected *= np.sign((found * expected).sum(axis=0))
    np.testing.assert_allclose(found, expected, atol=2e-4)


def test_words_are_paired_by_their_endings():
    random = np.random.default_rng(0)
    lengths = np.r_[random.integers(0, 8, 900), random.integers(30, 60, 30)]
    words = sorted({"".join(random.choice(list("aB가\U0001f600\ud800"), n)) for n in lengths})
    first, second, rules = word_pairs(words)
    found = [sorted(zip(first[rules == k], second[rules == k], strict=True)) for k in np.unique(rules)]
    assert len(found) > 100 and sorted(found) == sorted(map(sorted, reference.rules_of(words)))


@pytest.fixture(scope="module")
def full_model(austen):
    return fastcbow.train(austen, preset="quality", workers=1)


def test_spelling_joins_forms_of_a_word_but_no_rhymes(full_model):
    model = full_model
    words = model.vocabulary.words
    usage = fastcbow.Vectors(words, exported(model.network, words, spelling=0))

    def gain(pairs):
        pairs = [pair.split("/") for pair in pairs.split()]
        return np.mean([model.vectors.similarity(*pair) - usage.similarity(*pair) for pair in pairs])

    assert gain("walked/walking letter/letters relief/relieved happy/happier visit/visited") > 0.15
    assert gain("relief/belief place/grace nice/price station/nation reason/season") < 0.05


@pytest.mark.parametrize(
    ("word", "false_kin"),
    [("bath", "bathing"), ("miss", "missing"), ("will", "willing"), ("even", "evening")],
)
def test_a_well_known_word_does_not_list_false_kin(full_model, word, false_kin):
    assert false_kin not in dict(full_model.vectors.most_similar(word))


def test_two_names_alike_in_use_and_spelling_are_not_joined(full_model):
    """As "berlin" and "bern" are: no other pair shares their endings."""
    names = {"london": "berlin", "bath": "bern"}
    words = [names.get(word, word) for word in full_model.vocabulary.words]
    renamed = fastcbow.Vectors(words, exported(full_model.network, words))
    before = full_model.vectors.similarity("london", "bath")
    assert renamed.similarity("berlin", "bern") == pytest.approx(before, abs=0.03)


def test_korean_lists_are_not_mostly_a_words_own_forms(data):
    vectors = fastcbow.train(data / "corpora" / "kowiki-raw.txt.xz", workers=1).vectors
    words = [word for word in vectors.index_to_key[:1500] if len(word) >= 2]
    lists = zip(words, vectors.most_similar_batch(words), strict=True)
    own_forms = np.array([sum(other[:2] == word[:2] for other, _ in near) for word, near in lists])
    assert np.mean(own_forms > 5) < 0.1
    assert own_forms.mean() > 0.5


def test_a_stronger_spelling_moves_words_further(model):
    usage, weak, strong = (exported(model.network, model.vocabulary.words, spelling=s) for s in (0, 1, 2))
    assert np.abs(strong - usage).sum() > 1.3 * np.abs(weak - usage).sum() > 0


@pytest.mark.parametrize("terms", [0, 1, 50, 5000])
def test_add_rows_matches_a_plain_loop(terms, monkeypatch):
    monkeypatch.setattr(rows, "_BLOCK_FLOATS", 200)
    random = np.random.default_rng(terms)
    matrix = random.standard_normal((40, 7), np.float32)
    to = random.zipf(1.5, terms) % 30
    ids = random.integers(40, size=terms)
    weights = random.standard_normal(terms)
    expected = np.ones((30, 7))
    np.add.at(expected, to, weights[:, None] * matrix[ids])
    found = np.ones((30, 7), np.float32)
    rows.add_rows(found, to, matrix, ids, weights)
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_the_export_loads_neither_numba_nor_scipy(model, tmp_path):
    model.save(tmp_path / "model")
    code = """if True:
        import sys, fastcbow
        from fastcbow.network.export import exported
        model = fastcbow.load(sys.argv[1])
        exported(model.network, model.vocabulary.words)
        print([name for name in ("numba", "scipy") if name in sys.modules])
    """
    assert run_python(code, tmp_path / "model").strip() == "[]"


def test_exports_in_several_threads_leave_the_hosts_blas_threads(model):
    with threadpoolctl.threadpool_limits(3, "blas"):
        before = threadpoolctl.threadpool_info()
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(lambda _: exported(model.network, model.vocabulary.words), range(12)))
        assert threadpoolctl.threadpool_info() == before
    assert all(np.array_equal(result, results[0]) for result in results)


@pytest.mark.parametrize("kind", EXPORTS)
def test_the_layout_of_the_weights_changes_no_bit(model, kind):
    network = model.network
    words = model.vocabulary.words
    expected = exported(network, words, export=kind, spelling=1)
    views = dataclasses.replace(network)
    views.matrices = [np.pad(matrix, [(0, 0), (0, 12)])[:, :20] for matrix in network.matrices]
    for matrix in views.matrices:
        matrix.flags.writeable = False
    assert np.array_equal(exported(views, words, export=kind, spelling=1), expected)


def test_joint_lists_fewer_rare_words_beside_frequent_ones(austen):
    model = fastcbow.train(austen, preset="quality", vector_size=48, workers=1)
    words = model.vocabulary.words
    rare = {}
    for kind in "sum", "joint":
        vectors = fastcbow.Vectors(words, exported(model.network, words, export=kind, spelling=1))
        rows = [
            vectors.key_to_index[w] for near in vectors.most_similar_batch(words[200:700]) for w, _ in near
        ]
        rare[kind] = np.mean(model.vocabulary.counts[rows] < 20)
    assert rare["joint"] < 0.75 * rare["sum"]
    assert "brother" in dict(vectors.most_similar("sister", topn=5))


@pytest.mark.parametrize("kind", ["sum", "joint"])
def test_spelling_switches_itself_off_for_meaningless_ids(kind):
    names = np.random.default_rng(0).permutation(2000) + 1000
    walks = [
        [names[500 * "abcd".index(w[0]) + int(w[1:])] for w in line] for line in topic_lines(9000, words=500)
    ]
    model = fastcbow.train(walks, workers=1, **OPTIONS)
    plain, spelt = (
        exported(model.network, model.vocabulary.words, export=kind, spelling=s) for s in (1e-9, 1)
    )
    assert np.abs(plain - spelt).mean() < 0.03 * np.abs(plain).mean()


@pytest.mark.parametrize("size", [1, 2, 17, 130])
@pytest.mark.parametrize("words", [["a", "b"], ["", "가", "x" * 900], ["abc", "abcd"]])
@pytest.mark.parametrize("kind", ["sum", "joint"])
def test_tiny_vocabularies_keep_their_words_apart(kind, words, size):
    vectors = exported(random_network(len(words), size), words, export=kind, spelling=1)
    assert vectors.shape == (len(words), size) and vectors.dtype == np.float32
    assert np.isfinite(vectors).all() and np.ptp(vectors, axis=0).max() > 0.01


def test_untrained_weights_give_finite_vectors():
    network = Network.untrained(Options(export="joint", spelling=1), np.array([5, 0]))
    network.w_in[:] = 0
    assert np.isfinite(export.exported(network, ["walk", "walks"])).all()


def test_wide_vectors_are_reduced_in_parts(monkeypatch):
    monkeypatch.setattr(joint, "_WIDEST_REDUCTION", 7)
    assert topic_purity(fastcbow.train(topic_lines(1500), export="joint", **OPTIONS).vectors) == 1


@pytest.mark.parametrize("kind", EXPORTS)
def test_memory_stays_within_the_estimate(kind):
    words = [np.random.default_rng(seed).bytes(20).hex() for seed in range(30_000)]
    network = random_network(len(words), 64, export=kind, spelling=1)
    tracemalloc.start()
    try:
        export.exported(network, words)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < export.export_bytes(len(words), network.options) < 4 * peak
