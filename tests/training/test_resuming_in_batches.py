"""Ctrl-C and resuming, on a vocabulary that is large enough for examples to train in batches."""

import itertools
import signal

import pytest

import fastcbow
from fastcbow.engine import engine
from tests.samples import same_weights, topic_lines

LINES = topic_lines(1000, words=100)
OPTIONS = {"preset": "classic", "vector_size": 8, "epochs": 3, "workers": 1, "validation": LINES[:20]}


def records(model):
    return [(record.loss, record.words, record.validation_loss) for record in model.history]


@pytest.mark.filterwarnings("ignore:the vectors have collapsed")  # the text is tiny
@pytest.mark.parametrize(
    "more", [{}, {"loss": "hierarchical"}, {"architecture": "skipgram"}, {"preset": "quality"}], ids=str
)
def test_a_run_interrupted_again_and_again_ends_with_the_same_bits(tmp_path, monkeypatch, more):
    options = OPTIONS | more
    expected = fastcbow.train(LINES, **options)

    launch = engine.Engine.launch
    launches = itertools.count(1)
    paths = set()

    def interrupted(self, *arguments, **keywords):
        paths.add(self.trains_in_batches)
        launch(self, *arguments, **keywords)
        if next(launches) % 7 == 0:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(engine, "SLICE_SECONDS", 0)  # a launch for each chunk
    monkeypatch.setattr(engine.Engine, "launch", interrupted)
    model = None
    stops = 0
    while model is None:
        try:
            model = fastcbow.train(LINES, checkpoint=tmp_path, resume=True, **options)
        except KeyboardInterrupt:
            stops += 1

    assert paths == {True}
    assert stops >= 5
    assert same_weights(model, expected)
    assert model.vectors.vectors.tobytes() == expected.vectors.vectors.tobytes()
    assert records(model) == records(expected)
