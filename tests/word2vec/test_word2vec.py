"""`Word2Vec` by itself. None of these needs gensim."""

import copy
import logging
import pickle
import sqlite3
import threading
import weakref

import numpy as np
import pytest

import fastcbow.gensim
from fastcbow.gensim import CallbackAny2Vec, KeyedVectors, LineSentence, Word2Vec, blocks, selection
from fastcbow.gensim.unsaved import unsaved_state_of
from tests.samples import ROOT, run_python, topic_lines, topic_purity, write_lines
from tests.word2vec.models import LINES, SMALL, Stream, train, untrained

FORMATS = ROOT / "tests" / "formats"


@pytest.mark.parametrize(
    "options",
    [{}, {"sg": 1}, {"hs": 1, "negative": 0}, {"hs": 1}, {"cbow_mean": 0}, {"workers": -1}],
    ids=str,
)
def test_it_learns_topics(options):
    model = Word2Vec(topic_lines(4000, words=50), **SMALL | options, sample=0)
    assert topic_purity(model.wv) == 1


@pytest.mark.parametrize("options", [{}, {"hs": 1}, {"sg": 1}], ids=str)
def test_a_huge_alpha_stays_finite(options):
    assert np.isfinite(Word2Vec(LINES, **SMALL, alpha=1.0, sample=0, **options).wv.vectors).all()


@pytest.mark.parametrize("options", [{}, {"hs": 1, "negative": 0}, {"sg": 1, "hs": 1}], ids=str)
@pytest.mark.parametrize("lines", [[["a"]], [["a", "a"]], [["a", "b"], []]], ids=str)
def test_the_smallest_corpora_train(options, lines):
    model = Word2Vec(lines, **SMALL, **options)
    assert np.isfinite(model.wv.vectors).all()
    assert train(model, [["unknown", "words"]], epochs=1) == (0, 2)
    assert train(model, [], total_examples=0) == (0, 0)


def test_a_toy_corpus_trains_whatever_subsampling_draws():
    lines = [list("abc"), list("defg"), list("ahij"), list("dkl")] * 2
    for seed in range(40):
        assert Word2Vec(lines, min_count=1, vector_size=4, seed=seed).syn1neg.any()


@pytest.mark.parametrize("sg", [0, 1])
def test_a_huge_window_means_the_whole_sentence(sg):
    baskets = topic_lines(2000, words=50)
    assert topic_purity(Word2Vec(baskets, **SMALL, sg=sg, sample=0, window=9_999_999).wv) == 1


def test_models_that_compare_equal_keep_their_own_state():
    class Comparable(Word2Vec):
        def __eq__(self, other):
            return True

    first = untrained(Comparable)
    second = Comparable([["a", "b"]], **SMALL)
    assert unsaved_state_of(first) is not unsaved_state_of(second)
    state = weakref.ref(unsaved_state_of(first))
    del first
    assert state() is None


def test_a_hash_function_is_not_saved(tmp_path):
    Word2Vec(LINES, **SMALL, hashfxn=lambda word: 1).save(tmp_path / "model")
    assert Word2Vec.load(tmp_path / "model").hashfxn is hash


def test_a_vector_may_be_longer_than_train_allows():
    assert Word2Vec(LINES[:9], **SMALL | {"vector_size": 5000}, sample=0).syn1neg[:, -1].any()


@pytest.mark.parametrize(
    ("share", "batch_words", "last"), [(1, 300, 0.012), (2, 300, 0.021), (0.5, 300, 0.01), (1, 10_000, 0.03)]
)
def test_the_schedule_follows_total_examples_and_batch_words(share, batch_words, last):
    model = untrained(Word2Vec, batch_words=batch_words)
    train(model, LINES, total_examples=share * len(LINES), start_alpha=0.05, end_alpha=0.01)
    assert model.min_alpha_yet_reached == pytest.approx(last)


@pytest.mark.parametrize("large_file_bytes", [0, 10**9])
def test_files_lists_and_iterables_give_the_same_bits(
    tmp_path, monkeypatch, trained_blocks, large_file_bytes
):
    monkeypatch.setattr(blocks, "_LARGE_FILE_BYTES", large_file_bytes)
    path = write_lines(tmp_path / "corpus.txt", LINES)
    first = Word2Vec(corpus_file=path, **SMALL)
    assert trained_blocks[0] is trained_blocks[1]
    arrays = [np.array(line) for line in LINES]
    for corpus in LINES, arrays, Stream(LINES), LineSentence(path), LineSentence(path, limit=10**6):
        np.testing.assert_array_equal(Word2Vec(corpus, **SMALL).wv.vectors, first.wv.vectors)


