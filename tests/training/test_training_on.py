"""Training that starts from an earlier model, or from given vectors."""

import lzma
import pickle

import numpy as np
import pytest

import fastcbow
from fastcbow.vectors.geometry import unit
from tests.samples import LOSSES, same_weights, topic_lines, topic_purity

OLD = topic_lines(1500, "abc")
NEW = topic_lines(1500, "ad", words=24, seed=1)  # a20 to a23 join an old topic, and d is a new one
OPTIONS = {"vector_size": 16, "sample": 0}
QUALITY = {"preset": "quality", "workers": 1, **OPTIONS}
KINDS = [*({"preset": "classic", "loss": loss} for loss in LOSSES), {"preset": "quality"}]


@pytest.fixture(scope="module", params=KINDS, ids=str)
def old(request):
    return fastcbow.train(OLD, **request.param, **OPTIONS)


def test_new_words_are_added_and_counts_merged(old, tmp_path):
    old.save(tmp_path / "old")
    untouched = pickle.loads(pickle.dumps(old))
    model = fastcbow.train(NEW, continue_from=old, workers=1)
    assert same_weights(old, untouched)
    assert same_weights(model, fastcbow.train(NEW, continue_from=tmp_path / "old", workers=1))
    both = fastcbow.Corpus.encode(OLD + NEW, tmp_path / "both").vocabulary()
    assert model.vocabulary.counts.tolist() == both.counts.tolist()
    assert all(model.vocabulary.counts[model.vocabulary.index(w)] == both.counts[both.index(w)] for w in both)
    assert topic_purity(model.vectors) == 1
    assert [record.epoch for record in model.history] == list(range(1, 2 * old.options.epochs + 1))
    model.save(tmp_path / "new")
    assert fastcbow.load(tmp_path / "new").fill("d1 __ d2")[0][0][0] == "d"


@pytest.mark.parametrize("source", [NEW, OLD], ids=["new words", "no new words"])
def test_training_on_starts_from_what_the_model_knew(old, source):
    model = fastcbow.train(source, continue_from=old, alpha=1e-12, epochs=1)
    ids = [model.vocabulary.index(word) for word in old.vocabulary]
    np.testing.assert_allclose(model.input_weights[ids], old.input_weights, atol=1e-6)
    guesses = [word for word, _ in model.fill("b1 b2 __ b3", None) if word in old.vocabulary]
    assert {word[0] for word in guesses[:10]} == {"b"}


def test_max_final_vocab_limits_only_new_words(old):
    for limit, size in ((10, 60), (65, 65)):
        assert len(fastcbow.train(NEW, continue_from=old, max_final_vocab=limit, epochs=1).vocabulary) == size


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_frozen_vectors_keep_their_bits(tmp_path, kind, workers):
    given = fastcbow.train(OLD, preset="classic", **OPTIONS).vectors
    given.save(tmp_path / "given.bin")
    (tmp_path / "frozen.txt").write_bytes(b"\xef\xbb\xbfa1\r\n\r\na2 \r\n")
    frozen = tmp_path / "frozen.txt" if workers == 1 else ["a1", "a2"]
    options = {"initial_vectors": tmp_path / "given.bin", "frozen": frozen, "sample": 0, "workers": workers}
    vectors = fastcbow.train(NEW * 8, **options, **kind).vectors
    assert [vectors[w].tobytes() == given[w].tobytes() for w in ("a1", "a2", "a3")] == [True, True, False]


@pytest.mark.parametrize("frozen", [["a1", "b1", "b2"], True], ids=["some", "all"])
@pytest.mark.parametrize("kind", [*KINDS, {"ns_exponent": -0.5}], ids=str)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_frozen_words_stay_though_the_text_lacks_them(tmp_path, kind, frozen):
    given = fastcbow.train(OLD, preset="classic", **OPTIONS).vectors
    lines = [*NEW, ["b2", "a1"]]
    fastcbow.train(lines, initial_vectors=given, frozen=frozen, sample=0.05, **kind).save(tmp_path / "model")
    model = fastcbow.load(tmp_path / "model")
    words = given.index_to_key if frozen is True else frozen
    assert np.array_equal(model.vectors[words], given[words])
    assert ("c1" in model.vocabulary) == (frozen is True)
    assert model.vocabulary.counts[model.vocabulary.ids(["b1", "b2"])].tolist() == [0, 1]
    assert model.fill("d1 __ d2")[0][0][0] == "d"
    assert np.isfinite(model.embed("b1 d1")).all()


