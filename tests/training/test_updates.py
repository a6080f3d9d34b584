"""By default, a small update must do a model no harm, and a large one must be learned in full."""

import collections
import lzma
import re

import numpy as np
import pytest

import fastcbow
from fastcbow.options.updates import rate_share
from fastcbow.vectors.geometry import unit
from tests.samples import same_weights, topic_lines, topic_purity

OPTIONS = {"vector_size": 16, "workers": 1}


@pytest.fixture(scope="module")
def paragraphs(austen):
    with lzma.open(austen, "rt", encoding="utf-8") as file:
        lines = [re.findall("[a-z]+", line.lower()) for line in file.readlines(2_000_000)]
    return [lines[k] for k in np.random.default_rng(0).permutation(len(lines))]


@pytest.fixture(scope="module")
def novels(paragraphs):
    return fastcbow.train(paragraphs[1000:], vector_size=48, workers=1)


def baskets(count, seed):
    return topic_lines(count, topics="abcdefghij", words=100, seed=seed)


def updated(model, texts):
    for text in texts:
        model = fastcbow.train(text, continue_from=model, workers=1)
    return model


def test_ten_small_updates_of_text_leave_the_loss_no_worse(novels, paragraphs):
    model = updated(novels, [paragraphs[at : at + 50] for at in range(0, 500, 50)])
    assert model.loss(paragraphs[500:1000]) <= novels.loss(paragraphs[500:1000])
    words = novels.vocabulary.words[:2000]
    assert np.mean(np.sum(unit(model.vectors[words]) * unit(novels.vectors[words]), axis=1)) > 0.95


@pytest.mark.parametrize("options", [{}, {"preset": "classic"}, {"loss": "hierarchical"}], ids=str)
def test_ten_small_updates_of_items_leave_the_loss_no_worse(options):
    first = fastcbow.train(baskets(5000, seed=0), **options, **OPTIONS)
    model = updated(first, [baskets(50, seed) for seed in range(1, 11)])
    held_out = baskets(2000, seed=11)
    assert model.loss(held_out, exact=True) <= 1.001 * first.loss(held_out, exact=True)
    assert topic_purity(model.vectors) >= topic_purity(first.vectors) - 0.005


def test_a_small_update_gives_new_words_useful_vectors(novels, paragraphs):
    """Some words get a new name in the new text, and should come to lie near their old one."""
    words = ["sister", "brother", "father", "mother", "letter", "room"]
    words += ["morning", "day", "house", "think", "said", "happy"]
    text = [[word.upper() if word in words else word for word in line] for line in paragraphs[:150]]
    vectors = updated(novels, [text]).vectors
    renamed = [word for word in words if word.upper() in vectors]
    found = [word in dict(vectors.most_similar(word.upper(), topn=20)) for word in renamed]
    assert len(found) >= 8 and np.mean(found) >= 0.7


def test_new_words_with_few_occurrences_are_placed_without_help_from_their_spelling(novels, paragraphs):
    ranks = []
    for start in range(0, 450, 150):
        text = paragraphs[start : start + 150]
        counts = collections.Counter(word for line in text for word in line)
        words = [word for word in novels.vocabulary.words[60:] if 5 <= counts[word] <= 14][::4]
        names = {word: f"{number}x" for number, word in enumerate(words)}
        vectors = updated(novels, [[[names.get(word, word) for word in line] for line in text]]).vectors
        for word, name in names.items():
            cosines = vectors.most_similar(name, topn=None)
            ranks.append(np.sum(cosines > cosines[vectors.key_to_index[word]]))
    assert len(ranks) > 150
    assert np.median(ranks) <= 35  # among some 3,500 words. From a start around zero it is 47


def test_new_words_learn_as_well_as_at_the_full_rate(novels, paragraphs):
    words = ["sister", "brother", "father", "mother", "letter", "room"]
    words += ["morning", "day", "house", "think", "said", "happy"]
    text = [[word.upper() if word in words else word for word in line] for line in paragraphs[:150]]

    def found(**options):
        vectors = fastcbow.train(text, continue_from=novels, workers=1, **options).vectors
        renamed = [word for word in words if word.upper() in vectors]
        return {word for word in renamed if word in dict(vectors.most_similar(word.upper(), topn=20))}

    # From five occurrences, no learning rate places a word reliably.
    seen_ten_times = {word for word in words if sum(line.count(word.upper()) for line in text) >= 10}
    by_default = found()
    assert len(seen_ten_times) >= 5 and by_default >= seen_ten_times
    assert len(by_default) >= len(found(alpha=novels.options.alpha, epochs=20))


def test_a_large_corpus_has_the_full_rate_even_after_small_updates():
    first = fastcbow.train(baskets(2000, seed=0), **OPTIONS)
    small = updated(first, [baskets(20, seed) for seed in (1, 2)])
    assert small.options.alpha < 0.1 * first.options.alpha
    large = updated(small, [topic_lines(3000, topics="klmn", words=100)])
    assert (large.options.alpha, large.options.min_alpha) == (first.options.alpha, first.options.min_alpha)
    assert large.options.epochs == first.options.epochs
    assert topic_purity(large.vectors, [word for word in large.vocabulary if word >= "k"]) == 1


def test_a_long_text_on_another_subject_has_a_high_rate_however_long_the_earlier_text_was():
    random = np.random.default_rng(0)
    subject = 1 / np.arange(1, 20_001)
    subject /= subject.sum()
    other_subject = (subject + subject[::-1]) / 2
    earlier = random.multinomial(50_000_000, subject)

    def rate(tokens, shares):
        new = random.multinomial(tokens, shares)
        return rate_share(new, new + earlier)

    assert rate(500_000, other_subject) > 0.5
    assert rate(500_000, subject) < 0.05
    assert rate(5000, other_subject) < 0.01


def test_a_given_learning_rate_is_used_as_it_is():
    first = fastcbow.train(baskets(2000, seed=0), **OPTIONS)
    model = fastcbow.train(baskets(20, seed=1), continue_from=first, alpha=0.2, epochs=9)
    assert (model.options.alpha, model.options.epochs, model.network.rate_factors) == (0.2, 9, None)


@pytest.mark.parametrize("preset", ["classic", "items"])
def test_a_small_update_resumes(tmp_path, preset):
    first = fastcbow.train(baskets(2000, seed=0), preset=preset, **OPTIONS)
    text = topic_lines(100, topics="az")
    run = {"continue_from": first, "workers": 1, "checkpoint": tmp_path, "resume": True}
    with pytest.raises(ZeroDivisionError):
        fastcbow.train(text, callbacks=lambda *_: 1 / 0, **run)
    assert same_weights(fastcbow.train(text, **run), updated(first, [text]))
