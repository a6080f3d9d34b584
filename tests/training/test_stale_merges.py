import pytest

import fastcbow
from tests.staleness import simulated


@pytest.fixture(scope="module")
def corpus(austen, tmp_path_factory):
    return fastcbow.Corpus.encode(austen, tmp_path_factory.mktemp("encoded"))


@pytest.mark.parametrize(
    "options",
    [
        {"preset": "classic"},
        {"loss": "hierarchical"},
        {"preset": "quality", "sample": 5e-5},
        {"preset": "quality"},
    ],
    ids=str,
)
def test_stale_merges_of_many_workers_do_little_harm(corpus, options):
    one = fastcbow.train(corpus, workers=1, **options)
    with simulated():
        many = fastcbow.train(corpus, workers=16, **options)
    assert many.history[-1].words == one.history[-1].words
    assert many.loss(corpus) < 1.03 * one.loss(corpus)
