import pytest

import fastcbow
from tests.staleness import simulated


@pytest.fixture(scope="module")
def corpus(austen, tmp_path_factory):
    return fastcbow.Corpus.encode(austen, tmp_path_factory.mktemp("encoded"))


@pytest.mark.parametrize(
    ("options", "most"),
    [
        ({"preset": "classic"}, 1.03),
        ({"loss": "hierarchical"}, 1.03),
        ({"preset": "quality", "sample": 5e-5}, 1.03),  # as on a large corpus
        ({"preset": "quality"}, 1.15),  # subsampled less, one worker fits so small a text more closely
    ],
    ids=str,
)
def test_stale_merges_of_many_workers_do_little_harm(corpus, options, most):
    one = fastcbow.train(corpus, workers=1, **options)
    with simulated():
        many = fastcbow.train(corpus, workers=16, **options)
    assert many.history[-1].words == one.history[-1].words
    assert many.loss(corpus) < most * one.loss(corpus)
