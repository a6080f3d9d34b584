"""Skip-gram as users meet it. tests/kernels has its arithmetic."""

import numpy as np
import pytest

import fastcbow
from tests.samples import same_weights, topic_lines, topic_purity

LINES = topic_lines(2000)
OPTIONS = {
    "preset": "classic",
    "architecture": "skipgram",
    "vector_size": 10,
    "sample": 0,
    "epochs": 3,
    "workers": 1,
}


@pytest.mark.parametrize(
    "more",
    [{}, {"loss": "hierarchical"}, {"loss": "softmax"}, {"preset": "fast"}, {"preset": "quality"}],
    ids=str,
)
def test_it_learns_the_topics(more):
    model = fastcbow.train(LINES, **OPTIONS | more)
    assert topic_purity(model.vectors) > 0.95
    assert model.position_weights is None
    assert model.history[-1].loss < model.history[0].loss


def test_a_resumed_run_has_the_same_bits(tmp_path):
    with pytest.raises(ZeroDivisionError):
        fastcbow.train(LINES, checkpoint=tmp_path, callbacks=lambda *_: 1 / 0, **OPTIONS)
    with pytest.raises(ValueError, match="architecture"):
        fastcbow.train(LINES, checkpoint=tmp_path, resume=True, **OPTIONS | {"architecture": "cbow"})
    resumed = fastcbow.train(LINES, checkpoint=tmp_path, resume=True, **OPTIONS)
    assert same_weights(resumed, fastcbow.train(LINES, **OPTIONS))


def test_what_cannot_apply_is_refused_by_name(tmp_path):
    with pytest.raises(ValueError, match="position_weights belong to architecture='cbow'"):
        fastcbow.train(LINES, position_weights=True, **OPTIONS)
    fastcbow.train(LINES, **OPTIONS).save(tmp_path / "model")
    model = fastcbow.load(tmp_path / "model")
    for call in lambda: model.fill("a1 ____ a2"), lambda: model.perplexity(LINES):
        with pytest.raises(ValueError, match="architecture='skipgram'"):
            call()
    assert np.isfinite(model.loss(LINES))


@pytest.mark.parametrize(("name", "hint"), [("sg", "architecture='skipgram'"), ("minn", "infer")])
def test_the_peers_options_point_the_way(name, hint):
    with pytest.raises(TypeError, match=hint):
        fastcbow.train(LINES, **{name: 1})
