import lzma
import pickle
import re
import tracemalloc

import numpy as np
import pandas as pd
import pyarrow
import pytest

import fastcbow
from fastcbow.model import texts as held_texts
from tests.samples import topic_lines

TEXTS = [
    "My dear Sister!",
    "She walked—slowly—to\r\nSir Thomas,\n\nand Lady\nCatherine.",
    "\ufeff“Miss Bates’s letter”",
]
ODD = [
    "",
    " \n",
    "qqq zzz",
    "tea " + "x" * 2000,
    "half \ud800 of it",
    "\r\r\n\n... \r",
    "sir",
    "thomas",
    "a\x00the\x85of",
    "\u0301 of",
]


@pytest.fixture(scope="module")
def paragraphs(austen):
    return lzma.decompress(austen.read_bytes()).decode().splitlines()


@pytest.fixture(scope="module")
def model(paragraphs):
    return fastcbow.train(paragraphs, preset="classic", vector_size=20, epochs=1, phrases=2, workers=1)


def plainly(model, tokens):
    total = np.zeros(model.options.vector_size)
    for word in filter(model.vocabulary.__contains__, tokens):
        share = model.vocabulary.counts[model.vocabulary.index(word)] / model.vocabulary.counts.sum()
        total += model.vectors[word] / np.linalg.norm(model.vectors[word]) * 0.001 / (0.001 + share)
    return total / (np.linalg.norm(total) or 1)


def test_a_text_is_the_weighted_sum_of_its_tokens(model):
    assert "sir_thomas" in model.tokenize(TEXTS[1])
    matrix = model.embed(TEXTS)
    assert matrix.dtype == np.float32 and matrix.flags.writeable and matrix.flags.c_contiguous
    np.testing.assert_allclose(matrix, [plainly(model, model.tokenize(text)) for text in TEXTS], atol=1e-6)
    assert np.array_equal(model.embed(TEXTS[1]), matrix[1])
    assert np.array_equal(pickle.loads(pickle.dumps(model)).embed(TEXTS), matrix)


@pytest.mark.filterwarnings("ignore:.*get zeros")
@pytest.mark.parametrize("options", [{}, {"phrases": 2}, {"tokenizer": "whitespace", "phrases": 1}], ids=str)
def test_large_batches_give_the_same_bits_as_single_texts(paragraphs, options, monkeypatch):
    model = fastcbow.train(paragraphs[:3000], vector_size=20, epochs=1, **options)
    texts = [*ODD, *TEXTS, *paragraphs[2000:3000], *TEXTS, *ODD, ""]
    singly = np.array([model.embed(text) for text in texts])
    assert np.array_equal(model.embed(texts), singly)
    monkeypatch.setattr(held_texts, "_BATCH_SIZE", 150_000)
    assert np.array_equal(model.embed(iter(texts)), singly)


@pytest.mark.parametrize(
    "holder",
    [
        tuple,
        iter,
        np.array,
        pyarrow.array,
        lambda texts: np.array(texts, object)[:, None],
        lambda texts: pd.Series(texts, index=[7, 5, 5]),
        lambda texts: pd.Series(texts, dtype="category"),
        lambda texts: pd.DataFrame({"body": texts}),
        lambda texts: pd.DataFrame({"id": range(3), "text": texts}),
        lambda texts: pyarrow.table({"id": range(3), "text": texts}),
    ],
)
def test_whatever_holds_the_texts(model, holder):
    assert np.array_equal(model.embed(holder(TEXTS)), model.embed(TEXTS))


def test_tokens_are_taken_as_given_and_joined_into_phrases(model):
    rows = [["sir", "thomas", "came"], ("sir_thomas", "came"), np.array(["sir", "thomas", "came", "Tea"])]
    assert np.array_equal(model.embed([*rows, "Sir Thomas came."]), [model.embed("sir thomas came")] * 4)


def test_integers_are_words_and_never_rows():
    walks = np.random.default_rng(0).integers(100, 120, (300, 8))
    model = fastcbow.train(walks, preset="classic", vector_size=20, sample=0)
    np.testing.assert_allclose(model.embed(walks)[0], plainly(model, walks[0]), atol=1e-6)
    with pytest.warns(UserWarning, match="1 of 1"):
        assert not model.embed([[0, 1]]).any()


