"""The drop-in, beside gensim itself."""

import copy
import io
import logging
import pickle
import sqlite3
import subprocess
import sys
import threading
import unittest
from dataclasses import replace

import gensim
import numpy as np
import pytest
from gensim.models import FastText
from gensim.models.callbacks import CallbackAny2Vec
from gensim.models.word2vec import LineSentence
from gensim.test.utils import datapath
from hypothesis import given, settings
from hypothesis import strategies as st

from fastcbow.gensim import Word2Vec, corpora, patch, trainer, word2vec
from fastcbow.network import Network
from tests.samples import zipf_lines

Original = gensim.models.Word2Vec
LINES = zipf_lines(3000, 60)
SMALL = {"vector_size": 10, "min_count": 1, "workers": 1, "epochs": 2}


@pytest.fixture(autouse=True)
def engine_blocks(monkeypatch):
    """Turns the fallback for small jobs off, and lists the blocks that the engine trains on."""
    blocks, train = [], trainer.Trainer.train

    def watched(self, model, block, *more):
        blocks.append(block)
        return train(self, model, block, *more)

    monkeypatch.setattr(word2vec, "SMALLEST_JOB", 0)
    monkeypatch.setattr(trainer.Trainer, "train", watched)
    return blocks


def train(model, corpus, **options):
    return model.train(corpus, **{"total_examples": model.corpus_count, "epochs": model.epochs, **options})


def untrained(kind, corpus=LINES, **options):
    model = kind(**SMALL | options)
    model.build_vocab(corpus)
    return model


def as_file(lines, path):
    path.write_text("".join(" ".join(line) + "\n" for line in lines))
    return str(path)


@pytest.mark.filterwarnings("ignore")
def test_gensims_own_tests(monkeypatch, engine_blocks):
    from gensim.test import test_word2vec as module

    class WithOurs:
        Word2Vec = Word2Vec

        def __getattr__(self, name):
            return getattr(gensim.models.word2vec, name)

    monkeypatch.setattr(module, "word2vec", WithOurs())
    tests, report = unittest.defaultTestLoader.loadTestsFromModule(module), io.StringIO()
    result = unittest.TextTestRunner(report).run(tests)
    assert result.wasSuccessful(), report.getvalue()
    assert result.testsRun >= 80
    assert len(engine_blocks) > 300


@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize("alpha", [0.05, 3.0])
def test_hierarchical_softmax_makes_gensims_own_updates(sg, alpha, monkeypatch):
    """Nothing is random here. With the large alpha, scores pass the limit at which gensim skips them."""
    # gensim trains one example after another, and so does the engine when no negative is reused.
    monkeypatch.setattr(trainer, "Network", lambda own, *rest: Network(replace(own, negative_reuse=1), *rest))
    lines = [line for line in zipf_lines(60, 12) if len(line) > 1]
    options = {
        "sg": sg,
        "hs": 1,
        "negative": 0,
        "sample": 0,
        "shrink_windows": False,
        "window": 2,
        "epochs": 1,
    }
    models = [untrained(kind, lines, **options) for kind in (Word2Vec, Original)]
    for model in models:
        model.syn1[:] = np.random.default_rng(0).normal(size=model.syn1.shape) * (0.3 if alpha < 1 else 1e4)
        model.wv.vectors_lockf = np.resize(np.float32([1, 0, 0.5]), len(model.wv))
    start = models[0].wv.vectors.copy(), models[0].syn1.copy()
    counts = [train(model, lines, start_alpha=alpha, end_alpha=alpha) for model in models]
    assert counts[0] == counts[1]
    ours, theirs = models
    for got, expected, before in zip(
        (ours.wv.vectors, ours.syn1), (theirs.wv.vectors, theirs.syn1), start, strict=True
    ):
        # gensim's table of the sigmoid is up to 0.01 too low, which alone makes a difference of 0.08 here.
        assert np.abs(got - expected).max() <= 0.1 * np.abs(expected - before).max()
    assert (ours.wv.vectors[1::3] == start[0][1::3]).all()