@pytest.mark.parametrize("large_file_bytes", [0, 10**9])
def test_bytes_that_are_not_utf8_are_refused(tmp_path, monkeypatch, large_file_bytes):
    monkeypatch.setattr(blocks, "_LARGE_FILE_BYTES", large_file_bytes)
    path = tmp_path / "corpus.txt"
    path.write_bytes(b"caf\xe9 au lait\n")
    with pytest.raises(UnicodeDecodeError, match="Line 1 is not UTF-8"):
        Word2Vec(corpus_file=path)


def test_many_strings_are_encoded_as_text_with_the_same_result(monkeypatch):
    lines = [[], ["é"], *LINES, []]
    expected = Word2Vec(lines, **SMALL)
    monkeypatch.setattr(blocks, "_MANY_TOKENS", 0)
    monkeypatch.setattr(blocks, "_JOINED_TOKENS", 100)
    monkeypatch.delattr(blocks, "_encode_objects")
    model = Word2Vec(lines, **SMALL)
    assert model.wv.key_to_index == expected.wv.key_to_index
    assert (model.corpus_count, model.corpus_total_words) == (len(lines), 3001)


def test_an_array_of_walks_gives_integer_keys():
    walks = np.random.default_rng(0).integers(0, 30, (300, 8))
    model = Word2Vec(walks, **SMALL)
    assert sorted(model.wv.index_to_key) == list(range(30))
    assert model.syn1neg.any()


def test_an_iterable_is_read_on_each_pass_in_blocks(monkeypatch, trained_blocks):
    class Walks:
        passes = 0

        def __iter__(self):
            self.passes += 1
            return iter([[self.passes, "a", "b"]] * 50)

    monkeypatch.setattr(blocks, "_BLOCK_TOKENS", 100)
    Word2Vec(Walks(), **SMALL)
    assert [(block.keys[0], block.sentences) for block in trained_blocks] == [
        (2, 25),
        (2, 25),
        (3, 25),
        (3, 25),
    ]


def test_an_iterable_may_open_a_database():
    class Rows:
        def __iter__(self):
            cursor = sqlite3.connect(":memory:").execute("VALUES " + ",".join(["('a b c')"] * 50))
            return (text.split() for (text,) in cursor)

    assert Word2Vec(Rows(), sample=0, **SMALL).syn1neg.any()


def test_an_iterables_error_is_raised():
    class Failing:
        def __iter__(self):
            yield LINES[0]
            raise LookupError

    with pytest.raises(LookupError):
        train(untrained(Word2Vec), Failing())


@pytest.mark.parametrize(
    "once", [iter, lambda lines: map(list, lines), lambda lines: (line for line in lines)]
)
def test_sentences_that_can_be_read_only_once_are_refused(once):
    with pytest.raises(TypeError, match="pass a list"):
        Word2Vec(once(LINES), **SMALL)
    assert train(untrained(Word2Vec), once(LINES), epochs=1)[1] == 3000


def test_a_list_or_file_that_changed_after_the_scan_is_read_again(tmp_path, trained_blocks):
    lines = [["a", "b", "c"]] * 50
    model = untrained(Word2Vec, lines)
    lines[:] = [["c", "b"]] * 50
    train(model, lines)
    assert trained_blocks[-1].keys == ["c", "b"]

    path = write_lines(tmp_path / "corpus.txt", lines)
    model = untrained(Word2Vec, LineSentence(path))
    write_lines(path, [["b"]] * 50)
    train(model, LineSentence(path))
    assert trained_blocks[-1].keys == ["b"]


