import json
import pickle
from copy import deepcopy

import numpy as np
import pytest
from safetensors import safe_open

import fastcbow
from fastcbow.network import prediction
from fastcbow.system import storage
from tests import reference
from tests.samples import LOSSES, same_weights, topic_lines

LINES = topic_lines(300)


@pytest.fixture(scope="module", params=LOSSES)
def model(request):
    return fastcbow.train(LINES, loss=request.param, vector_size=8, window=(2, 1), sample=0)


@pytest.mark.parametrize("sample", [0, 0.01])
@pytest.mark.parametrize("loss", LOSSES)
def test_fill_recovers_the_true_probabilities(loss, sample):
    # Subsampling and the noise distribution both favour some of these words; fill must undo that.
    random = np.random.default_rng(0)
    truth = {"x": 0.7, "y": 0.2, "z": 0.1}
    lines = [["cue", word] for word in random.choice(list(truth), 60_000, p=list(truth.values()))]
    lines += [["other", "y"]] * 30_000
    model = fastcbow.train(
        lines, loss=loss, sample=sample, window=(1, 0), vector_size=8, epochs=10, workers=1
    )
    guesses = dict(model.fill("cue ____", topn=None))
    assert sum(guesses.values()) == pytest.approx(1)
    assert {word: guesses[word] for word in truth} == pytest.approx(truth, abs=0.025)


def test_fill_uses_the_nearest_known_words_of_the_blanks_line(model):
    expected = model.fill(["a1", "b2", "__", "c3"])
    assert model.fill("d4 a1 b2 ____ c3 d5 unreached") == expected
    with pytest.warns(UserWarning, match="'zebra'"):
        assert model.fill("a1 zebra b2 __ c3") == expected
    assert model.fill("a1\nb2 ___\nc3") == model.fill("b2 ___") != expected
    assert [chance for _, chance in expected] == sorted((chance for _, chance in expected), reverse=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [("a1 a2", "one blank"), ("__ a1 __", "has 2"), ("zebra __", "'zebra'"), ("__", "no known")],
)
def test_fill_refuses(model, text, message):
    with pytest.raises(ValueError, match=message):
        model.fill(text)


def test_exact_loss_is_the_mean_of_fills_log_probabilities(model, monkeypatch):
    monkeypatch.setattr(prediction, "_TOKENS_AT_ONCE", 5)
    lines = [*topic_lines(3, seed=9), ["a1"], ["b1", "b2"]]
    chances = [
        dict(model.fill([*line[:k], "__", *line[k + 1 :]], None))[word]
        for line in lines
        if len(line) > 1
        for k, word in enumerate(line)
    ]
    with_unknown = [[line[0], "zebra", *line[1:]] for line in lines]
    assert model.perplexity(with_unknown) == pytest.approx(np.exp(-np.mean(np.log(chances))), rel=1e-5)


@pytest.mark.parametrize("loss", ["softmax", "hierarchical"])
def test_kernel_predictor_and_reference_agree_on_the_loss(loss):
    model = fastcbow.train(LINES, loss=loss, vector_size=8, window=(1, 0), sample=0)
    context, target = map(model.vocabulary.index, ["a1", "b2"])
    kind = (
        reference.softmax(target) if loss == "softmax" else reference.hierarchical(target, model.network.tree)
    )
    expected = reference.gradients(model.input_weights, model.output_weights, [context], kind)[0]
    assert [model.loss(["a1 b2"]), model.loss(["a1 b2"], exact=True)] == pytest.approx(
        [expected] * 2, rel=1e-5
    )


def test_saving_and_pickling_keep_everything(model, tmp_path):
    model.save(tmp_path / "m.safetensors")
    for copy in (fastcbow.load(tmp_path / "m.safetensors"), pickle.loads(pickle.dumps(model))):
        assert same_weights(copy, model)
        assert (copy.options, copy.history, repr(copy)) == (model.options, model.history, repr(model))
        assert copy.vocabulary.words == model.vocabulary.words
        assert copy.fill("a1 __ a2") == model.fill("a1 __ a2")
    assert np.array_equal(fastcbow.Vectors.load(tmp_path / "m.safetensors").vectors, model.vectors.vectors)
    (tmp_path / "plain").touch()
    assert (tmp_path / "m.safetensors").stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_any_token_can_be_stored(tmp_path):
    words = ["new york", "", "\n", "\0", "é"]
    fastcbow.train([words] * 5, preset="classic", vector_size=4, sample=0).save(tmp_path / "m")
    assert fastcbow.load(tmp_path / "m").vocabulary.words == words