@pytest.mark.parametrize(
    "options", [{}, {"sg": 1}, {"hs": 1}, {"sg": 1, "hs": 1, "window": 2}, {"sample": 1e-2}], ids=str
)
def test_the_weights_grow_as_gensims_do(options):
    lines = np.reshape(
        [word for line in zipf_lines(30_000, 60) for word in line][:25_000], (-1, 250)
    ).tolist()
    # A chunk's windows shrink together, so on so few chunks skip-gram's number of pairs would vary by a tenth.
    options = {"shrink_windows": "sg" not in options, **options}
    ours, theirs = (untrained(kind, lines, **options) for kind in (Word2Vec, Original))
    counts = [train(model, lines, compute_loss=True) for model in (ours, theirs)]
    assert counts[0] == pytest.approx(counts[1], rel=0.02)
    for name in ["syn1neg", "syn1"][: 1 + ours.hs]:
        assert np.linalg.norm(getattr(ours, name)) == pytest.approx(
            np.linalg.norm(getattr(theirs, name)), rel=0.2
        )
    assert ours.get_latest_training_loss() == pytest.approx(theirs.get_latest_training_loss(), rel=0.05)


@pytest.mark.parametrize("options", [{}, {"hs": 1}, {"sg": 1}], ids=str)
def test_a_huge_alpha_stays_finite(options):
    assert np.isfinite(Word2Vec(LINES, **SMALL, alpha=1.0, sample=0, **options).wv.vectors).all()


@pytest.mark.parametrize(("share", "last"), [(1, 0.01), (2, 0.02), (0.5, 0.01)])
def test_the_schedule_follows_total_examples(share, last):
    model = untrained(Word2Vec)
    train(model, LINES, total_examples=share * len(LINES), start_alpha=0.05, end_alpha=0.01)
    assert model.min_alpha_yet_reached == pytest.approx(last)


PIECES = [
    "a",
    "b",
    "é",
    "\ufeff",
    " ",
    "\n",
    "\r",
    "\t",
    "\xa0",
    "\x1c",
    "\u2028",
    "\0",
    "x" * 1001,
    "c " * 10_001,
]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_a_file_is_scanned_as_gensim_scans_it(tmp_path_factory, pieces):
    path = tmp_path_factory.mktemp("scan") / "corpus.txt"
    path.write_bytes("".join(pieces).encode())
    ours, theirs = Word2Vec(), Original()
    assert ours.scan_vocab(corpus_file=str(path)) == theirs.scan_vocab(corpus_file=str(path))
    assert list(ours.raw_vocab.items()) == list(theirs.raw_vocab.items())


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(
        st.lists(st.sampled_from([*"abab", *PIECES[:-1], "", "a b", "\ud800", 7]), max_size=3), max_size=4
    )
)
def test_a_list_is_scanned_as_gensim_scans_it(rows):
    ours, theirs = Word2Vec(), Original()
    assert ours.scan_vocab(rows) == theirs.scan_vocab(rows)
    assert list(ours.raw_vocab.items()) == list(theirs.raw_vocab.items())


@pytest.mark.parametrize(
    "options", [{}, {"null_word": 1}, {"hs": 1}, {"min_count": 40, "sample": 0.01}], ids=str
)
def test_the_vocabulary_is_prepared_as_gensim_prepares_it(options):
    ours, theirs = (untrained(kind, **options) for kind in (Word2Vec, Original))
    for model in ours, theirs:
        model.build_vocab([["new", "w1", "w2"]] * 50, update=True)
    assert pickle.dumps(ours.wv) == pickle.dumps(theirs.wv)


def test_lists_of_words_need_no_dict(monkeypatch):
    monkeypatch.delattr(corpora, "_encode_any_keys")
    monkeypatch.setattr(corpora, "_JOINED_TOKENS", 100)
    rows = [[], ["é"], *LINES, []]
    assert untrained(Word2Vec, rows).wv.index_to_key == untrained(Original, rows).wv.index_to_key


def test_bytes_that_are_not_utf8_give_gensims_error(tmp_path):
    (path := tmp_path / "corpus.txt").write_bytes(b"caf\xe9 au lait\n")
    with pytest.raises(UnicodeDecodeError):
        Word2Vec(corpus_file=str(path))


def test_files_lists_and_iterables_give_the_same_bits(tmp_path, engine_blocks):
    class Rows:
        def __iter__(self):
            return iter(lines)

    lines = [line for line in LINES if line]
    path = as_file(lines, tmp_path / "corpus.txt")
    first = Word2Vec(corpus_file=path, **SMALL)
    assert engine_blocks[0] is engine_blocks[1]
    for corpus in lines, Rows(), LineSentence(path), LineSentence(path, limit=10**6):
        np.testing.assert_array_equal(Word2Vec(corpus, **SMALL).wv.vectors, first.wv.vectors)


