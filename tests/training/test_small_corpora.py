"""What the presets choose by the corpus's size, and the warning of collapsed vectors."""

import dataclasses
import lzma
from itertools import permutations

import numpy as np
import pytest

import fastcbow
from fastcbow.options import presets, resolve
from fastcbow.training.diagnosis import guessing_loss
from tests.samples import ROOT, same_weights, topic_lines, zipf_lines

LINES = topic_lines(1000)  # 12,000 tokens
FAST = {"preset": "fast", "vector_size": 16, "sample": 0, "workers": 1}


def set_enough_tokens(monkeypatch, tokens):
    recipe = dataclasses.replace(presets.recipe_of("fast"), enough_tokens=tokens)
    monkeypatch.setattr(presets, "recipe_of", lambda *_: recipe)


@pytest.fixture
def three_passes(monkeypatch):
    set_enough_tokens(monkeypatch, 30_000)


@pytest.mark.parametrize(
    ("given", "words", "count", "epochs", "sample"),
    [
        ({"preset": "classic"}, 100, 10, 5, 1e-3),
        ({"preset": "fast"}, 0, 0, 10, 1e-3),
        ({"preset": "fast"}, 1000, 1600, 5, 3e-4),
        ({"preset": "fast"}, 10**4, 10**9, 1, 3e-5),
        ({"preset": "quality"}, 1000, 100, 20, 4e-4),
        ({"preset": "quality"}, 1000, 1000, 10, 4e-4),
        ({"preset": "quality"}, 1000, 4000, 5, 2e-4),
        ({"preset": "quality"}, 10**4, 10**9, 5, 5e-5),
        ({"preset": "quality"}, 60, 200, 20, 1e-3),
        ({"preset": "quality", "sample": 5e-5, "epochs": 1}, 100, 10, 1, 5e-5),
        ({"preset": "items"}, 0, 0, 5, 1),
        ({"preset": "items"}, 4000, 25, 20, 6e-4),
        ({"preset": "items"}, 10**6, 25, 20, 3e-5),
        ({"preset": "items"}, 10_000, 800, 5, 3e-5),
        ({"preset": "items"}, 60, 10**6, 5, 1e-3),
    ],
)
def test_epochs_and_subsampling_follow_the_corpus(given, words, count, epochs, sample):
    options = presets.for_corpus(resolve(given), given, np.full(words, count))
    assert (options.epochs, options.sample) == (epochs, sample)


@pytest.mark.parametrize(("count", "min_count"), [(10, 1), (500, 2), (20_000, 5)])
def test_documents_keep_rarer_words_in_a_smaller_collection(count, min_count):
    given = {"preset": "documents"}
    assert presets.for_corpus(resolve(given), given, np.full(1000, count)).min_count == min_count


@pytest.mark.parametrize(
    ("given", "size"),
    [
        ({}, 768),
        ({"vector_size": 64}, None),
        ({"vector_size": 64, "document_size": 9}, 9),
        ({"document_epochs": 0}, None),
    ],
)
def test_a_given_vector_size_is_also_that_of_documents(given, size):
    assert resolve({"preset": "documents", **given}).document_size == size


def test_documents_of_items_have_the_recipe_of_items():
    options = resolve({"preset": "documents"}, kind="items")
    assert (options.export, options.spelling, options.position_weights) == ("sum", 0, False)
    assert options.document_epochs > 0


def test_sixty_items_learn_their_order():
    steps = np.random.default_rng(0).choice([-1, 1], (2000, 50))
    walks = (np.arange(2000)[:, None] + steps.cumsum(axis=1)) % 60  # round a ring
    vectors = fastcbow.train(walks, vector_size=16, workers=1).vectors
    nearest = [int(near[0][0]) for near in vectors.most_similar_batch(np.arange(60), topn=1)]
    assert set((nearest - np.arange(60)) % 60) <= {1, 59}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"preset": "fast"},
        {"shrink_windows": True},
        {"window": 200},
        {"window": (1, 0)},
        {"negative": 100},
        {"deterministic": True, "workers": 4},
        {"preset": "items", "loss": "hierarchical"},
    ],
    ids=str,
)
def test_short_lines_do_not_diverge(austen, options):
    """As search queries and titles are. Position weights once gave their few words many times the usual step."""
    with lzma.open(austen, "rt") as file:
        words = file.read(600_000).split()
    lines = [" ".join(words[at : at + 3]) for at in range(0, len(words), 3)]
    model = fastcbow.train(lines, unit="line", **{"workers": 1} | options)
    assert max(epoch.loss for epoch in model.history) < 1.1 * guessing_loss(model.network)
    assert model.history[-1].loss < 0.8 * guessing_loss(model.network)


