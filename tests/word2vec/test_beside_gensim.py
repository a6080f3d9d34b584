"""`Word2Vec` and its helpers give gensim's results."""

import copy
import inspect
import io
import logging
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fastcbow.gensim import (
    KeyedVectors,
    LineSentence,
    PathLineSentences,
    Text8Corpus,
    Word2Vec,
    blocks,
    patch,
    sentences,
    simple_preprocess,
)
from fastcbow.gensim.checks import PRIVATE_METHODS
from tests.samples import topic_lines, topic_purity, write_lines, zipf_lines
from tests.word2vec.models import LINES, SMALL, train, untrained

gensim = pytest.importorskip("gensim")
Original = gensim.models.Word2Vec

# Examples train in batches unless a few words make up the corpus.
on_both_paths = pytest.mark.parametrize("in_batches", [False, True], ids=["one by one", "in batches"])


def in_both(make):
    return make(Word2Vec), make(Original)


def test_the_interface_is_gensims():
    def parameters(function):
        listed = list(inspect.signature(function).parameters.values())[1:]
        return [(each.name, each.default) for each in listed if each.kind is each.POSITIONAL_OR_KEYWORD]

    public = {name for name in vars(Original) if not name.startswith("_")} - {"seeded_vector", "save", "load"}
    for name in {"__init__", *public}:
        assert parameters(getattr(Word2Vec, name)) == parameters(getattr(Original, name)), name
    ours, theirs = in_both(lambda kind: kind(LINES, **SMALL, hs=1))
    assert vars(ours).keys() == vars(theirs).keys() - {"load"}
    assert str(ours) == str(theirs)
    assert ours.estimate_memory() == theirs.estimate_memory()


def test_all_of_gensims_private_methods_are_known():
    private = {name for name in vars(Original) if name.startswith("_") and not name.startswith("__")}
    assert private == {*PRIVATE_METHODS, "_save_specials", "_load_specials"}


@pytest.mark.parametrize("options", [{"sg": 0}, {"sg": 1}, {"cbow_mean": 0}], ids=str)
@pytest.mark.parametrize(
    ("in_batches", "input_factor", "output_spread", "alpha"),
    [
        pytest.param(False, 1, 0.3, 0.05, id="one by one"),
        pytest.param(False, 1, 1e4, 3.0, id="one by one, past the limit"),
        # Batches take the examples in another order, which matters little once the weights are larger than a step.
        pytest.param(True, 8, 0.3, 0.003, id="in batches"),
        pytest.param(True, 30, 2, 1e-5, id="in batches, past the limit"),
    ],
)
def test_hierarchical_softmax_makes_gensims_own_updates(
    options, in_batches, input_factor, output_spread, alpha, engines
):
    """Nothing is random here. With large weights, many scores pass the limit at which gensim skips them."""
    lines = (
        topic_lines(20, words=75) if in_batches else [line for line in zipf_lines(60, 12) if len(line) > 1]
    )
    theirs = untrained(Original, lines, hs=1, negative=0, sample=0, shrink_windows=False, window=2, **options)
    theirs.wv.vectors *= input_factor
    theirs.syn1[:] = np.random.default_rng(0).normal(size=theirs.syn1.shape) * output_spread
    theirs.wv.vectors_lockf = np.resize(np.float32([1, 0, 0.5]), len(theirs.wv))
    ours = Word2Vec.from_gensim(copy.deepcopy(theirs))
    w_in = ours.wv.vectors.copy()
    w_out = ours.syn1.copy()

    counts = [train(model, lines, epochs=1, start_alpha=alpha, end_alpha=alpha) for model in (ours, theirs)]
    assert [engine.trains_in_batches for engine in engines] == [in_batches]
    assert counts[0] == counts[1]
    # gensim's table of the sigmoid is up to 0.01 too low, which alone makes a difference of 0.08 here.
    assert np.abs(ours.wv.vectors - theirs.wv.vectors).max() <= 0.1 * np.abs(theirs.wv.vectors - w_in).max()
    assert np.abs(ours.syn1 - theirs.syn1).max() <= 0.1 * np.abs(theirs.syn1 - w_out).max()
    assert (ours.wv.vectors[1::3] == w_in[1::3]).all()


