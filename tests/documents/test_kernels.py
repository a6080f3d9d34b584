"""The kernels and the SVD, against plain NumPy."""

from collections import Counter

import numpy as np
import pytest
from scipy.sparse import csr_array

from fastcbow.corpus.vocabulary import Indexed
from fastcbow.documents import passages as cutting
from fastcbow.documents.bags import bags_of, kernel_text
from fastcbow.documents.ngrams import shared_ngrams
from fastcbow.documents.summing import table_sums
from fastcbow.documents.topics import write_topics
from fastcbow.kernels.documents.halves import Batch, Learner, train_batches

WORDS = 50


def indexed(documents):
    """Each number below WORDS is a word, and WORDS itself is an unknown token."""
    tokens = np.concatenate(documents).astype(np.uint32)
    edges = np.cumsum([0, *map(len, documents)])
    return Indexed(tokens, np.arange(WORDS + 1, dtype=np.uint32)), edges


def random_documents(lengths):
    random = np.random.default_rng(0)
    return [random.integers(WORDS + 1, size=length) for length in lengths]


def known_counts(document):
    return Counter(word for word in document.tolist() if word < WORDS)


def test_a_bag_has_each_known_word_once_with_its_count():
    documents = random_documents([0, 1, 30, 0, 500])
    text, edges = indexed(documents)
    bags = bags_of(kernel_text(text), np.stack([edges[:-1], edges[1:]], axis=1), WORDS)
    for number, document in enumerate(documents):
        own = slice(*bags.edges[number : number + 2])
        assert list(zip(bags.words[own], bags.counts[own], strict=True)) == list(
            known_counts(document).items()
        )


@pytest.mark.parametrize("size", [1, 37, 512])
def test_sums_count_repeats_by_their_logarithm_on_any_number_of_threads(size):
    documents = random_documents([0, 3, 70_000, 40, 0, 40_000, 0])
    table = np.random.default_rng(1).standard_normal((WORDS, size), np.float32)
    expected = np.zeros((len(documents), size))
    for total, document in zip(expected, documents, strict=True):
        for word, count in known_counts(document).items():
            total += (1 + np.log(count)) * table[word]
    sums = table_sums(table, *indexed(documents), threads=1)
    np.testing.assert_allclose(sums, expected, atol=2e-4)
    assert np.array_equal(table_sums(table, *indexed(documents), threads=3), sums)


def loss_of(sums, temperature):
    """The loss of a batch, summed over both directions. `sums` is (2, passages, size)."""
    first, second = sums / np.linalg.norm(sums, axis=2, keepdims=True)
    odds = np.exp(first @ second.T / temperature)
    right = np.diag(odds)
    return -np.log(right / odds.sum(axis=0)).sum() - np.log(right / odds.sum(axis=1)).sum()


def numeric_gradient(sums, temperature):
    gradient = np.zeros_like(sums)
    for place in np.ndindex(sums.shape):
        step = np.zeros_like(sums)
        step[place] = 1e-6
        gradient[place] = (loss_of(sums + step, temperature) - loss_of(sums - step, temperature)) / 2e-6
    return gradient


def test_a_batch_takes_adagrads_steps_down_the_loss():
    documents = [np.array([3, 4]), *random_documents([9, 60, 25])]
    text, edges = indexed(documents)
    spans = np.stack([edges[:-1], edges[1:]], axis=1)[None]
    random = np.random.default_rng(2)
    table = random.standard_normal((WORDS, 19), np.float32)
    rates = random.random(WORDS, np.float32)
    chances = (np.arange(WORDS) % 5 > 0).astype(np.float32)
    learner = Learner(
        table=table.copy(), squares=np.zeros(WORDS, np.float32), rates=rates, chances=chances, temperature=0.4
    )
    batch = Batch.empty(passages=4, longest=60, words=WORDS, size=19)
    loss = train_batches(kernel_text(text), spans, np.uint64(7), learner, batch)

    terms = [
        (passage, batch.halves[passage, k], word, 1 + np.log(count))
        for passage, document in enumerate(documents)
        for k, (word, count) in enumerate(known_counts(document).items())
    ]
    sums = np.zeros((2, 4, 19))
    for passage, half, word, weight in terms:
        sums[half, passage] += weight * table[word]
    assert sums.any(axis=2).all()  # no half is empty
    assert loss == pytest.approx(loss_of(sums, 0.4) / 8, rel=1e-5)

    gradients = numeric_gradient(sums, 0.4)
    expected = table.astype(np.float64)
    squares = np.zeros(WORDS)
    for passage, half, word, weight in terms:
        if not chances[word]:
            continue
        gradient = weight * gradients[half, passage]
        squares[word] += gradient @ gradient
        expected[word] -= rates[word] * gradient / np.sqrt(squares[word])
    np.testing.assert_allclose(learner.table, expected, atol=1e-4)


@pytest.mark.parametrize("block", [2, 1000])
def test_passages_are_short_distinct_and_have_two_words(block, monkeypatch, tmp_path):
    monkeypatch.setattr(cutting, "LONGEST_PASSAGE", 4)
    monkeypatch.setattr(cutting, "_BLOCK_DOCUMENTS", block)
    documents = [[1, 2], [], [5, 5], [6, WORDS], [2, 1, 1], range(10, 19), [1, 2], [1, 3, 3]]
    text, edges = indexed([np.array(document) for document in documents])
    found = cutting.find_passages(kernel_text(text), edges[1:], WORDS, tmp_path)
    expected = [[1, 2], [10, 11, 12], [13, 14, 15], [16, 17, 18], [1, 3, 3]]
    assert [text.tokens[start:end].tolist() for start, end in found.spans] == expected
    assert found.occurrences[:6].tolist() == [0, 2, 1, 2, 0, 0]
    assert found.frequencies[:6].tolist() == [0, 2, 1, 1, 0, 0]


def test_ngrams_join_forms_of_a_word_but_no_numbers():
    matrix = shared_ngrams(["walk", "walked", "xyz", "12345", "12346"])
    shared = (matrix @ matrix.T).toarray()
    assert shared[0, 1] == len(["<wal", "walk", "<walk"])
    assert not shared[2:].any()


@pytest.mark.parametrize("threads", [1, 3])
def test_with_room_for_all_axes_the_topics_keep_every_inner_product(threads):
    random = np.random.default_rng(3)
    sample = (random.random((70, 200)) < 0.1).astype(np.float32)
    sample[1] = sample[0]
    ngrams = (random.random((200, 30)) < 0.02).astype(np.float32)
    table = np.zeros((200, 100), np.float32)
    assert write_topics(table, csr_array(sample), csr_array(ngrams), random, threads) == 69
    assert not table[:, 69:].any()
    features = np.hstack([sample, sample @ ngrams])
    placed = sample @ table
    np.testing.assert_allclose(placed @ placed.T, features @ features.T, atol=0.01)
