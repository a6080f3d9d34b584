"""pytest-benchmark cases. `pytest bench --benchmark-enable` times them; otherwise each runs once."""

import lzma

import pytest

import fastcbow
from bench import limit
from bench.pages import DOCS
from bench.staleness import simulated
from fastcbow.corpus.encoded import as_source, encode_temporarily
from fastcbow.options import Reading

LINES = lzma.decompress((DOCS.parent / "corpora" / "austen.txt.xz").read_bytes()).decode().splitlines()


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return fastcbow.Corpus.encode(LINES, tmp_path_factory.mktemp("encoded"))


@pytest.mark.parametrize("tokenizer", ["words", "whitespace", str.split])
def test_tokenizer(benchmark, tokenizer):
    assert (
        len(benchmark(lambda: encode_temporarily(None, as_source(LINES), Reading(tokenizer=tokenizer))))
        > 700_000
    )


@pytest.mark.parametrize(
    "options",
    [{}, {"loss": "hierarchical"}, {"loss": "softmax", "max_final_vocab": 200}, {"preset": "quality"}],
    ids=str,
)
def test_kernel(benchmark, corpus, options):
    model = benchmark.pedantic(fastcbow.train, (corpus,), {"epochs": 1, **options}, warmup_rounds=1, rounds=5)
    assert model.history[0].words == model.vocabulary.counts.sum()


def test_the_bare_loop_runs(corpus):
    assert min(map(min, limit.nanoseconds(corpus, rounds=1))) > 0


@pytest.mark.parametrize(
    ("options", "most"),
    [
        ({}, 1.03),
        ({"loss": "hierarchical"}, 1.03),
        ({"preset": "quality", "sample": 5e-5}, 1.03),  # as on a large corpus
        ({"preset": "quality"}, 1.15),  # thinned less, one worker fits so small a text more closely
    ],
    ids=str,
)
def test_stale_merges_of_many_workers_do_little_harm(corpus, options, most):
    one = fastcbow.train(corpus, workers=1, **options)
    with simulated():
        many = fastcbow.train(corpus, workers=16, **options)
    assert many.history[-1].words == one.history[-1].words
    assert many.loss(corpus) < most * one.loss(corpus)