@pytest.mark.parametrize("options", [{}, {"hs": 1, "negative": 0}, {"hs": 1}], ids=str)
@pytest.mark.parametrize("kind", [list, Stream])
def test_a_short_text_touches_only_its_own_rows_of_a_large_vocabulary(engines, options, kind):
    model = Word2Vec(**SMALL, sample=0, **options)
    model.build_vocab_from_freq({number: 10**5 // (1 + number) for number in range(5000)})
    model.wv.vectors_lockf = np.ones(5000, np.float32)
    model.wv.vectors_lockf[model.wv.key_to_index[900]] = 0
    before = model.wv.vectors.copy()
    train(model, kind([[4000, 17, "unknown", 900, 3]] * 5), total_examples=5)
    assert max(len(engine.w_in) for engine in engines) < 1500
    moved = np.flatnonzero((model.wv.vectors != before).any(axis=1))
    assert {model.wv.index_to_key[row] for row in moved} == {4000, 17, 3}
    if model.hs:
        paths = [model.wv.get_vecattr(word, "point") for word in (4000, 17, 900, 3)]
        assert set(np.flatnonzero(model.syn1.any(axis=1))) == set(np.concatenate(paths))


@pytest.mark.parametrize("options", [{}, {"sg": 1}, {"hs": 1, "negative": 0}, {"hs": 1}], ids=str)
def test_short_texts_train_on_their_own_rows_as_on_all(monkeypatch, engines, options):
    lines = topic_lines(1000, words=50)
    counts = {f"rare{number}": 1 for number in range(12_000)}
    counts |= {f"{topic}{number}": 60 for topic in "abcd" for number in range(50)}

    def loss_and_length_of_w():
        model = Word2Vec(**SMALL, sample=0, shrink_windows=False, **options)
        model.build_vocab_from_freq(counts)
        loss = 0
        for start in range(0, len(lines), 40):
            train(model, lines[start : start + 40], total_examples=40, compute_loss=True)
            loss += model.get_latest_training_loss()
        return loss, np.linalg.norm(model.wv.vectors[:200])

    monkeypatch.setattr(selection, "_LARGEST_PART", 1)
    loss, length = loss_and_length_of_w()
    assert max(len(engine.w_in) for engine in engines) < len(counts)
    monkeypatch.setattr(selection, "_LARGEST_PART", 0)
    expected_loss, expected_length = loss_and_length_of_w()
    assert loss == pytest.approx(expected_loss, rel=0.05)
    assert length == pytest.approx(expected_length, rel=0.15)  # seeds alone differ by more
    assert len(engines[-1].w_in) == len(counts)


@pytest.mark.parametrize("more_words", [0, 5000])
def test_a_custom_cum_table_is_obeyed(more_words):
    model = untrained(Word2Vec, [*LINES, list(range(more_words))], sample=0)
    model.cum_table[:20] = 0
    model.cum_table[20:] = 2**31 - 1  # only the word in row 20 is ever drawn
    train(model, [["w0", "w1"]] * 9)
    assert np.flatnonzero(model.syn1neg.any(axis=1)).tolist() == [0, 1, 20]


def test_callbacks_see_and_change_the_weights():
    class Freezer(CallbackAny2Vec):
        def on_train_begin(self, model):
            seen.append(model.wv.vectors[0].copy())

        def on_epoch_end(self, model):
            seen.append(model.wv.vectors[0].copy())
            model.wv.vectors[0] = 7
            model.wv.vectors_lockf = np.zeros(1, np.float32)

    seen = []
    Word2Vec(LINES, **SMALL, callbacks=[Freezer()])
    assert (seen[0] != seen[1]).all()
    assert (seen[2] == 7).all()


def test_an_interrupt_leaves_the_weights_that_were_reached():
    class Interrupted:
        passes = 0

        def __iter__(self):
            self.passes += 1
            if self.passes == 2:
                raise KeyboardInterrupt
            return iter(LINES)

    model = untrained(Word2Vec)
    with pytest.raises(KeyboardInterrupt):
        train(model, Interrupted())
    assert model.syn1neg.any()


def test_weights_that_turn_infinite_are_not_kept():
    model = untrained(Word2Vec, sample=0)
    before = model.wv.vectors.copy()
    model.syn1neg[3] = np.nan
    model.syn1neg[4] = np.inf
    with pytest.raises(FloatingPointError):
        train(model, LINES)
    np.testing.assert_array_equal(model.wv.vectors, before)


def test_weights_that_lack_a_word_are_refused():
    model = untrained(Word2Vec)
    model.wv.add_vectors(["added"], np.ones((1, 10)))
    with pytest.raises(ValueError, match=r"syn1neg must have the shape \(61, 10\)"):
        train(model, LINES)


def test_two_threads_that_train_one_model_both_count():
    halves = [[[side + word for word in line] for line in LINES] for side in "ab"]
    model = untrained(Word2Vec, halves[0] + halves[1])
    before = model.wv.vectors.copy()
    options = {"total_examples": len(LINES), "epochs": 20}
    threads = [threading.Thread(target=train, args=(model, Stream(half)), kwargs=options) for half in halves]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (model.wv.vectors != before).any(axis=1).all()


def test_gensims_lines_of_progress_are_logged(caplog):
    with caplog.at_level(logging.INFO, "gensim"):
        train(untrained(Word2Vec), LINES, report_delay=0)
    for part in (
        "PROGRESS: at sentence #",
        "collected 60 word types from a corpus of 3000 raw words",
        "effective_min_count=1 retains 60 unique words (100.00% of original 60, drops 0)",
        "training model with 1 workers on 60 vocabulary and 10 features",
        "EPOCH 1 - PROGRESS: at 100.00% examples",
        "EPOCH 1: training on 3000 raw words",
        "training on 6000 raw words",
    ):
        assert part in caplog.text


def test_a_private_method_of_gensims_is_refused():
    with pytest.raises(TypeError, match="OwnJobs overrides _do_train_job"):

        class OwnJobs(Word2Vec):
            def _do_train_job(self, sentences, alpha, inits):
                pass

    model = untrained(Word2Vec)
    vars(model)["_get_next_alpha"] = lambda *_: 0.01
    with pytest.raises(TypeError, match="overrides _get_next_alpha"):
        train(model, LINES)


class Counting(Word2Vec):
    def train(self, *arguments, **options):
        self.counts = super().train(*arguments, **options)


def test_a_subclass_overrides_public_methods_and_is_loaded(tmp_path):
    Counting(LINES, **SMALL).save(tmp_path / "model")
    loaded = Counting.load(tmp_path / "model")
    assert type(loaded) is Counting
    assert loaded.counts[1] == 6000


@pytest.mark.parametrize("options", [{}, {"hs": 1}, {"preset": "quality"}], ids=str)
def test_copies_train_on_as_the_model_does(tmp_path, options):
    model = Word2Vec(LINES, **SMALL, **options)
    model.save(tmp_path / "model", sep_limit=0)
    model.save(tmp_path / "model.gz")
    twins = [
        Word2Vec.load(tmp_path / "model", mmap="r"),
        Word2Vec.load(tmp_path / "model.gz"),
        pickle.loads(pickle.dumps(model)),
        copy.deepcopy(model),
    ]
    before = model.wv.vectors.copy()
    train(model, LINES)
    for twin in twins:
        assert type(twin) is Word2Vec
        assert twin.preset == model.preset
        np.testing.assert_array_equal(twin.wv.vectors, before)
        train(twin, LINES)
        np.testing.assert_array_equal(twin.wv.vectors, model.wv.vectors)
    np.testing.assert_array_equal(Word2Vec.load(tmp_path / "model").wv.vectors, before)


@pytest.mark.parametrize(
    ("name", "preset", "red"),
    [
        (
            "drop-in.model",
            None,
            [-0.5006233, -0.35501185, 1.0064414, 0.6111441],
        ),
        (
            "preset-1.model",
            "quality",
            [-0.577022, 0.5457366, 0.28990158, -0.5340172],
        ),
    ],
)
def test_stored_models_keep_their_vectors_and_train_on(name, preset, red):
    model = Word2Vec.load(ROOT / "tests" / "word2vec" / "stored" / name)
    assert model.preset == preset
    assert (model.wv["red"] == np.float32(red)).all()
    assert model.train([["red", "wine"]], total_examples=1, epochs=1) == (2, 2)
    assert (model.wv["red"] != np.float32(red)).any()


def test_a_pickle_of_the_released_drop_in_loads_and_trains():
    model = Word2Vec.load(FORMATS / "word2vec-2.pickle")
    assert type(model) is Word2Vec
    assert type(model.wv) is KeyedVectors
    assert model.train([["red", "wine"]], total_examples=1, epochs=1)[1] == 2


@pytest.mark.parametrize(
    ("name", "our_way"), [("Doc2Vec", "preset='documents'"), ("FastText", "infer"), ("Phrases", "phrases=1")]
)
def test_importing_what_is_missing_names_our_way(name, our_way):
    with pytest.raises(ImportError, match=our_way):
        getattr(fastcbow.gensim, name)


def test_gensim_is_never_imported():
    run_python(
        "import sys; from fastcbow.gensim import *; assert 'numba' not in sys.modules;"
        "Word2Vec([['a', 'b']] * 9).wv.most_similar('a'); assert 'gensim' not in sys.modules"
    )


WITHOUT_GENSIM = """
import importlib.metadata, importlib.util, multiprocessing, pickle, sys
sys.modules["gensim"] = None  # so that importing it fails
import fastcbow.gensim as ours

path = list(sys.path)
with ours.patch():
    with ours.patch():
        import gensim
    from gensim.models import KeyedVectors
    from gensim.models.callbacks import CallbackAny2Vec
    from gensim.models.doc2vec import Doc2Vec, TaggedDocument
    from gensim.models.word2vec import LineSentence, Word2Vec
    from gensim.utils import simple_preprocess

    assert Word2Vec is gensim.models.Word2Vec is ours.Word2Vec
    assert importlib.util.find_spec("gensim")
    assert importlib.metadata.version("gensim") >= "4.0.0"
    try:
        Doc2Vec()
    except NotImplementedError as error:
        print(error)
    with open(sys.argv[1], "rb") as file:
        model = pickle.load(file)
    assert (model.wv.vectors == Word2Vec.load(sys.argv[1]).wv.vectors).all()
    assert model.train([["red", "wine"]], total_examples=1, epochs=1)[1] == 2
    with multiprocessing.get_context("spawn").Pool(1) as workers:
        assert workers.apply(eval, ["__import__('gensim.models').models.Word2Vec"]) is Word2Vec
assert sys.modules["gensim"] is None and "gensim.models" not in sys.modules
assert sys.path == path

ours.patch()  # its result is dropped
import gensim.models
"""


def test_without_gensim_patch_stands_in_for_it():
    assert "preset='documents'" in run_python(WITHOUT_GENSIM, FORMATS / "word2vec-2.pickle")