def test_an_iterable_is_read_on_each_pass_in_blocks(monkeypatch, engine_blocks):
    class Walks:
        passes = 0

        def __iter__(self):
            self.passes += 1
            return iter([[self.passes, "a", "b"]] * 50)

    monkeypatch.setattr(corpora, "_BLOCK_TOKENS", 100)
    Word2Vec(Walks(), **SMALL)
    assert [(block.keys[0], block.rows) for block in engine_blocks] == [(2, 25), (2, 25), (3, 25), (3, 25)]


def test_a_list_or_file_that_changed_after_the_scan_is_read_again(tmp_path, engine_blocks):
    lines = [["a", "b", "c"]] * 50
    path = as_file(lines, tmp_path / "corpus.txt")
    for corpus in lines, LineSentence(path):
        lines[:] = [["a", "b", "c"]] * 50
        model = untrained(Word2Vec, corpus)
        lines[:] = [["c", "b"]] * 50
        if corpus is not lines:
            as_file(lines, tmp_path / "corpus.txt")
        train(model, corpus)
        assert engine_blocks[-1].keys == ["c", "b"]


def test_keys_are_any_hashables():
    lines = [[1, "1", (2, 3), None, 1.5]] * 40 + [[1, "1"], ["1"]]
    ours, theirs = Word2Vec(lines, **SMALL), Original(lines, **SMALL)
    assert ours.wv.index_to_key == theirs.wv.index_to_key
    assert ours.wv.expandos["count"].tolist() == [42, 41, 40, 40, 40]


def test_a_callback_sees_and_changes_the_weights():
    class Freezer(CallbackAny2Vec):
        seen = ()

        def on_epoch_end(self, model):
            self.seen += (model.wv.vectors[0].copy(),)
            model.wv.vectors[0], model.wv.vectors_lockf = 7, np.zeros(1, np.float32)

    Word2Vec(LINES, **SMALL, callbacks=[freezer := Freezer()])
    assert (freezer.seen[0] != untrained(Word2Vec).wv.vectors[0]).all()
    assert (freezer.seen[1] == 7).all()


class OwnJobs(Word2Vec):
    def _do_train_job(self, sentences, alpha, inits):
        return super()._do_train_job(sentences, alpha, inits)


@pytest.mark.parametrize(
    ("kind", "options", "reason"),
    [
        (OwnJobs, {}, "OwnJobs has its own _do_train_job"),
        (Word2Vec, {"cbow_mean": 0}, "cbow_mean is 0"),
        (Word2Vec, {"vector_size": 5000}, "vector_size must be"),
        (Word2Vec, {}, "so small"),
    ],
)
def test_falling_back_gives_gensims_bits_and_one_line(kind, options, reason, caplog, monkeypatch):
    if reason == "so small":
        monkeypatch.setattr(word2vec, "SMALLEST_JOB", 10**6)
    with caplog.at_level(logging.INFO, "fastcbow"):
        model = kind(LINES, **SMALL | options)
    (line,) = (record.getMessage() for record in caplog.records if record.name == "fastcbow")
    assert reason in line
    np.testing.assert_array_equal(model.wv.vectors, Original(LINES, **SMALL | options).wv.vectors)


def test_patch_and_its_undoing(engine_blocks):
    before = dict(vars(Original))
    patched = patch()
    with patch():
        FastText(LINES, **SMALL, bucket=100)
        assert not engine_blocks
    model = Original(LINES, **SMALL)
    patched.undo()
    assert dict(vars(Original)) == before
    np.testing.assert_array_equal(model.wv.vectors, Word2Vec(LINES, **SMALL).wv.vectors)


def test_a_gensim_without_the_private_methods_gets_a_warning(monkeypatch, engine_blocks):
    monkeypatch.delattr(Original, "_train_epoch_corpusfile")
    with pytest.warns(UserWarning, match="no Word2Vec._train_epoch_corpusfile"), word2vec.patch():
        Original(LINES, **SMALL)
    assert not engine_blocks


