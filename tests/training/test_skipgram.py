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


def test_what_cannot_apply_is_refused_by_name():
    with pytest.raises(ValueError, match="position_weights belong to architecture='cbow'"):
        fastcbow.train(LINES, position_weights=True, **OPTIONS)


@pytest.mark.parametrize("loss", ["negative", "hierarchical", "softmax"])
def test_fill_mixes_what_each_word_of_the_context_predicts(loss):
    model = fastcbow.train(LINES, loss=loss, **OPTIONS)
    far, near, both = (dict(model.fill(text, None)) for text in ("a1 __", "b1 __", "a1 b1 __"))
    assert both == pytest.approx({word: 0.2 * far[word] + 0.8 * near[word] for word in near})
    assert sum(near.values()) == pytest.approx(1)
    assert sum(chance for word, chance in near.items() if word[0] == "b") > 0.8
    expected = (far["b1"] * near["a1"]) ** -0.5
    assert model.perplexity(["a1 b1"]) == pytest.approx(expected, rel=1e-4)
    if loss == "softmax":
        scores = np.exp(model.input_weights[model.vocabulary.index("b1")] @ model.output_weights)
        assert [near[word] for word in model.vocabulary] == pytest.approx(scores / scores.sum(), rel=1e-4)


def test_fill_ranks_only_the_candidates():
    model = fastcbow.train(LINES, **OPTIONS)
    among = ["b2", "a3", "a2", "a3"]
    expected = [pair for pair in model.fill("a1 __", None) if pair[0] in among]
    assert model.fill("a1 __", among=among) == expected
    assert model.fill("a1 __", among=[]) == model.fill("a1 __", 0) == []
    with pytest.warns(UserWarning, match="left out 1 .*'new'"):
        assert model.fill("a1 __", 2, among=iter([*among, "new"])) == expected[:2]


@pytest.mark.parametrize(("name", "hint"), [("sg", "architecture='skipgram'"), ("minn", "infer")])
def test_the_peers_options_point_the_way(name, hint):
    with pytest.raises(TypeError, match=hint):
        fastcbow.train(LINES, **{name: 1})
