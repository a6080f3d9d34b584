"""The preset that a run gets when it names none."""

import lzma
import re

import numpy as np
import pytest

import fastcbow
from fastcbow.training.ordering import is_ordered_like_items
from tests.samples import ROOT, same_weights, topic_lines, topic_purity

with lzma.open(ROOT / "corpora" / "austen.txt.xz", "rt", encoding="utf-8") as file:
    PROSE = [re.findall("[a-z]+", line.lower()) for line in file.readlines(600_000)]
WORDS = PROSE[:100]
CODES = topic_lines(300)
SMALL = {"vector_size": 16, "epochs": 2, "sample": 0, "workers": 1}


def renamed(lines, name):
    numbers = {}
    return [[name(numbers.setdefault(token, len(numbers))) for token in line] for line in lines]


def like_a_word(number):
    return "".join("bdgklmnprs"[int(digit)] + "a" for digit in str(number))


def as_tokens(lines):
    return np.array([token for line in renamed(lines, lambda k: k + 2) for token in [*line, 0]], np.uint32)


def walks(next_nodes, count=2000, length=20):
    """`next_nodes` has a row for each node, with those that it leads to."""
    random = np.random.default_rng(0)
    steps = [random.integers(len(next_nodes), size=count)]
    while len(steps) < length:
        steps.append(next_nodes[steps[-1], random.integers(next_nodes.shape[1], size=count)])
    return np.stack(steps, axis=1).tolist()


RANDOM = np.random.default_rng(0)
NODES = np.arange(1000)[:, None]
RUNNING_TEXT = [word for line in PROSE for word in line]
BASKETS = topic_lines(2000, words=200)
ITEMS = {
    "baskets": BASKETS,
    "a few baskets": CODES[:40],
    "the same baskets again and again": CODES[:100] * 200,
    "sorted baskets": [sorted(set(basket)) for basket in BASKETS],
    "sorted baskets of a few items": [sorted(set(basket[:5])) for basket in CODES],
    "sorted triples": [sorted(basket[:3]) for basket in BASKETS],
    "baskets that share hardly an item": RANDOM.integers(10**6, size=(2000, 10)).tolist(),
    "walks": walks((NODES + np.array([-7, -1, 1, 7])) % 1000),
    "directed walks": walks(RANDOM.integers(1000, size=(1000, 5))),
    "playlists": walks((NODES + np.array([1, 1, 2, 3])) % 1000),
}
TEXTS = {
    **{f"{count} paragraphs": PROSE[20 : 20 + count] for count in (1, 2, 5, 20, 100)},
    "a novel": PROSE,
    "one long line": [RUNNING_TEXT],
    "the same paragraphs again and again": PROSE[20:30] * 300,
    "lines of three words": [RUNNING_TEXT[at : at + 3] for at in range(0, 30_000, 3)],
    "one sentence": [["the", "cat", "sat", "on", "the", "mat"]] * 500,
    "a template": [
        [f"{slot}{k}" for slot, k in zip("svo", row, strict=True)]
        for row in RANDOM.integers(20, size=(2000, 3))
    ],
    "single words": [["a"], ["b"]],
    "nothing": [],
}


@pytest.mark.parametrize("name", [*ITEMS, *TEXTS])
def test_the_order_of_tokens_tells_items_from_text(name):
    assert is_ordered_like_items(as_tokens((ITEMS | TEXTS)[name])) == (name in ITEMS)


@pytest.mark.parametrize("lines", [3, 30, 3000])
@pytest.mark.parametrize("name", ["kowiki-raw", "enwiki-raw"])
def test_wikipedia_is_text(data, name, lines):
    with lzma.open(data / "corpora" / f"{name}.txt.xz", "rt", encoding="utf-8") as file:
        paragraphs = [line.split() for line in file.readlines()[:lines]]
    assert not is_ordered_like_items(as_tokens(paragraphs))


@pytest.mark.parametrize("name", [like_a_word, "w{}".format, int])
@pytest.mark.parametrize(("source", "preset"), [(WORDS, "quality"), (CODES, "items")])
def test_renaming_the_tokens_keeps_the_preset(source, preset, name):
    model = fastcbow.train(renamed(source, name), **SMALL)
    assert same_weights(model, fastcbow.train(source, preset=preset, **SMALL))
    assert model.options.preset == preset


@pytest.mark.parametrize("order", [list, sorted])
def test_baskets_of_words_find_their_clusters(order):
    baskets = [[item[0] + like_a_word(item[1:]) for item in line] for line in topic_lines(2000, words=60)]
    assert topic_purity(fastcbow.train(list(map(order, baskets)), vector_size=16, workers=1).vectors) > 0.98


@pytest.mark.parametrize(
    ("source", "given", "preset"),
    [
        (WORDS, {"window": 99_999}, "quality"),
        (CODES, {"position_weights": True}, "items"),
        (WORDS, {"alpha": 0.025}, "quality"),
        (CODES, {"alpha": 0.025}, "items"),
        (WORDS, {"gradient": "word2vec"}, "quality"),
        (WORDS, {"gradient": "exact"}, "quality"),
        (CODES, {"loss": "negative"}, "items"),
        (CODES, {"loss": "hierarchical"}, "classic"),
        (CODES, {"initial_vectors": fastcbow.Vectors(["a1"], np.ones((1, 16)))}, "classic"),
    ],
)
def test_no_preset_is_the_one_for_the_corpus(source, given, preset):
    model = fastcbow.train(source, **given, **SMALL)
    assert model.options.preset == preset
    assert same_weights(model, fastcbow.train(source, preset=preset, **given, **SMALL))


def test_the_input_export_without_a_preset_is_w():
    model = fastcbow.train(WORDS, export="input", **SMALL)
    assert np.array_equal(model.vectors.vectors, model.input_weights)


@pytest.mark.parametrize(("source", "begun"), [(WORDS, None), (CODES, None), (CODES, "classic")])
def test_a_run_resumes_with_the_preset_that_it_began_with(tmp_path, source, begun):
    """Earlier releases stored "classic" for a run without a preset."""
    with pytest.raises(ZeroDivisionError):
        fastcbow.train(source, preset=begun, checkpoint=tmp_path, callbacks=lambda *_: 1 / 0, **SMALL)
    with pytest.raises(ValueError, match="preset was"):
        fastcbow.train(source, preset="fast", checkpoint=tmp_path, resume=True, **SMALL)
    resumed = fastcbow.train(source, checkpoint=tmp_path, resume=True, **SMALL)
    assert same_weights(resumed, fastcbow.train(source, preset=begun, **SMALL))
