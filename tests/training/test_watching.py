import numpy as np
import pytest

import fastcbow
from tests.samples import LOSSES, same_weights, topic_lines, zipf_lines

LINES = topic_lines(1000)
HELD_OUT = topic_lines(100, seed=1)
OPTIONS = {"preset": "classic", "vector_size": 8, "workers": 1, "sample": 0}


@pytest.mark.parametrize("more", [*({"loss": loss} for loss in LOSSES), {"preset": "quality"}], ids=str)
def test_validation_is_the_models_loss_and_changes_nothing(more):
    on_demand = []
    callbacks = [lambda model, _: on_demand.append(model.loss(HELD_OUT))]
    model = fastcbow.train(LINES, validation=iter(HELD_OUT), callbacks=callbacks, **OPTIONS | more)
    assert [record.validation_loss for record in model.history] == on_demand
    assert on_demand[-1] == pytest.approx(model.history[-1].loss, rel=0.1)
    assert same_weights(model, fastcbow.train(LINES, **OPTIONS | more))


def test_callbacks_see_each_epoch_and_can_stop_the_run():
    seen = []

    def watch(model, record):
        seen.append((record, model.vectors))
        return record.epoch == 2

    model = fastcbow.train(LINES, callbacks=watch, **OPTIONS | {"vector_size": 16})
    assert [record for record, _ in seen] == model.history
    assert len(seen) == 2
    assert not np.array_equal(seen[0][1].vectors, seen[1][1].vectors)


def test_early_stopping():
    # The words are independent, so all that a model can learn beyond their counts is noise.
    seen = zipf_lines(3000, 100)
    unseen = zipf_lines(3000, 100, seed=1)
    model = fastcbow.train(seen, validation=unseen, patience=3, epochs=200, alpha=0.1, **OPTIONS)
    assert np.argmin([record.validation_loss for record in model.history]) == len(model.history) - 4 < 150


def test_useless_validation_text_is_refused_before_training():
    with pytest.raises(ValueError, match="held-out text"):
        fastcbow.train(LINES, validation=["nothing known here"], **OPTIONS)


def test_loss_uses_a_tokenizer_that_fits_the_model_and_refuses_another(tmp_path):
    rows = topic_lines(300)
    texts = list(map("|".join, rows))

    def split(line):
        return line.split("|")

    fastcbow.train(texts, tokenizer=split, vector_size=8, sample=0).save(tmp_path / "model")
    model = fastcbow.load(tmp_path / "model")
    assert model.perplexity(texts, tokenizer=split) == model.perplexity(rows)
    with pytest.raises(ValueError, match="tokenizer is 'words' and the model's is 'function'"):
        model.loss(texts, tokenizer="words")
    with pytest.raises(ValueError, match="tokenizer is 'whitespace'"):
        model.loss(fastcbow.Corpus.encode(texts, tmp_path / "corpus", tokenizer="whitespace"))
    with pytest.raises(ValueError, match="phrases cannot change"):
        model.loss(rows, phrases=1)
