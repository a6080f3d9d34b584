"""The preset that a run gets when it names none."""

import numpy as np
import pytest

import fastcbow
from tests.samples import same_weights, topic_lines

CODES = topic_lines(300)
WORDS = [[word[0] + chr(ord("a") + int(word[1:])) for word in line] for line in CODES]
SMALL = {"vector_size": 16, "epochs": 2, "sample": 0, "workers": 1}


@pytest.mark.parametrize(
    ("source", "given", "preset"),
    [
        (WORDS, {}, "quality"),
        ([[*line, "in", "1984", "12"] for line in WORDS], {}, "quality"),
        (CODES, {}, "items"),
        (np.arange(3000).reshape(-1, 10) % 70, {}, "items"),
        (WORDS, {"window": 99_999}, "quality"),
        (CODES, {"position_weights": True}, "items"),
        (CODES, {"loss": "negative"}, "classic"),
        (WORDS, {"alpha": 0.05}, "classic"),
        (WORDS, {"gradient": "word2vec"}, "classic"),
        (WORDS, {"initial_vectors": fastcbow.Vectors(["aa"], np.ones((1, 16)))}, "classic"),
    ],
)
def test_no_preset_is_the_one_for_the_corpus(source, given, preset):
    model = fastcbow.train(source, **given, **SMALL)
    assert model.options.preset == preset
    assert same_weights(model, fastcbow.train(source, preset=preset, **given, **SMALL))


def test_the_input_export_without_a_preset_is_w():
    model = fastcbow.train(WORDS, export="input", **SMALL)
    assert np.array_equal(model.vectors.vectors, model.input_weights)


@pytest.mark.parametrize(("source", "begun"), [(WORDS, None), (CODES, None), (WORDS, "classic")])
def test_a_run_resumes_with_the_preset_that_it_began_with(tmp_path, source, begun):
    """Earlier releases stored "classic" for a run without a preset."""
    with pytest.raises(ZeroDivisionError):
        fastcbow.train(source, preset=begun, checkpoint=tmp_path, callbacks=lambda *_: 1 / 0, **SMALL)
    with pytest.raises(ValueError, match="preset was"):
        fastcbow.train(source, preset="fast", checkpoint=tmp_path, resume=True, **SMALL)
    resumed = fastcbow.train(source, checkpoint=tmp_path, resume=True, **SMALL)
    assert same_weights(resumed, fastcbow.train(source, preset=begun, **SMALL))