def test_a_tokenizer_function_is_used_and_missed(tmp_path):
    lines = ["|".join(line) for line in topic_lines(2000)]
    model = fastcbow.train(
        lines, preset="classic", tokenizer=lambda line: line.split("|"), vector_size=20, sample=0
    )
    matrix = model.embed(lines)
    model.save(tmp_path / "model")
    loaded = fastcbow.load(tmp_path / "model")
    assert np.array_equal(loaded.embed(line.split("|") for line in lines), matrix)
    with pytest.raises(ValueError, match="tokenizer function"):
        loaded.embed(lines)


def test_texts_without_known_words_get_zeros_and_one_warning(model):
    with pytest.warns(UserWarning, match=r"3,000 of 4,000 text.*row 1\)") as caught:
        matrix = model.embed(["tea", "", "qqq", "..."] * 1000)
    assert [warning.filename for warning in caught] == [__file__]
    assert matrix.any(axis=1).tolist() == [True, False, False, False] * 1000
    assert model.embed([]).shape == (0, 20)


def test_a_model_of_token_lists_takes_a_function_for_any_number_of_texts(tmp_path):
    rows = topic_lines(2000)
    fastcbow.train(rows, vector_size=20, sample=0).save(tmp_path / "model")
    model = fastcbow.load(tmp_path / "model", tokenizer=lambda line: re.findall("[a-z][0-9]+", line))
    texts = list(map("".join, rows))
    assert np.array_equal(model.embed(texts), model.embed(rows))
    assert np.array_equal(model.embed(np.array(rows)), model.embed(rows))
    assert model.loss(texts, workers=1) == model.loss(rows, workers=1)


@pytest.mark.parametrize(
    ("texts", "error", "message"),
    [
        (["tea", None], ValueError, "row 1 .* missing value"),
        (pd.Series(["tea", "tea", np.nan]), ValueError, "row 2 .* missing value"),
        (pd.Series([pd.NA], dtype="string"), ValueError, "row 0 .* missing value"),
        ([["tea", None]], ValueError, "row 0 .* token None"),
        (np.ones((2, 3)), ValueError, "token 1.0"),
        (np.array([["Tea", "We had tea."]]), ValueError, "2 columns"),
        (np.array([[1, "We had tea."]], object), ValueError, "2 columns"),
        ([b"tea"], TypeError, "decode it"),
        ([3], TypeError, "of type int"),
        (None, TypeError, "not NoneType"),
        ({"a": "tea"}, TypeError, "not dict"),
        (pd.DataFrame({"title": ["a"], "body": ["b"]}), ValueError, "pass its column"),
    ],
)
def test_bad_texts_are_refused_by_name(model, texts, error, message):
    with pytest.raises(error, match=message):
        model.embed(texts)


def test_the_end_of_a_long_text_counts_like_its_start(model):
    np.testing.assert_allclose(
        model.embed("tea " * 10**6 + "walk " * 10**6), model.embed("tea walk"), atol=1e-6
    )


def test_memory_does_not_grow_with_the_text(model, paragraphs, monkeypatch):
    monkeypatch.setattr(held_texts, "_BATCH_SIZE", 1 << 19)
    text = " ".join(paragraphs[:100])
    peaks = []
    for count in (20, 20, 400):  # the first compiles
        tracemalloc.start()
        model.embed(f"{text} {number}" for number in range(count))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 400 * len(text) / 4


def test_get_mean_vector_points_to_embed(model):
    with pytest.warns(UserWarning, match=r"model\.embed"):
        assert not model.vectors.get_mean_vector("my dear sister").any()
    assert model.vectors.get_mean_vector("sister").any()


def test_tokens_that_are_spelt_otherwise_than_the_models_get_a_warning(model, paragraphs):
    texts = paragraphs[100:200]
    with pytest.warns(UserWarning, match="capitals or punctuation; pass the texts unsplit") as caught:
        model.embed([text.split() for text in texts if len(text) > 200])
    assert [warning.filename for warning in caught] == [__file__]
    of_tokens = fastcbow.train(map(model.tokenize, texts), preset="classic", vector_size=20, epochs=1)
    with pytest.warns(UserWarning, match="clean the texts as those of training"):
        of_tokens.embed("She was, Mrs. Jennings said, very well.")
