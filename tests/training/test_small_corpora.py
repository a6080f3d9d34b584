"""What the presets choose by the corpus's size, and the warning of collapsed vectors."""

from itertools import permutations

import pytest

import fastcbow
from fastcbow.options import presets
from tests.samples import same_weights, topic_lines, zipf_lines

LINES = topic_lines(1000)  # 12,000 tokens
FAST = {"preset": "fast", "vector_size": 16, "sample": 0, "workers": 1}


@pytest.fixture
def three_passes(monkeypatch):
    monkeypatch.setattr(presets, "_ENOUGH_TOKENS", 30_000)


def test_only_the_fast_preset_chooses_its_epochs_by_the_corpus():
    def epochs(tokens, **given):
        return presets.for_corpus(presets.resolve(given), given, tokens).epochs

    chosen = [epochs(tokens, preset="fast") for tokens in (0, 1, 10**5, 10**6, 3 * 10**6, 10**8, 10**12)]
    assert chosen == sorted(chosen, reverse=True)
    assert chosen[0] == chosen[2] > chosen[4] > chosen[5] == chosen[6] == 1
    assert epochs(1, preset="fast", epochs=1) == 1
    assert (
        epochs(1, preset="quality")
        == epochs(10**12, preset="quality")
        == presets.PRESETS["quality"]["epochs"]
    )


@pytest.mark.parametrize(
    ("given", "tokens", "sample"),
    [
        ({"preset": "quality"}, 0, 1e-3),
        ({"preset": "quality"}, 700_000, 1e-3),
        ({"preset": "quality"}, 4_000_000, 2e-4),
        ({"preset": "quality"}, 10**12, 5e-5),
        ({"preset": "fast"}, 1_600_000, 3e-4),
        ({"preset": "fast"}, 16_000_000, 3e-5),
        ({"preset": "quality", "sample": 5e-5}, 1000, 5e-5),
        ({}, 1000, 1e-3),
    ],
)
def test_the_presets_thin_a_small_corpus_less(given, tokens, sample):
    assert presets.for_corpus(presets.resolve(given), given, tokens).sample == sample


def test_training_on_keeps_the_models_sample():
    first = fastcbow.train(LINES, **FAST | {"sample": 5e-4})
    assert fastcbow.train(LINES, continue_from=first, workers=1).options.sample == 5e-4


@pytest.mark.parametrize("preset", ["fast", "quality"])
def test_the_presets_learn_family_analogies_from_the_sample_corpus(austen, preset):
    vectors = fastcbow.train(austen, preset=preset, workers=1).vectors
    male, female = "he his man father brother son uncle", "she her woman mother sister daughter aunt"
    right = [
        vectors.most_similar(positive=[b, c], negative=[a])[0][0] == d
        for (a, b), (c, d) in permutations(zip(male.split(), female.split(), strict=True), 2)
    ]
    assert sum(right) >= 26  # of 42; about 20 when thinned like a large corpus


def test_a_resumed_run_keeps_the_epochs_that_were_chosen(three_passes, tmp_path, monkeypatch):
    expected = fastcbow.train(LINES, **FAST)
    assert expected.options.epochs == len(expected.history) == 3
    with pytest.raises(ZeroDivisionError):
        fastcbow.train(LINES, checkpoint=tmp_path, callbacks=lambda *_: 1 / 0, **FAST)
    monkeypatch.setattr(presets, "_ENOUGH_TOKENS", 1)  # as a later release may
    with pytest.raises(ValueError, match="epochs was 3 and is 1"):
        fastcbow.train(LINES, checkpoint=tmp_path, resume=True, epochs=1, **FAST)
    resumed = fastcbow.train(LINES, checkpoint=tmp_path, resume=True, **FAST)
    assert resumed.options == expected.options
    assert same_weights(resumed, expected)


def test_training_on_chooses_by_the_new_corpus(three_passes):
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