@on_both_paths
@pytest.mark.parametrize(
    "options",
    [{}, {"sg": 1}, {"hs": 1}, {"sg": 1, "hs": 1, "window": 2}, {"sample": 3e-3}, {"cbow_mean": 0}],
    ids=str,
)
def test_the_weights_grow_as_gensims_do(in_batches, options, engines):
    words = [word for line in zipf_lines(110_000, 500 if in_batches else 60) for word in line]
    lines = np.reshape(words[:100_000], (-1, 250)).tolist()
    theirs = untrained(Original, lines, **options)
    expected_counts = train(theirs, lines, compute_loss=True)
    losses = []
    for seed in range(4):
        ours = untrained(Word2Vec, lines, seed=seed, **options)
        assert train(ours, lines, compute_loss=True) == pytest.approx(expected_counts, rel=0.02)
        for name in ["syn1neg", "syn1"][: 1 + ours.hs]:
            expected = np.linalg.norm(getattr(theirs, name))
            assert np.linalg.norm(getattr(ours, name)) == pytest.approx(expected, rel=0.2)
        losses.append(ours.get_latest_training_loss())
    assert {engine.trains_in_batches for engine in engines} == {in_batches}
    # A chunk's windows shrink together, so skip-gram's number of pairs varies by a few hundredths between seeds.
    assert np.mean(losses) == pytest.approx(theirs.get_latest_training_loss(), rel=0.05)


PIECES = ["a", "b", "é", "\ufeff", " ", "\n", "\r", "\t", "\xa0", "\x1c", "\u2028", "\0", "x" * 1001]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*PIECES, "c " * 10_001]), max_size=25), st.sampled_from([0, 10**9]))
def test_a_file_is_scanned_as_gensim_scans_it(tmp_path_factory, pieces, large_file_bytes):
    path = tmp_path_factory.mktemp("scan") / "corpus.txt"
    path.write_bytes("".join(pieces).encode())
    ours, theirs = in_both(lambda kind: kind())
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(blocks, "_LARGE_FILE_BYTES", large_file_bytes)
        assert ours.scan_vocab(corpus_file=str(path)) == theirs.scan_vocab(corpus_file=str(path))
    assert list(ours.raw_vocab.items()) == list(theirs.raw_vocab.items())


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(st.sampled_from([*"abab", *PIECES, "", "a b", "\ud800", 7]), max_size=4), max_size=6),
    st.sampled_from([None, None, 2, 4]),
    st.sampled_from([0, 0, 10**9]),
)
def test_a_list_is_scanned_as_gensim_scans_it(rows, max_vocab_size, many_tokens):
    ours, theirs = in_both(lambda kind: kind(max_vocab_size=max_vocab_size))
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(blocks, "_MANY_TOKENS", many_tokens)
        assert ours.scan_vocab(rows) == theirs.scan_vocab(rows)
    assert list(ours.raw_vocab.items()) == list(theirs.raw_vocab.items())


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES)), st.integers(1, 3), st.none() | st.integers(0, 3))
def test_lines_are_read_as_gensim_reads_them(pieces, longest, limit):
    file = io.BytesIO("".join(pieces).encode())
    expected = list(gensim.models.word2vec.LineSentence(file, longest, limit))
    assert list(LineSentence(file, longest, limit)) == expected


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES)), st.integers(1, 3), st.integers(1, 9))
def test_text8_is_read_in_lists_of_equal_length(tmp_path_factory, pieces, longest, chunk_bytes):
    path = tmp_path_factory.mktemp("text8") / "text8"
    path.write_bytes("".join(pieces).encode())
    words = "".join(pieces).split()
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(sentences, "_CHUNK_BYTES", chunk_bytes)
        lists = list(Text8Corpus(path, longest))
    assert lists == [words[start : start + longest] for start in range(0, len(words), longest)]


def test_text8_is_read_as_gensim_reads_it(tmp_path):
    path = tmp_path / "text8"
    path.write_text(" ".join(word for line in zipf_lines(25_500, 600) for word in line))
    assert list(Text8Corpus(path)) == list(gensim.models.word2vec.Text8Corpus(str(path)))


def test_a_folder_is_read_as_gensim_reads_it(tmp_path, monkeypatch):
    write_lines(tmp_path / "b.txt", LINES)
    (tmp_path / "a.txt").write_text("no line end")
    ours = PathLineSentences(tmp_path)
    theirs = gensim.models.word2vec.PathLineSentences(str(tmp_path))
    assert list(ours) == list(theirs)
    monkeypatch.setattr(blocks, "_LARGE_FILE_BYTES", 0)
    assert Word2Vec().scan_vocab(ours) == Word2Vec().scan_vocab(theirs) == Original().scan_vocab(theirs)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.text() | st.text("aÉİe\u0301_1² '한") | st.binary(), st.booleans(), st.integers(0, 3))
def test_simple_preprocess_is_gensims(text, deacc, min_len):
    assert simple_preprocess(text, deacc, min_len, 6) == gensim.utils.simple_preprocess(
        text, deacc, min_len, 6
    )