def test_freezing_all_known_words_trains_only_new_ones(old):
    model = fastcbow.train(NEW, continue_from=old, frozen=True, export="input", spelling=0)
    ids = [model.vocabulary.index(word) for word in old.vocabulary]
    assert model.input_weights[ids].tobytes() == old.input_weights.tobytes()
    assert model.vectors.vectors[ids].tobytes() == old.input_weights.tobytes()
    assert topic_purity(model.vectors, ["a20", "a21", "d1"]) == 1


def test_frozen_words_keep_their_exported_vectors(old, tmp_path):
    model = fastcbow.train(NEW, continue_from=old, frozen=["a1", "b1"], checkpoint=tmp_path)
    for opened in (
        model,
        pickle.loads(pickle.dumps(model)),
        fastcbow.load(tmp_path / "checkpoint.safetensors"),
    ):
        same = [np.array_equal(opened.vectors[word], old.vectors[word]) for word in ("a1", "b1", "a2")]
        assert same == [True, True, False]
    assert topic_purity(model.vectors, ["a20", "a21", "d1"]) == 1


def test_new_vectors_lie_in_the_space_of_the_old_ones(austen):
    lines = lzma.decompress(austen.read_bytes()).decode().splitlines()
    first = model = fastcbow.train(lines[::3], vector_size=20, epochs=10, workers=1)
    words = first.vocabulary.words[:1000]
    for part in (1, 2):
        parent = model
        model = fastcbow.train(lines[part::3], continue_from=model, epochs=3, workers=1)
        new, old, oldest = (unit(each.vectors[words]) for each in (model, parent, first))
        assert np.mean(np.sum(new * old, axis=1)) > 0.8
        best_by_any_rotation = np.linalg.svd(new.T @ oldest, compute_uv=False).sum() / len(words)
        assert np.mean(np.sum(new * oldest, axis=1)) > best_by_any_rotation - 0.02


def test_the_old_limit_of_words_is_not_inherited():
    old = fastcbow.train(OLD, max_final_vocab=50, **QUALITY)
    assert "d1" in fastcbow.train(NEW, continue_from=old).vocabulary


def test_another_window_keeps_the_weights_of_the_places_in_both():
    old = fastcbow.train(OLD, window=2, **QUALITY)
    model = fastcbow.train(NEW, continue_from=old, window=(3, 1), alpha=1e-12)
    kept = model.position_weights[1:].T
    before = old.position_weights[:3].T
    np.testing.assert_allclose(unit(kept), unit(before), atol=1e-5)  # training holds each column's norm


def test_another_tokenizer_is_refused(tmp_path):
    texts = [" ".join(line) for line in OLD]
    old = fastcbow.train(texts, **QUALITY)
    encoded = fastcbow.Corpus.encode(texts, tmp_path / "text", tokenizer="whitespace")
    for source, tokenizer in (texts, "whitespace"), (texts, str.split), (encoded, None):
        with pytest.raises(ValueError, match="the model's is 'words'"):
            fastcbow.train(source, continue_from=old, tokenizer=tokenizer)
    of_tokens = fastcbow.Corpus.encode(NEW, tmp_path / "tokens")
    assert "d1" in fastcbow.train(of_tokens, continue_from=old).vocabulary


def test_what_cannot_work_is_refused():
    old = fastcbow.train(OLD, preset="classic", **OPTIONS)
    for options, message in [
        ({"continue_from": old, "vector_size": 8}, "vector_size cannot change"),
        ({"continue_from": old, "loss": "softmax"}, "loss cannot change"),
        ({"continue_from": old, "position_weights": True}, "position_weights cannot change"),
        ({"continue_from": old, "initial_vectors": old.vectors}, "only one"),
        ({"continue_from": old, "frozen": ["zebra"]}, "'zebra'"),
        ({"initial_vectors": old.vectors, "vector_size": 8}, "have size 16"),
        ({"initial_vectors": fastcbow.Vectors(["x"], np.ones((1, 4)))}, "no word in common"),
        ({"initial_vectors": old.vectors, "frozen": True, "export": "sum"}, "frozen"),
        ({"frozen": ["a1"]}, "initial_vectors or continue_from"),
    ]:
        with pytest.raises(ValueError, match=message):
            fastcbow.train(NEW, **options)