def test_saved_files_need_only_gensim_and_copies_stay_fast(tmp_path):
    model, path = Word2Vec(LINES, **SMALL), str(tmp_path / "model")
    model.save(path)
    assert b"fastcbow" not in (tmp_path / "model").read_bytes() + pickle.dumps(model)
    assert type(Original.load(path)) is Original
    for twin in Word2Vec.load(path), copy.deepcopy(model), copy.copy(model):
        assert type(twin) is Word2Vec
        np.testing.assert_array_equal(twin.wv.vectors, model.wv.vectors)
    assert not np.shares_memory(copy.deepcopy(model).wv.vectors, model.wv.vectors)


def test_a_toy_job_loads_no_numba():
    program = (
        "import sys, fastcbow.gensim as g; g.Word2Vec([['a', 'b']] * 9); sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


both_sizes = pytest.mark.parametrize("smallest_job", [0, 10**9], ids=["large", "small"])


def test_two_threads_that_train_one_model_both_count():
    halves = [[[side + word for word in line] for line in LINES] for side in "ab"]
    model, both_read = untrained(Word2Vec, halves[0] + halves[1]), threading.Barrier(2, timeout=60)

    class Half:
        def __init__(self, lines):
            self.lines = lines

        def __iter__(self):
            both_read.wait()
            return iter(self.lines)

    before, options = model.wv.vectors.copy(), {"total_examples": len(LINES)}
    threads = [threading.Thread(target=train, args=(model, Half(half)), kwargs=options) for half in halves]
    for step in threading.Thread.start, threading.Thread.join:
        list(map(step, threads))
    assert (model.wv.vectors != before).any(axis=1).all()


def test_cum_table_is_gensims_and_a_custom_one_is_obeyed():
    ours, theirs = (untrained(kind, ns_exponent=-0.5) for kind in (Word2Vec, Original))
    np.testing.assert_array_equal(ours.cum_table, theirs.cum_table, strict=True)
    for model in ours, theirs:
        model.cum_table[:] = 2**31 - 1  # only the first word is ever drawn
        train(model, LINES)
    np.testing.assert_array_equal(ours.syn1neg, theirs.syn1neg)


def test_gensims_lines_of_progress_are_logged(caplog):
    with caplog.at_level(logging.INFO, "gensim"):
        train(untrained(Word2Vec), LINES, report_delay=0)
    for start in (
        "PROGRESS: at sentence #",
        "collected 60 word types",
        "EPOCH 1 - PROGRESS: at 100.00% examples",
    ):
        assert any(message.startswith(start) for message in caplog.messages)


@both_sizes
def test_an_iterable_may_open_a_database(monkeypatch, smallest_job):
    class Rows:
        def __iter__(self):
            cursor = sqlite3.connect(":memory:").execute("VALUES " + ",".join(["('a b c')"] * 50))
            return (text.split() for (text,) in cursor)

    monkeypatch.setattr(word2vec, "SMALLEST_JOB", smallest_job)
    assert Word2Vec(Rows(), sample=0, **SMALL).syn1neg.any()


def test_a_model_of_gensim_3_trains(engine_blocks):
    model = Word2Vec.load(datapath("word2vec_3.3"))
    assert model.train([model.wv.index_to_key[:3]] * 9, total_examples=9, epochs=1)[1] == 27
    assert engine_blocks


def test_a_subclass_may_pass_other_rows_by_position(engine_blocks):
    class Curriculum(Word2Vec):
        def _train_epoch(self, rows, cur_epoch, total_examples, total_words, **_):
            return super()._train_epoch(
                rows[: 100 + cur_epoch], cur_epoch, total_examples, total_words, 2, 1.0
            )

    Curriculum(LINES, **SMALL)
    assert [block.rows for block in engine_blocks] == [100, 101]


@both_sizes
def test_what_works_at_one_size_works_at_the_other(monkeypatch, tmp_path, smallest_job):
    class Failing:
        def __iter__(self):
            yield LINES[0]
            raise LookupError

    monkeypatch.setattr(word2vec, "SMALLEST_JOB", smallest_job)
    walks = np.random.default_rng(0).integers(0, 30, (300, 8))
    as_file(LINES, path := tmp_path / "corpus.txt")
    for rows in walks, list(walks), list(walks.astype(str)):
        assert Word2Vec(rows, **SMALL | {"workers": -1}).syn1neg.any()
    assert Word2Vec(corpus_file=path, **SMALL).syn1neg.any()
    with pytest.raises(LookupError):
        train(untrained(Word2Vec), Failing())
