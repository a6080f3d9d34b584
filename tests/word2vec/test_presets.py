"""fastcbow's recipes behind gensim's interface."""

import dataclasses

import numpy as np
import pytest

import fastcbow
from fastcbow.gensim import CallbackAny2Vec, Word2Vec
from tests.samples import topic_lines, topic_purity
from tests.word2vec.models import train

LINES = topic_lines(3000, words=50)
SMALL = {"vector_size": 20, "workers": 1}


@pytest.mark.parametrize("preset", ["classic", "fast", "quality", "items"])
def test_a_preset_chooses_what_it_does_for_train(preset):
    model = Word2Vec(LINES, preset=preset, **SMALL)
    expected = fastcbow.train(LINES, preset=preset, **SMALL)
    assert model.preset == preset
    assert model.__getstate__()["fastcbow_preset"]["options"] == dataclasses.asdict(expected.options)
    assert (model.epochs, model.alpha) == (expected.options.epochs, expected.options.alpha)
    assert topic_purity(model.wv) >= topic_purity(expected.vectors) - 0.02
    assert np.linalg.norm(model.wv.vectors) == pytest.approx(
        np.linalg.norm(expected.vectors.vectors), rel=0.1
    )


def test_what_is_given_wins_even_if_it_is_gensims_default():
    model = Word2Vec(None, None, 20, 0.025, window=5, preset="quality")
    model.epochs = 2
    model.build_vocab(LINES)
    assert (model.alpha, model.window, model.epochs) == (0.025, 5, 2)
    assert model.sample != 1e-3


@pytest.mark.parametrize("options", [{"sg": 1}, {"hs": 1}], ids=str)
def test_a_preset_serves_other_architectures_losses_and_keys(options):
    lines = [[(word[0], word) for word in line] for line in LINES]
    model = Word2Vec(lines, preset="quality", epochs=5, **SMALL, **options)
    assert topic_purity(model.wv, [("a", "a1"), ("b", "b2"), ("c", "c3")]) == 1


def test_an_update_keeps_the_space_and_the_locked_vectors():
    model = Word2Vec(LINES, preset="quality", **SMALL)
    before = model.wv.vectors.copy()
    more = topic_lines(1500, topics="ae", words=50)
    model.build_vocab(more, update=True)
    model.wv.vectors_lockf = np.ones(len(model.wv), np.float32)
    model.wv.vectors_lockf[:3] = 0
    train(model, more)
    assert topic_purity(model.wv) > 0.95
    np.testing.assert_array_equal(model.wv.vectors[:3], before[:3])
    assert model.wv.cosine_similarities(before[9], model.wv.vectors)[9] > 0.7


def test_callbacks_see_exported_vectors_and_predictions_use_the_weights():
    class Watcher(CallbackAny2Vec):
        def on_epoch_end(self, model):
            purities.append(topic_purity(model.wv))

    purities = []
    model = Word2Vec(LINES, preset="quality", epochs=5, callbacks=[Watcher()], **SMALL)
    assert len(purities) == 5
    assert purities[-1] == 1
    assert {word[0] for word, _ in model.predict_output_word(["b1", "b2", "b3"])} == {"b"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"preset": "best"}, "preset must be"),
        ({"preset": "documents"}, "fastcbow.train"),
        ({"preset": "quality", "cbow_mean": 0}, "cbow_mean"),
        ({"preset": "quality", "hs": 1, "negative": 5}, "both"),
    ],
)
def test_what_a_preset_cannot_do_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        Word2Vec(**options)


def test_a_preset_that_diverges_is_stopped():
    with pytest.raises(FloatingPointError, match="lower alpha"):
        Word2Vec(LINES, preset="quality", alpha=50, **SMALL)


@pytest.mark.parametrize("options", [{}, {"hs": 1}], ids=str)
def test_sorted_words_keep_their_weights(tmp_path, options):
    model = Word2Vec(LINES, preset="quality", epochs=2, **SMALL, **options)
    words = list(model.wv.index_to_key)
    before = model.wv[words]
    model.wv.expandos["count"] += np.arange(len(words))
    model.wv.sort_by_descending_frequency()
    assert model.wv.index_to_key != words
    model.save(tmp_path / "model")
    for each in model, Word2Vec.load(tmp_path / "model"):
        train(each, LINES[:5], start_alpha=1e-6, end_alpha=1e-6)
        assert (each.wv[words] * before).sum(axis=1).min() > 0.9 * (before**2).sum(axis=1).min()


def test_new_words_that_are_sorted_among_trained_ones_are_refused():
    model = Word2Vec(LINES, preset="quality", epochs=1, **SMALL)
    more = [["new", "a1"]] * 1000
    model.build_vocab(more, update=True)
    model.wv.sort_by_descending_frequency()
    with pytest.raises(ValueError, match="sort its words only after train"):
        train(model, more)