def keep_w7_and_drop_w1(word, count, min_count):
    return {"w7": gensim.utils.RULE_KEEP, "w1": gensim.utils.RULE_DISCARD}.get(word)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sorted_vocab": 0},
        {"ns_exponent": -0.5},
        {"min_count": 40, "sample": 0.01},
        {"sample": 20},
        {"sample": 0},
        {"max_final_vocab": 25},
    ],
    ids=str,
)
@pytest.mark.parametrize("rule", [None, keep_w7_and_drop_w1])
def test_the_vocabulary_and_the_first_weights_are_gensims(options, rule):
    ours, theirs = in_both(lambda kind: kind(**SMALL | options))
    update = [["new", "w1", "w2"]] * 50 + [["w3", "once"]]
    for corpus, is_update in (zipf_lines(3000, 600), False), (update, True):
        reports = []
        for model in ours, theirs:
            model.scan_vocab(corpus)
            reports.append(model.prepare_vocab(update=is_update, trim_rule=rule))
            model.prepare_weights(update=is_update)
        assert reports[0] == pytest.approx(reports[1], abs=1)
        assert ours.wv.key_to_index == theirs.wv.key_to_index
        assert ours.effective_min_count == theirs.effective_min_count
        np.testing.assert_array_equal(ours.wv.vectors, theirs.wv.vectors, strict=True)
        np.testing.assert_array_equal(ours.cum_table, theirs.cum_table, strict=True)
        np.testing.assert_array_equal(ours.wv.expandos["count"], theirs.wv.expandos["count"], strict=True)
        np.testing.assert_allclose(ours.wv.expandos["sample_int"], theirs.wv.expandos["sample_int"], atol=1)


def test_the_null_word_and_the_tree_are_as_in_gensim():
    ours, theirs = in_both(lambda kind: untrained(kind, null_word=1, hs=1))
    assert ours.wv.index_to_key == theirs.wv.index_to_key
    counts = ours.wv.expandos["count"]
    decisions = [counts @ [*map(len, model.wv.expandos["code"])] for model in (ours, theirs)]
    assert decisions[0] == decisions[1]


def test_keys_are_any_hashables():
    lines = [[1, "1", (2, 3), None, 1.5]] * 40 + [[1, "1"], ["1"]]
    ours, theirs = in_both(lambda kind: kind(lines, **SMALL))
    assert ours.wv.index_to_key == theirs.wv.index_to_key
    assert ours.wv.expandos["count"].tolist() == [42, 41, 40, 40, 40]


@pytest.mark.parametrize("options", [{}, {"sg": 1}, {"cbow_mean": 0}], ids=str)
def test_predictions_and_scores_are_gensims(options):
    theirs = Original(LINES, **SMALL, hs=1, sample=0, **options)
    ours = Word2Vec.from_gensim(theirs)
    context = ["w3", "unknown", 7]
    assert dict(ours.predict_output_word(context)) == pytest.approx(dict(theirs.predict_output_word(context)))
    lines = [*LINES[:20], ["w1"], ["unknown"], []]
    # gensim reads the logarithm of the sigmoid from a table, which is about 2% too low.
    np.testing.assert_allclose(ours.score(lines), theirs.score(lines, len(lines)), rtol=0.03)


@pytest.mark.parametrize("options", [{}, {"hs": 1, "negative": 0}, {"preset": "quality"}], ids=str)
def test_gensim_opens_a_saved_model_and_trains_on(tmp_path, options):
    lines = topic_lines(3000, words=50)
    path = str(tmp_path / "model")
    Word2Vec(lines, **SMALL, sample=0, **options).save(path, sep_limit=0)
    theirs = Original.load(path)
    assert type(theirs) is Original
    more = topic_lines(1500, topics="ae", words=50)
    theirs.build_vocab(more, update=True)
    train(theirs, more)
    assert topic_purity(theirs.wv) > 0.95

    theirs.save(path)
    ours = Word2Vec.load(path)
    assert ours.preset is None  # its own weights are out of date
    assert type(ours.wv) is KeyedVectors
    train(ours, more)
    assert topic_purity(ours.wv) > 0.95


def test_patch_gives_gensims_class_our_weights_until_it_is_undone(engines):
    before = dict(vars(Original))
    patched = patch()
    with patch():
        gensim.models.FastText(LINES, **SMALL, bucket=100)
        documents = [gensim.models.doc2vec.TaggedDocument(line, [0]) for line in LINES]
        gensim.models.Doc2Vec(documents, **SMALL)
        assert not engines
    model = Original(LINES, **SMALL, hs=1)
    patched.undo()
    assert dict(vars(Original)) == before
    np.testing.assert_array_equal(model.wv.vectors, Word2Vec(LINES, **SMALL, hs=1).wv.vectors)
    assert b"fastcbow" not in pickle.dumps(model)


def test_under_patch_gensim_trains_a_subclass_with_a_private_method(caplog):
    class OwnRate(Original):
        def _get_next_alpha(self, epoch_progress, cur_epoch):
            return 0.01

    with patch(), caplog.at_level(logging.INFO, "fastcbow"):
        model = OwnRate(LINES, **SMALL)
    assert "OwnRate has its own _get_next_alpha" in caplog.text
    np.testing.assert_array_equal(model.wv.vectors, OwnRate(LINES, **SMALL).wv.vectors)