def test_a_tokenizer_function_is_given_again(tmp_path):
    def tokenizer(line):
        return [token for token in line.upper().split(",") if token]

    model = fastcbow.train(map(",".join, LINES), preset="classic", tokenizer=tokenizer, vector_size=8)
    model.save(tmp_path / "m")
    assert fastcbow.load(tmp_path / "m", tokenizer=tokenizer).fill("a1,__") == model.fill("a1,__")
    assert fastcbow.load(tmp_path / "m").fill(["A1", "__"]) == model.fill("a1,__")
    with pytest.raises(ValueError, match="tokenizer="):
        fastcbow.load(tmp_path / "m").fill("a1,__")


def test_damage_anywhere_in_a_model_is_noticed(model, tmp_path):
    model.save(path := tmp_path / "m")
    whole = path.read_bytes()
    for place in np.random.default_rng(0).integers(len(whole), size=60):
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(ValueError, match=r"damaged|holds a"):
                fastcbow.load(path)


def test_a_newer_format_asks_for_an_upgrade(model, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(storage.VERSIONS, "model", 99)
        model.save(tmp_path / "m")
    with safe_open(tmp_path / "m", "numpy") as file:
        assert json.loads(file.metadata()["fastcbow"])["version"] == 99
    with pytest.raises(ValueError, match=r"version 99.*upgrade"):
        fastcbow.load(tmp_path / "m")


def test_saving_follows_a_link_and_keeps_the_files_mode(model, tmp_path):
    (tmp_path / "real").touch(0o640)
    (tmp_path / "link").symlink_to(tmp_path / "real")
    model.save(tmp_path / "link")
    assert same_weights(fastcbow.load(tmp_path / "real"), model)
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("preset", ["classic", "quality"])
def test_changing_the_vectors_leaves_the_model_as_it_is(preset, tmp_path):
    trained = fastcbow.train(["a b c d", "d c a"] * 50, preset=preset, vector_size=4, sample=0)
    trained.save(tmp_path / "before")
    for model in (trained, fastcbow.load(tmp_path / "before")):
        guesses = model.fill("a __")
        model.vectors.vectors[:] = 1
        model.vectors.counts[:] = 1
        model.save(tmp_path / "after")
        assert model.fill("a __") == guesses
        assert (tmp_path / "after").read_bytes() == (tmp_path / "before").read_bytes()


def test_a_deep_copy_keeps_the_tokenizer_function():
    model = fastcbow.train(
        ["a-b-c"] * 9, preset="classic", tokenizer=lambda line: line.split("-"), vector_size=8, sample=0
    )
    twin = deepcopy(model)
    assert twin.fill("a ____", None) == model.fill("a ____", None)
    assert not np.shares_memory(twin.input_weights, model.input_weights)


def test_the_weights_are_saved_even_if_the_export_fails(tmp_path, monkeypatch):
    def fail(*_):
        raise MemoryError("no room")

    model = fastcbow.train(LINES, preset="classic", export="sum", vector_size=8)
    with monkeypatch.context() as patch, pytest.warns(UserWarning, match="without its exported.*no room"):
        patch.setattr("fastcbow.model.model.exported", fail)
        model.save(tmp_path / "model")
    assert same_weights(fastcbow.load(tmp_path / "model"), model)
    assert np.array_equal(fastcbow.Vectors.load(tmp_path / "model").vectors, model.vectors.vectors)


def test_a_vector_file_is_told_what_opens_it(model, tmp_path):
    model.vectors.save(tmp_path / "vectors.bin")
    with pytest.raises(ValueError, match=r"Vectors\.load"):
        fastcbow.load(tmp_path / "vectors.bin")
