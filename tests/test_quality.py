import numpy as np
import pytest

import fastcbow
from fastcbow.options.presets import PRESETS
from tests.samples import topic_lines, topic_purity

OPTIONS = {"preset": "quality", "vector_size": 16, "sample": 0}


def test_with_position_weights_word_order_counts(tmp_path):
    lines = ["dog bites man", "man strokes dog"] * 3000
    fastcbow.train(lines, window=1, **OPTIONS).save(tmp_path / "m")
    model = fastcbow.load(tmp_path / "m")
    assert model.position_weights.shape == (2, 16)
    assert model.fill("dog __ man")[0] == ("bites", pytest.approx(1, abs=0.1))
    assert model.fill("man __ dog")[0] == ("strokes", pytest.approx(1, abs=0.1))


@pytest.mark.parametrize("loss", ["negative", "hierarchical", "softmax"])
def test_the_preset_works_with_each_loss_and_is_stored_resolved(tmp_path, loss):
    model = fastcbow.train(topic_lines(1500), loss=loss, epochs=3, checkpoint=tmp_path, **OPTIONS)
    model.save(tmp_path / "m")
    assert topic_purity(model.vectors) == 1
    assert (model.options.epochs, model.options.window) == (3, PRESETS["quality"]["window"])
    for path in (tmp_path / "m", tmp_path / "checkpoint.safetensors"):
        assert fastcbow.load(path).options == model.options
        assert np.array_equal(fastcbow.Vectors.load(path).vectors, model.vectors.vectors)


@pytest.mark.parametrize(
    "options",
    [
        {"loss": "hierarchical", "export": "sum"},
        {"loss": "softmax", "score_offset": 1},
        {"document_size": 64},
        {"window": 600, "position_weights": True},
    ],
)
def test_meaningless_combinations_are_refused(options):
    with pytest.raises(ValueError, match=list(options)[-1]):
        fastcbow.train([], **options)