def test_a_stored_model_keeps_its_divisor_until_training_continues():
    old = fastcbow.load(ROOT / "tests" / "formats" / "model-2-quality.safetensors")
    assert old.options.min_divisor == 1
    lines = [old.vocabulary.words[:2]] * 50
    assert fastcbow.train(lines, continue_from=old, window=10, epochs=1, sample=0).options.min_divisor == 10


def test_a_new_run_that_ends_far_worse_than_guessing_is_an_error(monkeypatch):
    model = fastcbow.train(LINES, epochs=3, **FAST)
    monkeypatch.setattr("fastcbow.training.supervision.guessing_loss", lambda _: model.history[-1].loss / 2.5)
    with pytest.raises(FloatingPointError, match="epoch 3: it predicts far worse than guessing; lower alpha"):
        fastcbow.train(LINES, epochs=3, **FAST)
    assert len(fastcbow.train(LINES, continue_from=model).history) > 3


@pytest.mark.parametrize("options", [{"loss": "softmax"}, {"negative": 9}, {"score_offset": -3}], ids=str)
def test_the_loss_of_guessing_is_that_of_an_untrained_model(options):
    model = fastcbow.train(
        zipf_lines(50_000, 2000), preset="classic", alpha=1e-9, epochs=1, vector_size=10, **options
    )
    assert model.history[0].loss == pytest.approx(guessing_loss(model.network), rel=0.02)


def test_predictions_divide_a_short_context_as_training_does():
    options = {"loss": "softmax", "sample": 0, "shrink_windows": False, "position_weights": True}
    lines = [line[: 2 + k % 9] for k, line in enumerate(LINES)]
    model = fastcbow.train(lines, vector_size=10, **options)
    assert model.options.min_divisor == 7
    assert model.loss(lines, exact=True) == pytest.approx(model.loss(lines), rel=1e-4)


def test_continuing_keeps_the_models_sample():
    first = fastcbow.train(LINES, **FAST | {"sample": 5e-4})
    assert fastcbow.train(LINES, continue_from=first, workers=1).options.sample == 5e-4


@pytest.mark.parametrize("preset", ["fast", "quality"])
def test_the_presets_learn_family_analogies_from_the_sample_corpus(austen, preset):
    vectors = fastcbow.train(austen, preset=preset, workers=1).vectors
    male = "he his man father brother son uncle"
    female = "she her woman mother sister daughter aunt"
    right = [
        vectors.most_similar(positive=[b, c], negative=[a])[0][0] == d
        for (a, b), (c, d) in permutations(zip(male.split(), female.split(), strict=True), 2)
    ]
    assert sum(right) >= 26  # of 42; about 20 when subsampled like a large corpus


def test_a_resumed_run_keeps_the_epochs_that_were_chosen(three_passes, tmp_path, monkeypatch):
    expected = fastcbow.train(LINES, **FAST)
    assert expected.options.epochs == len(expected.history) == 3
    with pytest.raises(ZeroDivisionError):
        fastcbow.train(LINES, checkpoint=tmp_path, callbacks=lambda *_: 1 / 0, **FAST)
    set_enough_tokens(monkeypatch, 1)  # as a later release may
    with pytest.raises(ValueError, match="epochs was 3 and is 1"):
        fastcbow.train(LINES, checkpoint=tmp_path, resume=True, epochs=1, **FAST)
    resumed = fastcbow.train(LINES, checkpoint=tmp_path, resume=True, **FAST)
    assert resumed.options == expected.options
    assert same_weights(resumed, expected)


def test_continuing_chooses_by_the_new_corpus(three_passes):
    old = fastcbow.train(LINES, **FAST)
    for lines, given, more in [(LINES * 3, {}, 1), (LINES[:500], {}, 5), (LINES, {"epochs": 2}, 2)]:
        model = fastcbow.train(lines, continue_from=old, **given)
        assert (model.options.epochs, len(model.history)) == (more, 3 + more)


def test_collapse_is_reported_only_where_the_vectors_show_it():
    lines = zipf_lines(3000, 200)
    with pytest.warns(UserWarning, match="collapsed.*--preset.*more epochs than 5"):
        fastcbow.train(lines, preset="classic", vector_size=16)
    assert (
        len(fastcbow.train(lines, preset="classic", vector_size=16, export="sum").vectors) > 100
    )  # a warning is an error


def test_the_korean_sample_collapses_under_classic(data):
    with pytest.warns(UserWarning, match="collapsed"):
        fastcbow.train(data / "corpora" / "kowiki-raw.txt.xz", preset="classic")
